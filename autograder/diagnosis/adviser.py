"""Says what is wrong with a failed question: a diagnosis, an example and an exception's line."""

from collections.abc import Callable

from autograder.checks.broken_rule import BrokenRule
from autograder.checks.check import Check
from autograder.checks.outcome import Outcome
from autograder.checks.spec import GradingSpec
from autograder.diagnosis import common_errors
from autograder.diagnosis.comparisons import comparisons_in, last_result_in
from autograder.diagnosis.example_text import example_text
from autograder.diagnosis.examples import Example, ExampleFinder
from autograder.diagnosis.practice import Practice
from autograder.diagnosis.recognise import recognise
from autograder.diagnosis.staff_messages import StaffMessages
from autograder.diagnosis.student_code import point_to, source_with_line
from autograder.diagnosis.symptoms import Mistake, Symptoms, behaviour, symptoms_of
from autograder.loading.loader import Loaded
from autograder.remote.call_log import Call
from autograder.remote.messages import Raised
from autograder.remote.student_process import StudentProcess
from autograder.result import Diagnosis, Question


class Adviser:
    """One for each judge. `mistakes` gives the known mistakes that could fail a question."""

    def __init__(
        self,
        spec: GradingSpec,
        practice: Practice,
        mistakes: Callable[[str], list[Mistake]],
        staff_messages: StaffMessages,
    ) -> None:
        self.spec, self.practice = spec, practice
        self.mistakes, self.staff_messages = mistakes, staff_messages
        self.examples = ExampleFinder(practice)

    def advise(
        self,
        question: Question,
        outcomes: dict[Check, Outcome],
        loaded: Loaded,
        clean_process: StudentProcess | None,
        first_cause: Callable[[Raised], Raised],
    ) -> None:
        """Fill in the question's feedback. Examples run in `clean_process`, if there is one.

        `first_cause` gives the exception to tell of, in place of one that only came of it.
        """
        symptoms = symptoms_of(outcomes)
        failed = {check: outcome for check, outcome in outcomes.items() if symptoms.get(check.id)}
        if not failed:
            return
        question.behaviour = behaviour(symptoms)
        diagnoses = self._written_for_it(question, symptoms) or self._general(failed)
        example = self.examples.find(failed, clean_process) if clean_process else None
        if example:
            module = None if loaded.program.is_notebook else self.spec.outline.module
            question.example = example_text(example, module)
        raised = self._point_to_exception(question, failed, example, loaded, first_cause)
        if raised and not diagnoses:
            question.raised = raised
            diagnoses = [common_errors.diagnose_exception(raised)]
        if all(diagnosis.general for diagnosis in diagnoses):
            diagnoses += self._broken_rule(question, failed, loaded)
        if diagnoses:
            question.diagnoses, question.mistake = diagnoses, diagnoses[0].name
            question.diagnosis = " ".join(diagnosis.message for diagnosis in diagnoses)

    def _written_for_it(self, question: Question, symptoms: Symptoms) -> list[Diagnosis]:
        """The message from staff for this very answer, or else those of known mistakes."""
        message = self.staff_messages.find(question.name, question.behaviour)
        if message:
            return [Diagnosis(question.behaviour, message)]
        known = recognise(symptoms, self.mistakes(question.name))
        return [Diagnosis(mistake.name, mistake.message) for mistake in known]

    def _general(self, failed: dict[Check, Outcome]) -> list[Diagnosis]:
        def model(check: Check) -> Callable[[], list[Call]]:
            return lambda: self.practice.reference_calls(check, self.practice.graded)

        found = common_errors.diagnose(failed, lambda c: comparisons_in(failed[c], model(c)))
        if not found and all(outcome.mismatch for outcome in failed.values()):
            found = common_errors.diagnose_part(
                failed, lambda c: last_result_in(failed[c], model(c))
            )
        return [found] if found else []

    def _broken_rule(
        self, question: Question, failed: dict[Check, Outcome], loaded: Loaded
    ) -> list[Diagnosis]:
        """The first that was broken. Its words are the author's, and hold no hidden value."""
        for rule in (o.error for o in failed.values() if isinstance(o.error, BrokenRule)):
            if rule.use and self.spec.look_at and not question.look_at:
                _point_to_line(question, loaded, [(rule.use.label, rule.use.line)])
            return [Diagnosis(f"general: {rule.rule}", rule.rule, general=True)]
        return []

    def _point_to_exception(
        self,
        question: Question,
        failed: dict[Check, Outcome],
        example: Example | None,
        loaded: Loaded,
        first_cause: Callable[[Raised], Raised],
    ) -> str:
        """If the code raised, name the line and return the exception's built-in class.

        Code can choose where it raises, and what, to pass on a few bits of its inputs. So a run on
        inputs that are no secret is believed before any other.
        """
        if not self.spec.look_at:
            return ""
        outcomes = [example.outcome] if example else list(failed.values())  # public ones first
        for outcome in outcomes:
            if outcome.verdict == "error" and outcome.raised:
                raised = first_cause(outcome.raised)
                _point_to_line(question, loaded, [(f.file, f.line) for f in raised.frames])
                return common_errors.built_in_class(raised.classes)
        return ""


def _point_to_line(question: Question, loaded: Loaded, places: list[tuple[str, int]]) -> None:
    """The last of these places that is in the student's own code."""
    for label, line in reversed(places):
        if source := source_with_line(loaded, label, line):
            point_to(question, source, line)
            return
