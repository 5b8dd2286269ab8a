"""Who is in an assignment's class, and what downloads and rosters have said about each."""

from collections.abc import Collection, Mapping

import msgspec
import sqlalchemy as sql
from msgspec.structs import replace

from autograder.course.layout import Assignment
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Enrolment, Identity
from autograder.gradebook.schema import students

_decode = msgspec.json.Decoder(Enrolment).decode
_STORE = sql.text(
    "INSERT INTO students (assignment, student, name, enrolment) "
    "VALUES (:assignment, :student, :name, :enrolment) ON CONFLICT (assignment, student) "
    "DO UPDATE SET name = excluded.name, enrolment = excluded.enrolment"
)
_ENROL = sql.text(
    "INSERT INTO students (assignment, student, name) VALUES (:assignment, :student, :name) "
    "ON CONFLICT (assignment, student) DO UPDATE SET name = excluded.name "
    "WHERE excluded.name NOT IN ('', students.name)"
)


def enrol(book: Gradebook, assignment: Assignment, names: Mapping[str, str]) -> None:
    """Record {student: name}. Those without an attempt are `missing`; an empty name erases none."""
    rows = [{"assignment": assignment.name, "student": s, "name": n} for s, n in names.items()]
    if rows:
        with book.writing(assignment) as connection:
            connection.execute(_ENROL, rows)


def enrolled(
    book: Gradebook, assignment: Assignment, only: Collection[str] | None = None
) -> dict[str, str]:
    """{student: name}, in order of student."""
    query = sql.select(students.c.student, students.c.name).where(
        students.c.assignment == assignment.name
    )
    if only is not None:
        query = query.where(students.c.student.in_(only))
    with book.reading() as connection:
        return dict(sorted((student, name) for student, name in connection.execute(query).all()))


def read(
    book: Gradebook, assignment: Assignment, only: Collection[str] | None = None
) -> dict[str, Enrolment]:
    """By student, in order."""
    query = students.select().where(students.c.assignment == assignment.name)
    if only is not None:
        query = query.where(students.c.student.in_(only))
    with book.reading() as connection:
        rows = sorted(connection.execute(query), key=lambda row: row.student)
    return {row.student: _named(_decode(row.enrolment), row.name) for row in rows}


def update(book: Gradebook, assignment: Assignment, news: Mapping[str, Enrolment]) -> None:
    """Record what a download says. What it leaves empty stays as it was."""
    with book.writing(assignment) as connection:
        known = read(book, assignment, news if len(news) == 1 else None)
        rows = []
        for student, new in news.items():
            merged = _merged(known.get(student, Enrolment()), new)
            if merged != known.get(student):
                stored = msgspec.json.encode(_named(merged, "")).decode()  # the name has a column
                row = {"student": student, "name": merged.identity.name, "enrolment": stored}
                rows.append(row | {"assignment": assignment.name})
        if rows:
            connection.execute(_STORE, rows)


def forget(connection: sql.Connection, assignment: Assignment, gone: Collection[str]) -> None:
    rows = students.delete().filter_by(assignment=assignment.name)
    connection.execute(rows.where(students.c.student.in_(gone)))


def _named(enrolment: Enrolment, name: str) -> Enrolment:
    return replace(enrolment, identity=replace(enrolment.identity, name=name))


def _merged(old: Enrolment, new: Enrolment) -> Enrolment:
    lms = new.identity.lms
    if lms in ("", "folder"):  # a late file may be named after the id that an LMS gave
        lms = old.identity.lms or lms
    identity = Identity(
        new.identity.name or old.identity.name, new.identity.ids or old.identity.ids, lms
    )
    return Enrolment(
        identity, new.status or old.status, new.unmatched_work, new.launch or old.launch
    )
