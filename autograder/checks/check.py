"""One collected test: what it is worth, and how it is called."""

import inspect
from dataclasses import dataclass
from typing import Any, Protocol

import pytest

from autograder.checks import fixtures, pytest_private
from autograder.checks.spec import GradingSpec
from autograder.errors import AutograderError, unknown


class RunsChecks(Protocol):
    """What a Check needs of its Suite."""

    owner: object

    @property
    def reads_clock(self) -> bool: ...
    @property
    def has_read_hidden_files(self) -> bool: ...
    @property
    def imports_student(self) -> bool: ...
    def renew_for(self, owner: object) -> None: ...
    def run(self, check: "Check", provided: Any) -> None: ...


@dataclass(frozen=True)
class _Marker:
    """The arguments of `@pytest.mark.question`."""

    name: str
    weight: float = 1
    hint: str = ""
    example: bool = True


class _Errors:
    """A pytest plugin that keeps a test's exceptions, since formatting them is slow."""

    def __init__(self) -> None:
        self.errors: list[BaseException] = []

    # It must come after the unittest plugin's hook, which finds the exception: so no `tryfirst`.
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> pytest.TestReport:
        report = pytest.TestReport(item.nodeid, ("", 0, ""), {}, "passed", None, call.when)
        if call.excinfo:
            self.errors.append(call.excinfo.value)
            report.outcome = "failed"
        return report


def _is_public(item: pytest.Item, spec: GradingSpec) -> bool:
    return not (spec.hidden_dir and item.path.is_relative_to(spec.hidden_dir))


def parameters_of(item: pytest.Function) -> dict[str, Any]:
    """What `parametrize` gives this case. pytest reads them from this very dictionary."""
    return item.callspec.params if hasattr(item, "callspec") else {}


def check_id(item: pytest.Item, spec: GradingSpec) -> str:
    """A name that does not depend on where the course lies, or on where pytest was started."""
    file = item.path.relative_to(spec.public_dir if _is_public(item, spec) else spec.hidden_dir)
    return f"{file.as_posix()}::{item.nodeid.partition('::')[2]}"


class Check:
    """A test. It stays the same object while its suite is renewed, and only `item` changes."""

    def __init__(self, item: pytest.Function, spec: GradingSpec, suite: RunsChecks | None) -> None:
        self.item, self.suite, self._questions = item, suite, spec.questions
        self.public, self.id = _is_public(item, spec), check_id(item, spec)
        name = item.originalname.removeprefix("test").replace("_", " ").strip().capitalize()
        self.title = " ".join((inspect.getdoc(item.obj) or name).split("\n\n")[0].split())
        marker = self._marker()
        self.question = marker.name  # empty for a test of the reference alone
        self.weight, self.hint = float(marker.weight), str(marker.hint)
        self.example = bool(marker.example)  # whether a failing call may be shown to the student
        self.reads_hidden_files = False  # known once it has run on the reference
        self.reads_output = not {"capsys", "capfd"}.isdisjoint(item.fixturenames)
        marks = list(item.iter_markers())
        skipped = item.get_closest_marker("skip")
        if "caplog" in item.fixturenames and not skipped:
            raise AutograderError(
                f"{self.id} uses caplog, but log records stay in the sandbox. Gather them with a "
                "handler in a function that `in_sandbox` runs, and return their text."
            )
        if inspect.iscoroutinefunction(item.obj) and type(item) is pytest.Function and not skipped:
            raise AutograderError(f"{self.id} is `async`, and would never run. Use asyncio.run.")
        self.may_fail = any(mark.name == "xfail" for mark in marks)
        self._filters = [t for m in reversed(marks) if m.name == "filterwarnings" for t in m.args]
        self._arguments = pytest_private.argument_names(item)
        self._is_plain = self._needs_nothing_of_pytest(marks)

    @property
    def parameters(self) -> dict[str, Any]:
        return parameters_of(self.item)

    def _marker(self) -> _Marker:
        mark = self.item.get_closest_marker("question")
        if mark is None:
            tested = [name for name, q in self._questions.items() if q.marked_by == "tests"]
            if len(tested) == 1:
                return _Marker(tested[0])
            if "student" in self.item.fixturenames:
                raise self._needs_marker()
            return _Marker("", weight=0)
        try:
            marker = _Marker(*mark.args, **mark.kwargs)
            if not (isinstance(marker.name, str) and 0 < marker.weight < float("inf")):
                raise self._needs_marker()
        except TypeError:
            raise self._needs_marker() from None
        if marker.name not in self._questions:
            raise AutograderError(f"{self.id}: {unknown('question', marker.name, self._questions)}")
        if self._questions[marker.name].marked_by == "staff" and not self.public:
            raise AutograderError(
                f"{self.id}: {marker.name} is marked by staff, so it has no checks."
            )
        return marker

    def _needs_marker(self) -> AutograderError:
        return AutograderError(
            f'{self.id} needs @pytest.mark.question("name"), which may take a weight above '
            f"0, a hint and example=False. The questions are: {', '.join(self._questions)}."
        )

    def settle_question(self, used_student: bool) -> None:
        """Refuse a test whose `question` marker does not fit what it did on the reference.

        Only a test that uses the student's code carries points, and every such test does.
        """
        if used_student and not self.question:
            raise self._needs_marker()
        if not used_student:
            if self.item.get_closest_marker("question"):
                raise AutograderError(f"{self.id} never uses `student`, so everyone would pass it.")
            self.question = ""

    def _needs_nothing_of_pytest(self, marks: list[pytest.Mark]) -> bool:
        """Whether calling the function is all that pytest would do. That is far quicker."""
        item = self.item
        given = {*fixtures.NAMES, *self.parameters}
        return (
            type(item) is pytest.Function
            and item.cls is None
            and given.issuperset(self._arguments)
            and all(mark.name in ("question", "parametrize") for mark in marks)
            and all(
                f.func.__module__ == fixtures.__name__ for f in pytest_private.fixtures_of(item)
            )
        )

    def call(self, provided: Any, has_hooks: bool) -> None:
        """Run the test, and raise whatever it raises. `provided` holds our fixtures' values."""
        for text in self._filters:
            pytest_private.apply_warning_filter(text)
        if self._is_plain and not has_hooks:
            self._call_directly(provided)
        else:
            self._call_through_pytest(provided)

    def _call_directly(self, provided: Any) -> None:
        parameters = self.parameters
        arguments = {
            name: parameters[name] if name in parameters else getattr(provided, name)
            for name in self._arguments
        }
        self.item.obj(**arguments)

    def _call_through_pytest(self, provided: Any) -> None:
        item, listener = self.item, _Errors()
        item.stash[fixtures.FIXTURES] = provided
        item.config.pluginmanager.register(listener)
        try:
            pytest_private.run_with_fixtures(item)
        finally:
            item.config.pluginmanager.unregister(listener)
            del item.stash[fixtures.FIXTURES]
        if listener.errors and isinstance(listener.errors[0], pytest.FixtureLookupError):
            raise AutograderError(
                f"there is no fixture {listener.errors[0].argname!r}. Other plugins are not "
                "loaded, and a public test has only the conftest.py beside it."
            )
        if listener.errors:
            raise listener.errors[0]
