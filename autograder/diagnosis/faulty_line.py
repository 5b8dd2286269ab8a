"""Searches for a small edit that makes a question pass, so as to point to the line that it is on.

Edited code runs in the student's own sandbox, against the same checks. Only the line comes out.
"""

import ast
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import psutil

from autograder.checks.check import Check
from autograder.checks.outcome import Outcome
from autograder.checks.run_check import RunOptions
from autograder.checks.runner import CheckRunner
from autograder.course.solution import Function
from autograder.diagnosis.comparisons import call_behind
from autograder.diagnosis.edited_code import OUT_OF_STEPS, FunctionCompiler
from autograder.diagnosis.edits import ROUNDS, Editor
from autograder.diagnosis.practice import Effort
from autograder.diagnosis.student_code import StudentFunction
from autograder.remote.student_process import StudentProcess
from autograder.sandbox.client import Fault

# The search is bounded by a count, so that it ends alike on every machine. A unit is about a
# millisecond of CPU.
BUDGET = 400
_NODES_PER_UNIT = 500  # of a function that is edited and compiled
_UNITS_PER_RUN = 0.3
_UNITS_PER_EXCHANGE = 0.08
# A run's first bytes cost more, as they come in small arrays that are packed one by one.
_FIRST_BYTES, _FIRST_BYTES_PER_UNIT = 6000, 10_000
_TEST_STEPS_PER_UNIT = 200
_BYTES_PER_UNIT = 200_000
_UNITS_PER_RESTART = 60
_MAX_SECONDS = 1  # a backstop, for code or checks that are far slower than their size suggests
_SECONDS_PER_RUN = 0.25
_FEW_STEPS = 1000  # of the loops in one call, while edits are sifted, if the code needs no more
_MANY_STEPS = 100_000
_LATER = 2  # rounds by which a function that has passed other checks is put back
_ROUNDS_BEFORE_PAIRS = 3
_FIRSTS_COMPARED = 10  # edits that mend only some checks
_FIRSTS_FOLLOWED = 3  # those of them from which a second edit is sought
ARRAY_PACKAGES = {"numpy", "torch", "pandas", "scipy", "sklearn"}

Versions = dict[StudentFunction, Function]


@dataclass(eq=False)
class Repair:
    """An edit, and where it is."""

    function: StudentFunction
    line: int
    versions: Versions  # every function that differs from the student's, with earlier repairs


