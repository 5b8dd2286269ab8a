"""How each known mistake behaves: worked out when first needed, and kept for every judge."""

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
from autograder.loading.depend import Graph
from autograder.loading.parse import parse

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
            last_line = reference.rstrip().count(b"\n") + 1
            graph = Graph(parse({name: self.spec.mistakes[name][0]}).statements, ())
            self._reach[name] = [
                question
                for question, names in self.uses.items()
                if any(statement.node.lineno > last_line for statement in graph.needed(names))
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
