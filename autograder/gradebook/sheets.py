"""Marks, overrides and extensions from a spreadsheet, and the sheet of answers to be marked."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from unicodedata import normalize

from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.files.tables import Table, fold, read_table, safe_cell
from autograder.gradebook import grades, staff_decisions, student_ids
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Kind, Mark
from autograder.reports.text import number, visible

WITHDRAW = "none"
_MAX_ANSWER = 30_000  # characters; a spreadsheet's cell holds 32,767
_MAX_PROBLEMS = 10
_HEADINGS = {
    "student": ("student", "student id", "id", "username", "login", "name"),
    "question": ("question",),
    "score": ("score", "mark", "points", "grade"),
    "comment": ("comment", "comments", "reason", "feedback"),
    "until": ("until", "due", "deadline", "extension"),
    "attempt": ("attempt",),
}


def write_answers(book: Gradebook, assignment: Assignment, path: Path) -> int:
    """Write a row for each answer that waits for a mark, one per group; return how many."""
    if path.suffix.lower() != ".csv":
        raise AutograderError(f"The sheet is CSV, so name it {path.stem}.csv.")
    rows, seen = [], set()
    for grade in grades.read(book, assignment):
        if grade.result.status != "graded":
            continue
        for question in grade.result.questions:
            key = (grade.attempt and grade.attempt.id, question.name)
            if question.name in grade.unmarked and key not in seen:
                seen.add(key)
                about = [grade.student, grade.name, str(grade.number), question.name]
                cells = [*about, question.answer[:_MAX_ANSWER], number(question.max_score), "", ""]
                rows.append([safe_cell(visible(cell)) for cell in cells])
    header = ["student", "name", "attempt", "question", "answer", "out of", "score", "comment"]
    text = io.StringIO()
    csv.writer(text).writerows([header, *sorted(rows, key=lambda row: row[3])])
    try:
        with path.open("xb") as file:
            file.write(text.getvalue().encode("utf-8-sig"))  # Excel needs the byte-order mark
    except FileExistsError:
        raise AutograderError(f"{path} exists, and may hold marks. Choose another name.") from None
    return len(rows)


def read(book: Gradebook, assignment: Assignment, kind: Kind, path: Path) -> list[Mark]:
    """Every filled-in row, or an error that names the rows at fault."""
    headings = [heading for names in _HEADINGS.values() for heading in names]
    table = read_table(path, [*headings, *assignment.questions], assignment.course.config.encodings)
    identify = student_ids.identifier(book, assignment)
    found: dict[tuple[str, str], tuple[int, Mark]] = {}
    problems = []
    for row, cells in _Sheet(assignment, kind, table).entries():
        try:
            if not cells["until" if kind == "extension" else "score"]:
                if cells["comment"]:
                    raise AutograderError("it has a comment and nothing else")
                continue
            cells["student"] = re.sub(r"^'(?=[-=+@])", "", cells["student"])  # undo safe_cell
            mark = entry(kind, cells, identify)
            staff_decisions.check(assignment, mark)
            first, other = found.setdefault((mark.student, mark.question), (row, mark))
            if other != mark:
                raise AutograderError(f"row {first} says otherwise about {mark.student}")
        except AutograderError as error:
            problems.append(f"  row {row}: {error}")
    if problems:
        if len(problems) > _MAX_PROBLEMS:
            problems[_MAX_PROBLEMS:] = [f"  and {len(problems) - _MAX_PROBLEMS} more"]
        raise AutograderError("\n".join([f"Nothing was taken from {path}:", *problems]))
    return [mark for _, mark in found.values()]


class _Sheet:
    """Says what each cell of a sheet of marks, overrides or extensions means."""

    def __init__(self, assignment: Assignment, kind: Kind, table: Table) -> None:
        self.assignment, self.kind, self.table = assignment, kind, table
        self.columns = {key: table.column(*names) for key, names in _HEADINGS.items()}
        self.spelled = {fold(name): name for name in assignment.questions}
        self.questions = list(assignment.questions)
        if kind == "mark":
            self.questions = staff_decisions.written(assignment)
        self.lacks_question = kind != "extension" and self.columns["question"] is None
        self.by_question: dict[str, int] = {}  # where scores are headed by a question's name
        if self.lacks_question:
            found = {name: table.column(name) for name in self.questions}
            self.by_question = {name: at for name, at in found.items() if at is not None}
        self._check_columns()

    def _check_columns(self) -> None:
        path = self.table.path
        if self.by_question and self.kind == "override" and self.columns["score"] is not None:
            raise AutograderError(f"{path}: keep either `score` or the questions' columns.")
        required = ["student"]
        if not self.by_question:
            required.append("until" if self.kind == "extension" else "score")
        for needed in required:
            if self.columns[needed] is None:
                has = ", ".join(self.table.header)
                raise AutograderError(f"{path} needs a column named `{needed}`; it has {has}.")

    def entries(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's number and its cells by meaning, once for each question that it scores."""
        for row, cells in self.table.rows():
            if any(cells[len(self.table.header) :]):
                path = self.table.path
                raise AutograderError(f"{path}, row {row}: it has more cells than the header.")
            typed = {key: "" if at is None else cells[at] for key, at in self.columns.items()}
            if not self.by_question:
                yield row, typed | {"question": self._question(typed["question"], cells)}
                continue
            scores = {name: cells[at] for name, at in self.by_question.items() if cells[at]}
            for name, score in (scores or {"": ""}).items():
                yield row, typed | {"question": name, "score": score}

    def _question(self, typed: str, cells: list[str]) -> str:
        if self.lacks_question:
            others = [cell for at, cell in enumerate(cells) if at not in self.columns.values()]
            if any(fold(cell) in self.spelled for cell in others):
                path = self.table.path
                raise AutograderError(f"{path}: name the column of questions `question`.")
            return self.questions[0] if self.kind == "mark" and len(self.questions) == 1 else ""
        if typed in self.assignment.questions:
            return typed
        return self.spelled.get(fold(typed), typed)


def entry(kind: Kind, typed: dict[str, str], identify: Callable[[str], str]) -> Mark:
    """A mark from a row's cells, or from the command line's arguments."""
    mark = Mark(kind, identify(typed["student"]), comment=typed["comment"])
    if kind == "extension":
        if typed["until"].lower() != WITHDRAW:
            # A spreadsheet keeps a bare date as its first second; staff mean the whole day.
            mark.until = re.sub(r"[ T]00:00:00$", "", typed["until"])
        return mark
    mark.question, score = typed["question"], normalize("NFKC", typed["score"])
    mark.score = None if score.lower() == WITHDRAW else staff_decisions.parse_score(score)
    if attempt := typed.get("attempt"):
        if not (whole := re.fullmatch(r"(\d{1,9})([.,]0*)?", attempt)):
            raise AutograderError(f"expected the attempt's number, not {attempt!r}")
        mark.attempt = int(whole[1])
    return mark
