"""One run of one check: its fixtures, and the outcome that it had."""

import hashlib
import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pytest
from msgspec import Struct

from autograder.checks.compare import Mismatch
from autograder.checks.reference_recording import RecordedReference, Recording
from autograder.remote.argument_sync import Edits
from autograder.remote.client import Call, Connection
from autograder.remote.messages import Begin
from autograder.remote.student_process import StudentProcess
from autograder.result import Verdict
from autograder.sandbox.client import Died, Fault
from autograder.sandbox.wire import Frame

PUBLIC_SEED = "public"
_MAX_DETAIL = 3000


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


@dataclass(eq=False)
class Outcome:
    verdict: Verdict
    problem: str = ""
    place: str = ""  # where in the test it failed, and with what
    calls: list[Call] = field(default_factory=list)
    mismatch: Mismatch | None = None
    judged_by_value: bool = False  # the last value returned is evidence of the mistake
    changed_argument: bool = False  # it would have passed, had the argument been left alone
    wrote_back: bool = False  # the code changed an argument, whatever came of it
    stood_in: tuple[str, ...] = ()  # the helpers for which the reference was called
    printed: str = ""

    @cached_property
    def detail(self) -> str:
        called = "".join(f"Called {call}\n" for call in self.calls if self.verdict != "not_written")
        return called[:_MAX_DETAIL] + self.problem[:_MAX_DETAIL]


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

    def outcome(self, error: BaseException | None, baseline: Baseline) -> Outcome:
        """Only a test that ended normally, with the process alive and its stubs filled, passes."""
        connection = self.connection
        if connection.died:
            self.process.close()
            error = connection.died
        elif connection.unwritten and not baseline.raises_not_implemented:
            return Outcome("not_written", connection.unwritten, calls=list(connection.calls))
        if error is None:
            return Outcome("passed")
        if isinstance(error, Fault | KeyboardInterrupt):
            raise error
        if not connection.started or _is_a_bug_in_the_test(error):
            raise Fault(f"{self.key[-1]} failed by itself: {type(error).__name__}: {error}")
        outcome = Outcome(
            "wrong", place=_place(error), calls=list(connection.calls), printed=connection.printed
        )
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
            outcome.problem = f"Your code raised {summary}\n{raised.frames}".strip()
            outcome.place += re.sub(r"[0-9]+", "0", summary[:200])
        elif isinstance(error, Mismatch):
            error.__traceback__ = error.__context__ = None  # they hold all of the test's data
            outcome.problem, outcome.mismatch = str(error), error
        elif isinstance(error, pytest.fail.Exception):
            outcome.problem = str(error)
            outcome.place += re.sub(r"[0-9]+", "0", outcome.problem[:200])
        else:
            outcome.judged_by_value = True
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
