"""The class table, and the regrade that every staff page offers."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from flask import g, redirect, render_template, request, url_for
from werkzeug import Response

from autograder.gradebook import grades
from autograder.gradebook.model import Grade
from autograder.web.class_summary import Standing
from autograder.web.staff import search
from autograder.web.staff.frame import overview, paged, pages, roll

_ORDERS: dict[str, Callable[[str, Standing], Any]] = {
    "name": lambda student, line: search.plain(line.name or student),
    "score": lambda student, line: -1 if line.so_far is None else line.so_far,
    "time": lambda student, line: -(line.submitted_at or 0),
}


@pages.get("/")
def table() -> str:
    g.tests_version = g.site.version(g.assignment, max_age=0)  # this page follows a regrade
    now = overview()
    lines, query, show = roll(), request.args.get("q", ""), request.args.get("show")
    students = [student for student, line in lines.items() if not show or line.state == show]
    if query:
        students = [student for student in students if _found(query, student, lines[student])]
    order = _ORDERS.get(request.args.get("sort", ""), _ORDERS["name"])
    students.sort(key=lambda student: order(student, lines[student]))
    shown, paging = paged(students)
    return render_template(
        "staff/table.html",
        rows=rows_of(shown),
        paging=paging,
        now=now,
        states=Counter(line.state for line in lines.values()),
    )


def _found(query: str, student: str, line: Standing) -> bool:
    return search.matches(query, student, line.name, *line.enrolment.identity.ids)


def rows_of(students: Sequence[str]) -> list[tuple[Grade, Standing]]:
    """What the template `students` in staff/parts.html takes."""
    return [
        (grade, Standing.of(grade)) for grade in grades.read(g.site.book, g.assignment, students)
    ]


@pages.post("/regrade")
def regrade() -> Response:
    g.grading.regrade(g.assignment, g.visitor.prefix)
    return redirect(url_for(".table", regrading=1), 303)
