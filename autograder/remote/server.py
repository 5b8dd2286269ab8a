"""Inside the sandbox: answers the judge's requests on the student's module.

None of this is trusted. The student's code can replace all of it, and gains nothing, because
all that it can do is return values.
"""

import inspect
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import FunctionType, ModuleType
from typing import IO, Any

from autograder.remote import figures
from autograder.remote.apply_settings import replace_attribute
from autograder.remote.code_swap import CodeSwapper
from autograder.remote.edits import ABSENT
from autograder.remote.messages import FROM_JUDGE, Begin, Reply, Request
from autograder.remote.names import is_library
from autograder.remote.printed import Printed
from autograder.remote.served_check import ServedCheck
from autograder.remote.student_messages import Load
from autograder.remote.student_module import load_program
from autograder.sandbox import seeding
from autograder.sandbox.wire import Frame, read_frame, write_frame


@dataclass
class _Program:
    """The student's program, once it has run."""

    main: ModuleType
    modules: list[ModuleType]
    sources: Mapping[str, str]  # by the file name that their code has


class Server:
    """Reads the judge's frames, and gives each check a clean start."""

    _program: _Program

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self.printed = sys.stdout = Printed()
        self.printed_errors = sys.stderr = Printed()
        self._check: ServedCheck | None = None
        self._undo: list[Callable[[], object]] = []  # of the last check's swaps and stand-ins

    def attach(self, module: ModuleType, sources: Mapping[str, str]) -> None:
        """Serve a module that is already there, in place of one that the judge has us load."""
        self._program = _Program(module, [module], sources)

    def serve(self) -> None:
        while True:
            self.handle(read_frame(self._incoming))

    def handle(self, received: Frame) -> None:
        """Answer one frame. Any callbacks that it leads to are made on the way."""
        message = received.message(FROM_JUDGE)
        if type(message) is Load:
            loaded = load_program(message, self._send)
            self._program = _Program(loaded.main, loaded.all, loaded.program.sources)
            self.printed.take()
            self.printed_errors.take()
        else:
            self._answer(message, received)

    def _send(self, data: bytes) -> None:
        write_frame(self._outgoing, data)

    def _answer(self, request: Request, received: Frame) -> None:
        if request.begin:
            self._begin(request.begin)
        assert self._check
        self._send(self._check.answer(request, received))

    def _ask(self, data: bytes) -> tuple[Reply, bytes]:
        """Send a callback. Until its reply comes, the test may make requests of its own."""
        self._send(data)
        while True:
            received = read_frame(self._incoming)
            message = received.message(FROM_JUDGE)
            if type(message) is Reply:
                return message, received.arrays
            self._answer(message, received)

    def _begin(self, begin: Begin) -> None:
        if self._check is None or not begin.carry_on:
            if self._check:
                self._check.end()
            program, streams = self._program, (self.printed, self.printed_errors)
            self._check = ServedCheck(program.main, program.sources, streams, self._ask)
        while self._undo:
            self._undo.pop()()
        if begin.seed is not None:
            figures.close_figures()
            seeding.reseed(begin.seed, begin.salt)
        for code in begin.swaps:
            self._undo += self._swapper.swap(code)
        for name, parts in begin.stand_ins.items():
            function = self._check.objects.put_together(tuple(parts))
            for holder in self._holders_of(name):
                self._undo.append(replace_attribute(holder, name.rpartition(".")[2], function))

    @cached_property
    def _swapper(self) -> CodeSwapper:
        return CodeSwapper(self._program.sources)

    def _holders_of(self, name: str) -> list[Any]:
        """Where the student's code finds the function "f", "layers.f" or "Net.forward"."""
        main, modules = self._program.main, self._program.modules
        path, _, attribute = name.rpartition(".")
        home = sys.modules.get(f"{main.__name__}.{path}") if path else main
        if home is not None:
            original = vars(home).get(attribute, ABSENT)
            if original is not ABSENT and not callable(original):
                return []
            return [module for module in modules if vars(module).get(attribute, ABSENT) is original]
        owners = (vars(module).get(path) for module in modules)
        classes = [owner for owner in owners if isinstance(owner, type)]
        return [owner for owner in classes if self._is_own_method(owner, attribute)]

    def _is_own_method(self, owner: type, name: str) -> bool:
        """Or should have been: it is missing. What a library's class provides is left alone."""
        member = inspect.getattr_static(owner, name, ABSENT)
        if type(member) is not FunctionType:
            return member is ABSENT
        return not is_library(member.__module__)


def serve(incoming: IO[bytes], outgoing: IO[bytes]) -> None:
    sys.path.insert(0, os.getcwd())
    Server(incoming, outgoing).serve()
