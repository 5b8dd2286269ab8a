"""Runs one check on one loaded program, against the baseline that the reference set."""

import copy
import dataclasses
import gc
import math
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from time import process_time
from typing import Any

import pytest
from msgspec.structs import replace

from autograder.checks.check import Check
from autograder.checks.live_reference import ReferenceProcess, may_keep_state
from autograder.checks.outcome import Outcome
from autograder.checks.own_memory import limit_own_memory
from autograder.checks.reference_recording import REFERENCE_SECONDS, RecordedReference
from autograder.checks.rules import Rules
from autograder.checks.run_check import PUBLIC_SEED, Baseline, CheckRun, RunOptions, derive
from autograder.checks.spec import GradingSpec
from autograder.errors import AutograderError
from autograder.loading.loader import load
from autograder.loading.program import Program
from autograder.remote.student_process import StudentProcess
from autograder.sandbox.client import Child, Died, Fault, Sandbox

DEFAULT_SECONDS = 3
_TIMES_THE_REFERENCE = 10
_MAX_RECORDING = 32 * 2**20  # above this, the reference is asked again for each student
_USUAL = RunOptions()
_LOAD_SEED = derive("load") >> 65


class Provided:
    """The values of our fixtures in one run of a check."""

    def __init__(self, run: CheckRun, reference: ReferenceProcess | None) -> None:
        self.run, self.student, self._live = run, run.student, reference

    @property
    def reference(self) -> Any:
        return self.run.reference

    @property
    def rng(self) -> Any:
        return self.run.rng

    @cached_property
    def rules(self) -> Rules:
        return Rules(self.run, self._live)


@dataclass(eq=False)
class _Turn:
    """One program's time with the suite and the reference, which both start afresh for it."""

    process: StudentProcess
    child: Child | None = None  # the one that ran the last check
    last_run: CheckRun | None = None
    has_failed: bool = False  # so a shared fixture may hold its error, or lack its result


