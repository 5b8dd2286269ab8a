"""Which of a student's files to run for an imported assignment, and the cells that it holds."""

import posixpath
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.files.notebook import DamagedNotebook, NotebookCell, dig
from autograder.files.submission import Files
from autograder.interop.notebook_tests.suite import (
    ImportedSuite,
    Released,
    ReleasedCell,
    every_file,
    read_suite,
)
from autograder.loading.code_file import CODE_FILE, CodeFile, read_code_file
from autograder.loading.imports import imports_of

MAX_CELLS = 3000
DEFINED = re.compile(r"(?m)^(?:def |class |(?=\w+ *=))(\w+)")
OTTER_BLANK = re.compile(r"(?m)(^|[= ])\.\.\.$")


@dataclass(eq=False)
class Written:
    """A cell of a student's notebook."""

    number: int  # from 1
    text: str
    prose: bool = False
    id: str = ""  # nbgrader's
    ignored: bool = False  # by otter
    checks: list[str] = field(default_factory=list)  # that otter runs after it


@dataclass(eq=False)
class Work:
    """A notebook that was handed in; or a script, which has no cells."""

    file: CodeFile
    cells: list[Written]
    assignment_name: str = ""  # otter's

    @property
    def name(self) -> str:
        return self.file.name

    @property
    def texts(self) -> list[str]:
        if self.file.notebook is None:
            return [self.file.code.strip()]
        return [cell.text.strip() for cell in self.cells]


@dataclass
class Chosen:
    """The version of one of the assignment's notebooks that is graded."""

    work: Work
    answered: bool  # it holds something that the handout does not
    rivals: list[str]  # other files that seem to be the same notebook, with other answers


@dataclass
class ChosenWork:
    """What to grade in a submission."""

    notebooks: dict[str, Chosen] = field(default_factory=dict)  # by nbgrader's name; otter's is ""
    unreadable: list[str] = field(default_factory=list)  # a sentence for each such file
    damaged: list[str] = field(default_factory=list)  # notebooks that may have held more

    def require_work(self, suite: ImportedSuite) -> None:
        """Insist that something was handed in.

        Raises AutograderError, worded for the student, if there is nothing to grade.
        """
        if not self.notebooks:
            wanted = " and ".join(suite.notebooks) or "a notebook or a Python file"
            raise AutograderError(" ".join([*self.unreadable, f"Hand in {wanted}."]))


def choose(
    files: Files, suite: ImportedSuite, given: Collection[str], encodings: Sequence[str]
) -> ChosenWork:
    """The best version of each notebook. Scripts count only if no notebook can be read."""
    choice = ChosenWork()
    names = [n for n in sorted(files) if CODE_FILE.search(n) and posixpath.basename(n) not in given]
    notebooks = [name for name in names if ".ipynb" in name.lower()]
    works = _read_all(notebooks, files, encodings, choice)
    if not works:
        works = _read_all([n for n in names if n not in notebooks], files, encodings, choice)
    released = suite.notebooks or {"": suite.handout}
    versions: dict[str, list[Work]] = {name: [] for name in released}
    for work in works:
        likeness = {name: _likeness(work, name, cells) for name, cells in released.items()}
        name = max(likeness, key=likeness.__getitem__)
        if len(released) == 1 or any(likeness[name]):
            versions[name].append(work)
    for name, candidates in versions.items():
        if candidates:
            choice.notebooks[name] = _best(candidates, name, released[name], suite)
    return choice


def _read_all(
    names: list[str], files: Files, encodings: Sequence[str], choice: ChosenWork
) -> list[Work]:
    works = []
    for name in names:
        try:
            work = _work_of(read_code_file(name, files[name], encodings))
        except AutograderError as error:
            choice.unreadable.append(f"{name} cannot be read: {error}.")
            if isinstance(error, DamagedNotebook):
                choice.damaged.append(name)
            continue
        works.append(work)
        if work.file.notebook and work.file.notebook.lost_cells:
            choice.damaged.append(name)
    return works


def _work_of(file: CodeFile) -> Work:
    if file.notebook is None:
        return Work(file, [])
    if len(file.notebook.cells) > MAX_CELLS:
        raise AutograderError(f"it has more than {MAX_CELLS:,} cells")
    cells = [_written(cell) for cell in file.notebook.cells]
    return Work(file, cells, dig(file.notebook.metadata, str, "otter", "assignment_name"))


