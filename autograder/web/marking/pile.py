"""The answers to one written question, in the order of marking, and who has which open."""

from typing import NamedTuple

import sqlalchemy as sql
from flask import Blueprint, abort, g

from autograder.gradebook import schema, staff_decisions
from autograder.gradebook.marking_claims import Claims
from autograder.gradebook.model import Grade
from autograder.gradebook.rubric_store import RubricStore
from autograder.web.access import class_of
from autograder.web.class_summary import AnswerStanding
from autograder.web.staff.frame import grade_of, roll
from autograder.web.tickets import digest

pages = Blueprint("marking", __name__)


class Answer(NamedTuple):
    """One answer. A group has one between its members."""

    attempt_id: int
    student: str  # of a group, a member whose grade waits for the mark, if any does
    written: AnswerStanding
    waiting: bool  # for a mark

    @property
    def order(self) -> tuple[int, int]:
        """Class by class, since each has its own rubric, and then as they were received."""
        return class_of(self.student), self.attempt_id


class Pile:
    """One question's answers in the visitor's class."""

    def __init__(self, question: str) -> None:
        if question not in staff_decisions.written(g.assignment):
            abort(404, "This assignment has no such written question.")
        self.question = question
        self.config = g.assignment.questions[question]
        self.title = self.config.title or question
        marker = digest("marker", g.visitor.form_token)  # so two browsers are two markers
        self.claims = Claims(g.site.book, g.assignment, question, marker, g.visitor.name)
        found: dict[int, Answer] = {}
        for student, line in roll().items():
            waiting = question in line.unmarked
            for written in line.written:
                if written.question == question and (waiting or line.attempt not in found):
                    found[line.attempt] = Answer(line.attempt, student, written, waiting)
        self.answers = sorted(found.values(), key=lambda answer: answer.order)
        self.waiting = [answer for answer in self.answers if answer.waiting]
        self.places = {answer.attempt_id: at for at, answer in enumerate(self.answers, 1)}

    @property
    def marked(self) -> int:
        return len(self.answers) - len(self.waiting)

    def rubric(self, class_id: int) -> RubricStore:
        return RubricStore(g.site.book, g.assignment, self.question, class_id)

    def find(self, attempt_id: int) -> tuple[Grade, int]:
        """Whose attempt it is, and its number among theirs. They may have sent another since."""
        if attempt_id in self.places:
            student = self.answers[self.places[attempt_id] - 1].student
        else:
            query = sql.select(schema.attempts.c.student).filter_by(assignment=g.assignment.name)
            with g.site.book.reading() as connection:
                student = connection.scalar(query.filter_by(id=attempt_id)) or ""
        grade = grade_of(student)
        return grade, [attempt.id for attempt in grade.attempts].index(attempt_id) + 1

    def take_unmarked(self, start: int) -> int | None:
        """Claim an unmarked answer that nobody else has open: from attempt `start` on, if any."""
        first = self.places.get(start, 0)
        in_turn = sorted(self.waiting, key=lambda answer: self.places[answer.attempt_id] < first)
        return self.claims.take_first((each.attempt_id for each in in_turn), self._still_unmarked)

    def _still_unmarked(self, attempt_id: int) -> bool:
        """A colleague may have marked it, and moved on, since the pile was read."""
        grade, _ = self.find(attempt_id)
        return self.question in grade.unmarked

    def take_neighbour(self, attempt_id: int, forwards: bool) -> int | None:
        """Claim the nearest answer on one side, marked or not, that nobody else has open."""
        ids = [answer.attempt_id for answer in self.answers]
        place = self.places.get(attempt_id, 0)
        candidates = ids[place:] if forwards else reversed(ids[: max(place - 1, 0)])
        return self.claims.take_first(candidates, lambda _: True)
