"""The queue of attempts that wait for a judge.

An attempt is in it while its `queued_for` is set: that is the time from which it may be claimed.
`attempts.add` puts it in, and `attempts.finish` takes it out.
"""

import time

import sqlalchemy as sql

from autograder.course.layout import Assignment
from autograder.gradebook.attempts import DESCRIBED, from_row
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Attempt
from autograder.gradebook.schema import attempts


def claim(
    book: Gradebook, assignment: Assignment, count: int = 1, seconds: float = 600
) -> list[Attempt]:
    """Take the attempts that have waited longest. Unfinished after `seconds`, they queue again."""
    waiting = DESCRIBED.where(
        attempts.c.queued_for <= time.time(), attempts.c.assignment == assignment.name
    )
    waiting = waiting.order_by(attempts.c.queued_for, attempts.c.id).limit(count)
    with book.reading() as connection:  # so that polling an empty queue writes nothing
        if not connection.execute(waiting).all():
            return []
    with book.writing(assignment) as connection:
        rows = connection.execute(waiting).all()
        taken = attempts.update().where(attempts.c.id.in_([row.id for row in rows]))
        connection.execute(taken, {"queued_for": time.time() + seconds})
    return [from_row(row) for row in rows]


def release(book: Gradebook, assignment: Assignment) -> None:
    """Take back every claim, such as those of a server that was killed."""
    claimed = attempts.c.assignment == assignment.name, attempts.c.queued_for > time.time()
    with book.writing(assignment) as connection:
        connection.execute(attempts.update().where(*claimed), {"queued_for": 0})


def queued(book: Gradebook) -> dict[int, str]:
    """{attempt: assignment} for all that is in the queue, claimed or not."""
    query = sql.select(attempts.c.id, attempts.c.assignment).where(attempts.c.queued_for >= 0)
    with book.reading() as connection:
        return {row.id: row.assignment for row in connection.execute(query)}
