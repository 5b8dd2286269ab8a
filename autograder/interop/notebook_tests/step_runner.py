"""Inside the sandbox: runs a cell or one of otter's cases, by the rules of its own tool."""

import ast
import builtins
import doctest
import inspect
import io
import linecache
import numbers
import sys
import traceback
import warnings
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from autograder.interop.notebook_tests.messages import CellReply, CellStep
from autograder.loading.program import SHOW
from autograder.remote.raising import describe_error
from autograder.remote.student_module import execute, remember_source
from autograder.result import Verdict

_VERDICTS: dict[type, Verdict] = {
    NotImplementedError: "not_written",
    AssertionError: "wrong",
    MemoryError: "over_limit",
}
_MAX_TEXT = 1500
_OUR_CODE = str(Path(__file__).parents[2])
_AROUND = "__around_statement__"

# Gives the context in which to run the statement, or the doctest's example, of this number.
Around = Callable[[int], AbstractContextManager[object]]


class StepRunner:
    """Runs a notebook's steps inside the sandbox.

    Unlike a native program's, a cell ends at its first error.
    """

    def __init__(self, sources: Mapping[str, str]) -> None:
        self.sources = sources  # the student's cells and files, by label
        self.checks: list[str] = []  # what `grader.check` has been called with
        self._doctests = doctest.DebugRunner(verbose=False)
        self._setups: dict[str, dict[str, Any]] = {}
        self._test_cell = ""  # the label of the one that is running
        self._complaint = ""  # what it has written to standard error
        self._last_value: Any = None
        self._line = 0

    def install(self) -> None:
        """Make this process look to a notebook as its own tool's kernel would."""
        sys.stderr = _Errors(self, sys.stderr)
        warnings.showwarning = self._show_warning  # type: ignore[assignment]
        vars(builtins)[SHOW] = self._show
        sys.modules.update(_stand_in_for_otter(self.checks))

    def run(
        self, step: CellStep, namespace: dict[str, Any], around: Around | None = None
    ) -> CellReply:
        """Run one step, and say how it went."""
        if step.unparsed:
            problem = step.unparsed
            where = f"{step.label}, line {problem.line}"
            return CellReply("error", ["SyntaxError"], problem.message, where, problem.line)
        remember_source(step.label, step.text)
        self._test_cell = step.label if step.kind == "test" else ""
        self._complaint, self._last_value, self._line = "", None, 0
        try:
            exec(step.prelude, namespace)
            if step.kind == "doctest":
                self._run_doctest(step, namespace, around)
            elif step.kind == "function":
                self._run_function(step, namespace, around)
            else:
                self._run_cell(step, namespace, around or nullcontext)
            return CellReply(
                "passed", value=_points(self._last_value) if step.gives_value else None
            )
        except BaseException as error:
            return self._failure(error, step)

    def _run_cell(self, step: CellStep, namespace: dict[str, Any], around: Around) -> None:
        for number, statement in enumerate(step.steps):
            self._line = statement.line
            with around(number):
                execute(statement, namespace)
        if self._complaint:
            raise AssertionError(self._complaint)

    def _run_doctest(
        self, step: CellStep, namespace: dict[str, Any], around: Around | None
    ) -> None:
        """It works on a copy of the namespace."""
        test = doctest.DocTestParser().get_doctest(step.text, namespace, step.label, None, 0)
        if around is None:
            self._doctests.run(test, compileflags=0, clear_globs=False)
            return
        for number, example in enumerate(test.examples):
            test.examples = [example]
            with around(number):
                self._doctests.run(test, compileflags=0, clear_globs=False)

    def _run_function(
        self, step: CellStep, namespace: dict[str, Any], around: Around | None
    ) -> None:
        """Each parameter gets the student's variable of that name, and `env` gets them all."""
        if step.setup not in self._setups:
            names: dict[str, Any] = {"__name__": "test"}  # or its classes would pass for built-ins
            exec(step.setup, names)
            self._setups[step.setup] = names
        names = self._setups[step.setup]
        names[_AROUND] = around
        exec(compile(_wrapped(step.text) if around else step.text, step.label, "exec"), names)
        function, arguments = names[step.function], {}
        for name in inspect.signature(function).parameters:
            arguments[name] = namespace if name == "env" else namespace.get(name)
        function(**arguments)

    def _failure(self, error: BaseException, step: CellStep) -> CellReply:
        example = ""
        if isinstance(error, doctest.DocTestFailure | doctest.UnexpectedException):
            example = f">>> {error.example.source}"
        if isinstance(error, doctest.DocTestFailure):
            difference = doctest.OutputChecker().output_difference(error.example, error.got, 0)
            return CellReply("wrong", [], difference[:_MAX_TEXT].rstrip(), example.rstrip())
        if isinstance(error, doctest.UnexpectedException):
            error = error.exc_info[1]
        raised = describe_error(error, {**self.sources, step.label: step.text})
        frames = f"{example}{raised.traceback}".rstrip()
        return CellReply(_verdict_for(error), raised.classes, raised.text, frames, self._line)

    def _show(self, value: Any) -> None:
        self._last_value = value
        if value is not None:
            vars(builtins)["_"] = value

    def _show_warning(self, message: Any, kind: type, file: str, line: int, *_: Any) -> None:
        """For nbgrader, a test cell that calls `warn` has failed."""
        text = f"{kind.__name__}: {message}\n"
        if file == self._test_cell and "warn(" in linecache.getline(file, line):
            self._complaint = text
        sys.stderr.write(text)

    def note_error_output(self, text: str) -> None:
        """Fail a test that itself writes to standard error. Other code may write there."""
        if not (self._test_cell and text.strip()):
            return
        files = [frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe(2))]
        through = list(takewhile(self._test_cell.__ne__, files))
        by_others = any(
            file in self.sources or "-packages" in file or file.startswith(_OUR_CODE)
            for file in through
        )
        if self._test_cell in files and not by_others:
            self._complaint = self._complaint or text.strip()


