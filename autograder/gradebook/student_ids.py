"""One student may go by several ids: which one staff mean, and what to do when theirs changes."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from unicodedata import normalize

import sqlalchemy as sql

from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.files.submission import Submission
from autograder.files.tables import plain_id
from autograder.gradebook import attempts, enrolments, grades, schema
from autograder.gradebook.database import Gradebook, chunks
from autograder.gradebook.model import Enrolment


def identifier(book: Gradebook, assignment: Assignment) -> Callable[[str], str]:
    """Finds the student meant by any of their ids, or by a name that only one student has."""
    known = enrolments.read(book, assignment)
    everyone = set(assignment.config.with_teammates(known))
    by_id, by_name = defaultdict(set), defaultdict(set)
    for student in everyone:
        identity = known.get(student, Enrolment()).identity
        by_name[_plain(identity.name)].add(student)
        for text in (student, *identity.ids):
            by_id[_plain(text)].add(student)

    def identify(typed: str) -> str:
        for exact in (typed, plain_id(typed)):
            if exact in everyone:
                return exact
        key = _plain(typed)
        found = sorted(by_id[key] or by_name[key]) if key else []
        if not found:
            raise AutograderError(
                f"there is no student {typed!r}; `autograder results {assignment.name}` lists them"
            )
        if len(found) > 1:
            raise AutograderError(f"{typed!r} could be {' or '.join(found)}; give the id")
        return found[0]

    return identify


def _plain(text: str) -> str:
    """An id or a name without case, or what spreadsheets add and drop."""
    return plain_id(" ".join(normalize("NFKC", text).casefold().split())).lstrip("0")


def reconcile(
    book: Gradebook, assignment: Assignment, submissions: Sequence[Submission], with_roster: bool
) -> None:
    """Before a download is stored, bring what earlier runs recorded under other ids to these.

    Those are a group's own id, until a roster names its members, and the roster's id of someone
    who was missing, where the download uses another.
    """
    groups = {s.origin.group: s for s in submissions if s.origin.group}
    was = {s.origin.was: s for s in submissions if s.origin.was}
    bare_moodle = not with_roster and any(s.origin.lms == "moodle" for s in submissions)
    if not (groups or was or bare_moodle):
        return
    with book.writing(assignment) as connection:
        names = enrolments.enrolled(book, assignment)
        everyone = grades.each_with_attempts(book, assignment, names)
        stored = [attempt for s, work in everyone for attempt in work if attempt.student == s]
        if bare_moodle and any(attempt.origin.group for attempt in stored):
            raise AutograderError(
                "Give Moodle's grading worksheet as --roster, as before. Without it, a group's "
                "number could be taken for a participant's."
            )
        heirs = {old: [s.student] for old, s in was.items() if names.get(old) in ("", s.name)}
        staying = set()
        for attempt in stored:
            group = groups.get(attempt.student)
            if group and not attempt.origin.group and attempt.origin.label == group.origin.label:
                heirs[attempt.student] = [group.student, *group.members]
                attempts.reassign(connection, attempt.id, group)
            else:
                staying.add(attempt.student)
        heirs = {old: new for old, new in heirs.items() if old not in staying}
        _hand_over(connection, assignment, heirs)


def _hand_over(
    connection: sql.Connection, assignment: Assignment, heirs: dict[str, list[str]]
) -> None:
    """Forget these ids, and give their marks to the students who take their place."""
    marks = schema.marks
    query = marks.select().filter_by(assignment=assignment.name).order_by(marks.c.id)
    for mark in connection.execute(query).mappings().all():
        if mark["student"] in heirs:
            first, *others = heirs[mark["student"]]
            connection.execute(marks.update().filter_by(id=mark["id"]), {"student": first})
            copy = {column: value for column, value in mark.items() if column != "id"}
            if mark["kind"] == "override":  # a team shares the other kinds
                for other in others:
                    connection.execute(marks.insert(), copy | {"student": other})
    for chunk in chunks(heirs):
        enrolments.forget(connection, assignment, chunk)
