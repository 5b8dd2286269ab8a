"""Recording what staff decide: marks for written answers, overrides and extensions."""

import getpass
import re
import time
from collections.abc import Sequence

from msgspec.structs import replace

from autograder.course.layout import Assignment
from autograder.errors import AutograderError, unknown
from autograder.gradebook import attempts, grades, schema
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Grade, Mark

MAX_COMMENT = 20_000


def add(book: Gradebook, assignment: Assignment, marks: Sequence[Mark], made_by: str) -> int:
    """Record all of them or, on an AutograderError, none. Returns how many changed something."""
    for mark in marks:
        check(assignment, mark)
    rows = []
    with book.writing(assignment) as connection:
        attempts.enrol(book, assignment, {mark.student: "" for mark in marks})
        current = grades.read(book, assignment, [mark.student for mark in marks])
        for mark, grade in zip(marks, current, strict=True):
            mark = _on_its_work(mark, grade)
            earlier = [m for m in grade.marks if (m.kind, m.question) == (mark.kind, mark.question)]
            if not earlier or _substance(earlier[-1]) != _substance(mark):
                made = {"assignment": assignment.name, "made_by": made_by, "made_at": time.time()}
                rows.append(_substance(mark) | made)
        if rows:
            connection.execute(schema.marks.insert(), rows)
    return len(rows)


def _substance(mark: Mark) -> dict[str, object]:
    """The columns that say what was decided, and not by whom or when."""
    columns = ("kind", "student", "question", "score", "comment", "until", "digest", "answer")
    return {column: getattr(mark, column) for column in columns}


def login() -> str:
    """Who is at the command line."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "staff"


def written(assignment: Assignment) -> list[str]:
    """The questions that staff mark."""
    return [name for name, q in assignment.questions.items() if q.marked_by == "staff"]


def parse_score(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise AutograderError(f"expected a score, as a number such as 2.5, not {text!r}") from None


def check(assignment: Assignment, mark: Mark) -> None:
    if len(mark.comment) > MAX_COMMENT or re.search("[\0\ud800-\udfff]", mark.comment):
        raise AutograderError(f"a comment must be text of at most {MAX_COMMENT:,} characters")
    if mark.kind == "extension":
        if not assignment.config.due:
            raise AutograderError(f"{assignment.name} has no `due` in grading.yml to extend")
        timezone, policy = assignment.course.config.timezone, assignment.config
        if mark.until and policy.deadline(timezone, [mark.until]) == policy.deadline(timezone):
            raise AutograderError(f"{mark.until} is not after the deadline, {policy.due}")
        return
    questions = assignment.questions
    if mark.kind == "mark":
        if mark.question not in (choices := written(assignment)):
            if mark.question in questions:
                raise AutograderError(
                    f"the tests score {mark.question}; use an override to change it"
                )
            raise AutograderError(unknown("written question", mark.question, choices))
    elif mark.question and mark.question not in questions:
        raise AutograderError(unknown("question", mark.question, questions))
    elif not mark.comment.strip():
        raise AutograderError("an override needs a reason")
    most = questions[mark.question].points if mark.question else assignment.max_score
    if mark.score is not None and not 0 <= mark.score <= most:
        what = mark.question or "the total"
        raise AutograderError(f"{what} takes a score from 0 to {most:g}, not {mark.score:g}")


def _on_its_work(mark: Mark, grade: Grade) -> Mark:
    """Tie a mark to the files and the answer that staff had before them."""
    attempt = grade.numbered(mark.attempt)
    if attempt is None or mark.kind == "extension":
        return replace(mark, attempt=None)
    questions = attempt.result.questions if attempt.result else []
    answer = next((q.answer for q in questions if q.name == mark.question), "")
    return replace(mark, attempt=None, digest=attempt.digest, answer=answer)