def _wrapped(function: str) -> ast.Module:
    """With each of its statements in a `with` block of its own."""
    tree = ast.parse(function)
    for definition in tree.body:
        if isinstance(definition, ast.FunctionDef):
            for number, statement in enumerate(definition.body):
                call = ast.Call(ast.Name(_AROUND, ast.Load()), [ast.Constant(number)], [])
                block = ast.With([ast.withitem(call)], [statement])
                definition.body[number] = ast.copy_location(block, statement)
    return ast.fix_missing_locations(tree)


def warm_up() -> None:
    """Have whatever is imported or compiled on first use done once, in the fork server."""
    runner, names = StepRunner({}), {"np": np}
    compare = ">>> np.testing.assert_allclose(np.eye(2), np.eye(2) + {})"
    load = ">>> np.loadtxt(['1'])\n1"
    for _ in range(10):  # Python rewrites code as it gets hot, which after a fork copies pages
        for text in (compare.format(0), compare.format(1), load):
            runner.run(CellStep("doctest", "warming up", text), names)
    import_module("gzip")  # for `np.loadtxt` on a file
    vars(builtins).pop("_", None)


class _Errors(io.TextIOBase):
    """Standard error, which tells the runner of all that is written."""

    def __init__(self, runner: StepRunner, stream: Any) -> None:
        self._runner, self._stream = runner, stream

    def write(self, text: str) -> int:
        self._runner.note_error_output(text)
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def fileno(self) -> int:
        return self._stream.fileno()


def _verdict_for(error: BaseException) -> Verdict:
    for kind, verdict in _VERDICTS.items():
        if isinstance(error, kind):
            return verdict
    return "error"


def _points(value: Any) -> float | None:
    """For nbgrader, a test cell that ends with a number awards that many points."""
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value.item()
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return float(value)
    return None


def _stand_in_for_otter(checks: list[str]) -> dict[str, ModuleType]:
    """The real package takes seconds to import, and wants the tests on disk."""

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
