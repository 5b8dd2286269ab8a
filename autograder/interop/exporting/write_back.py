"""Final grades, written to nbgrader's gradebook or as otter's final_grades.csv."""

import csv
import os
import sysconfig
import warnings
from collections.abc import Iterator
from contextlib import chdir
from datetime import UTC
from itertools import chain
from pathlib import Path
from typing import Any

from autograder.course.layout import Assignment
from autograder.errors import AutograderError, unknown
from autograder.files.atomic import replacing
from autograder.files.tables import safe_cell
from autograder.gradebook import grades
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Grade
from autograder.gradebook.release import Withheld, why_withheld
from autograder.interop.exporting.notebooks import cell_id
from autograder.interop.notebook_tests.suite import read_suite
from autograder.lms.match_students import ExportReport
from autograder.result import total


def _handed_in(assignment: Assignment, outcome: ExportReport) -> Iterator[Grade]:
    """Neither tool keeps a record of someone who handed in nothing."""
    with Gradebook(assignment.course) as book:
        if not grades.everyone(book, assignment):
            raise AutograderError(f"{assignment.name} has no grades. Run `autograder grade` first.")
        for grade in grades.read(book, assignment):
            if grade.attempts or grade.result.score:
                yield grade
            else:
                outcome.hold(grade.student, "nothing was handed in")


def to_otter(assignment: Assignment, out: Path) -> ExportReport:
    """Write final_grades.csv into `out`, as `otter grade` would."""
    outcome, path, most = ExportReport(), out / "final_grades.csv", assignment.max_score
    names, version = sorted(assignment.questions), assignment.version()
    rows: list[list[Any]] = [
        [
            "file",
            *map(safe_cell, names),
            "total_points_earned",
            "percent_correct",
            "grading_status",
        ],
        ["points-per-question", *(assignment.questions[n].points for n in names), most, 1.0, "--"],
    ]
    for grade in _handed_in(assignment, outcome):
        result = grade.result
        scores = {question.name: question.score for question in result.questions}
        if withheld := why_withheld(grade, version):
            ending: list[Any] = [None, None, withheld.value]
            outcome.hold(grade.student, f"no total: {withheld.value}")
            if withheld is not Withheld.UNMARKED:
                scores = {}
        else:
            share = round((result.score or 0) / most, 4) if most else 0
            ending = [result.score, share, safe_cell(result.reason) or "Completed"]
        rows.append([safe_cell(grade.student), *map(scores.get, names), *ending])
    out.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
    outcome.said.insert(0, f"Wrote {len(rows) - 2} students to {path}")
    return outcome


def to_nbgrader(assignment: Assignment, root: Path, overwrite: bool = False) -> ExportReport:
    """Write the grades into an nbgrader course.

    Ours become its automatic scores, so a mark made there stays, unless we `overwrite`.
    """
    try:
        from nbgrader.api import Gradebook as Theirs

        from autograder.interop.importing.from_nbgrader import NbgraderCourse
    except ImportError:
        raise AutograderError("This needs nbgrader: `pip install nbgrader`.") from None
    from sqlalchemy.exc import SAWarning, SQLAlchemyError

    # nbgrader runs `alembic` by name, and our environment need not be the active one.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    outcome, layout, written = ExportReport(), NbgraderCourse(root).layout, 0
    warnings.filterwarnings("ignore", category=SAWarning, module="nbgrader")
    try:
        with chdir(root), Theirs(layout.db_url, layout.course_id or "default_course") as book:
            cells, version = _cells(book, assignment), assignment.version()
            for grade in _handed_in(assignment, outcome):
                withheld = why_withheld(grade, version)
                if withheld and withheld is not Withheld.UNMARKED:  # staff can mark there
                    outcome.fail(grade.student, withheld.value)
                elif all(q.score is None for q in grade.result.questions) and grade.final:
                    outcome.hold(grade.student, "staff set only a total, and nbgrader keeps none")
                else:
                    _write(book, assignment, cells, grade, overwrite, outcome)
                    written += 1
    except SQLAlchemyError as error:
        cause = getattr(error, "orig", error)
        raise AutograderError(f"nbgrader's gradebook cannot be written: {cause}") from None
    outcome.said.insert(0, f"Wrote {written} students to nbgrader's gradebook in {root}.")
    return outcome


def _cells(book: Any, assignment: Assignment) -> dict[str, tuple[str, str]]:
    """Each question's notebook and cell, which must be there and be worth the same."""
    name, theirs = assignment.name, {found.name: found for found in book.assignments}
    if name not in theirs:
        problem = unknown("assignment", name, theirs)
        raise AutograderError(f"In nbgrader: {problem} Has `nbgrader generate_assignment` run?")
    cells = {question: (name, cell_id(question)) for question in assignment.questions}
    if assignment.config.imported_from == "nbgrader":
        for file, found in read_suite(assignment.hidden_dir).notebooks.items():
            cells |= {c.question: (Path(file).stem, c.id) for c in found if c.question in cells}
    worth = {
        (notebook.name, cell.name): cell.max_score
        for notebook in theirs[name].notebooks
        for cell in chain(notebook.grade_cells, notebook.task_cells)
    }
    for question, (notebook, cell) in cells.items():
        if worth.get((notebook, cell)) != (points := assignment.questions[question].points):
            raise AutograderError(
                f"Nothing was written: in nbgrader, {notebook}.ipynb has no cell {cell} that is "
                f"worth {points:g}. Build or import {name} again, so that the two agree."
            )
    return cells


def _write(
    book: Any,
    assignment: Assignment,
    cells: dict[str, tuple[str, str]],
    grade: Grade,
    overwrite: bool,
    outcome: ExportReport,
) -> None:
    book.update_or_create_student(grade.student)
    submission = book.update_or_create_submission(assignment.name, grade.student)
    if grade.attempt and grade.attempt.submitted_at:
        submission.timestamp = grade.attempt.submitted_at.astimezone(UTC).replace(tzinfo=None)
    theirs = {(n.name, entry.name): entry for n in submission.notebooks for entry in n.grades}
    for question in grade.result.questions:
        entry = theirs.get(cells.get(question.name, ("", "")))
        if entry is None:
            outcome.fail(grade.student, f"nbgrader's record of their work lacks {question.name}")
            continue
        if overwrite and question.score is not None:
            entry.manual_score = None
        entry.auto_score = question.score
        if entry.manual_score is None:
            entry.needs_manual_grade = question.score is None
        elif question.score not in (None, entry.manual_score):
            outcome.hold(grade.student, f"{question.name} was marked in nbgrader")
    # Its one adjustment to a total is the late penalty, so an overridden total goes there too.
    if assignment.config.late_penalty or any(not m.question for m in grade.marks if not m.until):
        earned, result = total(grade.result.questions), grade.result
        less = round(earned - (result.score or 0), 6) if grade.final else grade.penalty
        for position, notebook in enumerate(submission.notebooks):
            notebook.late_submission_penalty = 0 if position else less
    book.db.commit()