class CheckRunner:
    """Runs checks. Each StudentProcess that it is given meets a renewed suite and reference.

    So finish with one process before turning to another: coming back renews them again.
    """

    def __init__(self, spec: GradingSpec, sandbox: Sandbox) -> None:
        self.spec, self.sandbox, self.seed = spec, sandbox, spec.seed
        self.baselines: dict[str, Baseline] = {}
        self.callables: frozenset[str] = frozenset()  # the reference's
        self.load_seconds = spec.limits.cpu_seconds or DEFAULT_SECONDS
        self.reference: ReferenceProcess | None = None  # a handout has none
        self._turn: _Turn | None = None
        self._garbage = 0  # bytes of arrays that finished runs may still hold
        if spec.reference:
            self._load_reference()

    def _load_reference(self) -> None:
        spec = self.spec
        self._program = replace(load(spec.reference, spec.outline).program, forbidden_imports=[])
        # In follow-through, this process runs on arguments that a student chose.
        process = StudentProcess(
            self.sandbox, self._program, _LOAD_SEED, REFERENCE_SECONDS, hides_source=True
        )
        process.child()
        if process.failures:
            problem = f"The reference fails to load: {process.failures[0]}"
            if {"FileNotFoundError", "PermissionError"} & set(process.ready.failures[0].classes):
                problem += f"\nIt runs in a copy of {spec.public_dir}, so put its data files there."
            raise AutograderError(problem)
        self.callables = process.callables
        self.load_seconds = self._allowance(process.load_seconds)
        self.reference = ReferenceProcess(process, may_keep_state(spec))

    def on_seed(self, seed: str) -> "CheckRunner":
        """A runner for another course seed. It starts with no baselines."""
        other = copy.copy(self)
        other.seed, other.baselines, other._turn = seed, {}, None
        return other

    def refresh(self) -> None:
        """Have the next check meet a renewed suite and reference, even on the same process."""
        self._turn = None

    def process(self, program: Program, seconds: float = 0) -> StudentProcess:
        return StudentProcess(self.sandbox, program, _LOAD_SEED, seconds or self.load_seconds)

    def reference_as_student(self) -> StudentProcess:
        return self.process(self._program, REFERENCE_SECONDS)

    def _allowance(self, reference_seconds: float) -> float:
        scaled = max(DEFAULT_SECONDS, math.ceil(_TIMES_THE_REFERENCE * reference_seconds))
        return self.spec.limits.cpu_seconds or scaled

    def start_recording(self, check: Check, process: StudentProcess, keep: bool) -> Provided:
        """Start a run in which `process` holds the reference, and `reference` is recorded.

        With `keep`, the objects that the last run made in that process stay usable.
        """
        seconds = self.spec.limits.cpu_seconds or REFERENCE_SECONDS
        baseline = Baseline(seconds, REFERENCE_SECONDS, raises_not_implemented=True)
        turn = self._turn_of(process, check)
        reference = RecordedReference(baseline.recording, self.reference, record=True)
        if not check.public:  # a handout needs its recordings, whatever their size
            reference.room = _MAX_RECORDING
        return self._start(check, turn, baseline, reference, _USUAL, keep)

    def set_baseline(self, check: Check, process: StudentProcess) -> bool:
        """Grade the reference on this check. False if it is skipped; an error if it fails."""
        assert check.suite
        provided = self.start_recording(check, process, check.suite.imports_student)
        run, child, started = provided.run, process.child(), process_time()
        error = self._run(check, provided)
        skips = (pytest.skip.Exception, pytest.xfail.Exception)
        if isinstance(error, skips) or (error and check.may_fail):
            return False
        _insist_on_a_pass(check, run, error)
        check.settle_question(run.used_student)
        check.reads_hidden_files |= check.suite.has_read_hidden_files
        recording = run.baseline.recording
        if provided.rules.timed and check.public:
            raise AutograderError(
                f"{check.id} uses rules.fast, but a handout holds no reference to time. "
                "Move it to the hidden tests."
            )
        if provided.rules.timed:
            recording = []
        judge_seconds = math.ceil(10 + _TIMES_THE_REFERENCE * (process_time() - started))
        baseline = run.as_baseline(self._allowance(child.meter.spent), judge_seconds, recording)
        self.baselines[check.id] = baseline
        return True

    def run_check(
        self, check: Check, process: StudentProcess, options: RunOptions = _USUAL
    ) -> Outcome:
        """Run a check that has a baseline. Raises Fault if the machinery or the test fails."""
        outcome = self._attempt(check, process, options)
        if outcome.wrote_back and not self.baselines[check.id].changes_arguments:
            # The test may have worked out what it expects from the changed argument, so it must
            # also pass with the argument as it was.
            unchanged = self._attempt(
                check, process, dataclasses.replace(options, write_back=False)
            )
            if unchanged.verdict != "passed":
                return unchanged
            if outcome.verdict != "passed":
                return dataclasses.replace(outcome, changed_argument=True)
        return outcome

    def _attempt(self, check: Check, process: StudentProcess, options: RunOptions) -> Outcome:
        assert check.suite
        baseline, turn = self.baselines[check.id], self._turn_of(process, check)
        recording = baseline.recording
        if self.reference and recording:
            if check.suite.reads_clock:  # a stopwatch must time the reference, and not its start
                recording = []
                self.reference.child()
            elif not self.reference.may_play(self._key(check)):
                recording = []
        reference = RecordedReference(recording, self.reference)
        keep = check.suite.imports_student
        provided = self._start(check, turn, baseline, reference, options, keep)
        child = process.child()
        error = self._run(check, provided)
        is_failure = isinstance(error, Exception | pytest.fail.Exception)
        if is_failure and turn.has_failed and not provided.run.used_student:
            return Outcome("wrong", "This check builds on an earlier one, which failed.")
        outcome = provided.run.outcome(error)
        if outcome.verdict != "passed":
            turn.has_failed = True
            child.confirm_room()
        return outcome

    def _key(self, check: Check) -> tuple[str, ...]:
        """All that a check's random inputs follow from."""
        return (PUBLIC_SEED if check.public else self.seed, self.spec.outline.module, check.id)

    def _turn_of(self, process: StudentProcess, check: Check) -> _Turn:
        """Renew the suite and the reference, unless this process was the last to use them."""
        turn, suite = self._turn, check.suite
        if turn is None or turn.process is not process or (suite and suite.owner is not turn):
            self._turn = turn = _Turn(process)
            if self.reference:
                self.reference.restart()
            if suite:
                suite.renew_for(turn)
        elif turn.child and not turn.child.alive:
            turn.last_run = None
            if suite and suite.imports_student:  # its fixtures may hold that child's objects
                suite.renew_for(turn)
        return turn

    def _start(
        self,
        check: Check,
        turn: _Turn,
        baseline: Baseline,
        reference: RecordedReference,
        options: RunOptions,
        keep: bool,
    ) -> Provided:
        if self._garbage > _MAX_RECORDING:
            self._garbage = 0
            gc.collect()  # a run is full of cycles
        if check.reads_output:
            options = dataclasses.replace(options, echo=True)
        turn.child = turn.process.child()
        run = CheckRun(
            self._key(check),
            turn.process,
            baseline,
            reference,
            self.callables,
            options,
            previous=turn.last_run,
        )
        turn.last_run = run if keep else None
        return Provided(run, self.reference)

    def _run(self, check: Check, provided: Provided) -> BaseException | None:
        """Run the test's body, and return what it raised."""
        assert check.suite
        run, child = provided.run, provided.run.process.child()
        traffic = child.traffic
        try:
            with run, limit_own_time(run.baseline.judge_seconds), limit_own_memory(run):
                check.suite.run(check, provided)
        except BaseException as error:
            return error
        finally:
            self._garbage += child.traffic - traffic
            if self.reference:
                self.reference.finished(self._key(check), run.recorded_reference)
        return None


def _insist_on_a_pass(check: Check, run: CheckRun, error: BaseException | None) -> None:
    """Refuse a check that the reference itself fails."""
    if isinstance(error, AutograderError):
        raise AutograderError(f"{check.id}: {error}")
    try:
        outcome = run.outcome(error)
    except Fault as fault:
        raise AutograderError(str(fault)) from None
    if outcome.verdict != "passed":
        advice = "Either may be at fault."
        if outcome.verdict == "timeout":
            advice += " Raise limits.cpu_seconds if it needs longer."
        detail = outcome.detail.replace("Your code", "The reference")
        raise AutograderError(f"The reference fails {check.id}. {advice}\n{detail}")


def _out_of_time(*_: object) -> None:
    raise Died("timeout", "The check took too long with what your code returned.")


@cache
def _handle_the_alarm() -> None:
    signal.signal(signal.SIGVTALRM, _out_of_time)


@contextmanager
def limit_own_time(seconds: float) -> Iterator[None]:
    """Bound this process's CPU time: a returned value can make a test itself loop, as in
    `range(student.count())`."""
    if (
        not hasattr(signal, "setitimer")
        or threading.current_thread() is not threading.main_thread()
    ):
        yield
        return
    _handle_the_alarm()
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
