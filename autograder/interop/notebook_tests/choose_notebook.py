"""Which of a student's files to run for an imported assignment, and the cells that it holds."""

import ast
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from autograder.errors import AutograderError
from autograder.files.notebook import NotebookCell, dig
from autograder.files.submission import Files
from autograder.interop.notebook_tests.suite import Cell, Suite, imports_of
from autograder.loading.code_file import read_code_file

MAX_CELLS = 3000


@dataclass(eq=False)
class Written:
    """A student's cell, or one statement of their script."""

    label: str
    text: str
    prose: bool = False
    id: str = ""  # nbgrader's
    ignored: bool = False  # by otter
    checks: list[str] = field(default_factory=list)  # that otter runs after it


@dataclass
class Work:
    file: str
    cells: list[Written]
    script: bool = False
    assignment_name: str = ""
    problems: list[str] = field(default_factory=list)

    @property
    def code(self) -> str:
        return "\n".join(cell.text for cell in self.cells if not cell.prose)


def read_works(
    files: Files, given: set[str], encodings: Sequence[str]
) -> tuple[list[Work], list[str]]:
    """The notebooks, or failing those the scripts; and what could not be read."""
    problems = []
    for suffix in (r"\.ipynb(\.txt|\.json)?$", r"\.py(\.txt)?$"):
        works = []
        for name in sorted(files):
            if re.search(suffix, name.lower()) and posixpath.basename(name) not in given:
                try:
                    works.append(_read(name, files[name], encodings))
                except AutograderError as error:
                    problems.append(f"{name} cannot be read: {error}.")
        if works:
            return works, problems
    raise AutograderError(" ".join(problems) or "No notebook or Python file was handed in.")


def _read(name: str, data: bytes, encodings: Sequence[str]) -> Work:
    file = read_code_file(name, data, encodings)
    if file.notebook:
        work = Work(name, [_cell(name, cell) for cell in file.notebook.cells])
        work.assignment_name = dig(file.notebook.metadata, str, "otter", "assignment_name")
    else:
        work = Work(name, [], script=True)
        try:
            for statement in file.statements:
                label = f"{name}, line {statement.node.lineno}"
                work.cells.append(Written(label, ast.unparse(statement.node)))
        except RecursionError:
            work.cells = [Written(name, file.code)]
        for problem in file.sources[0].unparsed:
            work.problems.append(f"{name}, line {problem.line} does not parse: {problem.message}.")
    if len(work.cells) > MAX_CELLS:
        raise AutograderError(f"it has more than {MAX_CELLS:,} cells or statements")
    return work


def _cell(file: str, cell: NotebookCell) -> Written:
    return Written(
        f"{file}, cell {cell.number}",
        cell.source,
        cell.kind != "code",
        dig(cell.metadata, str, "nbgrader", "grade_id"),
        "otter_ignore" in dig(cell.metadata, list, "tags")
        or dig(cell.metadata, bool, "otter", "ignore"),
        list(map(str, dig(cell.metadata, list, "otter", "tests"))),
    )


def for_otter(works: list[Work], suite: Suite) -> list[Work]:
    """Best first: this assignment's, then the one that assigns most of what the tests use."""
    if len(works) == 1:
        return works
    tested = set(
        re.findall(r"\w+", " ".join(c.code for f in suite.checks.values() for c in f.cases))
    )
    helpers = {module for work in works for module in imports_of(work.code)}

    def rank(work: Work) -> tuple[object, ...]:
        defined = re.findall(r"(?m)^(?:def |class |(?=\w+ *=))(\w+)", work.code)
        return (
            work.assignment_name in ("", suite.assignment_name) or not suite.assignment_name,
            posixpath.basename(work.file).removesuffix(".py") not in helpers,
            len(tested.intersection(defined)),
            -len(re.findall(r"(?m)(^|[= ])\.\.\.$", work.code)),  # blanks left
            -work.file.count("/"),
            -len(work.file),
        )

    return sorted(works, key=rank, reverse=True)


def for_nbgrader(works: list[Work], suite: Suite) -> dict[str, list[Work]]:
    """The student's versions of each notebook, best first. A renamed one is known by its cells."""
    found: dict[str, list[Work]] = {name: [] for name in suite.notebooks}
    for work in works:
        likeness = {name: _likeness(work, name, cells) for name, cells in suite.notebooks.items()}
        name = max(likeness, key=likeness.__getitem__)
        if len(found) == 1 or any(likeness[name]):
            found[name].append(work)
    for name, versions in found.items():
        cells = suite.notebooks[name]
        released = {cell.released.strip() for cell in cells}
        ranks = {}
        for work in versions:
            named, share = _likeness(work, name, cells)
            edited = any(c.text.strip() not in released for c in work.cells if c.id or not c.prose)
            ranks[work.file] = edited and (named or share > 0.5), named, share, -len(work.file)
        versions.sort(key=lambda work: ranks[work.file], reverse=True)
    return found


def _likeness(work: Work, name: str, cells: list[Cell]) -> tuple[bool, float]:
    marks = {mark for cell in work.cells for mark in (cell.id, cell.text.strip())} - {""}
    known = [(c.id in marks) + (c.released.strip() in marks) for c in cells if c.id]
    share = sum(map(bool, known)) / (len(known) or 1) + sum(known) / 1e6
    return posixpath.basename(work.file).lower() == name.lower(), share
