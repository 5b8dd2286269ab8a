"""Runs a notebook with its tests beside the student's code, as its own tool would."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from autograder.files.submission import Files
from autograder.interop.notebook_tests.messages import GRACE, CellReply, CellStep
from autograder.interop.notebook_tests.notebook_process import NotebookProcess
from autograder.interop.notebook_tests.plan import Turn

_PATIENCE = 2  # a question's tests that are killed for time; its others then get GRACE

Confirmation = Literal["confirmed", "cannot be", "failed"]


@dataclass(eq=False)
class Ran:
    """A turn, and how it went."""

    turn: Turn
    sent: CellStep
    reply: CellReply
    seconds: float = 0
    survived: bool = True  # the process did
    public: CellReply | None = None  # from a process that had seen nothing hidden
    confirmation: Confirmation | None = None  # of a test that earned points

    @property
    def share(self) -> float:
        """The share of a test's points that it earned."""
        if not self.reply.passed:
            return 0.0
        return share_awarded(self.reply.value, self.turn.points)


def share_awarded(value: float | None, points: float) -> float:
    """The share of its points that a passed test earns.

    For nbgrader, a test cell that ends with a number has awarded that many points.
    """
    if value is not None and 0 <= value < points:
        return value / points
    return 1.0


def last_of_each(runs: list[Ran]) -> list[Ran]:
    """The tests that count: otter takes the last result of a check that is repeated."""
    return list({run.turn.key: run for run in runs if run.turn.question}.values())


def run_shared(
    process: NotebookProcess,
    turns: Iterable[Turn],
    cases: Mapping[str, list[Turn]],
    held_back: Files,
    clean: bool,
) -> list[Ran]:
    """Run a notebook and its tests in one process, as their own tool would.

    `cases` are otter's. `clean` says that the process starts with no trace of a hidden test.
    """
    runs: list[Ran] = []
    killed: Counter[str] = Counter()
    for turn in _in_order(turns, cases, runs):
        step = replace(turn.step, files=held_back if turn.question else {})
        if killed[turn.question] >= _PATIENCE:
            step.seconds = GRACE
        clean = clean and not (turn.hidden or step.files)
        spent, deaths = process.spent, process.deaths
        run = Ran(turn, step, process.run(step))
        run.seconds, run.survived = process.spent - spent, process.deaths == deaths
        if clean:
            run.public = run.reply
        if not run.survived and run.reply.verdict == "timeout":
            killed[turn.question] += 1
        runs.append(run)
    return runs


def _in_order(
    turns: Iterable[Turn], cases: Mapping[str, list[Turn]], runs: list[Ran]
) -> Iterator[Turn]:
    """Otter's cases are due where the notebook asks for them, and otherwise at its end."""
    unasked, broken = dict(cases), False
    for turn in turns:
        if turn.continues and broken:
            continue
        yield turn
        reply = runs[-1].reply
        broken = not reply.passed
        for name in dict.fromkeys(reply.checks + turn.checks):
            unasked.pop(name, None)
            yield from cases.get(name, ())
    for rest in unasked.values():
        yield from rest


def explain(process: NotebookProcess, runs: list[Ran], to_the_end: bool) -> None:
    """Run the notebook again without the hidden tests, as far as its last public failure.

    Code that has seen a hidden test could repeat it in any later error message. So what a student
    reads about a public test comes from this run.
    """
    end = len(runs) if to_the_end else 0
    for number, run in enumerate(runs, 1):
        if run.public or not (run.turn.public and run.turn.question):
            continue
        if run.reply.passed or _failed_in_hidden_part(run):
            run.public = CellReply("passed")
        elif run.reply.verdict in ("wrong", "error"):
            end = max(end, number)
    for run in runs[:end]:
        if run.turn.public and _matters_in_public(run):
            seconds = GRACE if run.reply.verdict == "timeout" else 0
            reply = process.run(replace(run.turn.public, seconds=seconds))
            if not run.public and (reply.passed or reply.classes == run.reply.classes):
                run.public = reply


def _failed_in_hidden_part(run: Ran) -> bool:
    turn = run.turn
    seen = turn.public.text.rstrip() if turn.public else ""
    return turn.hidden and turn.step.text.startswith(seen) and run.reply.line > seen.count("\n") + 1


def _matters_in_public(run: Ran) -> bool:
    """Whether it needs explaining, or may set up something for a test that does."""
    if not run.survived:
        return False
    if not run.turn.question:
        return True
    if not run.public and run.reply.verdict in ("wrong", "error"):
        return True
    return bool(run.turn.binds) and run.reply.verdict != "timeout"
