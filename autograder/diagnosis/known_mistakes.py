"""How each known mistake behaves: worked out when first needed, and kept for every judge."""

import ast
import hashlib
import os
import random
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec
import numpy as np

from autograder.checks.spec import GradingSpec
from autograder.diagnosis.symptoms import Mistake

Learn = Callable[[str, list[str]], Mistake]


class KnownMistakes:
    """`uses` gives the names that each question's checks call. `learn` runs a mistake."""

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
        if name not in self._reach:
            reference = self.spec.reference[f"{self.spec.outline.module}.py"]
            affected = affected_names(reference, self.spec.mistakes[name][0])
            self._reach[name] = [
                question for question, names in self.uses.items() if names & affected
            ]
        return self._reach[name]

    @cached_property
    def _key(self) -> bytes:
        digest = hashlib.sha256(f"{self.spec.version} {np.__version__}".encode())
        for source in sorted(Path(__file__).parent.glob("*.py")):
            digest.update(source.read_bytes())
        return digest.digest()

    def _read(self, name: str) -> Mistake | None:
        with suppress(OSError, msgspec.DecodeError):
            data = (self._folder / name).read_bytes() if self.spec.hidden_dir else b""
            if data and data.startswith(self._key):
                return msgspec.msgpack.decode(data[len(self._key) :], type=Mistake)
        return None

    def _write(self, mistake: Mistake) -> None:
        with suppress(OSError):  # in a read-only course, each judge works it out for itself
            if self.spec.hidden_dir:
                self._folder.parents[1].mkdir(0o700, exist_ok=True)
                self._folder.mkdir(parents=True, exist_ok=True)
                (self._folder.parents[1] / ".gitignore").write_bytes(b"*\n")
                draft = self._folder / f"{mistake.name}.{os.getpid()}"
                draft.write_bytes(self._key + msgspec.msgpack.encode(mistake))
                draft.replace(self._folder / mistake.name)


def affected_names(reference: bytes, variant: str) -> set[str]:
    """The top-level names that may behave otherwise in a variant than in the reference.

    A variant is the reference's statements followed by its own. The answer errs on the side of
    more names, which costs only the time to run a few more checks.
    """
    original = ast.parse(reference).body
    imports = {ast.dump(node) for node in original if isinstance(node, ast.Import | ast.ImportFrom)}
    statements = ast.parse(variant).body
    affected: set[str] = set()
    for statement in statements[len(original) :]:
        if ast.dump(statement) not in imports:
            affected |= _may_change(statement)
    while True:
        users = [statement for statement in statements if _mentioned(statement) & affected]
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
