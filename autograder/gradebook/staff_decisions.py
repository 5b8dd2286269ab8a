"""Recording what staff decide: marks for written answers, overrides and extensions."""

import getpass
import re
import time
from collections.abc import Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from autograder.course.layout import Assignment
from autograder.course.policy import extended
from autograder.errors import AutograderError, unknown
from autograder.gradebook import enrolments, grades, schema
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Attempt, Grade, Mark, answer_key, mark_on
from autograder.result import Question

MAX_COMMENT = 20_000


class DecidedMeanwhile(AutograderError):
    """Something was decided, by anyone, after the author of this decision last looked."""


def add(book: Gradebook, assignment: Assignment, marks: Sequence[Mark], made_by: str) -> int:
    """Record all of them or, on an AutograderError, none. Returns how many changed something."""
    for mark in marks:
        check(assignment, mark)
    changed = 0
    with book.writing(assignment):
        enrolments.enrol(book, assignment, {mark.student: "" for mark in marks})
        before = list(grades.read(book, assignment, [mark.student for mark in marks]))
        for mark, grade in zip(marks, before, strict=True):
            if _record_if_new(book, assignment, mark, grade, made_by):
                changed += 1
    return changed


def decide(
    book: Gradebook, assignment: Assignment, mark: Mark, made_by: str, seen: int
) -> int | None:
    """Record one decision, and return its id; None if it changes nothing.

    `seen` is `newest_decision` as it was when its author looked. A later decision on the same
    thing is never replaced: DecidedMeanwhile is raised.
    """
    check(assignment, mark)
    with book.writing(assignment):
        enrolments.enrol(book, assignment, {mark.student: ""})
        grade = grades.read_one(book, assignment, mark.student)
        return _record_if_new(book, assignment, mark, grade, made_by, seen)


def newest_decision(grade: Grade) -> int:
    """The id of the last decision about this student; 0 if there is none."""
    return max((mark.id for mark in grade.marks), default=0)


def _record_if_new(
    book: Gradebook,
    assignment: Assignment,
    mark: Mark,
    grade: Grade,
    made_by: str,
    seen: int | None = None,
) -> int | None:
    attempt = grade.numbered(mark.attempt)
    mark = _on_its_work(mark, attempt)
    if mark.kind == "mark" and attempt:
        earlier = present_mark(grade, attempt, mark.question)
    else:
        alike = [m for m in grade.marks if (m.kind, m.question) == (mark.kind, mark.question)]
        earlier = alike[-1] if alike else None
    if earlier and _substance(earlier) == _substance(mark):
        return None
    if earlier and seen is not None and earlier.id > seen:
        raise DecidedMeanwhile(
            f"{earlier.made_by} changed this {mark.kind} after you opened the page"
        )
    if mark.kind == "extension":
        _check_that_it_extends(assignment, mark, grade)
    if mark.kind == "mark" and mark.score is not None:
        _check_that_it_counts(book, assignment, mark, grade)
    return record(book, assignment, mark, made_by)


def record(book: Gradebook, assignment: Assignment, mark: Mark, made_by: str) -> int:
    """Store a decision that is checked, and tied to its work, already. Returns its id."""
    made = {"assignment": assignment.name, "made_by": made_by, "made_at": time.time()}
    with book.writing(assignment) as connection:
        stored = connection.execute(schema.marks.insert(), _substance(mark) | made)
    assert stored.inserted_primary_key
    return stored.inserted_primary_key.id


def _substance(mark: Mark) -> dict[str, object]:
    """The columns that say what was decided, and not by whom or when."""
    columns = ("kind", "student", "question", "score", "comment", "until", "digest", "answer")
    return {column: getattr(mark, column) for column in columns}


def _on_its_work(mark: Mark, attempt: Attempt | None) -> Mark:
    """Tie a mark to the files and the answer that staff had before them."""
    if attempt is None or mark.kind == "extension":
        return mark
    question = question_in(attempt, mark.question)
    return replace(mark, digest=attempt.digest, answer=answer_key(question) if question else "")


