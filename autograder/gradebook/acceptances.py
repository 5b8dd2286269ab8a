"""Letting held results stand."""

import math
import time
from collections.abc import Collection, Iterable, Iterator
from typing import get_args

from msgspec.structs import asdict

from autograder.course.layout import Assignment
from autograder.errors import AutograderError, unknown
from autograder.gradebook import grades, holds, schema
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Acceptance, Attempt, Grade
from autograder.result import Cause


def accept(
    book: Gradebook,
    assignment: Assignment,
    made_by: str,
    students: Collection[str] | None = None,
    cause: str = "",
    seen_at: float = math.inf,
) -> list[str]:
    """Accept the present holds of these students (default: everyone), or only those with `cause`.

    Returns the students who had any. An acceptance is for one attempt, so a later one is judged
    anew. A group shares it. Whoever was graded after `seen_at`, when staff looked, is left out.
    """
    if cause and cause not in get_args(Cause):
        raise AutograderError(unknown("cause", cause, get_args(Cause)))
    made = []
    with book.writing(assignment) as connection:
        for grade in grades.read(book, assignment, students):
            if any((attempt.graded_at or 0) > seen_at for attempt in grade.attempts):
                continue
            for attempt, found in _present_holds(grade, cause):
                if cause in ("", found):
                    attempt_id = attempt.id if attempt else None
                    made.append(Acceptance(grade.student, attempt_id, found, made_by, time.time()))
        if made:
            rows = [asdict(each) | {"assignment": assignment.name} for each in made]
            connection.execute(schema.acceptances.insert(), rows)
    return list(dict.fromkeys(each.student for each in made))


def _present_holds(grade: Grade, asked: str) -> Iterator[tuple[Attempt | None, str]]:
    """Each cause that holds the grade, with the attempt that an acceptance is tied to."""
    causes = {hold.cause for hold in grade.result.holds}
    if causes:
        # With `attempt: best`, another held attempt would hold the grade next.
        for attempt in grade.attempts:
            for cause in sorted({hold.cause for hold in holds.of_attempt(grade, attempt)}):
                yield attempt, cause
    if grade.attempt:
        causes -= {hold.cause for hold in holds.of_attempt(grade, grade.attempt)}
    if asked == holds.UNMATCHED.cause and holds.unconfirmed_zero(grade):
        causes.add(holds.UNMATCHED.cause)  # an export may be the first to meet unmatched work
    for cause in sorted(causes):
        yield grade.newest, cause


def by_cause(everyone: Iterable[Grade]) -> dict[str, list[str]]:
    """The held students for each cause."""
    found: dict[str, list[str]] = {}
    for grade in everyone:
        for cause in sorted({hold.cause for hold in grade.result.holds}):
            found.setdefault(cause, []).append(grade.student)
    return found
