"""One run of one check: its fixtures, and the outcome that it had."""

import hashlib
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from autograder.checks.follow_through import StandIns
from autograder.checks.library_state import seed_libraries
from autograder.checks.outcome import Outcome
from autograder.checks.outcome_wording import failed_outcome, remedy_for, unwritten_outcome
from autograder.checks.reference_recording import RecordedReference, Recording
from autograder.remote.call_log import MAX_HISTORY
from autograder.remote.client import Connection, Terms
from autograder.remote.messages import Begin
from autograder.remote.student_process import StudentProcess
from autograder.remote.surroundings import Surroundings
from autograder.sandbox.client import Died, Fault

PUBLIC_SEED = "public"
_STAND_IN_FACTOR = 2  # times the check's allowance: a call across the boundary is a slow one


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
    guarded_uses: set[str] = set()  # see remote/operations.py
    touched: list[str] = []  # the names that it called or read, in order
    changes_arguments: bool = False
    raises_not_implemented: bool = False
    called: list[str] = []  # those of `touched` that it called
    calls: int = 0  # requests of any kind
    size: int = 0  # bytes, in both directions
    layers: list[str] = []  # see CallLog


@dataclass(frozen=True)
class RunOptions:
    """The ways in which one run of a check can differ from the usual."""

    draws: Draws = USUAL
    helpers: tuple[str, ...] = ()  # the functions for which the reference stands in
    on_twins: bool = True  # see follow_through.py
    whole_classes: tuple[str, ...] = ()  # likewise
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
    """Provides the `student`, `reference` and `rng` fixtures, and then gives the outcome.

    The test's body runs inside `with check_run:`.
    """

    def __init__(
        self,
        key: tuple[str, ...],
        process: StudentProcess,
        baseline: Baseline,
        reference: RecordedReference,
        callables: frozenset[str],
        options: RunOptions,
        previous: "CheckRun | None" = None,
    ) -> None:
        """`key` is what the random inputs follow from, and `callables` are the reference's.

        The student's objects from a `previous` run on the same child stay usable.
        """
        self.key = key
        self.process = process
        self.baseline = baseline
        self.recorded_reference = reference
        self.options = options
        self._callables = callables
        self._given_modules = _modules_among(tuple(process.sandbox.setup.given))
        self._surroundings = Surroundings(self._given_modules)
        self._reference_connection: Connection | None = None
        self._changed_argument = False
        seconds = options.seconds or baseline.seconds
        process.child().allow(seconds)
        self.connection = self._connect(previous)
        self.student: Any = self.connection.module
        self._stand_ins = None
        if options.helpers:
            reference.seconds = seconds = _STAND_IN_FACTOR * seconds
            edits = self._surroundings.edits
            names, ways = options.helpers, (options.on_twins, options.whole_classes)
            self._stand_ins = StandIns(
                self.connection, lambda: self.reference, edits, names, seconds, *ways
            )

    def _connect(self, previous: "CheckRun | None") -> Connection:
        options, draws = self.options, self.options.draws
        salt = draws.number if draws.even_if_seeded else 0
        begin = Begin(derive("draws", draws.number, *self.key) >> 65, salt, {}, [*options.swaps])
        terms = Terms(
            self.process.sandbox.setup.memory_mb,
            None if self.recorded_reference.record else self.baseline.guarded_uses,
            options.write_back,
            gives_views=True,  # never the reference's, which the student's edit would then reach
            echo=options.echo,
            calls_kept=None if options.helpers else MAX_HISTORY,
            freezes_calls=options.keep_calls,
            given_modules=self._given_modules,
        )
        if previous and not previous.connection.log.broken_by:
            previous.connection.begin_check(begin, terms, self._surroundings)
            return previous.connection
        callables = self.process.callables & self._callables
        return Connection(self.process.child(), callables, begin, terms, self._surroundings)

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(derive("inputs", *self.key))

    @property
    def reference(self) -> Any:
        if self._reference_connection is None:
            begin = Begin(derive("draws", 0, *self.key) >> 65)
            terms = Terms(
                self.process.sandbox.setup.memory_mb,
                write_back=self.options.write_back,
                given_modules=self._given_modules,
            )
            self._reference_connection = Connection(
                self.recorded_reference, self._callables, begin, terms, self._surroundings
            )
        return self._reference_connection.module

    def __enter__(self) -> None:
        seed_libraries(derive("globals", *self.key) >> 96)
        self._surroundings.__enter__()

    def __exit__(self, *_: object) -> None:
        self._changed_argument = self._surroundings.edits.changed_by(self.connection)
        self._surroundings.__exit__()

    def touch(self, name: str) -> None:
        """Count this name as one that the check uses, though it is neither called nor read."""
        self.connection.request("__bool__", self.student)
        self.connection.log.touched.setdefault(name, False)

    @property
    def used_student(self) -> bool:
        return self.connection.log.was_used

    def as_baseline(self, seconds: float, judge_seconds: float, recording: Recording) -> Baseline:
        """What this run did, if the reference was its student."""
        log = self.connection.log
        return Baseline(
            seconds,
            judge_seconds,
            recording,
            guarded_uses=log.guarded_uses,
            touched=list(log.touched),
            changes_arguments=self._changed_argument,
            raises_not_implemented=log.unwritten is not None,
            called=[name for name, was_called in log.touched.items() if was_called],
            calls=log.count,
            size=log.bytes_sent + log.bytes_received,
            layers=sorted(log.layers),
        )

    def outcome(self, error: BaseException | None) -> Outcome:
        """`error` is what the test raised. Raises Fault if the student is not to blame for it."""
        log = self.connection.log
        outcome = self._verdict(log.broken_by or error)
        if outcome.verdict != "passed" or self.options.keep_calls:
            outcome.history = list(log.calls)
        if log.failures:
            outcome.raised = log.failures[-1].raised
        if self._stand_ins:
            outcome.stood_in = tuple(self._stand_ins.used)
            outcome.used_a_twin = self._stand_ins.used_a_twin
        outcome.wrote_back = self._changed_argument and not log.broken_by
        return outcome

    def _verdict(self, error: BaseException | None) -> Outcome:
        """Only a test that ended normally, with the process alive and its stubs filled, passes."""
        log = self.connection.log
        if isinstance(error, Fault | KeyboardInterrupt):
            raise error
        if log.unwritten and not log.broken_by and not self.baseline.raises_not_implemented:
            return unwritten_outcome(log.unwritten, log)
        if error is None:
            return Outcome("passed")
        if not log.started or self._is_a_bug_in_the_test(error):
            raise Fault(f"{self.key[-1]} failed by itself: {type(error).__name__}: {error}")
        if isinstance(error, Died):
            self.process.close()
        outcome = failed_outcome(error, log)
        if self.recorded_reference.record:
            outcome.problem = f"{outcome.problem}\n{self.remedy(error)}".strip()
        return outcome

    def remedy(self, error: BaseException) -> str:
        """For the author, when the reference fails a check and the sandbox may be why."""
        connection = self.connection
        return remedy_for(error, connection.objects.handles.proxies.values(), connection.log)

    def _is_a_bug_in_the_test(self, error: BaseException) -> bool:
        if type(error) is not NameError and not isinstance(error, ImportError):
            return False
        connections = filter(None, (self.connection, self._reference_connection))
        return not any(connection.log.failure_of(error) for connection in connections)


@lru_cache(maxsize=16)
def _modules_among(files: tuple[str, ...]) -> frozenset[str]:
    """The top-level modules and packages that these files make."""
    return frozenset(
        file.partition("/")[0].removesuffix(".py") for file in files if file.endswith(".py")
    )
