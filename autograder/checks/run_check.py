"""One run of one check: its fixtures, and the outcome that it had."""

import hashlib
import random
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pytest
from msgspec import Struct

from autograder.checks.compare import Mismatch
from autograder.checks.follow_through import StandIns
from autograder.checks.outcome import Outcome
from autograder.checks.reference_recording import RecordedReference, Recording
from autograder.remote.argument_sync import Edits
from autograder.remote.client import Connection
from autograder.remote.messages import Begin
from autograder.remote.student_process import StudentProcess
from autograder.sandbox.client import Died, Fault
from autograder.sandbox.wire import Frame

PUBLIC_SEED = "public"


class Draws(NamedTuple):
    """Which random numbers the code under test gets. Students always get the first."""

    number: int = 0
    even_if_seeded: bool = False


USUAL = Draws()


class Baseline(Struct):
    """What a check did when the reference was its student."""

    seconds: float
    judge_seconds: float = 60
    recording: Recording = []
    operators: set[str] = set()
    touched: list[str] = []
    changes_arguments: bool = False
    raises_not_implemented: bool = False


@dataclass(frozen=True)
class RunOptions:
    """The ways in which one run of a check can differ from the usual."""

    draws: Draws = USUAL
    helpers: tuple[str, ...] = ()  # the functions for which the reference stands in
    swaps: tuple[bytes, ...] = ()  # edited code for the student's functions: see code_swap.py
    seconds: float = 0  # in place of the baseline's allowance
    write_back: bool = True  # whether the test sees what the code does to its arguments
    keep_calls: bool = False  # keep copies of all arguments and results, even if the check passes
    echo: bool = False  # the test reads what is printed


