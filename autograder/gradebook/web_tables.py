"""The tables that only the web app uses."""

from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    Connection,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
    false,
)

from autograder.gradebook.schema import metadata

classes = Table(  # a course in an LMS
    "lti_classes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("issuer", Text, nullable=False),
    Column("client_id", Text, nullable=False),
    Column("deployment", Text, nullable=False),
    Column("context", Text, nullable=False),
    Column("title", Text, nullable=False),
    Column("approved", Boolean, nullable=False, server_default=false()),  # by the operator
    UniqueConstraint("issuer", "client_id", "deployment", "context", name="one_class"),
)

people = Table(  # someone in two classes has two rows
    "lti_people",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("class_id", Integer, ForeignKey("lti_classes.id"), nullable=False),
    Column("subject", Text, nullable=False),  # the LMS's id for them
    Column("name", Text, nullable=False),
    Column("staff", Boolean, nullable=False),  # as of their latest launch
    Column("on_trial", Boolean, nullable=False, server_default=false()),  # ever staff here
    UniqueConstraint("class_id", "subject", name="one_person"),
)

links = Table(  # a student has opened an assignment; their grade goes to `line_item`
    "lti_links",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", Text, nullable=False),
    Column("person_id", Integer, ForeignKey("lti_people.id"), nullable=False),
    Column("line_item", Text, nullable=False),  # empty if the link has no grade column
    Column("readable", Boolean, nullable=False, server_default=false()),  # we may read the column
    Column("typed", Double),  # as a percentage: a grade in the LMS that we did not send
    Column("sent", Text),  # JSON: the score that the LMS took last
    Column("stamp", Double),  # the timestamp of the latest try
    Column("due_at", Double),  # when to try next; null while the LMS is up to date
    Column("failures", Integer),
    Column("error", Text),  # why the grade has not arrived
    UniqueConstraint("assignment", "person_id", "line_item", name="one_link"),
    Index("links_due", "due_at"),
)

tickets = Table(  # links that have yet to be used, and LTI logins that have been
    "web_tickets",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("expires_at", Double, nullable=False),
    Index("tickets_by_expiry", "expires_at"),
)

named_staff = Table(  # from `autograder staff add`
    "web_staff",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("link", Text),  # the digest of their sign-in link, until it is used
    Column("link_expires_at", Double),
    UniqueConstraint("name", name="one_name"),
)

sessions = Table(  # a row for each class that a session cookie opens
    "web_sessions",
    metadata,
    Column("digest", Text, primary_key=True),  # of the `session` cookie
    Column("class_id", Integer, primary_key=True),  # 0 is the whole gradebook
    Column("identity", Text, nullable=False),  # one person has the same in every class
    Column("person_id", Integer, ForeignKey("lti_people.id")),
    Column("staff_id", Integer, ForeignKey("web_staff.id")),
    Column("browser", Text, nullable=False),  # the digest of the `browser` cookie
    Column("login", Text, nullable=False),  # the digest of the LMS's login hint
    Column("expires_at", Double, nullable=False),
    Index("sessions_by_browser", "browser"),
    Index("sessions_by_expiry", "expires_at"),
)

drafts = Table(  # an upload that waits for the student's answer to a question about it
    "web_drafts",
    metadata,
    Column("key", Text, primary_key=True),
    Column("owner", Text, nullable=False),  # a person, in one class and one assignment
    Column("data", LargeBinary, nullable=False),  # MessagePack: {path: content}
    Column("received_at", Double, nullable=False),
)


def insert(connection: Connection, table: Table) -> Any:
    """An INSERT that takes an ON CONFLICT clause, in this database's dialect."""
    if connection.dialect.name == "sqlite":
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)


def upsert(connection: Connection, table: Table, key: dict[str, Any], **rest: Any) -> int:
    """Insert or update the row with this key, and return its id."""
    new = insert(connection, table).values(key | rest)
    either = new.on_conflict_do_update(index_elements=list(key), set_=rest or key)
    return connection.execute(either.returning(table.c.id)).scalar_one()
