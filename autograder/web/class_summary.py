"""A line for each student, kept in memory so that no page has to read a whole class's results."""

import threading
from dataclasses import dataclass, field

import sqlalchemy as sql
from msgspec import Struct

from autograder.course.layout import Assignment, Course
from autograder.gradebook import attempts, grades, schema
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Grade


class Standing(Struct, frozen=True, gc=False):
    name: str
    state: str  # a result's status, `queued` or `to_mark`
    score: float | None  # None until there is a final grade
    max_score: float  # when it was graded
    attempt: int  # the id of the one that counts; 0 if there is none
    submitted_at: float | None
    unmarked: tuple[str, ...]
    versions: tuple[str, ...]  # of the tests behind each result

    @classmethod
    def of(cls, grade: Grade) -> "Standing":
        attempt, result = grade.attempt, grade.result
        state: str = result.status
        if state == "grader_fault" and attempt and not attempt.result:
            state = "queued"
        elif state == "graded" and not grade.final:
            state = "to_mark"
        scored = attempt or any(mark.score is not None for mark in grade.in_force)
        return cls(
            grade.name,
            state,
            result.score if grade.final and scored else None,
            result.max_score,
            attempt.id if attempt else 0,
            attempt.submitted_at.timestamp() if attempt and attempt.submitted_at else None,
            tuple(grade.unmarked if state == "to_mark" else ()),
            tuple(each.version for each in grade.attempts if each.result),
        )


@dataclass
class _Kept:
    course: Course | None = None
    revision: int | None = None
    seen: tuple[int, int, int] = (0, 0, 0)  # the newest attempt, result and mark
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
            if kept.course is assignment.course and kept.revision == revision:
                return kept.lines
            names = attempts.enrolled(self.book, assignment)
            # Only `discard`, and a change of a student's id, take anything away.
            intact = (
                kept.course is assignment.course
                and kept.attempts == self._count(assignment, kept.seen[0])
                and kept.lines.keys() <= set(assignment.config.with_teammates(names))
            )
            lines = kept.lines if intact else {}
            news, seen = self._news(assignment, kept.seen if lines else (0, 0, 0))
            kept.attempts = self._count(assignment, seen[0])
            news.update(s for s, name in names.items() if s not in lines or lines[s].name != name)
            fresh: dict[str, Standing] = {}
            while news := set(assignment.config.with_teammates(news)) - fresh.keys():
                for grade in grades.read(self.book, assignment, sorted(news)):
                    fresh[grade.student] = Standing.of(grade)
                    news.update(*([each.student, *each.members] for each in grade.attempts))
            kept.course, kept.revision, kept.seen = assignment.course, revision, seen
            kept.lines = lines | fresh if fresh else lines
            return kept.lines

    def _count(self, assignment: Assignment, newest: int) -> int:
        table = schema.attempts
        query = sql.select(sql.func.count(table.c.id)).where(table.c.id <= newest)
        with self.book.reading() as connection:
            return connection.scalar(query.where(table.c.assignment == assignment.name)) or 0

    def _news(
        self, assignment: Assignment, seen: tuple[int, int, int]
    ) -> tuple[set[str], tuple[int, int, int]]:
        """Who has a row newer than `seen`. One assignment's rows are committed in order of id."""
        students, newest = set(), list(seen)
        with self.book.reading() as connection:
            for place, table in enumerate((schema.attempts, schema.results, schema.marks)):
                owner = schema.attempts if table is schema.results else table
                query = sql.select(table.c.id, owner.c.student).where(
                    table.c.id > seen[place], owner.c.assignment == assignment.name
                )
                if table is not owner:
                    query = query.join_from(table, owner)
                for number, student in connection.execute(query):
                    students.add(student)
                    newest[place] = max(newest[place], number)
        return students, (newest[0], newest[1], newest[2])
