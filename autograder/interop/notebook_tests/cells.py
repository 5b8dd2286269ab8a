"""Inside the sandbox: runs a notebook's cells and imported tests, one step at a time.

The tests share this process with the student's code, so all that it reports could be forged.
"""

import builtins
import doctest
import inspect
import linecache
import os
import sys
import traceback
import warnings
from contextlib import suppress
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import IO, Any

import msgspec

from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.interop.notebook_tests.cell_timeout import CellTimeout
from autograder.interop.notebook_tests.steps import NO_SHELL, CellReply, CellStep, Start
from autograder.remote.server import Printed
from autograder.result import Verdict
from autograder.sandbox import seeding
from autograder.sandbox.wire import frame, read_frame, write_frame

try:
    from autograder.interop.notebook_tests.shell import make_shell
except ImportError as error:
    raise AutograderError(
        f"Grading an imported assignment needs IPython ({error}). Run `pip install ipython`."
    ) from None

_START, _STEP = msgspec.msgpack.Decoder(Start), msgspec.msgpack.Decoder(CellStep)
_VERDICTS: dict[type, Verdict] = {
    NotImplementedError: "not_written",
    AssertionError: "wrong",
    doctest.DocTestFailure: "wrong",
    MemoryError: "over_limit",
}
_MAX_TEXT = 1500
_MAX_FRAMES = 6


class _Errors(Printed):
    """Standard error. For nbgrader, a test that itself writes here has failed."""

    def __init__(self, runner: "Runner") -> None:
        self.runner = runner

    def write(self, text: str) -> int:
        runner = self.runner
        if runner.test and text.strip():
            files = [f.f_code.co_filename for f, _ in traceback.walk_stack(sys._getframe(1))]
            via = takewhile(runner.test.__ne__, files)
            by_library = any("-packages" in file and "IPython" not in file for file in via)
            if runner.test in files and runner.own.isdisjoint(files) and not by_library:
                runner.shell.error = runner.shell.error or AssertionError(text.strip())
        return runner.printed.write(text)


class Runner:
    def __init__(self) -> None:
        self.shell, self.printed = make_shell(), Printed()
        self.own: set[str] = set()
        self.timeout = CellTimeout(self.own)
        self.modules: dict[str, dict[str, Any]] = {}
        self.checks: list[str] = []
        self.test = ""  # the test cell that is running
        self.doctests = doctest.DebugRunner(verbose=False)

    def start(self, start: Start) -> None:
        _write(start.given)
        self.own.update(map(os.path.abspath, _write(start.own)))
        sys.path.insert(0, os.getcwd())
        sys.stdout, sys.stderr = self.printed, _Errors(self)
        warnings.showwarning = self._show_warning  # type: ignore[assignment]
        seeding.reseed(start.seed)
        if start.otter:
            sys.modules.update(_otter(self.checks))
        else:
            os.environ["NBGRADER_EXECUTION"] = "autograde"

    def _show_warning(self, message: Any, kind: type, file: str, line: int, *_: Any) -> None:
        meant = file == self.test and "warn(" in linecache.getline(file, line)
        (sys.stderr if meant else self.printed).write(f"{kind.__name__}: {message}\n")

    def run(self, step: CellStep) -> CellReply:
        shell, name, reply = self.shell, f"<{step.label}>", CellReply("passed")
        shell.error, shell.wanted_shell, self.test = None, False, name * (step.kind == "test")
        if step.kind == "own":
            self.own.add(name)
        lent = _write(step.files)
        try:
            with self.timeout.lasting(step.seconds), shell.builtin_trap:
                exec(step.prelude, shell.user_ns)
                if step.kind == "doctest":
                    self._doctest(step)
                elif step.kind == "function":
                    self._function(name, step)
                elif (value := shell.run(name, step.code)) is not None and self.test:
                    with suppress(TypeError, ValueError):
                        reply.value = float(shell.display_formatter.formatters["text/plain"](value))
        except BaseException as error:
            shell.error = shell.error or error
        for file in lent:
            with suppress(OSError):
                os.remove(file)
        if shell.error:
            reply = self._failure(shell.error, name)
        if self.timeout.why:
            reply.verdict, reply.detail = "timeout", self.timeout.why
        reply.printed, reply.checks, self.checks[:] = self.printed.take(), self.checks[:], []
        return reply

    def _doctest(self, step: CellStep) -> None:
        parser, names = doctest.DocTestParser(), self.shell.user_ns
        self.doctests.run(
            parser.get_doctest(step.code, names, step.label, None, 0), None, None, False
        )

    def _function(self, name: str, step: CellStep) -> None:
        if step.module not in self.modules:
            self.modules[step.module] = _execute(f"<{step.module}>", step.setup, {})
        function = _execute(name, step.code, self.modules[step.module])[step.function]
        names = self.shell.user_ns
        wanted = inspect.signature(function).parameters
        function(**{key: names if key == "env" else names.get(key) for key in wanted})

    def _failure(self, error: BaseException, name: str) -> CellReply:
        lines = []
        if isinstance(error, doctest.UnexpectedException):
            lines, error = [f">>> {error.example.source.rstrip()}"], error.exc_info[1]
        places = [(f.f_code.co_filename, n or 0) for f, n in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, SyntaxError):
            places.append((error.filename or name, error.lineno or 0))
        for file, line in [p for p in places if p[0] == name or p[0] in self.own][-_MAX_FRAMES:]:
            where = os.path.basename(file.strip("<>"))
            lines.append(f"{where}, line {line}\n    {linecache.getline(file, line).strip()[:200]}")
        if isinstance(error, doctest.DocTestFailure):
            difference = doctest.OutputChecker().output_difference(error.example, error.got, 0)
            lines.append(f">>> {error.example.source}{difference[:_MAX_TEXT].rstrip()}")
        else:
            last = "".join(traceback.format_exception_only(error)[-1:]).strip()[:_MAX_TEXT]
            lines.append(last.replace("_IncompleteInputError", "SyntaxError", 1))  # Python 3.13
        detail = "\n".join(lines + [NO_SHELL] * self.shell.wanted_shell)
        return CellReply(
            next((v for kind, v in _VERDICTS.items() if isinstance(error, kind)), "error"),
            detail.encode("utf-8", "replace").decode("utf-8"),
            error=next(k.__name__ for k in type(error).__mro__ if k.__module__ == "builtins"),
            line=next((line for file, line in places if file == name), 0),
            missing=str(error.name) if isinstance(error, ModuleNotFoundError) else "",
        )


