"""The checks on a practice seed, and what the reference does in them."""

import sys
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from types import FrameType

from autograder.checks.check import Check
from autograder.checks.run_check import RunOptions
from autograder.checks.runner import CheckRunner
from autograder.errors import AutograderError
from autograder.remote.call_log import Call
from autograder.sandbox.client import Fault

PRACTICE_SEED = "practice"  # the same in every course, so it tells nothing of a course's own
_MAX_KEPT = 8 * 2**20  # bytes that one check exchanged, above which its calls are not kept


@dataclass
class ReferenceRun:
    """One check with the reference as its student. Unlike a time, the counts never vary."""

    calls: list[Call] = field(default_factory=list)
    exchanges: int = 0  # messages to the sandbox
    test_steps: int = 0  # function calls that the test's own code made


class Practice:
    """Everything is worked out when first needed, and kept for the judge's later students."""

    def __init__(self, graded: CheckRunner) -> None:
        self.graded = graded
        self._usable: dict[str, bool] = {}
        self._runs: dict[tuple[str, str], ReferenceRun] = {}

    @cached_property
    def runner(self) -> CheckRunner:
        """Runs the checks that `can_run` allows. A public check has the same inputs as ever."""
        return self.graded.on_seed(PRACTICE_SEED)

    def can_run(self, check: Check) -> bool:
        """Whether there is a reference, and it passes the check on the practice seed."""
        if check.id not in self._usable:
            self._usable[check.id] = False
            if self.graded.reference:
                with suppress(AutograderError, Fault), self.runner.reference_as_student() as model:
                    self._usable[check.id] = self.runner.set_baseline(check, model)
        return self._usable[check.id]

    def reference_run(self, check: Check, runner: CheckRunner) -> ReferenceRun:
        """The check runs alone on a fresh suite, so two runs differ only through their seeds.

        In a handout there is no reference, and the run is empty.
        """
        key = (runner.seed, check.id)
        run = self._runs.get(key) or _run_reference(check, runner)
        if runner.baselines[check.id].size < _MAX_KEPT:
            self._runs[key] = run
        return run


def _run_reference(check: Check, runner: CheckRunner) -> ReferenceRun:
    run = ReferenceRun()
    if not runner.reference:
        return run
    folders = (runner.spec.hidden_dir, runner.spec.public_dir)

    def count(frame: FrameType, event: str, _: object) -> None:
        if event in ("call", "c_call") and frame.f_code.co_filename.startswith(folders):
            run.test_steps += 1

    with runner.reference_as_student() as model:
        child, profiler = model.child(), sys.getprofile()
        exchanges = child.meter.exchanges
        sys.setprofile(count)
        try:
            outcome = runner.run_check(check, model, RunOptions(keep_calls=True))
            run.calls = outcome.history if outcome.verdict == "passed" else []
        except Fault:
            pass  # the check builds on an earlier one, so it cannot run alone
        finally:
            sys.setprofile(profiler)
        run.exchanges = (child.meter.exchanges - exchanges) // 2
    return run
