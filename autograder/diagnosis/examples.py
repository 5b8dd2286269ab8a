"""Finds a failing call that a student may see: on practice inputs, or in a public check."""

import re
from dataclasses import dataclass
from itertools import islice
from typing import Any

from autograder.checks.check import Check
from autograder.checks.outcome import Outcome
from autograder.checks.run_check import RunOptions
from autograder.diagnosis import fixed_data
from autograder.diagnosis.comparisons import call_behind, difference, holds_objects, is_same_value
from autograder.diagnosis.practice import Practice
from autograder.remote.call_log import Call
from autograder.remote.student_process import StudentProcess
from autograder.sandbox.client import Fault

_SHOWN = ("error", "wrong", "timeout")  # the verdicts that can have an example, best first
_MAX_TRIES = 4  # runs of the student's code for one question
_PATIENCE = 0.1  # the share of its time that a call gets, once it has timed out
_NOT_ACCEPTED = "The check did not accept that."
_NUMBER = re.compile(r"(?<![\w.])\d[\d.]*(?![\w.]*-?[A-Za-z])")


@dataclass
class Example:
    """A failed run in which nothing is secret."""

    check: Check
    outcome: Outcome
    place: int  # of the call that failed, in the outcome's history
    problem: str
    expected: Any = None  # the right result, if there is one that can be shown

    @property
    def call(self) -> Call:
        return self.outcome.history[self.place]


class ExampleFinder:
    """One for each judge, since what is known of a check holds for every student."""

    def __init__(self, practice: Practice) -> None:
        self.practice = practice
        self._harmless: dict[str, bool] = {}

    def find(self, failed: dict[Check, Outcome], process: StudentProcess) -> Example | None:
        """The smallest failing case. `process` must have seen nothing hidden, and stays so."""

        def rank(check: Check) -> tuple[int, int]:
            outcome = failed[check]
            return _SHOWN.index(outcome.verdict), fixed_data.size_of_inputs(outcome.calls)

        checks = [check for check in failed if failed[check].verdict in _SHOWN and check.example]
        usable = filter(self._is_harmless, sorted(checks, key=rank))
        for check in islice(usable, _MAX_TRIES):
            example = self._try(check, failed[check], process)
            if example or failed[check].verdict == "timeout":
                return example
        return None

    def _practice_calls(self, check: Check) -> list[Call]:
        return self.practice.reference_calls(check, self.practice.runner)

    def _graded_calls(self, check: Check) -> list[Call]:
        return self.practice.reference_calls(check, self.practice.graded)

    def _is_harmless(self, check: Check) -> bool:
        """Whether the check's practice run gives the reference none of the graded inputs."""
        if not self.practice.can_run(check):
            return False
        if check.public or check.reads_hidden_files:
            return check.public
        if check.id not in self._harmless:
            calls, graded = self._practice_calls(check), self._graded_calls(check)
            runners = (self.practice.runner, self.practice.graded)
            whole = [len(calls), len(graded)] == [r.baselines[check.id].calls for r in runners]
            self._harmless[check.id] = whole and not (
                fixed_data.passes_graded_data(calls, graded)
                or fixed_data.repeats_a_graded_call(calls, graded)
            )
        return self._harmless[check.id]

    def _try(self, check: Check, graded: Outcome, process: StudentProcess) -> Example | None:
        runner, model = self.practice.runner, self._practice_calls(check)
        seconds = runner.baselines[check.id].seconds
        if graded.verdict == "timeout":
            seconds *= _PATIENCE
        runner.refresh()  # as it was for the reference's runs
        try:
            outcome = runner.run_check(check, process, RunOptions(keep_calls=True, seconds=seconds))
        except Fault:  # the graded run stands, whatever the test does with other inputs
            process.close()
            return None
        if not check.public and not self._stayed_harmless(check, outcome):
            process.close()
            return None
        if outcome.verdict != graded.verdict or not outcome.calls:
            return None
        call = call_behind(outcome) or outcome.calls[-1]
        place = next(n for n, made in enumerate(outcome.history) if made is call)
        example = Example(check, outcome, place, outcome.problem)
        if outcome.mismatch and is_same_value(call.result, outcome.mismatch.whole[0]):
            example.expected = outcome.mismatch.whole[1]
        elif place < len(model) and (outcome.verdict != "wrong" or outcome.judged_by_value):
            example.expected = model[place].result
        if check.public or self._take_out_graded_answers(example, graded):
            return example
        return None

    def _stayed_harmless(self, check: Check, outcome: Outcome) -> bool:
        """What the code returns can lead a test to other calls than it made of the reference."""
        history = list(outcome.history)
        while history and history[-1].operation == "get":  # pytest reads, to word a failure
            history.pop()
        names = [call.full_name for call in history]
        if names != [call.full_name for call in self._practice_calls(check)[: len(names)]]:
            return False
        if check.reads_hidden_files:
            return False
        return not fixed_data.passes_graded_data(outcome.history, self._graded_calls(check))

    def _take_out_graded_answers(self, example: Example, graded: Outcome) -> bool:
        """False if the very answer that the example asks for is the graded one too."""
        outcome, graded_calls = example.outcome, self._graded_calls(example.check)
        if example.place >= len(graded_calls):
            return False
        right = self._practice_calls(example.check)[example.place].result
        graded_right = graded_calls[example.place].result
        if fixed_data.is_same(right, graded_right):
            return False
        if not outcome.mismatch and fixed_data.is_near(right, graded_right):
            example.expected = None
        if outcome.verdict != "wrong":
            return True
        # Only two failures at the very same point show whether the test expects the same.
        if (outcome.place, len(outcome.history)) != (graded.place, len(graded.history)):
            return False
        return _is_free_of_graded_values(example, graded)


def _is_free_of_graded_values(example: Example, graded: Outcome) -> bool:
    """Take out of a wrong answer's example what both runs expect. False if nothing is left."""
    mine, theirs = example.outcome.mismatch, graded.mismatch
    if mine and theirs:
        if mine.path != theirs.path or fixed_data.is_same(mine.expected, theirs.expected):
            return False
        if fixed_data.shares_a_part(mine.whole[1], theirs.whole[1]):
            example.expected = None
    elif mine or theirs:
        return False
    elif example.outcome.judged_by_value:  # a plain assertion's text quotes the hidden test
        result, expected = example.call.result, example.expected
        example.problem = _NOT_ACCEPTED
        if expected is not None and not holds_objects([result, expected]):
            example.problem = str(difference(result, expected) or _NOT_ACCEPTED)
    elif set(_NUMBER.findall(example.problem)) & set(_NUMBER.findall(graded.problem)):
        example.problem = _NOT_ACCEPTED
    return True
