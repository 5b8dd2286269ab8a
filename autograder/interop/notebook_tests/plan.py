"""The steps to run for one notebook, in the order that its own tool would run them."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

from autograder.interop.notebook_tests.align import LOCKED, Pair
from autograder.interop.notebook_tests.choose_notebook import Work
from autograder.interop.notebook_tests.steps import CellStep
from autograder.interop.notebook_tests.suite import OtterTestFile, Suite


@dataclass(eq=False)
class Turn:
    step: CellStep
    public: CellStep | None  # as much of it as the student has seen
    question: str = ""  # for a test
    points: float = 0
    failure_message: str = ""
    checks: list[str] = field(default_factory=list)  # otter's, due after it
    continues: bool = False  # the turn before is part of the same cell
    answer: str = ""  # the student's code that it tests

    @property
    def hidden(self) -> bool:
        return self.public is not self.step


def _own(label: str, code: str, prelude: str = "") -> Turn:
    step = CellStep("own", label, code, prelude)
    return Turn(step, step)


def nbgrader_turns(pairs: list[Pair]) -> Iterator[Turn]:
    answer = ""
    for cell, own in pairs:
        if cell and cell.kind in LOCKED and not cell.prose:
            kind = "test" if cell.kind == "test" else "given"
            step = public = CellStep(kind, cell.question or cell.id, cell.released)  # type: ignore[arg-type]
            if cell.with_hidden:
                step = CellStep(public.kind, public.label, cell.with_hidden)
            seen = step is public or re.search(r"(?m)^\s*[^#\s]", cell.released)
            yield Turn(step, public if seen else None, cell.question, cell.points, answer=answer)
        elif own and own.text.strip() and not (cell or own).prose:
            answer = own.text if cell and cell.kind == "answer" else answer
            yield _own(own.label, own.text)


def written_answers(pairs: list[Pair]) -> Iterator[tuple[str, str | None]]:
    """For each question that staff mark, what was written; None if it is as it was released."""
    for place, (cell, own) in enumerate(pairs):
        if cell and own and cell.question and cell.kind == "answer":
            yield cell.question, None if own.text.strip() == cell.released.strip() else own.text
        elif cell and cell.kind == "task":  # it has no cell for the answer, so take what follows
            below = takewhile(lambda pair: not (pair[0] and pair[0].question), pairs[place + 1 :])
            yield cell.question, "\n\n".join(own.text for _, own in below if own)


def otter_turns(work: Work, suite: Suite) -> Iterator[Turn]:
    seeding = ""
    if suite.seed is not None:
        seeding = f"__import__('numpy').random.seed({suite.seed})\n"
        seeding += f"__import__('random').seed({suite.seed})"
        seeding = f"{suite.seed_variable} = {suite.seed}" if suite.seed_variable else seeding
    for number, cell in enumerate(work.cells):
        if cell.ignored:
            continue
        seeded = not cell.text.startswith("%%") and not (work.script and number)
        for part, code in enumerate(() if cell.prose else _cut_after_checks(cell.text)):
            turn = _own(cell.label, code, seeding * (seeded and not part))
            turn.continues = part > 0
            yield turn
        if cell.checks:
            turn = _own(f"after {cell.label}", "", seeding)
            turn.checks = cell.checks
            yield turn


def _cut_after_checks(code: str) -> list[str]:
    """A check sees the variables as they are when it is called, not as the cell leaves them."""
    try:
        statements = ast.parse(code).body if ".check(" in code else []
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        statements = []
    lines = code.split("\n")
    cuts = [
        first.end_lineno or 0
        for first, second in pairwise(statements)
        if ".check(" in lines[first.lineno - 1] and second.lineno > (first.end_lineno or 0)
    ]
    # Blank lines keep the line numbers true.
    return ["\n" * a + "\n".join(lines[a:b]) for a, b in pairwise([0, *cuts[:100], len(lines)])]


def case_turns(name: str, file: OtterTestFile) -> Iterator[Turn]:
    for number, case in enumerate(file.cases, 1):
        label = f"{file.question} - {number}" if case.hidden else case.name  # a name can tell much
        step = CellStep("doctest", label, case.code)
        if case.function:
            step = CellStep("function", label, case.code, "", case.function, file.setup, name)
        public = None if case.hidden else step
        yield Turn(step, public, file.question, case.points, case.failure_message)
