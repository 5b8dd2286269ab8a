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
from autograder.checks.memory import Conversation, Memory, Unsteady
from autograder.checks.reference_recording import REFERENCE_SECONDS, Tape
from autograder.checks.run_check import PUBLIC_SEED, USUAL, Baseline, Draws, Outcome, Trial, derive
from autograder.checks.spec import Exam
from autograder.checks.suite import Case
from autograder.errors import AutograderError
from autograder.loading.loader import load
from autograder.loading.program import Program
from autograder.remote.student_process import Host
from autograder.sandbox.client import Died, Fault, Sandbox

DEFAULT_SECONDS = 3
_TIMES_THE_REFERENCE = 10
_MAX_RECORDING = 32 * 2**20  # above this, the reference is asked again for each student


class Examiner:
    def __init__(self, exam: Exam, sandbox: Sandbox) -> None:
        self.exam, self.sandbox, self.seed = exam, sandbox, exam.seed
        self.baselines: dict[str, Baseline] = {}
        self._last: Conversation | None = None
        self._memory: Memory[Outcome] = Memory()
        self.callables: frozenset[str] = frozenset()  # the reference's
        self.load_seconds = exam.limits.cpu_seconds or DEFAULT_SECONDS
        self.reference: Host | None = None
        if exam.reference:
            self._program = replace(
                load(exam.reference, exam.outline).program, forbidden_imports=[]
            )
            self.reference = self.host(self._program, REFERENCE_SECONDS)
            self.reference.child()
            if self.reference.failures:
                raise AutograderError(f"The reference fails to load: {self.reference.failures[0]}")
            self.callables = self.reference.callables
            self.load_seconds = self._allowance(self.reference.load_seconds)

    def host(self, program: Program, seconds: float = 0) -> Host:
        return Host(self.sandbox, program, derive("load") >> 65, seconds or self.load_seconds)

    def _allowance(self, reference_seconds: float) -> float:
        scaled = max(DEFAULT_SECONDS, math.ceil(_TIMES_THE_REFERENCE * reference_seconds))
        return self.exam.limits.cpu_seconds or scaled

    def reference_as_student(self) -> Host:
        return self.host(self._program, REFERENCE_SECONDS)

    def set_baseline(self, case: Case, host: Host) -> bool:
        """Grade the reference on this check. False if it is skipped; an error if it fails."""
        seconds = self.exam.limits.cpu_seconds or REFERENCE_SECONDS
        baseline = Baseline(seconds, REFERENCE_SECONDS, raises_not_implemented=True)
        started = time.process_time()
        trial, meter = self.trial(case, host, baseline), host.child().meter
        error = self._run(case, trial, baseline)
        if isinstance(error, pytest.skip.Exception):
            return False
        link = trial.link
        try:
            outcome = trial.outcome(error, baseline)
        except Fault as fault:
            raise AutograderError(f"Nothing was graded, because {fault}") from None
        if outcome.verdict != "passed":
            more = " Raise limits.cpu_seconds if it needs longer." * (outcome.verdict == "timeout")
            raise AutograderError(
                f"Nothing was graded, because the reference fails {case.id}. Either may be at "
                f"fault.{more}\n{outcome.detail.replace('Your code', 'The reference')}"
            )
        if case.question and not link.started:
            raise AutograderError(f"{case.id} never uses `student`, so everyone would pass it.")
        size = sum(len(request) + len(reply.arrays) for request, reply in baseline.recording)
        self.baselines[case.id] = Baseline(
            self._allowance(meter.spent),
            math.ceil(10 + _TIMES_THE_REFERENCE * (time.process_time() - started)),
            baseline.recording if size < _MAX_RECORDING or case.public else [],
            link.used_operators,
            list(link.touched),
            link.changed_argument,
            bool(link.unwritten),
        )
        return True

    def trial(
        self,
        case: Case,
        host: Host,
        baseline: Baseline,
        conversation: Conversation | None = None,
        draws: Draws = USUAL,
    ) -> Trial:
        """Without a conversation under way, this is the reference's own run, and is recorded."""
        key = (PUBLIC_SEED if case.public else self.seed, self.exam.outline.module, case.id)
        tape = Tape(baseline.recording, self.reference, record=conversation is None)
        exchange = (conversation or self._start(host, baseline)).exchange
        trial = Trial(key, host, exchange, tape, self.callables, draws)
        trial.link.operators = baseline.operators if conversation else None
        trial.link.echo = not {"capsys", "capfd"}.isdisjoint(case.item.fixturenames)
        return trial

    def _start(self, host: Host, baseline: Baseline) -> Conversation:
        child = host.child()
        if self._last and self._last.size > _MAX_RECORDING:
            self._last = None
            gc.collect()  # a trial is full of cycles, and that one's held large arrays
        child.allow(baseline.seconds)
        self._last = Conversation(child)
        return self._last

    def check(
        self, case: Case, host: Host, draws: Draws = USUAL, helpers: tuple[str, ...] = ()
    ) -> Outcome:
        """`helpers` are the functions for which the reference stands in."""
        outcome = self._attempt(case, host, draws, helpers, True)
        if outcome.wrote_back and not self.baselines[case.id].changes_arguments:
            # The test may have worked out what it expects from the changed argument, so it must
            # also pass with the argument as it was.
            unchanged = self._attempt(case, host, draws, helpers, False)
            if unchanged.verdict != "passed":
                return unchanged
            if outcome.verdict != "passed":
                return dataclasses.replace(outcome, changed_argument=True)
        return outcome

    def _attempt(
        self, case: Case, host: Host, draws: Draws, helpers: tuple[str, ...], write_back: bool
    ) -> Outcome:
        baseline = self.baselines[case.id]
        conversation = self._start(host, baseline)
        key = (case, self.seed, helpers, write_back, host.callables & self.callables)
        steady = case.steady and draws == USUAL
        if steady and (known := self._memory.recall(key, conversation)):
            return known
        trial = self.trial(case, host, baseline, conversation, draws)
        trial.link.write_back = write_back
        stand_ins = StandIns(trial, helpers) if helpers else None
        error = self._run(case, trial, baseline)
        if isinstance(error, Unsteady):
            case.steady = False
            host.close()
            return self._attempt(case, host, draws, helpers, write_back)
        outcome = trial.outcome(error, baseline)
        outcome.stood_in = tuple(stand_ins.used) if stand_ins else ()
        if conversation.child.alive:
            outcome.wrote_back = trial.link.changed_argument
            if steady:
                self._memory.keep(key, conversation, outcome)
        return outcome

    def _run(self, case: Case, trial: Trial, baseline: Baseline) -> BaseException | None:
        try:
            with limit_own_time(baseline.judge_seconds):
                case.run(trial)
        except BaseException as error:
            return error
        finally:
            trial.edits.undo()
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
