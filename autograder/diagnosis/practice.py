"""The checks on a practice seed, and what the reference does in them."""

import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from types import FrameType

from autograder.checks.check import Check
from autograder.checks.run_check import RunOptions
from autograder.checks.runner import CheckRunner
from autograder.errors import AutograderError
from autograder.remote.call_log import Call
from autograder.remote.student_process import StudentProcess
from autograder.sandbox.client import Fault

PRACTICE_SEED = "practice"  # the same in every course, so it tells nothing of a course's own
_MAX_KEPT = 8 * 2**20  # bytes that one check exchanged, above which its calls are not kept


@dataclass
class Effort:
    """What a check took when the reference was its student. Unlike a time, it never varies."""

    exchanges: int  # messages to the sandbox
    size: int  # bytes
    test_steps: int = 0  # function calls that the test's own code made


class Practice:
    """Everything is worked out when first needed, and kept for the judge's later students."""

    def __init__(self, graded: CheckRunner, checks: list[Check]) -> None:
        self.graded, self.checks = graded, checks
        self._tried: set[str] = set()  # the questions
        self._efforts: dict[Check, Effort] = {}  # of the checks that can run
        self._calls: dict[tuple[str, Check], list[Call]] = {}

    @cached_property
    def runner(self) -> CheckRunner:
        """Runs the checks that `can_run` allows. A public check has the same inputs as ever."""
        return self.graded.on_seed(PRACTICE_SEED)

    def checks_of(self, question: str) -> list[Check]:
        return [check for check in self.checks if check.question == question]

    def can_run(self, check: Check) -> bool:
        """Whether there is a reference, and it passes the check on the practice seed."""
        if self.graded.reference and check.question not in self._tried:
            self._tried.add(check.question)
            with self.runner.reference_as_student() as model:
                for sibling in self.checks_of(check.question):
                    with suppress(AutograderError, Fault):
                        self._set_baseline(sibling, model)
        return check in self._efforts

    def effort(self, check: Check) -> Effort:
        if self.can_run(check):
            return self._efforts[check]
        baseline = self.graded.baselines[check.id]
        return Effort(baseline.calls, baseline.size)

    def _set_baseline(self, check: Check, model: StudentProcess) -> None:
        folders, steps = (self.graded.spec.hidden_dir, self.graded.spec.public_dir), 0

        def count(frame: FrameType, event: str, _: object) -> None:
            nonlocal steps
            if event in ("call", "c_call") and frame.f_code.co_filename.startswith(folders):
                steps += 1

        meter, profiler = model.child().meter, sys.getprofile()
        before = meter.exchanges
        sys.setprofile(count)
        try:
            counts = self.runner.set_baseline(check, model)
        finally:
            sys.setprofile(profiler)
        if counts:
            size = self.runner.baselines[check.id].size
            self._efforts[check] = Effort((meter.exchanges - before) // 2, size, steps)

    def reference_calls(self, check: Check, runner: CheckRunner) -> list[Call]:
        """The check's calls when the reference is its student. A handout has no reference.

        The check runs alone on a fresh suite, so two runs differ only through their seeds. One
        that builds on an earlier check cannot, and has no calls.
        """
        key = (runner.seed, check)
        if key in self._calls or not runner.reference:
            return self._calls.get(key, [])
        calls: list[Call] = []
        with suppress(Fault), runner.reference_as_student() as model:
            outcome = runner.run_check(check, model, RunOptions(keep_calls=True))
            if outcome.verdict == "passed":
                calls = outcome.history
        if runner.baselines[check.id].size < _MAX_KEPT:
            self._calls[key] = calls
        return calls
