"""Enrolments, accepted holds, and what was sent to an LMS."""

import json
import re
from typing import Any

import sqlalchemy as sql
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    def text(*names: str) -> list[sql.Column]:
        return [sql.Column(name, sql.Text, nullable=False) for name in names]

    enrolment = sql.Column("enrolment", sql.Text, nullable=False, server_default="{}")
    op.add_column("students", enrolment)
    op.create_table(
        "acceptances",
        sql.Column("id", sql.Integer, primary_key=True),
        *text("assignment", "student", "cause", "made_by"),
        sql.Column("attempt_id", sql.Integer, sql.ForeignKey("attempts.id")),
        sql.Column("made_at", sql.Double, nullable=False),
    )
    op.create_table(
        "sent",
        sql.Column("id", sql.Integer, primary_key=True),
        *text("assignment", "destination", "recipient", "comment"),
        sql.Column("score", sql.Double, nullable=False),
        sql.Column("sent_at", sql.Double, nullable=False),
    )
    op.create_index("acceptances_by_student", "acceptances", ["assignment", "student"])
    op.create_index("sent_by_recipient", "sent", ["assignment", "destination", "recipient"])
    _move_identities(op.get_bind())


def _move_identities(connection: sql.Connection) -> None:
    """An attempt's origin held `name STUDENT` and `ids STUDENT`, with tabs between the ids."""
    identities: dict[tuple[str, str], dict[str, Any]] = {}
    from_moodle = set()
    query = sql.text("SELECT id, assignment, student, members, origin FROM attempts ORDER BY id")
    for row in connection.execute(query).all():
        old = json.loads(row.origin)
        connection.execute(
            sql.text("UPDATE attempts SET origin = :origin WHERE id = :id"),
            {"id": row.id, "origin": json.dumps(_origin(old, row.student))},
        )
        if old.get("lms") == "moodle":
            from_moodle.add(row.assignment)
        for student in (row.student, *json.loads(row.members)):
            ids = [text for text in old.get(f"ids {student}", "").split("\t") if text]
            if old.get("lms") == "folder" and len(numbers := re.findall(r"\d{4,}", student)) == 1:
                ids += numbers
            from_roster = "group" in old and student in ids
            lms = "" if from_roster else old.get("lms", "")
            identities[row.assignment, student] = {"ids": ids, "lms": lms}
    for row in connection.execute(sql.text("SELECT assignment, student FROM students")).all():
        identity = identities.get((row.assignment, row.student))
        if not identity and row.assignment in from_moodle and row.student.isdecimal():
            identity = {"lms": "moodle"}  # a participant who handed in nothing
        if identity:
            connection.execute(
                sql.text(
                    "UPDATE students SET enrolment = :enrolment "
                    "WHERE assignment = :assignment AND student = :student"
                ),
                {"enrolment": json.dumps({"identity": identity}), **row._asdict()},
            )


def _origin(old: dict[str, str], student: str) -> dict[str, Any]:
    kept = ("lms", "prefix", "group", "was", "address")
    new: dict[str, Any] = {key: old[key] for key in kept if key in old}
    new["label"] = old.get(f"name {old.get('group', student)}", "")
    if "late" in old:
        new["late"] = old["late"] == "yes"
    if "attempt" in old:
        new["attempt"] = int(old["attempt"])
    if old.get("lms") == "canvas" and "prefix" in old:
        new["upload"] = old["prefix"].split("_")[-2]
    return new
