"""The tables behind marking as a team."""

from sqlalchemy import Column, Double, ForeignKey, Index, Integer, Table, Text

from autograder.gradebook.schema import metadata

rubrics = Table(  # only ever added to; a question's newest row in a class is its rubric there
    "rubrics",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", Text, nullable=False),
    Column("question", Text, nullable=False),
    Column("class_id", Integer, nullable=False),  # 0 for students who came from no LMS launch
    Column("data", Text, nullable=False),  # the Rubric as JSON
    Column("made_by", Text, nullable=False),
    Column("made_at", Double, nullable=False),
    Index("rubrics_by_question", "assignment", "question"),
)

selections = Table(  # what a mark that was made with a rubric consists of
    "rubric_selections",
    metadata,
    Column("mark_id", Integer, ForeignKey("marks.id"), primary_key=True),
    Column("rubric_id", Integer, ForeignKey("rubrics.id"), nullable=False),
    Column("data", Text, nullable=False),  # the Selection as JSON
)

claims = Table(  # the answer that each marker has open
    "marking_claims",
    metadata,
    Column("assignment", Text, primary_key=True),
    Column("question", Text, primary_key=True),
    Column("marker", Text, primary_key=True),  # one for each signed-in browser
    Column("name", Text, nullable=False),
    Column("attempt_id", Integer, nullable=False),
    Column("expires_at", Double, nullable=False),
)

regrades = Table(  # regrades that staff asked the web app for, until they are done
    "regrade_requests",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("assignment", Text, nullable=False),
    Column("prefix", Text, nullable=False),  # how the ids of the students in question begin
)
