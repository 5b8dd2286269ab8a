"""The steps to run for one notebook, in the order that its own tool would run them."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from msgspec.structs import replace

from autograder.interop.notebook_tests.align import Pair
from autograder.interop.notebook_tests.choose_notebook import Work
from autograder.interop.notebook_tests.messages import CellStep, Kind
from autograder.interop.notebook_tests.suite import ImportedSuite, OtterTestFile, ReleasedCell
from autograder.loading.parse import parse
from autograder.loading.program import Blanks, Step
from autograder.loading.statements import Source, Statement
from autograder.loading.steps import module_code

_ENDS_IN_SEMICOLON = re.compile(r";[ \t]*(#.*)?(\n[ \t]*(#.*)?)*\Z")
_MAGIC_WITHOUT_ITS_SIGN = re.compile(r"ls|pwd|whos?|(ls|cd|cat|pip|conda|run|time) +[\w./~].*")
_HAS_CODE = re.compile(r"(?m)^\s*[^#\s]")


@dataclass(eq=False)
class Turn:
    """One step, and what the judge knows about it."""

    step: CellStep
    public: CellStep | None  # as much of it as the student has seen
    statements: list[Statement] = field(default_factory=list)
    question: str = ""  # for a test
    key: str = ""  # for a test: the same in every submission
    points: float = 0
    failure_message: str = ""
    checks: list[str] = field(default_factory=list)  # otter's, due after it
    continues: bool = False  # the turn before is part of the same cell
    pair: Pair | None = None  # nbgrader's: for a test, that of the answer cell above it

    @property
    def hidden(self) -> bool:
        return self.public is not self.step

    @cached_property
    def binds(self) -> set[str]:
        return set().union(*(statement.names.binds for statement in self.statements))

    @cached_property
    def reads(self) -> set[str]:
        """The global names that it reads. For one of otter's cases, every word in it."""
        if self.step.kind in ("doctest", "function"):
            return set(re.findall(r"\w+", self.step.text))
        return set().union(*(statement.names.reads for statement in self.statements))


class _Labelled(Source):
    """A cell whose label is given whole, since the author's are known by name."""

    @property
    def label(self) -> str:
        return self.file


@lru_cache(maxsize=2048)
def compiled(label: str, text: str) -> tuple[Source, list[Step]]:
    """A cell, as the native loader reads it. Most of a class's cells are the handout's."""
    source = _Labelled(label, 0, text, flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    parse(source, f"%{text.strip()}" if _MAGIC_WITHOUT_ITS_SIGN.fullmatch(text.strip()) else None)
    return source, _steps(source)


def _steps(source: Source) -> list[Step]:
    return module_code({source: source.statements}, Blanks()).cells[0].steps


def cell_turn(kind: Kind, label: str, text: str) -> Turn:
    source, steps = compiled(label, text)
    step = CellStep(kind, label, text, steps, next(iter(source.unparsed), None))
    step.gives_value = kind == "test" and not _ENDS_IN_SEMICOLON.search(text[-2000:])
    return Turn(step, step, source.statements)


def script_turns(work: Work) -> Iterator[Turn]:
    """The turns of a script. Each statement is a turn, so that an error costs only that one."""
    (source,) = work.file.sources
    for problem in source.unparsed:
        step = CellStep("own", source.label, "", unparsed=problem)
        yield Turn(step, step)
    for statement, code in zip(source.statements, _steps(source), strict=True):
        step = CellStep("own", source.label, "", [code], ends_cell=False)
        yield Turn(step, step, [statement])


def nbgrader_turns(work: Work, pairs: list[Pair]) -> Iterator[Turn]:
    """The student's cells, with the author's own in place of those that are locked."""
    script = list(script_turns(work)) if work.file.notebook is None else []
    edited = {own.id for author, own in pairs if own and not author}
    answer = None
    for pair in pairs:
        cell, own = pair
        if cell and cell.kind in ("answer", "test"):
            yield from script
            script = []
        if cell and cell.kind == "answer" and not cell.prose:
            answer = pair
            if pair.untouched and cell.id in edited:
                continue  # an untouched copy never replaces an answer
        if cell and cell.locked and not cell.prose:
            yield _locked_turn(cell, answer)
        elif own and own.text.strip() and not (cell or own).prose:
            turn = cell_turn("own", f"{work.name}, cell {own.number}", own.text)
            turn.pair = pair
            yield turn
    yield from script


def _locked_turn(cell: ReleasedCell, answer: Pair | None) -> Turn:
    kind: Kind = "test" if cell.kind == "test" else "given"
    label = cell.question or cell.id
    turn = cell_turn(kind, label, cell.with_hidden or cell.released)
    if cell.with_hidden:
        seen = _HAS_CODE.search(cell.released)
        turn.public = cell_turn(kind, label, cell.released).step if seen else None
    turn.question, turn.key, turn.points = cell.question, cell.question, cell.points
    turn.pair = answer
    return turn


def otter_turns(work: Work, suite: ImportedSuite) -> Iterator[Turn]:
    """The student's cells. Which cases are due after each is known only once it has run."""
    seeding = _seeding(suite)
    if work.file.notebook is None:
        for number, turn in enumerate(script_turns(work)):
            turn.step.prelude = "" if number else seeding
            yield turn
    for own in work.cells:
        if own.ignored:
            continue
        label = f"{work.name}, cell {own.number}"
        if not own.prose and own.text.strip():
            whole = cell_turn("own", label, own.text)
            whole.step.prelude = "" if own.text.startswith("%%") else seeding
            yield from _cut_after_checks(whole)
        if own.checks:
            step = CellStep("own", f"after {label}", "", prelude=seeding)
            yield Turn(step, step, checks=own.checks)


def _seeding(suite: ImportedSuite) -> str:
    """What otter puts at the top of each cell."""
    if suite.seed is None:
        return ""
    if suite.seed_variable:
        return f"{suite.seed_variable} = {suite.seed}"
    return f"__import__('numpy').random.seed({suite.seed}); __import__('random').seed({suite.seed})"


def _cut_after_checks(whole: Turn) -> Iterator[Turn]:
    """A check sees the variables as they are when it is called, not as the cell leaves them."""
    if whole.step.unparsed or ".check(" not in whole.step.text:
        yield whole
        return
    start = 0
    for end, statement in enumerate(whole.statements, 1):
        if ".check(" in statement.text or end == len(whole.statements):
            prelude = "" if start else whole.step.prelude
            step = replace(whole.step, steps=whole.step.steps[start:end], prelude=prelude)
            step.ends_cell = end == len(whole.statements)
            yield Turn(step, step, whole.statements[start:end], continues=start > 0)
            start = end


def case_turns(name: str, file: OtterTestFile) -> Iterator[Turn]:
    for number, case in enumerate(file.cases, 1):
        label = f"{file.question} - {number}" if case.hidden else case.name  # a name can tell much
        step = CellStep("doctest", label, case.code, ends_cell=False)
        if case.function:
            step = replace(step, kind="function", function=case.function, setup=file.setup)
        yield Turn(
            step,
            public=None if case.hidden else step,
            question=file.question,
            key=f"{name} {number}",
            points=case.points,
            failure_message=case.failure_message,
        )
