"""How each known mistake behaves: worked out when first needed, and kept for every judge."""

import ast
import os
import random
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from autograder.checks.spec import GradingSpec
from autograder.course.variants import Variant
from autograder.diagnosis.symptoms import Mistake
from autograder.files.atomic import write_atomically

Learn = Callable[[str, list[str]], Mistake]
_Import = ast.Import | ast.ImportFrom


class KnownMistakes:
    """The symptoms of an assignment's mistakes.

    `uses` gives the names that each question's checks call. `learn` runs a mistake.
    """

    def __init__(self, spec: GradingSpec, uses: dict[str, set[str]], learn: Learn) -> None:
        self.spec, self.uses, self.learn = spec, uses, learn
        self._learned: dict[str, Mistake] = {}
        self._reach: dict[str, list[str]] = {}
        self._folder = Path(spec.root, ".autograder", "mistakes", spec.outline.module)

    def of(self, question: str) -> list[Mistake]:
        """The mistakes that could fail this question."""
        waiting = [name for name in self.spec.mistakes if name not in self._learned]
        random.Random(os.getpid()).shuffle(waiting)  # so that judges share the work out
        for name in waiting:
            if kept := self._read(name):
                self._learned[name] = kept
            elif question in self._reaches(name):
                self._learned[name] = self.learn(name, self._reaches(name))
                self._write(self._learned[name])
        return [self._learned[name] for name in self.spec.mistakes if name in self._learned]

    def _reaches(self, name: str) -> list[str]:
        """The questions whose checks can come to run something that the mistake overrides."""
        if self.spec.outline.is_package:
            return list(self.uses)
        if name not in self._reach:
            affected = _affected_names(self.spec.mistakes[name])
            self._reach[name] = [
                question for question, names in self.uses.items() if names & affected
            ]
        return self._reach[name]

    def _read(self, name: str) -> Mistake | None:
        version = self.spec.version.encode()
        with suppress(OSError, msgspec.DecodeError):
            data = (self._folder / name).read_bytes() if self.spec.hidden_dir else b""
            if data and data.startswith(version):
                return msgspec.msgpack.decode(data.removeprefix(version), type=Mistake)
        return None

    def _write(self, mistake: Mistake) -> None:
        with suppress(OSError):  # in a read-only course, each judge works it out for itself
            if self.spec.hidden_dir:
                self._folder.parents[1].mkdir(0o700, exist_ok=True)
                self._folder.mkdir(parents=True, exist_ok=True)
                (self._folder.parents[1] / ".gitignore").write_bytes(b"*\n")
                data = self.spec.version.encode() + msgspec.msgpack.encode(mistake)
                write_atomically(self._folder / mistake.name, data)


def _affected_names(variant: Variant) -> set[str]:
    """The top-level names that may behave otherwise in a variant than in the reference.

    The answer errs on the side of more names, which costs only the time to run a few more checks.
    """
    statements = ast.parse(variant.source).body
    imports = Counter(ast.dump(node) for node in statements if isinstance(node, _Import))
    affected: set[str] = set()
    for statement in ast.parse(variant.added).body:
        repeats_an_import = isinstance(statement, _Import) and imports[ast.dump(statement)] > 1
        if not repeats_an_import:
            affected |= _may_change(statement)
    mentions = {statement: _mentioned(statement) for statement in statements}
    while True:
        users = [statement for statement in statements if mentions[statement] & affected]
        wider = affected.union(*map(_may_change, users))
        if wider == affected:
            return affected
        affected = wider


def _mentioned(statement: ast.stmt) -> set[str]:
    return {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}


def _may_change(statement: ast.stmt) -> set[str]:
    match statement:
        case ast.FunctionDef(name) | ast.ClassDef(name):
            return {name}
        case ast.Import(aliases) | ast.ImportFrom(_, aliases):
            return {alias.asname or alias.name.partition(".")[0] for alias in aliases}
    return set().union(_mentioned(statement), *map(_may_change, getattr(statement, "body", [])))
