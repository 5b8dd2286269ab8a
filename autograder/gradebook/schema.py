"""The tables. A change here needs a file in migrations/versions, named by the next number."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()  # all times are seconds since 1970

assignments = Table(
    "assignments",
    metadata,
    Column("name", Text, primary_key=True),
    Column("revision", BigInteger, nullable=False),  # every write adds one, and so locks this row
)

students = Table(
    "students",
    metadata,
    Column("assignment", Text, primary_key=True),  # anonymous ids differ between assignments
    Column("student", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("enrolment", Text, nullable=False, server_default="{}"),  # JSON: an Enrolment
)

files = Table(
    "files",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),  # MessagePack: {path: content}
)

attempts = Table(
    "attempts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", Text, nullable=False),
    Column("student", Text, nullable=False),
    Column("digest", Text, ForeignKey("files.digest"), nullable=False),
    Column("problem", Text, nullable=False),  # why the files could not be unpacked
    Column("submitted_at", Double),
    Column("received_at", Double, nullable=False),
    Column("members", Text, nullable=False),  # JSON
    Column("origin", Text, nullable=False),  # JSON
    Column("queued_for", Double),  # when it may next be claimed
    Index("attempts_by_student", "assignment", "student"),
    Index("attempts_in_queue", "queued_for"),
)

members = Table(  # finds the attempts that others handed in for a student
    "members",
    metadata,
    Column("student", Text, primary_key=True),
    Column("attempt_id", Integer, ForeignKey("attempts.id"), primary_key=True),
)

results = Table(  # only ever added to; an attempt's newest row is its result
    "results",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("attempt_id", Integer, ForeignKey("attempts.id"), nullable=False),
    Column("version", Text, nullable=False),
    Column("sandboxed", Boolean, nullable=False),
    Column("status", Text, nullable=False),
    Column("graded_at", Double, nullable=False),
    Column("data", LargeBinary, nullable=False),  # the Result as JSON
    Index("results_by_attempt", "attempt_id", "id"),
)

marks = Table(  # only ever added to
    "marks",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", Text, nullable=False),
    Column("student", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("question", Text, nullable=False),
    Column("score", Double),
    Column("until", Text, nullable=False),
    Column("comment", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("answer", Text, nullable=False),
    Column("made_by", Text, nullable=False),
    Column("made_at", Double, nullable=False),
    Index("marks_by_student", "assignment", "student"),
)

acceptances = Table(  # only ever added to
    "acceptances",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", Text, nullable=False),
    Column("student", Text, nullable=False),
    Column("attempt_id", Integer, ForeignKey("attempts.id")),  # null if nothing was handed in
    Column("cause", Text, nullable=False),
    Column("made_by", Text, nullable=False),
    Column("made_at", Double, nullable=False),
    Index("acceptances_by_student", "assignment", "student"),
)

sent = Table(  # only ever added to
    "sent",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", Text, nullable=False),
    Column("destination", Text, nullable=False),
    Column("recipient", Text, nullable=False),  # the destination's id for the student
    Column("score", Double, nullable=False),  # on the destination's scale
    Column("comment", Text, nullable=False),
    Column("sent_at", Double, nullable=False),
    Index("sent_by_recipient", "assignment", "destination", "recipient"),
)
