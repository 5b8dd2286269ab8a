"""Adds to a result all that comes of how the submission was loaded."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from autograder.checks.outcome import Outcome
from autograder.checks.run_check import Baseline
from autograder.checks.spec import GradingSpec
from autograder.checks.suite import Check
from autograder.course.layout import ungraded
from autograder.errors import AutograderError
from autograder.grading.holds import PRYING, Holds, Loss, holds_without_a_program
from autograder.grading.unfinished_steps import names_not_found
from autograder.loading.loader import Loaded, NothingToGrade
from autograder.remote.messages import Raised, TraceLine
from autograder.remote.student_for_staff import MAX_FIGURE_BYTES, MAX_FIGURES
from autograder.remote.student_messages import Failure
from autograder.remote.student_process import MAX_NOTES, StudentProcess
from autograder.result import Result

_PNG = b"\x89PNG\r\n\x1a\n"


def unreadable(spec: GradingSpec, student: str, error: AutograderError) -> Result:
    """The result for work that could not be loaded."""
    result = ungraded(spec.questions, student, "unreadable", str(error))
    if spec.hidden_dir and isinstance(error, NothingToGrade):
        result.holds = holds_without_a_program(error.hand_in, list(spec.questions))
    return result


class LoadReport:
    """Takes the outcomes of one submission's checks, and how its program ran before them."""

    def __init__(
        self,
        spec: GradingSpec,
        loaded: Loaded,
        process: StudentProcess,
        baselines: Mapping[str, Baseline],
    ) -> None:
        self.spec, self.loaded, self.process, self.baselines = spec, loaded, process, baselines
        self.holds = Holds(loaded, process.ready, spec.root)

    def reworded(self, outcomes: dict[Check, Outcome]) -> dict[Check, Outcome]:
        """Tell a variable whose own line failed from one that still holds the stub's None."""
        ready = self.process.ready
        if not (ready.failures or ready.unanswered):
            return outcomes
        return {check: self._explained(check, outcome) for check, outcome in outcomes.items()}

    def _explained(self, check: Check, outcome: Outcome) -> Outcome:
        for name in filter(self._names(check).__contains__, _found_empty(outcome)):
            if failures := self.holds.steps.failures_behind(name):
                return self._not_set(name, failures, outcome)
            if name in self.process.ready.unanswered and outcome.verdict != "not_written":
                return Outcome("not_written", f"{name} is not written yet.")
        return outcome

    def _not_set(self, name: str, failures: list[Failure], outcome: Outcome) -> Outcome:
        if failures[0] in self._waiting:
            return Outcome("not_written", f"{name} needs an answer that is not written yet.")
        problem = f"`{name}` was not set: {self.process.describe(failures[-1])}"
        return Outcome("error", problem, outcome.place, raised=_as_raised(failures[-1]))

    def first_cause(self, raised: Raised) -> Raised:
        """For a NameError, the failure of the statement that would have set that name, if any."""
        if "NameError" in raised.classes and self.process.ready.failures:
            for name in sorted(names_not_found(raised.classes, raised.text)):
                if failures := self.holds.steps.failures_behind(name):
                    return _as_raised(failures[-1]) or raised
        return raised

    @cached_property
    def _waiting(self) -> list[Failure]:
        stub = "\n".join(self.spec.outline.stubs.values())
        return self.holds.steps.waiting_for(self.process.ready.unanswered, stub)

    def add_to(self, result: Result, outcomes: dict[Check, Outcome]) -> None:
        """Fill in the file, the notes, the answers for staff and the holds."""
        loaded, ready = self.loaded, self.process.ready
        result.file, result.flags = loaded.program.file, loaded.flags
        result.load_errors = self._load_errors()
        result.notes = result.load_errors + loaded.notes
        written = loaded.written_answers(ready.written)
        for question in result.questions:
            question.answer = written.get(question.name, "")
            if question.name in self.spec.outline.figures:
                question.figures = [
                    picture
                    for picture in ready.figures.get(question.name, [])[:MAX_FIGURES]
                    if picture.startswith(_PNG) and len(picture) <= MAX_FIGURE_BYTES
                ]
        if self.spec.hidden_dir:  # a self-check has no score to hold
            result.holds = self.holds.of(self._losses(result, outcomes))
            if self.holds.pried(list(outcomes.values())):
                result.flags.append(PRYING)

    def _load_errors(self) -> list[str]:
        ready = self.process.ready
        if not ready.failures:
            return []
        failures = [failure for failure in ready.failures if failure not in self._waiting]
        return [self.process.describe(failure) for failure in failures[:MAX_NOTES]]

    def _losses(self, result: Result, outcomes: dict[Check, Outcome]) -> list[Loss]:
        losses = []
        for question in result.questions:
            if question.score is not None and question.score < question.max_score:
                loss = Loss(question, [], set())
                for check, outcome in outcomes.items():
                    if check.question == question.name and outcome.verdict != "passed":
                        loss.outcomes.append(outcome)
                        loss.names |= self._names(check)
                losses.append(loss)
        return losses

    def _names(self, check: Check) -> set[str]:
        """The globals that the check uses: `Box` for `Box.grow`, and `f` for a package's `a.f`."""
        touched = self.baselines[check.id].touched
        if self.spec.outline.is_package:
            return {part for name in touched for part in name.split(".")}
        return {name.partition(".")[0] for name in touched}


def _found_empty(outcome: Outcome) -> Iterator[str]:
    """The names that a failed check found missing or None, the last one first."""
    for call in reversed(outcome.history if outcome.verdict != "passed" else ()):
        if call.operation == "get" and call.result is None:
            yield call.name


def _as_raised(failure: Failure) -> Raised | None:
    """None for a statement that was given up."""
    frame = TraceLine(failure.label, failure.line, "", "")
    return Raised(failure.classes, failure.text, [frame]) if failure.classes else None