def _execute(name: str, code: str, names: dict[str, Any]) -> dict[str, Any]:
    linecache.cache[name] = len(code), None, code.splitlines(keepends=True), name
    exec(compile(code, name, "exec"), names)
    return names


def _write(files: Files) -> list[str]:
    """Never over a file that is there. Returns those that were written."""
    written = []
    for name, data in files.items():
        with suppress(OSError, ValueError):  # whatever needs the file will say that it is missing
            if not (os.path.isabs(name) or ".." in name.split("/")):
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                with open(name, "xb") as file:
                    file.write(data)
                written.append(name)
    return written


def _otter(checks: list[str]) -> dict[str, ModuleType]:
    """Stands in for the package, which takes seconds to import and wants the tests on disk."""

    class Notebook:
        def __init__(self, *_: Any, **__: Any) -> None:
            pass

        def check(self, question: str, *_: Any, **__: Any) -> None:
            checks.append(str(question))

        check_all = export = to_pdf = run_plugin = add_plugin_files = __init__

    package, test_files = ModuleType("otter"), ModuleType("otter.test_files")
    vars(test_files).update(test_case=lambda *_, **__: lambda function: function)
    vars(package).update(Notebook=Notebook, test_files=test_files, __path__=[], __version__="7")
    return {module.__name__: module for module in (package, test_files)}


def _warmed_up() -> Runner:
    """Whatever is imported or compiled on first use happens once, in the fork server."""
    for module in ("numpy.testing", "numpy.ma", "gzip"):
        import_module(module)
    runner = Runner()
    usual = "import numpy as np\nnp.testing.assert_allclose(np.eye(2), np.eye(2) + {})"
    for _ in range(10):  # Python rewrites code as it gets hot, which after a fork copies pages
        for code in ("0.5", "%precision", usual.format(0), usual.format(1)):
            runner.run(CellStep("test", "start", code, seconds=60))
        runner.run(CellStep("doctest", "start", ">>> 1\n2", seconds=60))
    vars(builtins).pop("_", None)  # doctest leaves it, and IPython then stops setting its own
    runner.shell.reset(new_session=True)
    return runner


_runner = _warmed_up()


def serve(incoming: IO[bytes], outgoing: IO[bytes]) -> None:
    _runner.start(read_frame(incoming).message(_START))
    while True:
        write_frame(outgoing, frame(_runner.run(read_frame(incoming).message(_STEP))))
