"""Named staff, sessions that know their browser, approval of LMS courses, and draft uploads."""

import sqlalchemy as sql
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "web_staff",
        sql.Column("id", sql.Integer, primary_key=True),
        sql.Column("name", sql.Text, nullable=False),
        sql.Column("link", sql.Text),
        sql.Column("link_expires_at", sql.Double),
        sql.UniqueConstraint("name", name="one_name"),
    )
    op.create_table(
        "web_sessions",
        sql.Column("digest", sql.Text, primary_key=True),
        sql.Column("class_id", sql.Integer, primary_key=True),
        sql.Column("identity", sql.Text, nullable=False),
        sql.Column("person_id", sql.Integer, sql.ForeignKey("lti_people.id")),
        sql.Column("staff_id", sql.Integer, sql.ForeignKey("web_staff.id")),
        sql.Column("browser", sql.Text, nullable=False),
        sql.Column("login", sql.Text, nullable=False),
        sql.Column("expires_at", sql.Double, nullable=False),
    )
    op.create_index("sessions_by_browser", "web_sessions", ["browser"])
    op.create_index("sessions_by_expiry", "web_sessions", ["expires_at"])
    # Older sessions do not say which browser holds them, so they end here.
    op.execute("DELETE FROM web_tickets WHERE person_id IS NOT NULL")
    with op.batch_alter_table("web_tickets") as tickets:
        tickets.drop_column("person_id")

    op.create_table(
        "web_drafts",
        sql.Column("key", sql.Text, primary_key=True),
        sql.Column("owner", sql.Text, nullable=False),
        sql.Column("data", sql.LargeBinary, nullable=False),
        sql.Column("received_at", sql.Double, nullable=False),
    )

    op.add_column("lti_links", sql.Column("typed", sql.Double))
    flags = {"lti_classes": "approved", "lti_people": "on_trial", "lti_links": "readable"}
    for table, flag in flags.items():
        op.add_column(
            table, sql.Column(flag, sql.Boolean, nullable=False, server_default=sql.false())
        )
    op.execute("UPDATE lti_classes SET approved = TRUE")
    op.execute("UPDATE lti_people SET on_trial = staff")
