"""The LMS courses that have launched the tool. Each is a class, closed until the operator approves.

Any teacher who can install the tool is staff in a course of their own. Without approval, they
could hand in code there and read what the hidden checks found.
"""

from dataclasses import dataclass

import sqlalchemy as sql
from msgspec.structs import replace

from autograder.errors import AutograderError
from autograder.gradebook.database import Gradebook
from autograder.gradebook.web_tables import classes, people, sessions, upsert
from autograder.web.lti.claims import LaunchClaims
from autograder.web.lti.platforms import Platform, Registry


@dataclass(frozen=True)
class Admission:
    """The outcome of recording a launch."""

    class_id: int
    person_id: int
    approved: bool
    on_trial: bool


@dataclass(frozen=True)
class ListedClass:
    """A line of `autograder lti list`."""

    id: int
    title: str
    issuer: str
    client_id: str
    approved: bool
    staff: list[str]  # those who have launched it, to help the operator decide


def record_launch(
    book: Gradebook, registry: Registry, platform: Platform, claims: LaunchClaims
) -> Admission:
    """Note the class and the person of a verified launch."""
    place = {
        "issuer": platform.issuer,
        "client_id": platform.client_id,
        "deployment": claims.deployment,
        "context": claims.context.id,
    }
    person = {"name": claims.name or "", "staff": claims.is_staff}
    if claims.is_staff or claims.is_test_student:
        # It stays set: after "Switch role to Student", Moodle sends a teacher as a plain learner.
        person["on_trial"] = True
    with book.engine.begin() as connection:
        class_id = upsert(connection, classes, place, title=claims.context.title or "")
        who = {"class_id": class_id, "subject": claims.sub}
        person_id = upsert(connection, people, who, **person)
        query = sql.select(classes, people.c.on_trial).join_from(classes, people)
        row = connection.execute(query.where(people.c.id == person_id)).one()
    return Admission(class_id, person_id, _is_approved(registry, row), row.on_trial)


def _is_approved(registry: Registry, row: sql.Row) -> bool:
    """An approval lapses when the registration that it rests on is removed."""
    platform = registry.find(row.issuer, row.client_id)
    return bool(row.approved and platform and row.deployment in platform.deployment_ids)


def listed(book: Gradebook, registry: Registry) -> list[ListedClass]:
    found = []
    with book.reading() as connection:
        for row in connection.execute(classes.select().order_by(classes.c.id)).all():
            names = sql.select(people.c.name).filter_by(class_id=row.id, staff=True)
            staff = [name for name in connection.scalars(names.order_by(people.c.id)) if name]
            approved = _is_approved(registry, row)
            found.append(ListedClass(row.id, row.title, row.issuer, row.client_id, approved, staff))
    return found


def approve(book: Gradebook, registry: Registry, class_id: int) -> str:
    """Open a class, registering its client id and deployment if need be. Returns its title."""
    with book.engine.begin() as connection:
        row = _class(connection, class_id)
        platform = registry.find_or_copy(row.issuer, row.client_id)
        if not platform:
            raise AutograderError(f"Class {class_id} is in an LMS that is no longer registered.")
        registry.add(replace(platform, deployment_ids=(row.deployment,)))
        connection.execute(classes.update().filter_by(id=class_id), {"approved": True})
    return row.title


def withdraw(book: Gradebook, class_id: int) -> str:
    """Close a class again, and sign its people out of it. Returns its title."""
    with book.engine.begin() as connection:
        row = _class(connection, class_id)
        connection.execute(classes.update().filter_by(id=class_id), {"approved": False})
        connection.execute(sessions.delete().filter_by(class_id=class_id))
    return row.title


def count_as_student(book: Gradebook, class_id: int, person_id: int) -> None:
    """End the trial of someone who was staff in a class once, and is a student in it now."""
    person = people.update().filter_by(id=person_id, class_id=class_id, staff=False)
    with book.engine.begin() as connection:
        if not connection.execute(person, {"on_trial": False}).rowcount:
            raise AutograderError("Nobody with that id last opened the tool as a student.")
        connection.execute(sessions.delete().filter_by(person_id=person_id))


def _class(connection: sql.Connection, class_id: int) -> sql.Row:
    row = connection.execute(classes.select().filter_by(id=class_id)).first()
    if not row:
        raise AutograderError(f"There is no class {class_id}. See `autograder lti list`.")
    return row
