"""Regrades that staff asked the web app for, stored so that a restart goes on with them."""

from typing import NamedTuple

import sqlalchemy as sql

from autograder.course.layout import Assignment
from autograder.gradebook.database import Gradebook
from autograder.gradebook.marking_tables import regrades


class RegradeRequest(NamedTuple):
    """A regrade that staff asked for, and that has not finished."""

    id: int
    assignment: str
    prefix: str  # how the ids of the students in question begin


def add(book: Gradebook, assignment: Assignment, prefix: str) -> None:
    with book.engine.begin() as connection:
        connection.execute(regrades.insert(), {"assignment": assignment.name, "prefix": prefix})


def waiting(book: Gradebook, assignment: Assignment) -> list[RegradeRequest]:
    query = sql.select(regrades).filter_by(assignment=assignment.name).order_by(regrades.c.id)
    with book.reading() as connection:
        return [RegradeRequest(*row) for row in connection.execute(query)]


def finish(book: Gradebook, requests: list[RegradeRequest]) -> None:
    with book.engine.begin() as connection:
        connection.execute(regrades.delete().where(regrades.c.id.in_([r.id for r in requests])))
