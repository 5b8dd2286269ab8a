"""Inside the sandbox: runs a test with no student code beside it.

The names that the test reads are the author's own or a library's where they can be. The rest are
fetched through the boundary, from a process that has run the student's notebook.
"""

import builtins
import inspect
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pkgutil import resolve_name
from typing import IO, Any

import msgspec
import numpy as np

from autograder.interop.notebook_tests.lenient_connection import LenientConnection
from autograder.interop.notebook_tests.messages import (
    AuthorNames,
    Confirm,
    Confirmed,
    Liberties,
    ToStudent,
)
from autograder.interop.notebook_tests.shared_files import SharedFiles
from autograder.interop.notebook_tests.step_runner import StepRunner
from autograder.loading.program import Step
from autograder.remote.client import Terms
from autograder.remote.in_sandbox import in_sandbox
from autograder.remote.messages import Begin
from autograder.remote.printed import Printed
from autograder.remote.proxy import Method, is_proxy
from autograder.remote.student_module import execute
from autograder.remote.surroundings import Surroundings
from autograder.sandbox import seeding
from autograder.sandbox.wire import Frame, frame, read_frame, write_frame

_CONFIRM, _FRAME = msgspec.msgpack.Decoder(Confirm), msgspec.msgpack.Decoder(Frame)
_ABSENT: Any = object()
# What a name means where the author's notebook does not say, as in an otter bundle without one.
_USUAL_MODULES = {
    "np": "numpy", "npt": "numpy.testing", "pd": "pandas", "numpy": "numpy", "pandas": "pandas",
    "scipy": "scipy", "sklearn": "sklearn", "torch": "torch", "math": "math", "cmath": "cmath",
    "hashlib": "hashlib", "itertools": "itertools", "pytest": "pytest", "unittest": "unittest",
}  # fmt: skip
_USUAL_FUNCTIONS = {
    re.compile(r"assert_(frame|series|index)_equal"): "pandas.testing",
    re.compile(r"assert_(allclose|raises|(almost_|approx_)?equal|array_\w+)"): "numpy.testing",
    re.compile(r"allclose|isclose|array_equal"): "numpy",
}


class Confirmer:
    """Runs tests in the process that holds no student code.

    It is also the boundary's line to the student's process, by way of the judge.
    """

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        sys.stdout, sys.stderr = Printed(), Printed()
        self._runner = StepRunner({})
        self._runner.install()
        self._own_source, inspect.getsource = inspect.getsource, self._source_of  # type: ignore[assignment]
        self._student: Any = None

    def serve(self, message: Confirm) -> None:
        while True:
            write_frame(self._outgoing, frame(self._confirm(message)))
            message = read_frame(self._incoming).message(_CONFIRM)

    def exchange(self, data: bytes) -> Frame:
        write_frame(self._outgoing, frame(ToStudent(), [data]))
        return read_frame(self._incoming).message(_FRAME)

    def close(self) -> None:
        """The two sides are out of step. The judge ends the other when this one has gone."""
        sys.exit(1)

    def _confirm(self, message: Confirm) -> Confirmed:
        seeding.reseed(message.seed)
        with suppress(TypeError, ValueError):
            np.set_printoptions(**message.print_options)
        allowed = message.allowed
        uses, write_back = allowed.guarded_uses, allowed.changes_arguments
        terms = Terms(message.memory_mb, uses, write_back, gives_views=True)
        with Surroundings() as surroundings:
            functions = frozenset(message.names.functions)
            connection = LenientConnection(self, functions, Begin(None), terms, surroundings)
            self._student = connection.module
            test = _Test(message, connection.module)
            reply = self._runner.run(message.step, test.namespace, test.statement)
            uses, has_edits = sorted(connection.log.guarded_uses), bool(surroundings.edits)
        if connection.log.broken_by:  # even if the test caught it
            self.close()
        return Confirmed(reply, Liberties(uses, has_edits, test.failed, allowed.runs_drivers))

    def _source_of(self, value: Any) -> Any:
        """`inspect.getsource`, for the student's functions too."""
        if is_proxy(value) or type(value) is Method:
            return in_sandbox(self._student, _source, value)
        return self._own_source(value)


