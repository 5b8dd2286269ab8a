"""The record of what went to each LMS, which tells our own grades from those that staff typed."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from msgspec import Struct

from autograder.course.layout import Assignment
from autograder.gradebook import schema
from autograder.gradebook.database import Gradebook

_ROUNDING = 0.0051  # an LMS shows two decimals


class Sent(Struct, frozen=True):
    """A grade that left, on the scale of its destination."""

    score: float
    comment: str = ""


def record(
    book: Gradebook, assignment: Assignment, destination: str, grades: Mapping[str, Sent]
) -> None:
    """Note {recipient: grade}. Call it before sending, since what seems to fail may still arrive.

    `destination` names the LMS or its column, and a recipient is its id for a student.
    """
    common = {"assignment": assignment.name, "destination": destination, "sent_at": time.time()}
    with book.writing(assignment) as connection:
        known = read(book, assignment, destination, grades if len(grades) == 1 else None)
        rows = [
            {"recipient": recipient, "score": grade.score, "comment": grade.comment, **common}
            for recipient, grade in grades.items()
            if grade not in known[recipient]
        ]
        if rows:
            connection.execute(schema.sent.insert(), rows)


def read(
    book: Gradebook, assignment: Assignment, destination: str, only: Collection[str] | None = None
) -> dict[str, list[Sent]]:
    """All that each recipient was ever sent: nobody tells us which file was uploaded."""
    table = schema.sent
    query = table.select().filter_by(assignment=assignment.name, destination=destination)
    if only is not None:
        query = query.where(table.c.recipient.in_(list(only)))
    found = defaultdict(list)
    with book.reading() as connection:
        for row in connection.execute(query.order_by(table.c.id)):
            found[row.recipient].append(Sent(row.score, row.comment))
    return found


def is_ours(score: float, history: Iterable[Sent]) -> bool:
    """Whether a score in the LMS equals one that we sent."""
    return any(abs(score - sent.score) < _ROUNDING for sent in history)
