"""Adds to a result all that comes of how the submission was loaded."""

from collections.abc import Mapping

from autograder.checks.outcome import Outcome
from autograder.checks.run_check import Baseline
from autograder.checks.spec import GradingSpec
from autograder.checks.suite import Check
from autograder.course.layout import ungraded
from autograder.errors import AutograderError
from autograder.grading.holds import PRYING, Holds, Loss, holds_without_a_program
from autograder.loading.loader import Loaded, NothingToGrade
from autograder.remote.student_for_staff import MAX_FIGURE_BYTES, MAX_FIGURES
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
        ready, outcomes = self.process.ready, dict(outcomes)
        for check, outcome in outcomes.items():
            if outcome.verdict == "passed" or not (ready.failures or ready.unanswered):
                continue
            for name in sorted(self._names(check)):
                if _found_nothing(outcome, name):
                    outcomes[check] = self._explained(outcome, name)
        return outcomes

    def _explained(self, outcome: Outcome, name: str) -> Outcome:
        unfinished = self.holds.steps.last_to_bind(name)
        if unfinished and unfinished.failure:
            problem = f"`{name}` was not set: {self.process.describe(unfinished.failure)}"
            return Outcome("error", problem, outcome.place, raised=outcome.raised)
        if name in self.process.ready.unanswered and outcome.verdict != "not_written":
            return Outcome("not_written", f"{name} is not written yet.")
        return outcome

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
        stub = "\n".join(self.spec.outline.stubs.values())
        waiting = self.holds.steps.waiting_for(ready.unanswered, stub)
        failures = [failure for failure in ready.failures if failure not in waiting]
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


def _found_nothing(outcome: Outcome, name: str) -> bool:
    """Whether the check found the name missing, or still holding the stub's None."""
    if outcome.verdict == "not_written":
        return True
    reads = [call for call in outcome.history if call.operation == "get" and call.name == name]
    return any(call.returned and call.result is None for call in reads)
