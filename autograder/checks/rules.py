"""The `rules` fixture: assertions about how the student's code is written, and its speed."""

from collections.abc import Callable
from typing import Any

import pytest

from autograder.checks.live_reference import ReferenceProcess
from autograder.checks.run_check import CheckRun
from autograder.errors import AutograderError
from autograder.sandbox.client import Child

_ROUNDS = 3
_NOISE = 3  # a first try within this factor of the limit is tried again
_SLACK_SECONDS = 0.005


class Rules:
    """Each method fails the check if the student's code breaks that rule."""

    def __init__(self, run: CheckRun, reference: ReferenceProcess | None) -> None:
        self._run, self._reference = run, reference
        self.timed = False

    def fast(self, use: Callable[[Any], object], times: float = 3) -> None:
        """`use(student)` takes at most this many times the CPU time of `use(reference)`."""
        __tracebackhide__ = True
        if self._reference is None:
            raise AutograderError("rules.fast needs the reference, which a handout does not hold.")
        self.timed = True
        run, theirs, ours = self._run, float("inf"), 0.0
        for _ in range(_ROUNDS):  # a busy machine slows single runs, so the student's best counts
            ours = max(ours, _cpu_seconds(self._reference.child(), use, run.reference))
            theirs = min(theirs, _cpu_seconds(run.process.child(), use, run.student))
            allowed = times * ours + _SLACK_SECONDS
            if theirs <= allowed:
                return
            if theirs > _NOISE * allowed:
                break
        pytest.fail(f"Your code took more than {times:g} times as long as the reference solution.")


def _cpu_seconds(child: Child, use: Callable[[Any], object], module: Any) -> float:
    before = child.meter.cpu_seconds()
    use(module)
    return child.meter.cpu_seconds() - before
