"""Searches for a small edit that makes a question pass, so as to point to the line that it is on.

Edited code runs in the student's own sandbox, against the same checks. Only the line comes out.
"""

import ast
import hashlib
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import psutil

from autograder.checks.check import Check
from autograder.checks.outcome import Outcome
from autograder.checks.run_check import Baseline, RunOptions
from autograder.checks.runner import CheckRunner
from autograder.course.solution import Function
from autograder.diagnosis.edited_code import OUT_OF_STEPS, FunctionCompiler
from autograder.diagnosis.edits import ROUNDS, Editor
from autograder.diagnosis.practice import ReferenceRun
from autograder.diagnosis.student_code import StudentFunction
from autograder.remote.student_process import StudentProcess
from autograder.sandbox.client import Fault

# The search is bounded by a count, so that it ends alike on every machine. A unit is about a
# millisecond of CPU.
BUDGET = 400
_UNITS_PER_EDIT = 0.1
_UNITS_PER_RUN = 0.15
_UNITS_PER_EXCHANGE = 0.1
_TEST_STEPS_PER_UNIT = 200
_BYTES_PER_UNIT = 150_000
_UNITS_PER_RESTART = 60
_MAX_SECONDS = 1  # a backstop, for code or checks that are far slower than their size suggests
_SECONDS_PER_RUN = 0.25
_STEPS = (1000, 100_000)  # loop steps in one call: the first of these that the code stays within
_FIRST_EDITS = 3  # edits that mend only some checks, from which a second edit is sought
_FIRST_EDITS_COMPARED = 12

Versions = dict[StudentFunction, Function]


@dataclass(eq=False)
class Repair:
    """An edit, and where it is."""

    function: StudentFunction
    line: int
    versions: Versions  # every function that differs from the student's, with earlier repairs


def units_of(baseline: Baseline, run: ReferenceRun) -> float:
    """What one run of a check costs."""
    units = _UNITS_PER_RUN + _UNITS_PER_EXCHANGE * max(run.exchanges, baseline.calls)
    return units + baseline.size / _BYTES_PER_UNIT + run.test_steps / _TEST_STEPS_PER_UNIT


class _OutOfBudget(Exception):
    pass


class _Clock:
    """The CPU time of this process and the student's, since the search began."""

    def __init__(self, process: StudentProcess) -> None:
        self._process = process
        self._started, self._next_look = time.process_time(), 0.0
        self._sandbox: dict[int, tuple[float, float]] = {}  # by process id: at first, and lately

    def is_up(self) -> bool:
        if time.monotonic() > self._next_look:
            self._next_look = time.monotonic() + 0.05
            pid = self._process.child().meter.pid
            with suppress(psutil.Error):
                used = sum(psutil.Process(pid).cpu_times()[:2])
                self._sandbox[pid] = (self._sandbox.get(pid, (used,))[0], used)
        in_sandbox = sum(lately - at_first for at_first, lately in self._sandbox.values())
        return time.process_time() - self._started + in_sandbox > _MAX_SECONDS


