"""The home page as staff see it: the assignments, and everyone's score in each."""

import io
from typing import NamedTuple

from flask import g, render_template, request, send_file
from werkzeug import Response

from autograder.course.layout import Assignment
from autograder.gradebook import term
from autograder.web.class_summary import Standing
from autograder.web.staff import search
from autograder.web.staff.frame import paged


class Column(NamedTuple):
    """One assignment in the visitor's class."""

    assignment: Assignment
    lines: dict[str, Standing]
    stale: set[str]  # the students whose results are out of date

    def count(self, state: str) -> int:
        return sum(line.state == state for line in self.lines.values())


def page() -> Response | str:
    book, assignments = g.site.book, g.site.course.assignments
    if "download" in request.args:
        data = term.as_csv(assignments, term.table(book, assignments, _in_class))
        return send_file(io.BytesIO(data), "text/csv", as_attachment=True, download_name="term.csv")
    people, query = term.people(book, assignments, _in_class), request.args.get("q", "")
    found = [
        row for row in people if search.matches(query, row.name, row.student, *row.ids.values())
    ]
    rows, paging = paged(sorted(found, key=lambda row: search.plain(row.name or row.student)))
    columns = [_column(assignment) for assignment in assignments]
    return render_template(
        "staff/home.html", columns=columns, anyone=bool(people), rows=rows, paging=paging
    )


def _in_class(student: str) -> bool:
    return student.startswith(g.visitor.prefix)


def _column(assignment: Assignment) -> Column:
    everyone = g.site.standings.read(assignment)
    lines = {student: line for student, line in everyone.items() if _in_class(student)}
    version = g.site.version(assignment) if lines else ""
    return Column(assignment, lines, {s for s, line in lines.items() if line.stale(version)})
