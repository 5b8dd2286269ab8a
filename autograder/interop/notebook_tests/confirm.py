"""Confirms the passes of a shared run, where the student's code cannot reach the tests.

A second process runs the student's cells again. It is not sent a test that is being confirmed: that
runs in a third process, which holds no student code, and whose requests the judge passes on. So
nothing here disturbs the run that gave the score.
"""

import re
from typing import Self

import msgspec
from msgspec.structs import replace

from autograder.files.submission import Files
from autograder.interop.notebook_tests.author_names import AuthorScope
from autograder.interop.notebook_tests.messages import (
    AuthorNames,
    CellStep,
    Confirm,
    Confirmed,
    Liberties,
    ToStudent,
)
from autograder.interop.notebook_tests.notebook_process import Launch, NotebookProcess, to_repeat
from autograder.interop.notebook_tests.plan import Turn
from autograder.interop.notebook_tests.shared_files import files_to_share
from autograder.interop.notebook_tests.shared_run import (
    Confirmation,
    Ran,
    last_of_each,
    share_awarded,
)
from autograder.interop.notebook_tests.unsolved import guess_liberties, looks_inside
from autograder.sandbox.client import Child, Died
from autograder.sandbox.wire import WireError, frame

MAX_TRIPS = 20_000  # for one test on the solution. A student's code may need ten times as many
_DRIVER_TRIPS = 2_000  # a given function that needs more runs beside the student's code
_MAX_FAILURES = 2  # after these the score is held anyway, so no test gets a second try
_MAX_RESTARTS = 20
_SOLUTION_RESTARTS = 3  # each judge repeats these before it grades anyone
_FROM_CONFIRMER = msgspec.msgpack.Decoder(ToStudent | Confirmed)
_DRAWING = re.compile(r"(plt|pyplot|sns|fig|ax\d?)\.")
_FILE_ARGUMENT = re.compile(r"""(?<![\w.])(?!open\b|Path\b)(\w+)\((?:\w+=)?['"](?:\./)?([^'"]+)""")

# For each test that the solution passes, what it needed; None if none of it could be confirmed.
Baselines = dict[str, Liberties | None]


