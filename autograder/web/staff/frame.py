"""What all staff pages share.

Every student on them comes through `roll`, so a page never shows one from outside the visitor's
class.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from flask import Blueprint, abort, g, request

from autograder.errors import AutograderError
from autograder.gradebook import grades, regrade_requests, staff_decisions
from autograder.gradebook.model import Grade
from autograder.web import passback
from autograder.web.class_summary import Standing

pages = Blueprint("staff", __name__)

T = TypeVar("T")
PAGE = 50  # rows


class Paging(NamedTuple):
    """Which page of a long table is shown."""

    page: int
    last: int
    total: int  # rows


class Overview(NamedTuple):
    """What the navigation, and the notices above every page, say about the assignment."""

    to_mark: int  # answers
    held: int  # students
    stale: int  # students
    regrading: bool
    failures: int  # of passback


def roll() -> dict[str, Standing]:
    """The visitor's class, by student."""
    if "roll" not in g:
        everyone, prefix = g.site.standings.read(g.assignment), g.visitor.prefix
        g.roll = {student: line for student, line in everyone.items() if student.startswith(prefix)}
    return g.roll


def grade_of(student: str) -> Grade:
    if student not in roll():
        abort(404, "This class has no such student.")
    return grades.read_one(g.site.book, g.assignment, student)


@pages.app_template_global()
def tests_version() -> str:
    """The same throughout one page."""
    if "tests_version" not in g:
        g.tests_version = g.site.version(g.assignment)
    return g.tests_version


@pages.app_template_global()
def overview() -> Overview:
    if "overview" not in g:
        # In this order, a regrade that ends in between does not look as if it had left results out.
        requests = regrade_requests.waiting(g.site.book, g.assignment)
        lines = roll().values()
        unsent = passback.unsent(g.site, g.assignment, g.visitor.class_id)
        g.overview = Overview(
            to_mark=len({(line.attempt, name) for line in lines for name in line.unmarked}),
            held=sum(line.state == "held" for line in lines),
            stale=sum(line.stale(tests_version()) for line in lines),
            regrading=any(g.visitor.prefix.startswith(each.prefix) for each in requests),
            failures=sum(bool(link.failures) for link in unsent),
        )
    return g.overview


def paged(items: Sequence[T]) -> tuple[Sequence[T], Paging]:
    """The page of them that the address asks for."""
    last = max(1, math.ceil(len(items) / PAGE))
    page = min(max(request.args.get("page", 1, type=int), 1), last)
    return items[(page - 1) * PAGE : page * PAGE], Paging(page, last, len(items))


def typed(field: str) -> str:
    """The text in one of the form's fields."""
    return request.form.get(field, "").replace("\r\n", "\n").strip()


def typed_id(field: str) -> int:
    """The row's id in one of the form's hidden fields; 0 if it holds none."""
    value = request.form.get(field, 0, type=int)
    return value if 0 <= value < 2**31 else 0


def status_of(refusal: AutograderError) -> int:
    return 409 if isinstance(refusal, staff_decisions.DecidedMeanwhile) else 400