@lru_cache(maxsize=2**15)
def derive(*parts: object) -> int:
    """A seed from which neither its parts nor any other derived seed can be worked out."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode("utf-8")).digest()[:16])


class CheckRun:
    """Provides the `student`, `reference` and `rng` fixtures."""

    def __init__(
        self,
        key: tuple[str, ...],
        process: StudentProcess,
        exchange: Callable[[bytes], Frame],
        recorded_reference: RecordedReference,
        callables: frozenset[str],
        draws: Draws,
    ) -> None:
        self.key, self.process, self.recorded_reference, self.callables = (
            key,
            process,
            recorded_reference,
            callables,
        )
        self.edits = Edits()
        begin = Begin(
            derive("draws", draws.number, *key) >> 65, draws.number * draws.even_if_seeded
        )
        memory = process.sandbox.setup.memory_mb
        self.connection = Connection(
            exchange, process.callables & callables, begin, self.edits, memory
        )
        self.connection.abandon = process.close
        self.connection.gives_views = True  # never the reference's, which an edit would then reach
        self.student = self.connection.module
        seed = derive("globals", *key) >> 96
        random.seed(seed)
        np.random.seed(seed)

    baseline: Baseline
    options = RunOptions()
    stand_ins: StandIns | None = None

    @classmethod
    def start(
        cls,
        key: tuple[str, ...],
        process: StudentProcess,
        baseline: Baseline,
        reference: RecordedReference,
        callables: frozenset[str],
        options: RunOptions,
        previous: "CheckRun | None" = None,
    ) -> "CheckRun":
        child = process.child()
        child.allow(options.seconds or baseline.seconds)
        run = cls(key, process, child.exchange, reference, callables, options.draws)
        run.baseline, run.options = baseline, options
        run.connection.operators = None if reference.record else baseline.operators
        run.connection.echo = options.echo
        run.connection.write_back = options.write_back
        run.connection.begin.swaps = list(options.swaps)
        run.stand_ins = StandIns(run, options.helpers) if options.helpers else None
        return run

    @contextmanager
    def running(self) -> Iterator[None]:
        try:
            yield
        finally:
            self.edits.undo()

    def touch(self, name: str) -> None:
        """Count this name as one that the check uses, though it is neither called nor read."""
        self.connection.request("__bool__", self.student)
        self.connection.touched[name] = None

    @property
    def used_student(self) -> bool:
        return self.connection.started

    def as_baseline(self, seconds: float, judge_seconds: float, recording: Recording) -> Baseline:
        """What this run did, if the reference was its student."""
        connection = self.connection
        return Baseline(
            seconds,
            judge_seconds,
            recording,
            connection.used_operators,
            list(connection.touched),
            connection.changed_argument,
            bool(connection.unwritten),
        )

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(derive("inputs", *self.key))

    @cached_property
    def reference(self) -> Any:
        begin = Begin(derive("draws", 0, *self.key) >> 65)
        connection = Connection(
            self.recorded_reference.exchange,
            self.callables,
            begin,
            self.edits,
            self.connection.memory >> 20,
        )
        connection.write_back = self.connection.write_back
        if self.recorded_reference.live:
            connection.abandon = self.recorded_reference.live.close
        return connection.module

    def outcome(self, error: BaseException | None, baseline: Baseline | None = None) -> Outcome:
        outcome = self._outcome(error, baseline or self.baseline)
        if outcome.verdict != "passed" or self.options.keep_calls:
            outcome.history = list(self.connection.calls)
        outcome.raised = self.connection.raised
        outcome.stood_in = tuple(self.stand_ins.used) if self.stand_ins else ()
        outcome.wrote_back = self.connection.changed_argument and not isinstance(error, Died)
        return outcome

    def _outcome(self, error: BaseException | None, baseline: Baseline) -> Outcome:
        """Only a test that ended normally, with the process alive and its stubs filled, passes."""
        connection = self.connection
        if connection.died:
            self.process.close()
            error = connection.died
        elif connection.unwritten and not baseline.raises_not_implemented:
            return Outcome("not_written", connection.unwritten)
        if error is None:
            return Outcome("passed")
        if isinstance(error, Fault | KeyboardInterrupt):
            raise error
        if not connection.started or _is_a_bug_in_the_test(error):
            raise Fault(f"{self.key[-1]} failed by itself: {type(error).__name__}: {error}")
        outcome = Outcome("wrong", place=_place(error), printed=connection.printed)
        raised = (
            getattr(error, "raised", None)
            if getattr(error, "connection", None) is connection
            else None
        )
        if isinstance(error, Died):
            self.process.close()
            outcome.verdict, outcome.problem, outcome.place = (
                error.verdict,
                str(error),
                error.verdict,
            )
        elif raised and hasattr(error, "missing"):
            outcome.verdict, outcome.problem = "not_written", error.missing
        elif raised:
            summary = f"{type(error).__name__}: {raised.text}".removesuffix(": ")
            outcome.verdict = "error"
            outcome.problem = f"Your code raised {summary}\n{raised.traceback}".strip()
            outcome.place += re.sub(r"[0-9]+", "0", summary[:200])
        elif isinstance(error, Mismatch):
            error.__traceback__ = error.__context__ = None  # they hold all of the test's data
            outcome.problem, outcome.mismatch = str(error), error
        elif isinstance(error, pytest.fail.Exception):
            outcome.problem = str(error)
            outcome.place += re.sub(r"[0-9]+", "0", outcome.problem[:200])
        else:
            outcome.judged_by_value, outcome.error = True, error
            if isinstance(error, AssertionError):
                outcome.problem = _assertion_text(str(error))
            else:
                outcome.problem = f"The check could not use what came back: {error}"
                outcome.place += type(error).__name__
        return outcome


def _is_a_bug_in_the_test(error: BaseException) -> bool:
    unknown_name = type(error) is NameError or isinstance(error, ImportError)
    return unknown_name and not hasattr(error, "raised")


def _assertion_text(text: str) -> str:
    """The author's message if there is one, or else the first line of pytest's explanation."""
    message = text.partition("\nassert ")[0].partition("\n +  ")[0].strip()
    return f"This should hold, but does not: {message[7:]}" if message[:7] == "assert " else message


def _place(error: BaseException) -> str:
    """The lines of the test, and of its helpers, that were running."""
    lines, entry = [], error.__traceback__
    while entry:
        name = entry.tb_frame.f_globals.get("__name__", "")
        if not name.startswith(("autograder.", "_pytest.", "pluggy.", "numpy.", "contextlib")):
            lines.append(entry.tb_lineno)
        entry = entry.tb_next
    return f"{lines}"