def question_in(attempt: Attempt, name: str) -> Question | None:
    """The question as the tests left it; None until the attempt is graded."""
    questions = attempt.result.questions if attempt.result else []
    return next((question for question in questions if question.name == name), None)


def present_mark(grade: Grade, attempt: Attempt, name: str) -> Mark | None:
    """The newest mark, or withdrawal of one, for an attempt's answer to this question."""
    question = question_in(attempt, name) or Question(name, None, 0)
    return mark_on(grade.marks, attempt.digest, question)


def override_of(grade: Grade, question: str) -> Mark | None:
    """The override in force for a question, or with "" for the total."""
    return next((m for m in grade.in_force if (m.kind, m.question) == ("override", question)), None)


def _check_that_it_counts(
    book: Gradebook, assignment: Assignment, mark: Mark, grade: Grade
) -> None:
    """Refuse a mark that an override would hide from everyone who shares the answer."""
    override = override_of(grade, mark.question)
    if override is None:
        return
    named = {grade.student}.union(*([each.student, *each.members] for each in grade.attempts))
    team = grades.read(book, assignment, assignment.config.with_teammates(named))
    if all(override_of(member, mark.question) for member in team):
        raise AutograderError(
            f"{override.made_by} overrode {mark.question} for {grade.student}, so a mark would "
            "not count. Withdraw the override first"
        )


def deadline_from(assignment: Assignment, grade: Grade, mark: Mark) -> datetime | None:
    """The deadline that this decision alone gives; None unless it grants an extension."""
    if not (mark.until and grade.due):
        return None
    timezone = assignment.course.config.timezone
    return assignment.config.deadline(timezone, [mark.until], due=grade.due)


def _check_that_it_extends(assignment: Assignment, mark: Mark, grade: Grade) -> None:
    due = grade.due
    if due is None:
        raise AutograderError(f"{assignment.name} has no `due` in grading.yml to extend")
    if deadline_from(assignment, grade, mark) == due:
        raise AutograderError(
            f"{mark.until} is not after the deadline of {grade.student}, {due:%Y-%m-%d %H:%M}"
        )


def further_extension(assignment: Assignment, grade: Grade, typed: str) -> str:
    """The extension that moves this student's present deadline by a length, or on to a date."""
    timezone = assignment.course.config.timezone
    if grade.deadline is None or grade.deadline == grade.due:
        return typed
    until = extended(grade.deadline, typed, timezone)
    if until.timestamp() <= grade.deadline.timestamp():
        raise AutograderError(
            f"{typed} is not after this student's deadline. To shorten an extension, withdraw it"
        )
    return until.isoformat(" ")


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
    """A number as staff type it, with a decimal point or comma."""
    try:
        return float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        raise AutograderError(f"expected a score, as a number such as 2.5, not {text!r}") from None


def check(assignment: Assignment, mark: Mark) -> None:
    """Refuse a decision that the assignment does not allow, whoever it is about."""
    if len(mark.comment) > MAX_COMMENT or re.search("[\0\ud800-\udfff]", mark.comment):
        raise AutograderError(f"a comment must be text of at most {MAX_COMMENT:,} characters")
    if mark.kind == "extension":
        if mark.until:  # it must be a length or a date
            extended(datetime.now(UTC), mark.until, assignment.course.config.timezone)
        return
    questions = assignment.questions
    if mark.kind == "mark":
        _check_written(assignment, mark.question)
    elif mark.question and mark.question not in questions:
        raise AutograderError(unknown("question", mark.question, questions))
    elif not mark.comment.strip():
        raise AutograderError("an override needs a reason")
    most = questions[mark.question].points if mark.question else assignment.max_score
    if mark.score is not None and not 0 <= mark.score <= most:
        what = mark.question or "the total"
        raise AutograderError(f"{what} takes a score from 0 to {most:g}, not {mark.score:g}")


def _check_written(assignment: Assignment, question: str) -> None:
    choices = written(assignment)
    if question in choices:
        return
    if question in assignment.questions:
        raise AutograderError(f"the tests score {question}; use an override to change it")
    raise AutograderError(unknown("written question", question, choices))
