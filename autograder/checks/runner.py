"""Runs one check on one loaded program, against the baseline that the reference set."""

import dataclasses
import gc
import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import pytest
from msgspec.structs import replace

from autograder.checks.follow_through import StandIns
from autograder.checks.reference_recording import REFERENCE_SECONDS, RecordedReference
from autograder.checks.run_check import (
    PUBLIC_SEED,
    USUAL,
    Baseline,
    CheckRun,
    Draws,
    Outcome,
    derive,
)
from autograder.checks.spec import GradingSpec
from autograder.checks.suite import Check
from autograder.errors import AutograderError
from autograder.loading.loader import load
from autograder.loading.program import Program
from autograder.remote.student_process import StudentProcess
from autograder.sandbox.client import Died, Fault, Sandbox

DEFAULT_SECONDS = 3
_TIMES_THE_REFERENCE = 10
_MAX_RECORDING = 32 * 2**20  # above this, the reference is asked again for each student


class CheckRunner:
    def __init__(self, spec: GradingSpec, sandbox: Sandbox) -> None:
        self.spec, self.sandbox, self.seed = spec, sandbox, spec.seed
        self.baselines: dict[str, Baseline] = {}
        self.callables: frozenset[str] = frozenset()  # the reference's
        self.load_seconds = spec.limits.cpu_seconds or DEFAULT_SECONDS
        self.reference: StudentProcess | None = None
        if spec.reference:
            self._program = replace(
                load(spec.reference, spec.outline).program, forbidden_imports=[]
            )
            self.reference = self.process(self._program, REFERENCE_SECONDS)
            self.reference.child()
            if self.reference.failures:
                raise AutograderError(f"The reference fails to load: {self.reference.failures[0]}")
            self.callables = self.reference.callables
            self.load_seconds = self._allowance(self.reference.load_seconds)

    def process(self, program: Program, seconds: float = 0) -> StudentProcess:
        return StudentProcess(
            self.sandbox, program, derive("load") >> 65, seconds or self.load_seconds
        )

    def _allowance(self, reference_seconds: float) -> float:
        scaled = max(DEFAULT_SECONDS, math.ceil(_TIMES_THE_REFERENCE * reference_seconds))
        return self.spec.limits.cpu_seconds or scaled

    def reference_as_student(self) -> StudentProcess:
        return self.process(self._program, REFERENCE_SECONDS)

    def set_baseline(self, check: Check, process: StudentProcess) -> bool:
        """Grade the reference on this check. False if it is skipped; an error if it fails."""
        seconds = self.spec.limits.cpu_seconds or REFERENCE_SECONDS
        baseline = Baseline(seconds, REFERENCE_SECONDS, raises_not_implemented=True)
        started = time.process_time()
        check_run = self.check_run(check, process, baseline, record=True)
        meter = process.child().meter
        error = self._run(check, check_run, baseline)
        if isinstance(error, pytest.skip.Exception):
            return False
        connection = check_run.connection
        try:
            outcome = check_run.outcome(error, baseline)
        except Fault as fault:
            raise AutograderError(f"Nothing was graded, because {fault}") from None
        if outcome.verdict != "passed":
            more = " Raise limits.cpu_seconds if it needs longer." * (outcome.verdict == "timeout")
            raise AutograderError(
                f"Nothing was graded, because the reference fails {check.id}. Either may be at "
                f"fault.{more}\n{outcome.detail.replace('Your code', 'The reference')}"
            )
        if check.question and not connection.started:
            raise AutograderError(f"{check.id} never uses `student`, so everyone would pass it.")
        size = sum(len(request) + len(reply.arrays) for request, reply in baseline.recording)
        self.baselines[check.id] = Baseline(
            self._allowance(meter.spent),
            math.ceil(10 + _TIMES_THE_REFERENCE * (time.process_time() - started)),
            baseline.recording if size < _MAX_RECORDING or check.public else [],
            connection.used_operators,
            list(connection.touched),
            connection.changed_argument,
            bool(connection.unwritten),
        )
        return True

    def check_run(
        self,
        check: Check,
        process: StudentProcess,
        baseline: Baseline,
        draws: Draws = USUAL,
        record: bool = False,
    ) -> CheckRun:
        """Start a run of a check. With `record`, it is the reference's own, and is recorded."""
        key = (PUBLIC_SEED if check.public else self.seed, self.spec.outline.module, check.id)
        recorded_reference = RecordedReference(baseline.recording, self.reference, record)
        child = process.child()
        child.allow(baseline.seconds)
        if child.traffic > _MAX_RECORDING:
            child.traffic = 0
            gc.collect()  # a run is full of cycles, and the last ones held large arrays
        check_run = CheckRun(
            key, process, child.exchange, recorded_reference, self.callables, draws
        )
        check_run.connection.operators = None if record else baseline.operators
        check_run.connection.echo = not {"capsys", "capfd"}.isdisjoint(check.item.fixturenames)
        return check_run

    def run_check(
        self,
        check: Check,
        process: StudentProcess,
        draws: Draws = USUAL,
        helpers: tuple[str, ...] = (),
    ) -> Outcome:
        """`helpers` are the functions for which the reference stands in."""
        outcome = self._attempt(check, process, draws, helpers, True)
        if outcome.wrote_back and not self.baselines[check.id].changes_arguments:
            # The test may have worked out what it expects from the changed argument, so it must
            # also pass with the argument as it was.
            unchanged = self._attempt(check, process, draws, helpers, False)
            if unchanged.verdict != "passed":
                return unchanged
            if outcome.verdict != "passed":
                return dataclasses.replace(outcome, changed_argument=True)
        return outcome

    def _attempt(
        self,
        check: Check,
        process: StudentProcess,
        draws: Draws,
        helpers: tuple[str, ...],
        write_back: bool,
    ) -> Outcome:
        baseline = self.baselines[check.id]
        check_run = self.check_run(check, process, baseline, draws)
        child = process.child()
        check_run.connection.write_back = write_back
        stand_ins = StandIns(check_run, helpers) if helpers else None
        error = self._run(check, check_run, baseline)
        outcome = check_run.outcome(error, baseline)
        outcome.stood_in = tuple(stand_ins.used) if stand_ins else ()
        if child.alive:
            outcome.wrote_back = check_run.connection.changed_argument
        return outcome

    def _run(self, check: Check, check_run: CheckRun, baseline: Baseline) -> BaseException | None:
        try:
            with limit_own_time(baseline.judge_seconds):
                check.run(check_run)
        except BaseException as error:
            return error
        finally:
            check_run.edits.undo()
        return None


def _out_of_time(*_: object) -> None:
    raise Died("timeout", "The check took too long with what your code returned.")


@contextmanager
def limit_own_time(seconds: float) -> Iterator[None]:
    """A returned value can make the test itself loop, as in `range(student.count())`."""
    if (
        not hasattr(signal, "setitimer")
        or threading.current_thread() is not threading.main_thread()
    ):
        yield
        return
    if signal.getsignal(signal.SIGVTALRM) is not _out_of_time:
        signal.signal(signal.SIGVTALRM, _out_of_time)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