class LineSearch:
    """The search in one question.

    `functions` are those to edit, the likeliest first, and `start` holds the repairs of earlier
    questions. `numeric` says whether the code works on arrays. `costs` has the question's
    checks, and `units` is what may be spent.
    """

    def __init__(
        self,
        process: StudentProcess,
        functions: list[StudentFunction],
        start: Versions,
        numeric: bool,
        costs: dict[Check, float],
        units: float,
    ) -> None:
        self.process, self.functions, self.start = process, functions, start
        self.numeric, self._costs, self.units = numeric, costs, units
        self.checks: list[Check] = []  # the one that failed last comes first
        self._compilers = {f: FunctionCompiler(f) for f in (*functions, *start)}
        self._steps = _STEPS[0]
        self._passed_before = 0
        self._clock = _Clock(process)

    def fails(self, runner: CheckRunner, timed_out: bool) -> bool:
        """Whether the code as it stands fails on this runner's seed, which `run` then uses."""
        self.runner, checks = runner, list(self._costs)
        try:
            for steps in _STEPS:
                self._steps = steps
                swaps = self._swaps(self.start)
                outcomes = {check: self._run(check, swaps) for check in checks}
                if timed_out or not any(map(_ran_out_of_steps, outcomes.values())):
                    break
        except _OutOfBudget:
            return True
        if not timed_out and any(outcome.verdict == "timeout" for outcome in outcomes.values()):
            self.units = -1  # it is too slow to run hundreds of times
        passed = [check for check in checks if outcomes[check].verdict == "passed"]
        self._passed_before = len(passed)
        self.checks = sorted(checks, key=lambda check: (check in passed, self._costs[check]))
        return len(passed) < len(checks)

    def run(self) -> Repair | None:
        """The smallest edit that makes every check pass, or else the first of two that do."""
        partial: list[Repair] = []
        try:
            self._spend(0)
            repair = (
                self._first_repair(self.start, range(ROUNDS - 1), partial)
                or self._two_edits(partial)
                or self._first_repair(self.start, range(ROUNDS - 1, ROUNDS), [])
            )
            if repair is None:
                return None
            # Code that keeps state may have begun to pass by itself.
            self.units += sum(self._costs[check] for check in self.checks)
            return None if self._passes_all(self._swaps(self.start)) else repair
        except _OutOfBudget:
            return None

    def _two_edits(self, partial: list[Repair]) -> Repair | None:
        for first in self._most_promising(partial):
            second = self._first_repair(first.versions, range(2), [])
            if second:
                return Repair(first.function, first.line, second.versions)
        return None

    def _first_repair(self, start: Versions, rounds: range, partial: list[Repair]) -> Repair | None:
        """Edits that mend the first failing check, but not every check, are added to `partial`."""
        self._passes_all(self._swaps(start))
        target = self.checks[0]
        for repair, swaps in self._edits(start, rounds):
            if self._run(target, swaps).verdict == "passed":
                if self._passes_all(swaps, target):
                    return repair
                partial.append(repair)
        return None

    def _edits(self, start: Versions, rounds: range) -> Iterator[tuple[Repair, list[bytes]]]:
        unedited = dict(zip(self._compilers, self._swaps(start), strict=True))
        editors = {f: _editor(f, start.get(f, f.node), self.numeric) for f in self.functions}
        tried = {_digest(code) for code in unedited.values()}
        for round_number in rounds:
            for function, editor in editors.items():
                for change in editor.edits(round_number):
                    self._spend(_UNITS_PER_EDIT)
                    code = self._compilers[function].compile(change.node, self._steps)
                    if code and _digest(code) not in tried:
                        tried.add(_digest(code))
                        repair = Repair(function, change.line, start | {function: change.node})
                        yield repair, list((unedited | {function: code}).values())

    def _most_promising(self, partial: list[Repair]) -> list[Repair]:
        scores = {}
        for number, repair in enumerate(partial[:_FIRST_EDITS_COMPARED]):
            swaps = self._swaps(repair.versions)
            scores[number] = sum(self._run(t, swaps).verdict == "passed" for t in self.checks)
        better = [number for number in scores if scores[number] > self._passed_before]
        better.sort(key=lambda number: -scores[number])
        return [partial[number] for number in better[:_FIRST_EDITS]]

    def _swaps(self, versions: Versions) -> list[bytes]:
        return [
            compiler.compile(versions.get(function, function.node), self._steps) or b""
            for function, compiler in self._compilers.items()
        ]

    def _passes_all(self, swaps: list[bytes], passed: Check | None = None) -> bool:
        """The first check that fails moves to the front, as it may well fail the next edit too."""
        for place, check in enumerate(self.checks):
            if check is not passed and self._run(check, swaps).verdict != "passed":
                self.checks.insert(0, self.checks.pop(place))
                return False
        return True

    def _run(self, check: Check, swaps: list[bytes]) -> Outcome:
        self._spend(self._costs[check])
        options = RunOptions(swaps=tuple(filter(None, swaps)), seconds=_SECONDS_PER_RUN)
        try:
            outcome = self.runner.run_check(check, self.process, options)
        except Fault:  # an edit can return what no author thought of
            outcome = Outcome("crashed")
        if outcome.verdict in ("timeout", "over_limit", "crashed"):
            self.units -= _UNITS_PER_RESTART
        return outcome

    def _spend(self, units: float) -> None:
        self.units -= units
        if self.units < 0 or self._clock.is_up():
            raise _OutOfBudget


def _editor(function: StudentFunction, version: Function, numeric: bool) -> Editor:
    fields = []
    for node in ast.walk(function.owner) if function.owner else ():
        match node:
            case ast.Attribute(ast.Name("self"), name, ast.Store()):
                fields.append(name)
    return Editor(version, list(dict.fromkeys(fields)), numeric)


def _ran_out_of_steps(outcome: Outcome) -> bool:
    return outcome.raised is not None and outcome.raised.classes[:1] == [OUT_OF_STEPS]


def _digest(code: bytes) -> bytes:
    return hashlib.sha256(code).digest()
