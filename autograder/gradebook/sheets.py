"""Marks, overrides and extensions from a spreadsheet, and the sheet of answers to be marked."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.files.tables import Table, fold, read_table, safe_cell
from autograder.gradebook import grades, staff_decisions, student_ids
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Kind, Mark
from autograder.reports.feedback_plan import number, visible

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
        for question in grade.result.questions if grade.result.status == "graded" else ():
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
    for row, cells in _entries(assignment, kind, table):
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
        more = [f"  and {len(problems) - _MAX_PROBLEMS} more"] * (len(problems) > _MAX_PROBLEMS)
        raise AutograderError(
            "\n".join([f"Nothing was taken from {path}:", *problems[:_MAX_PROBLEMS], *more])
        )
    return [mark for _, mark in found.values()]


def _entries(assignment: Assignment, kind: Kind, table: Table) -> Iterator[tuple[int, dict]]:
    """Each row's cells by meaning. A sheet with a column per question gives an entry for each."""
    columns = {key: table.column(*names) for key, names in _HEADINGS.items()}
    names = staff_decisions.written(assignment) if kind == "mark" else list(assignment.questions)
    spelled = {fold(name): name for name in assignment.questions}
    wide = {}
    if kind != "extension" and columns["question"] is None:
        wide = {name: at for name in names if (at := table.column(name)) is not None}
    if wide and kind == "override" and columns["score"] is not None:
        raise AutograderError(f"{table.path}: keep either `score` or the questions' columns.")
    for needed in ["student"] + ["until" if kind == "extension" else "score"] * (not wide):
        if columns[needed] is None:
            raise AutograderError(
                f"{table.path} needs a column named `{needed}`; it has {', '.join(table.header)}."
            )
    for row, cells in table.rows():
        typed = {key: "" if at is None else cells[at] for key, at in columns.items()}
        if any(cells[len(table.header) :]):
            raise AutograderError(f"{table.path}, row {row}: it has more cells than the header.")
        if kind != "extension" and columns["question"] is None and not wide:
            others = [cell for at, cell in enumerate(cells) if at not in columns.values()]
            if any(fold(cell) in spelled for cell in others):
                raise AutograderError(f"{table.path}: name the column of questions `question`.")
            typed["question"] = names[0] if kind == "mark" and len(names) == 1 else ""
        if typed["question"] not in assignment.questions:
            typed["question"] = spelled.get(fold(typed["question"]), typed["question"])
        filled = [
            typed | {"question": n, "score": cells[at]} for n, at in wide.items() if cells[at]
        ]
        for each in filled or [typed | {"score": ""} if wide else typed]:
            yield row, each


def entry(kind: Kind, typed: dict[str, str], identify: Callable[[str], str]) -> Mark:
    """A mark from a row's cells, or from the command line's arguments."""
    mark = Mark(kind, identify(typed["student"]), comment=typed["comment"])
    if kind == "extension":
        if typed["until"].lower() != WITHDRAW:
            # A spreadsheet keeps a bare date as its first second; staff mean the whole day.
            mark.until = re.sub(r"[ T]00:00:00$", "", typed["until"])
        return mark
    mark.question, score = typed["question"], typed["score"]
    mark.score = None if score.lower() == WITHDRAW else staff_decisions.parse_score(score)
    if attempt := typed.get("attempt"):
        if not (whole := re.fullmatch(r"(\d{1,9})([.,]0*)?", attempt)):
            raise AutograderError(f"expected the attempt's number, not {attempt!r}")
        mark.attempt = int(whole[1])
    return mark