def _written(cell: NotebookCell) -> Written:
    metadata = cell.metadata
    tagged = "otter_ignore" in dig(metadata, list, "tags")
    return Written(
        cell.number,
        cell.source,
        prose=cell.kind != "code",
        id=dig(metadata, str, "nbgrader", "grade_id"),
        ignored=tagged or dig(metadata, bool, "otter", "ignore"),
        checks=[str(name) for name in dig(metadata, list, "otter", "tests")],
    )


def _likeness(work: Work, name: str, cells: list[ReleasedCell]) -> tuple[bool, float]:
    """Whether the work has this notebook's name, and the share of its marked cells that it has."""
    marks = {*work.texts, *(cell.id for cell in work.cells)} - {""}
    found = [(cell.id in marks) + (cell.released.strip() in marks) for cell in cells if cell.id]
    share = sum(map(bool, found)) / (len(found) or 1)
    tie_break = sum(found) / 1e6
    return posixpath.basename(work.name).lower() == name.lower(), share + tie_break


def _best(works: list[Work], name: str, cells: list[ReleasedCell], suite: ImportedSuite) -> Chosen:
    released = Released(cells)
    edits = {work: {text for text in work.texts if text not in released} for work in works}
    if len(works) == 1:
        return Chosen(works[0], bool(edits[works[0]]), [])
    helpers = {module for work in works for module in imports_of(work.file.code)}
    tests = [case.code for file in suite.checks.values() for case in file.cases]
    tested = set(re.findall(r"\w+", " ".join(tests)))
    ranks, in_earnest = {}, []
    for work in works:
        named, share = _likeness(work, name, cells)
        defined = len(tested.intersection(DEFINED.findall(work.file.code)))
        is_helper = posixpath.basename(work.name).removesuffix(".py") in helpers
        belongs = not (is_helper or is_for_another_assignment(work, suite))
        if belongs and edits[work] and (named or share > 0.5 or defined):
            in_earnest.append(work)
        blanks = len(OTTER_BLANK.findall(work.file.code))
        nearness = -work.name.count("/"), -len(work.name)
        ranks[work] = work in in_earnest, belongs, named, share, defined, -blanks, nearness
    best = max(works, key=ranks.__getitem__)
    rivals = [work.name for work in in_earnest if edits[work] - edits[best]]
    return Chosen(best, bool(edits[best]), rivals)


def is_for_another_assignment(work: Work, suite: ImportedSuite) -> bool:
    """Whether otter wrote another assignment's name into the notebook."""
    names = work.assignment_name, suite.assignment_name
    return all(names) and names[0] != names[1]


class Survey(Struct):
    """What an upload holds, as far as can be told without running it."""

    file: str  # the one that would be graded; several are joined by commas
    rivals: list[str]
    answered: bool


def survey(assignment: Assignment, files: Files) -> Survey:
    """Look through an upload.

    Raises AutograderError, worded for the student, if there is nothing to grade.
    """
    suite, given = read_suite(assignment.hidden_dir), every_file(assignment.public_dir)
    choice = choose(files, suite, given, assignment.course.config.encodings)
    choice.require_work(suite)
    chosen = list(choice.notebooks.values())
    problems = [_why_not_this_work(one.work, suite) for one in chosen]
    if all(problems):
        raise AutograderError(problems[0])
    # An assignment may ask for changes to a module that lies beside the notebook.
    solution = every_file(assignment.solution_dir)
    edited_module = any(name.endswith(".py") and name in solution for name in files)
    return Survey(
        ", ".join(one.work.name for one in chosen),
        [rival for one in chosen for rival in one.rivals],
        edited_module or any(one.answered for one in chosen),
    )


def _why_not_this_work(work: Work, suite: ImportedSuite) -> str:
    """Why it cannot be an answer to this assignment; nothing if it may be."""
    if not any(work.texts):
        return f"{work.name} is empty."
    if is_for_another_assignment(work, suite):
        return f"{work.name} is for {work.assignment_name[:80]}, not {suite.assignment_name}."
    cells = [*suite.handout, *(cell for cells in suite.notebooks.values() for cell in cells)]
    tests = [cell.with_hidden or cell.released for cell in cells if cell.kind == "test"]
    tests += [case.code for file in suite.checks.values() for case in file.cases]
    ids, released = {cell.id for cell in cells} - {""}, Released(cells)
    is_ours = any(
        cell.id in ids or (cell.text.strip() and cell.text in released) for cell in work.cells
    )
    defined = set(DEFINED.findall(work.file.code))
    tested = set(re.findall(r"\w+", " ".join(tests)))
    for_staff = any(cell.question and cell.kind != "test" for cell in cells)
    if defined and not (is_ours or for_staff or defined & tested):
        return f"{work.name} has none of this assignment's cells, and defines none of its names."
    return ""
