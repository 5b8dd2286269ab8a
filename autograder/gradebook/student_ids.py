"""One student may go by several ids: which one staff mean, and what to do when theirs changes."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from unicodedata import normalize

import msgspec
import sqlalchemy as sql

from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.files.submission import Submission
from autograder.gradebook import attempts, schema
from autograder.gradebook.database import Gradebook


def _origins(book: Gradebook, assignment: Assignment) -> list[tuple[int, str, dict[str, str]]]:
    """Each attempt's id, student and origin."""
    query = sql.select(*schema.attempts.c["id", "student", "origin"])
    with book.reading() as connection:
        rows = connection.execute(query.filter_by(assignment=assignment.name))
        return [(key, student, msgspec.json.decode(origin)) for key, student, origin in rows]


def identifier(book: Gradebook, assignment: Assignment) -> Callable[[str], str]:
    """Finds the student meant by an id, or by a name that only one student has."""

    def plain(text: str) -> str:  # spreadsheets drop leading zeros
        return " ".join(normalize("NFC", text).casefold().split()).lstrip("0")

    names = attempts.enrolled(book, assignment)
    names = {student: names.get(student, "") for student in assignment.config.with_teammates(names)}
    by_id, by_name = defaultdict(set), defaultdict(set)
    for student, name in names.items():
        by_id[plain(student)].add(student)
        by_name[plain(name)].add(student)
    for *_, origin in _origins(book, assignment):
        for key, ids in origin.items():
            if key.startswith("ids ") and key[4:] in names:
                for other in ids.split("\t"):
                    by_id[plain(other)].add(key[4:])

    def identify(typed: str) -> str:
        key = plain(typed)
        found = [typed] if typed in names else key and sorted(by_id[key] or by_name[key])
        if not found:
            raise AutograderError(
                f"there is no student {typed!r}; `autograder results {assignment.name}` lists them"
            )
        if len(found) > 1:
            raise AutograderError(f"{typed!r} could be {' or '.join(found)}; give the id")
        return found[0]

    return identify


def reconcile(book: Gradebook, assignment: Assignment, submissions: Sequence[Submission]) -> None:
    """Before a download is stored, bring what earlier runs recorded under other ids to these.

    Those are a group's own id, until a roster names its members, and the roster's id of someone
    who was missing, where the download uses another.
    """
    groups = {s.origin["group"]: s for s in submissions if "group" in s.origin}
    was = {s.origin["was"]: s for s in submissions if "was" in s.origin}
    moodle = any(s.origin.get("lms") == "moodle" for s in submissions)
    if not (groups or was or moodle):
        return
    with book.writing(assignment) as connection:
        stored = _origins(book, assignment)
        without_roster = not any(key[:4] == "ids " for s in submissions for key in s.origin)
        if moodle and without_roster and any("group" in origin for *_, origin in stored):
            raise AutograderError(
                "Give Moodle's grading worksheet as --roster, as before. Without it, a group's "
                "number could be taken for a participant's."
            )
        names = attempts.enrolled(book, assignment)
        heirs = {old: [s.student] for old, s in was.items() if names.get(old) in ("", s.name)}
        staying = set()
        for key, student, origin in stored:
            group, name = groups.get(student), f"name {student}"
            if group and "group" not in origin and origin.get(name) == group.origin.get(name):
                heirs[student] = [group.student, *group.members]
                attempts.reassign(connection, key, group)
            else:
                staying.add(student)
        heirs = {old: new for old, new in heirs.items() if old not in staying}
        _hand_over(connection, assignment, heirs)


def _hand_over(
    connection: sql.Connection, assignment: Assignment, heirs: dict[str, list[str]]
) -> None:
    """Forget these ids, and give their marks to the students who take their place."""
    marks, students = schema.marks, schema.students
    query = marks.select().filter_by(assignment=assignment.name).order_by(marks.c.id)
    for mark in connection.execute(query).mappings().all():
        if mark["student"] in heirs:
            first, *others = heirs[mark["student"]]
            connection.execute(marks.update().filter_by(id=mark["id"]), {"student": first})
            copy = {column: value for column, value in mark.items() if column != "id"}
            for other in others if mark["kind"] == "override" else ():  # a team shares the rest
                connection.execute(marks.insert(), copy | {"student": other})
    for chunk in attempts.chunks(heirs):
        gone = students.delete().filter_by(assignment=assignment.name)
        connection.execute(gone.where(students.c.student.in_(chunk)))