def units_of(effort: Effort, exchanges: int | None = None) -> float:
    """What one run of a check costs, if it ends after this many exchanges."""
    whole = max(effort.exchanges, 1)
    share = 1 if exchanges is None else max(exchanges, 1) / whole
    size = effort.size * share
    for_bytes = min(size, _FIRST_BYTES) / _FIRST_BYTES_PER_UNIT + size / _BYTES_PER_UNIT
    for_steps = _UNITS_PER_EXCHANGE * whole + effort.test_steps / _TEST_STEPS_PER_UNIT
    return _UNITS_PER_RUN + for_bytes + share * for_steps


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

    `functions` are those to edit, of which `cleared` have passed other checks. `start` holds the
    repairs of earlier questions. `efforts` has the question's checks, the likeliest to fail first.
    `guards` gives some checks of other questions that use a function, and that passed.
    """

    def __init__(
        self,
        process: StudentProcess,
        functions: list[StudentFunction],
        cleared: set[StudentFunction],
        start: Versions,
        efforts: dict[Check, Effort],
        guards: Callable[[StudentFunction], dict[Check, Effort]],
        units: float,
    ) -> None:
        self.process, self.functions, self.start = process, functions, start
        self.units = units  # what is left to spend
        self._cleared, self._efforts, self._guards = cleared, dict(efforts), guards
        self._checks = list(efforts)  # the one that failed last comes first
        self._compilers = {f: FunctionCompiler(f) for f in (*functions, *start)}
        self._steps = _FEW_STEPS
        self._clock = _Clock(process)
        imports = process.program.imports
        self._numeric = any(name.partition(".")[0] in ARRAY_PACKAGES for name in imports)

    def fails(self, runner: CheckRunner, timed_out: bool) -> bool:
        """Whether the code as it stands fails on this runner's seed, which `run` then uses."""
        self._runner = runner
        try:
            failure = self._first_failure(self.start)
            if failure is None:
                return False
            if failure.verdict == "timeout" and not timed_out:
                self.units = -1  # it is too slow to run hundreds of times
            if not timed_out and _ran_out(self._run(self._checks[0], self._swaps(self.start))):
                self._steps = _MANY_STEPS
        except _OutOfBudget:
            return True
        # The call that failed is a suspect, whatever else it has passed.
        if failure.calls:
            name = (call_behind(failure) or failure.calls[-1]).full_name
            self._cleared = {function for function in self._cleared if function.name != name}
            self.functions = sorted(self.functions, key=lambda function: function.name != name)
        return True

    def run(self) -> Repair | None:
        """The smallest edit that makes every check pass, or else the first of two that do."""
        partial: list[Repair] = []
        try:
            repair = (
                self._first_repair(self.start, range(_ROUNDS_BEFORE_PAIRS), partial)
                or self._two_edits(partial)
                or self._first_repair(self.start, range(_ROUNDS_BEFORE_PAIRS, ROUNDS + _LATER), [])
            )
            if repair is None:
                return None
            self.units += sum(units_of(self._efforts[check]) for check in self._checks)
            # Code that keeps state may have begun to pass by itself.
            return repair if self._first_failure(self.start) else None
        except _OutOfBudget:
            return None

    def _first_repair(self, start: Versions, rounds: range, partial: list[Repair]) -> Repair | None:
        """Edits that mend the first failing check, but not every check, are added to `partial`."""
        self._first_failure(start)
        target = self._checks[0]
        for repair, swaps in self._edits(start, rounds):
            if self._run(target, swaps).verdict == "passed":
                if self._first_failure(repair.versions, passed=target):
                    partial.append(repair)
                elif not self._breaks_another_question(repair):
                    return repair
        return None

    def _breaks_another_question(self, repair: Repair) -> bool:
        """An edit can pass a check by spoiling the function through which the check looks."""
        guards = self._guards(repair.function)
        self._efforts |= guards
        self.units += sum(map(units_of, guards.values()))  # a find is worth checking to the end
        before, after = (self._swaps(v, _MANY_STEPS) for v in (self.start, repair.versions))
        return any(
            self._run(check, after).verdict != "passed"
            and self._run(check, before).verdict == "passed"
            for check in guards
        )

    def _two_edits(self, partial: list[Repair]) -> Repair | None:
        if not partial:
            return None
        before = self._count_passes(self.start)
        passes = {first: self._count_passes(first.versions) for first in partial[:_FIRSTS_COMPARED]}
        better = [first for first in passes if passes[first] > before]
        for first in sorted(better, key=lambda first: -passes[first])[:_FIRSTS_FOLLOWED]:
            second = self._first_repair(first.versions, range(_ROUNDS_BEFORE_PAIRS), [])
            if second:
                return Repair(first.function, first.line, second.versions)
        return None

    def _edits(self, start: Versions, rounds: range) -> Iterator[tuple[Repair, list[bytes]]]:
        unedited = dict(zip(self._compilers, self._swaps(start), strict=True))
        editors = {f: _editor(f, start.get(f, f.node), self._numeric) for f in self.functions}
        tried = set(unedited.values())
        for round_number in rounds:
            for function, editor in editors.items():
                delay = _LATER if function in self._cleared else 0
                units = len(list(ast.walk(function.node))) / _NODES_PER_UNIT
                for change in editor.edits(round_number - delay):
                    self._spend(units)
                    code = self._compilers[function].compile(change.node, self._steps)
                    if code and code not in tried:
                        tried.add(code)
                        repair = Repair(function, change.line, start | {function: change.node})
                        yield repair, list((unedited | {function: code}).values())

    def _swaps(self, versions: Versions, steps: int = 0) -> list[bytes]:
        return [
            compiler.compile(versions.get(function, function.node), steps or self._steps) or b""
            for function, compiler in self._compilers.items()
        ]

    def _count_passes(self, versions: Versions) -> int:
        swaps = self._swaps(versions)
        return sum(self._run(check, swaps).verdict == "passed" for check in self._checks)

    def _first_failure(self, versions: Versions, passed: Check | None = None) -> Outcome | None:
        """The check that fails moves to the front, as it may well fail the next edit too."""
        swaps = self._swaps(versions, _MANY_STEPS)
        for check in self._checks:
            if check is not passed:
                outcome = self._run(check, swaps)
                if outcome.verdict != "passed":
                    self._checks.remove(check)
                    self._checks.insert(0, check)
                    return outcome
        return None

    def _run(self, check: Check, swaps: list[bytes]) -> Outcome:
        self._spend(0)
        meter = self.process.child().meter
        before = meter.exchanges
        options = RunOptions(swaps=tuple(filter(None, swaps)), seconds=_SECONDS_PER_RUN)
        try:
            outcome = self._runner.run_check(check, self.process, options)
        except Fault:  # an edit can return what no author thought of
            outcome = Outcome("crashed")
        self.units -= units_of(self._efforts[check], (meter.exchanges - before) // 2)
        if outcome.verdict in ("timeout", "over_limit", "crashed"):
            self.units -= _UNITS_PER_RESTART
        if outcome.verdict == "timeout":
            self.units -= 1000 * _SECONDS_PER_RUN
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
    members = function.owner.body if function.owner else []
    methods = [m.name for m in members if isinstance(m, Function) and m is not function.node]
    return Editor(version, list(dict.fromkeys(fields)), numeric, methods)


def _ran_out(outcome: Outcome) -> bool:
    return outcome.raised is not None and outcome.raised.classes[:1] == [OUT_OF_STEPS]
