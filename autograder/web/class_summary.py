"""A line for each student, kept in memory so that no page has to read a whole class's results."""

import threading
from dataclasses import dataclass, field

import sqlalchemy as sql
from msgspec import Struct

from autograder.course.layout import Assignment, Course
from autograder.gradebook import enrolments, grades, schema
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Enrolment, Grade, mark_on
from autograder.result import Hold

_FOLLOWED = (schema.attempts, schema.results, schema.marks, schema.acceptances)


class AnswerStanding(Struct, frozen=True):
    """How one student's written answer stands."""

    question: str
    score: float | None  # None while it waits for a mark
    mark: int  # the id of the mark on it; 0 if there is none
    made_by: str


class Standing(Struct, frozen=True):
    """What lists of students need to know about one grade."""

    name: str
    state: str  # what the grade waits for or, once it is final, its result's status
    score: float | None  # None until there is a final grade
    so_far: float | None
    max_score: float  # when it was graded
    attempt: int  # the id of the one that counts; 0 if there is none
    submitted_at: float | None
    written: tuple[AnswerStanding, ...]  # empty unless there is graded work
    unmarked: tuple[str, ...]  # the questions that the grade waits for
    holds: tuple[Hold, ...]
    versions: tuple[str, ...]  # of the tests behind each result that could count; "" for a fault
    enrolment: Enrolment

    @classmethod
    def of(cls, grade: Grade) -> "Standing":
        attempt, result = grade.attempt, grade.result
        written = _written(grade)
        graded = [each for each in grade.could_count if each.graded_at is not None]
        return cls(
            name=grade.name,
            state=result.status if grade.final else grade.state,
            score=result.score if grade.final and not grade.absent else None,
            so_far=result.score,
            max_score=result.max_score,
            attempt=attempt.id if attempt else 0,
            submitted_at=attempt.submitted_at.timestamp()
            if attempt and attempt.submitted_at
            else None,
            written=written,
            unmarked=tuple(grade.unmarked) if written and not grade.final else (),
            holds=tuple(result.holds),
            versions=() if grade.total_overridden else tuple(each.version for each in graded),
            enrolment=grade.enrolment,
        )

    def stale(self, version: str) -> bool:
        """Whether a regrade with these tests could change it."""
        return any(old != version for old in self.versions)


def _written(grade: Grade) -> tuple[AnswerStanding, ...]:
    attempt = grade.attempt
    if not (attempt and attempt.result and attempt.result.status == "graded"):
        return ()
    found = []
    for question in grade.result.questions:
        if not question.marked_by_staff:
            continue
        mark = mark_on(grade.marks, attempt.digest, question)
        if mark and mark.score is not None:
            found.append(AnswerStanding(question.name, question.score, mark.id, mark.made_by))
        else:
            found.append(AnswerStanding(question.name, question.score, 0, ""))
    return tuple(found)


@dataclass
class _Kept:
    """One assignment's lines, and how far the gradebook had come when they were read."""

    course: Course | None = None
    revision: int | None = None
    newest: dict[str, int] = field(default_factory=dict)  # the last id seen, by table
    attempts: int = 0  # how many there were, up to the newest
    lines: dict[str, Standing] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)


class Standings:
    """Follows the gradebook, whoever writes to it, by rereading only the students with news."""

    def __init__(self, book: Gradebook) -> None:
        self.book = book
        self._kept: dict[str, _Kept] = {}

    def read(self, assignment: Assignment) -> dict[str, Standing]:
        """By student. It is the same object for as long as no grade can have changed."""
        kept = self._kept.setdefault(assignment.name, _Kept())
        with kept.lock:
            revision = self.book.revision(assignment)
            if kept.course is not assignment.course or kept.revision != revision:
                self._catch_up(assignment, kept)
                kept.course, kept.revision = assignment.course, revision
            return kept.lines

    def _catch_up(self, assignment: Assignment, kept: _Kept) -> None:
        enrolled = enrolments.read(self.book, assignment)
        # Only `discard`, and a change of a student's id, take anything away.
        intact = (
            kept.course is assignment.course
            and kept.attempts == self._count(assignment, kept.newest)
            and kept.lines.keys() <= set(assignment.config.with_teammates(enrolled))
        )
        lines = kept.lines if intact else {}
        news, newest = self._news(assignment, kept.newest if lines else {})
        count = self._count(assignment, newest)
        for student, enrolment in enrolled.items():
            if student not in lines or lines[student].enrolment != enrolment:
                news.add(student)
        fresh = self._with_their_teams(assignment, news)
        kept.newest, kept.attempts = newest, count
        kept.lines = lines | fresh if fresh else lines

    def _with_their_teams(self, assignment: Assignment, students: set[str]) -> dict[str, Standing]:
        """The lines of these students, and of all who share work with them."""
        fresh: dict[str, Standing] = {}
        while students := set(assignment.config.with_teammates(students)) - fresh.keys():
            for grade in grades.read(self.book, assignment, sorted(students)):
                fresh[grade.student] = Standing.of(grade)
                for attempt in grade.attempts:
                    students.update([attempt.student, *attempt.members])
        return fresh

    def _count(self, assignment: Assignment, newest: dict[str, int]) -> int:
        table = schema.attempts
        query = sql.select(sql.func.count(table.c.id)).where(
            table.c.id <= newest.get(table.name, 0), table.c.assignment == assignment.name
        )
        with self.book.reading() as connection:
            return connection.scalar(query) or 0

    def _news(
        self, assignment: Assignment, seen: dict[str, int]
    ) -> tuple[set[str], dict[str, int]]:
        """Who has a row newer than `seen`. One assignment's rows are committed in order of id."""
        students, newest = set(), dict(seen)
        with self.book.reading() as connection:
            for table in _FOLLOWED:
                owner = schema.attempts if table is schema.results else table
                query = sql.select(table.c.id, owner.c.student).where(
                    table.c.id > seen.get(table.name, 0), owner.c.assignment == assignment.name
                )
                if table is not owner:
                    query = query.join_from(table, owner)
                for number, student in connection.execute(query):
                    students.add(student)
                    newest[table.name] = max(newest.get(table.name, 0), number)
        return students, newest
