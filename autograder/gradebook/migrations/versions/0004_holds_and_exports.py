"""Enrolments, accepted holds, and what was sent to an LMS."""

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
