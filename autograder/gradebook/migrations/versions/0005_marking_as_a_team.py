"""Rubrics, the answers that markers have open, and regrades that outlast a restart."""

import sqlalchemy as sql
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "rubrics",
        sql.Column("id", sql.Integer, primary_key=True),
        sql.Column("assignment", sql.Text, nullable=False),
        sql.Column("question", sql.Text, nullable=False),
        sql.Column("class_id", sql.Integer, nullable=False),
        sql.Column("data", sql.Text, nullable=False),
        sql.Column("made_by", sql.Text, nullable=False),
        sql.Column("made_at", sql.Double, nullable=False),
    )
    op.create_index("rubrics_by_question", "rubrics", ["assignment", "question"])
    op.create_table(
        "rubric_selections",
        sql.Column("mark_id", sql.Integer, sql.ForeignKey("marks.id"), primary_key=True),
        sql.Column("rubric_id", sql.Integer, sql.ForeignKey("rubrics.id"), nullable=False),
        sql.Column("data", sql.Text, nullable=False),
    )
    op.create_table(
        "marking_claims",
        sql.Column("assignment", sql.Text, primary_key=True),
        sql.Column("question", sql.Text, primary_key=True),
        sql.Column("marker", sql.Text, primary_key=True),
        sql.Column("name", sql.Text, nullable=False),
        sql.Column("attempt_id", sql.Integer, nullable=False),
        sql.Column("expires_at", sql.Double, nullable=False),
    )
    op.create_table(
        "regrade_requests",
        sql.Column("id", sql.Integer, primary_key=True),
        sql.Column("assignment", sql.Text, nullable=False),
        sql.Column("prefix", sql.Text, nullable=False),
    )