class ConfirmingRun:
    """The two processes that confirm the passes of one notebook."""

    def __init__(
        self, launch: Launch, runs: list[Ran], scopes: dict[str, AuthorScope], test_files: Files
    ) -> None:
        self.launch, self.runs, self.scopes, self.test_files = launch, runs, scopes, test_files
        self._course_files = {*test_files, *launch.sandbox.setup.given}
        self.passes = [run for run in last_of_each(runs) if run.share > 0]
        self._notebook = NotebookProcess(launch)
        self._confirmer: Child | None = None
        self._caught_up = 0  # how many of the runs the notebook's process has been through
        self._attempts = self._restarts = 0
        self._is_exact = True  # it has been sent just what the shared run was

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._notebook.close()
        if self._confirmer:
            self._confirmer.close()

    def of_solution(self) -> Baselines:
        """Learn which tests can be confirmed at all."""
        return {run.turn.key: self._baseline(run) for run in self.passes}

    def _baseline(self, run: Ran) -> Liberties | None:
        self._catch_up(run)
        may_differ = not self._is_exact and self._restarts < _SOLUTION_RESTARTS
        found = self._with_drivers_apart(run)
        found = found or self._attempt(run, Liberties(), MAX_TRIPS, solved=True)
        if found and found.taken.may_fail and may_differ:  # it may need a cell that was left out
            self._start_again(run)
            found = self._attempt(run, Liberties(), MAX_TRIPS, solved=True)
        return found.taken if found else None

    def _with_drivers_apart(self, run: Ran) -> Confirmed | None:
        """A given function may be what measures the error, so it is the test's own if it can be."""
        apart = Liberties(may_fail=[], runs_drivers=False)
        if self._names(run, apart, True) == self._names(run, Liberties(), True):
            return None
        found = self._attempt(run, apart, _DRIVER_TRIPS, True)
        if not found:
            self._start_again(run)
        return found

    def of_student(self, baselines: Baselines) -> None:
        """Set the `confirmation` of each test that earned points."""
        for run in self.passes:
            solved = run.turn.key in baselines
            allowed = baselines[run.turn.key] if solved else guess_liberties(run.turn)
            if allowed is None:
                run.confirmation = "cannot be"
            elif not solved and looks_inside(run.turn, self._course_files):
                found = self._attempt(run, allowed, MAX_TRIPS, solved)
                run.confirmation = "confirmed" if found else "cannot be"
            else:
                run.confirmation = _confirmation(self._confirm(run, allowed, solved))

    def _confirm(self, run: Ran, allowed: Liberties, solved: bool) -> Confirmed | None:
        """Try twice if the first try may have differed from the shared run by state or chance."""
        self._catch_up(run)
        may_differ = not self._is_exact or "rand" in run.turn.step.text
        if found := self._attempt(run, allowed, 10 * MAX_TRIPS, solved):
            return found
        failures = sum(other.confirmation == "failed" for other in self.passes)
        if not may_differ or failures >= _MAX_FAILURES or self._restarts >= _MAX_RESTARTS:
            return None
        self._start_again(run)
        return self._attempt(run, allowed, 10 * MAX_TRIPS, solved)

    def _catch_up(self, due: Ran) -> None:
        """Run the cells before this test. Tests and figures are left out if no name is needed."""
        end = self.runs.index(due)
        for number in range(self._caught_up, end):
            run = self.runs[number]
            if (run.turn.question or _draws(run.turn)) and not self._is_needed(number):
                self._is_exact = False
            elif run.survived:
                self._notebook.run(_repeated(run))
        self._caught_up = max(end, self._caught_up)

    def _is_needed(self, number: int) -> bool:
        """Whether a later turn reads a name that this one binds."""
        bound = self.runs[number].turn.binds
        for later in self.runs[number + 1 :] if bound else ():
            turn = later.turn
            sets_its_own = turn.question or _draws(turn)
            if bound & (turn.reads - turn.binds if sets_its_own else turn.reads):
                return True
        return False

    def _start_again(self, due: Ran) -> None:
        """Repeat the shared run up to this test, since a pass may rest on what other tests did."""
        before, to_come = self.runs[: self.runs.index(due)], self.runs[self.runs.index(due) :]
        steps = [
            _repeated(run)
            for run in before
            if run.survived and not any(_tells_of(run, later) for later in to_come)
        ]
        self._restarts += 1
        self._notebook.close()
        self._notebook = NotebookProcess(self.launch, steps)

    def _attempt(self, run: Ran, allowed: Liberties, trips: int, solved: bool) -> Confirmed | None:
        """What the confirming process found, if the test earns as much there."""
        self._catch_up(run)
        self._is_exact = False
        self._attempts += 1
        names = self._names(run, allowed, solved)
        self._lend_inputs(run.turn, names, solved)
        turn, earlier = run.turn, self.runs[: self._caught_up]
        cells = [ran.turn for ran in earlier if not ran.turn.question]
        message = Confirm(
            replace(turn.step, prelude=cells[-1].step.prelude if cells else ""),
            names,
            allowed,
            run.reply.print_options,
            files_to_share(turn.step.text, self._course_files),
            _history([*earlier, run]) if turn.reads & {"In", "_ih", "_i"} else [],
            self.launch.sandbox.setup.memory_mb,
            self.launch.seed + self._attempts,
        )
        found = self._converse(message, trips)
        if (
            found
            and found.reply.passed
            and share_awarded(found.reply.value, turn.points) >= run.share
        ):
            return found
        return None

    def _names(self, due: Ran, allowed: Liberties, solved: bool) -> AuthorNames:
        cells = [run.turn for run in self.runs[: self.runs.index(due)] if not run.turn.question]
        statements = [statement for cell in cells for statement in cell.statements]
        scope = self.scopes.get(due.turn.key, AuthorScope())
        return scope.names_for(due.turn, statements, solved, allowed.runs_drivers)

    def _lend_inputs(self, test: Turn, names: AuthorNames, solved: bool) -> None:
        """A held-back file whose name the test passes to the student's code must be there."""
        passed = {
            file
            for function, file in _FILE_ARGUMENT.findall(test.step.text)
            if function in names.students or not (solved or function in names.own)
        }
        files = {name: data for name, data in self.test_files.items() if name in passed}
        if files:
            self._notebook.run(CellStep("own", "inputs", "", files=files, keeps_files=True))

    def _converse(self, message: Confirm, trips: int) -> Confirmed | None:
        """Pass frames between the two until the test ends. None if either fails."""
        if not (self._confirmer and self._confirmer.alive):
            imports = self.launch.program.imports
            self._confirmer = self.launch.sandbox.spawn(imports, self.test_files)
        confirmer, notebook = self._confirmer, self._notebook.child()
        for child in (confirmer, notebook):
            child.allow(2 * self.launch.seconds)  # requests cost both of them time
        data = frame(message)
        try:
            for _ in range(trips):
                received = confirmer.exchange(data)
                answer = received.message(_FROM_CONFIRMER)
                if isinstance(answer, Confirmed):
                    return answer
                data = frame(notebook.exchange(received.arrays))
        except (Died, WireError):
            pass
        confirmer.close()
        notebook.close()
        return None


def _confirmation(found: Confirmed | None) -> Confirmation:
    if not found:
        return "failed"
    return "cannot be" if found.taken.may_fail else "confirmed"


def _history(runs: list[Ran]) -> list[str]:
    """The cells that have run, as notebook_server.py keeps them."""
    return ["", *(run.sent.text for run in runs if run.sent.text and run.sent.ends_cell)]


def _draws(turn: Turn) -> bool:
    """Whether it is a cell whose work, as far as can be seen, ends in a figure."""
    last = turn.statements[-1].text if turn.statements else ""
    return bool(_DRAWING.match(last))


def _repeated(run: Ran) -> CellStep:
    """Without the held-back files, from which the code could learn what a later test expects."""
    return to_repeat(replace(run.sent, files={}), run.reply)


def _tells_of(earlier: Ran, due: Ran) -> bool:
    """Whether it is the same test, or shares with it the top of one of otter's test files."""
    if not earlier.turn.question:
        return False
    if earlier.turn.key == due.turn.key:
        return True
    return earlier.turn.question == due.turn.question and bool(earlier.sent.setup)