class _Test:
    """One test as it runs. It goes on after a statement that fails on the solution too."""

    def __init__(self, message: Confirm, student: Any) -> None:
        self.namespace = _Namespace(message.names, student, message.step.text)
        if message.history:
            *_, before, _ = "", *message.history
            self.namespace.update(In=message.history, _ih=message.history, _i=before)
        self.failed: list[int] = []
        self._may_fail = message.allowed.may_fail
        self._files = SharedFiles(student, message.shared_files)

    @contextmanager
    def statement(self, number: int) -> Iterator[None]:
        self._files.bring_into_step()
        try:
            yield
        except BaseException:
            if self._may_fail is not None and number not in self._may_fail:
                raise
            self.failed.append(number)
            self.namespace.is_incomplete = True


class _Namespace(dict[str, Any]):
    """A test's globals. A name is looked for when it is first read."""

    def __init__(self, names: AuthorNames, student: Any, test: str) -> None:
        super().__init__(__name__="__main__")
        self._names, self._student, self._test = names, student, test
        self.is_incomplete = False  # a statement has failed, so its variables may be unset

    def __missing__(self, name: str) -> Any:
        if self.is_incomplete and name in self._names.set_by_test:
            raise KeyError(name)
        value = self._authors(name)
        if value is _ABSENT and name not in self._names.students:
            value = self._librarys(name)
        if value is _ABSENT or name in self._names.perhaps_values:
            students = getattr(self._student, name, _ABSENT)
            if value is _ABSENT or not (students is _ABSENT or callable(students)):
                value = students
        if value is _ABSENT:
            raise KeyError(name)
        if name not in self._names.changing:
            super().__setitem__(name, value)
        return value

    def __setitem__(self, name: str, value: Any) -> None:
        if name in self._names.shared:
            in_sandbox(self._student, _store, name, value)
        super().__setitem__(name, value)

    def __delitem__(self, name: str) -> None:
        if name in self._names.shared:
            in_sandbox(self._student, _delete, name)
        self.pop(name, None)

    def __contains__(self, name: object) -> bool:
        return self.get(str(name), _ABSENT) is not _ABSENT

    def get(self, name: str, default: Any = None) -> Any:
        try:
            return self[name]
        except KeyError:
            return default

    def copy(self) -> "_Namespace":
        """A doctest asks for one. This namespace lasts for one test anyway."""
        return self

    def _authors(self, name: str) -> Any:
        try:
            for step in self._names.own.get(name, ()):
                execute(step, self)
        except ImportError:  # the module is one that the student writes
            return _ABSENT
        return super().get(name, _ABSENT)

    def _librarys(self, name: str) -> Any:
        for step in reversed(self._names.star_imports):
            value = _star_names(step).get(name, _ABSENT)
            if value is not _ABSENT:
                return value
        if name in _USUAL_MODULES and f"{name}." in self._test:
            return import_module(_USUAL_MODULES[name])
        for pattern, module in _USUAL_FUNCTIONS.items():
            if pattern.fullmatch(name):
                return resolve_name(f"{module}:{name}")
        return self._dir if name == "dir" else vars(builtins).get(name, _ABSENT)

    def _dir(self, *value: Any) -> list[str]:
        return dir(*value) if value else sorted({*self, *dir(self._student)})


def _star_names(step: Step) -> dict[str, Any]:
    names: dict[str, Any] = {}
    with suppress(ImportError):
        execute(step, names)
    return names


def _store(module: Any, name: str, value: Any) -> None:
    """Unlike setting it through a proxy, this outlasts the test, as it does in a notebook."""
    setattr(module, name, value)


def _source(_: Any, value: Any) -> str:
    return inspect.getsource(value)


def _delete(module: Any, name: str) -> None:
    delattr(module, name)
