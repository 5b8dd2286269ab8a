"""Collects an assignment's tests once with pytest, then runs each as often as asked."""

import copy
import inspect
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from autograder.checks import pytest_plugin
from autograder.checks.pytest_private import open_session, plain_arguments, run_with_fixtures
from autograder.checks.spec import GradingSpec, suite_files
from autograder.errors import AutograderError, unknown

_UNUSED_PLUGINS = """
    cacheprovider doctest faulthandler junitxml logging pastebin stepwise terminal terminalprogress
    threadexception unraisableexception warnings
"""


class _Listener:
    """Keeps the exceptions themselves: formatting a traceback costs more than most checks."""

    def __init__(self) -> None:
        self.problems: list[str] = []
        self.errors: list[BaseException] = []

    def pytest_exception_interact(self, node: Any, call: Any, report: Any) -> None:
        if isinstance(report, pytest.CollectReport):
            error = call.excinfo.value
            cause = error.__cause__ or error
            self.problems.append(f"{node.path}: {type(cause).__name__}: {cause}")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> pytest.TestReport:
        if call.excinfo:
            self.errors.append(call.excinfo.value)
        outcome: Any = "failed" if call.excinfo else "passed"
        return pytest.TestReport(item.nodeid, ("", 0, ""), {}, outcome, None, call.when)


@dataclass(frozen=True)
class _Marker:
    """The arguments of `@pytest.mark.question`."""

    name: str
    weight: float = 1
    hint: str = ""
    example: bool = True


class Check:
    """One collected test."""

    def __init__(self, item: pytest.Function, spec: GradingSpec) -> None:
        self.item = item
        self.public = not (spec.hidden_dir and item.path.is_relative_to(spec.hidden_dir))
        file = item.path.relative_to(spec.public_dir if self.public else spec.hidden_dir)
        self.id = f"{file.as_posix()}::{item.nodeid.partition('::')[2]}"
        name = item.originalname.removeprefix("test").replace("_", " ").strip().capitalize()
        self.title = " ".join((inspect.getdoc(item.obj) or name).split("\n\n")[0].split())
        marker = self._marker(spec)
        self.question, self.weight, self.hint = marker.name, float(marker.weight), str(marker.hint)
        self.example = bool(marker.example)  # whether a failing call may be shown to the student
        self.parameters = item.callspec.params if hasattr(item, "callspec") else {}
        marks = {mark.name for mark in item.iter_markers()}
        simple = item.cls is None and marks <= {"question", "parametrize"}
        self._names = plain_arguments(item, pytest_plugin.__name__) if simple else None
        self._pristine = {k: v for k, v in self.parameters.items() if not _is_constant(v)}

    def _marker(self, spec: GradingSpec) -> _Marker:
        mark = self.item.get_closest_marker("question")
        if mark is None and "student" not in self.item.fixturenames:
            return _Marker("", weight=0)  # a test of the reference alone
        try:
            marker = _Marker(*mark.args, **mark.kwargs)  # type: ignore[union-attr]
            usable = isinstance(marker.name, str) and 0 < marker.weight < float("inf")
        except (TypeError, AttributeError):
            usable = False
        if not usable:
            raise AutograderError(
                f'{self.id} needs @pytest.mark.question("name"), which may take a weight above '
                f"0, a hint and example=False. The questions are: {', '.join(spec.questions)}."
            )
        if marker.name not in spec.questions:
            raise AutograderError(f"{self.id}: {unknown('question', marker.name, spec.questions)}")
        if spec.questions[marker.name].marked_by == "staff" and not self.public:
            raise AutograderError(
                f"{self.id}: {marker.name} is marked by staff, so it has no checks."
            )
        return marker

    def run(self, fixtures: pytest_plugin.Fixtures) -> None:
        """Run the test, and raise whatever it raises."""
        if self._pristine:  # a test may change its parameters; the next student must not see that
            self.parameters = self.parameters | copy.deepcopy(self._pristine)
            self.item.callspec.params.update(self.parameters)
        if self._names is not None:
            given = self.parameters
            self.item.obj(
                **{n: given[n] if n in given else getattr(fixtures, n) for n in self._names}
            )
            return
        self.item.stash[pytest_plugin.FIXTURES] = fixtures
        listener = _Listener()
        self.item.config.pluginmanager.register(listener)
        try:
            run_with_fixtures(self.item)
        finally:
            self.item.config.pluginmanager.unregister(listener)
            del self.item.stash[pytest_plugin.FIXTURES]
        if listener.errors:
            raise listener.errors[0]


def _is_constant(value: object) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    return not (
        isinstance(value, list | dict | set) or hasattr(value, "flags") or hasattr(value, "iloc")
    )


def make_importable(*folders: str) -> None:
    """Tests may import the modules beside them, and the assignment's helper modules."""
    sys.path += [folder for folder in folders if folder and folder not in sys.path]


@contextmanager
def collect(spec: GradingSpec, temporary: str | None = None) -> Iterator[list[Check]]:
    """Public checks first. No ini file, environment variable or other plugin has a say."""
    files = [*suite_files(spec.public_dir), *suite_files(spec.hidden_dir)]
    if not spec.hidden_dir:  # in a handout, the student's own tests may lie beside ours
        files = [path for path in files if path.name.startswith("test_public")]
    if not files:
        raise AutograderError(f"There are no test_*.py files in {spec.hidden_dir or spec.root}.")
    os.environ.pop("PYTEST_ADDOPTS", None)
    os.environ.pop("PYTEST_PLUGINS", None)
    make_importable(spec.hidden_dir, spec.public_dir)
    arguments = ["-c", os.devnull, "--rootdir", spec.root, "--confcutdir", spec.root, "-s"]
    arguments += ["--import-mode=importlib", "--disable-plugin-autoload"]
    arguments += [f"-pno:{name}" for name in _UNUSED_PLUGINS.split()]
    listener = _Listener()
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.enter_context(np.printoptions(threshold=12, edgeitems=2))  # in failed assertions
        if Path(spec.public_dir).is_dir():  # where tests find the public data files
            stack.callback(os.chdir, os.getcwd())
            os.chdir(spec.public_dir)
        try:
            opened = open_session([*arguments, *map(str, files)], [pytest_plugin, listener])
            session = stack.enter_context(opened)
            session.config.pluginmanager.unregister(listener)
        except Exception as error:
            listener.problems.append(str(error))
        if listener.problems:
            raise AutograderError(f"The tests cannot be loaded. {listener.problems[0]}")
        checks = [Check(item, spec) for item in session.items if isinstance(item, pytest.Function)]
        if shared := {c.id for c in checks if c.public} & {c.id for c in checks if not c.public}:
            raise AutograderError(f"{min(shared)} is both public and hidden. Rename one file.")
        yield sorted(checks, key=lambda check: not check.public)
