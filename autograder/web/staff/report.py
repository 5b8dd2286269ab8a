"""The class report, and a page for each group of students in it who went wrong in the same way."""

import time
from typing import NamedTuple

from flask import abort, g, redirect, render_template, url_for
from werkzeug import Response

from autograder.errors import AutograderError
from autograder.gradebook import grades
from autograder.gradebook.explain import explain_group
from autograder.reports.class_report import ClassReport, Group
from autograder.web.staff.frame import paged, pages, roll, typed
from autograder.web.staff.table import rows_of

SLOW_SECONDS = 1  # a report that took longer to make is kept for
KEEP_SECONDS = 60


class _Kept(NamedTuple):
    """A class report that is kept for the next request."""

    report: ClassReport
    standings: object  # as they were when it was made
    good_until: float


_kept: dict[tuple[str, int], _Kept] = {}  # by assignment and class


def _class_report() -> tuple[ClassReport, bool]:
    """The report, which reads every result, and whether a grade has changed since it was made."""
    key, standings = (g.assignment.name, g.visitor.class_id), g.site.standings.read(g.assignment)
    kept, start = _kept.get(key), time.time()
    if not kept or (kept.standings is not standings and start > kept.good_until):
        made = ClassReport(g.assignment)
        students = sorted(student for student, line in roll().items() if line.state != "queued")
        for grade in grades.read(g.site.book, g.assignment, students):
            made.add(grade.result, grade.name, url_for(".submission", id=grade.student))
        slow = time.time() - start > SLOW_SECONDS
        kept = _kept[key] = _Kept(made, standings, time.time() + KEEP_SECONDS if slow else start)
    return kept.report, kept.standings is not standings


@pages.get("/report")
def report() -> str:
    made, behind = _class_report()
    body = made.body(group_link=lambda each: url_for(".group", key=each.key))
    return render_template("staff/report.html", body=body, behind=behind)


def _group(key: str) -> tuple[Group, bool]:
    made, behind = _class_report()
    found = made.group(key)
    if found is None:
        abort(404, "Nobody in this class is in that group now. The report has the present ones.")
    return found, behind


@pages.get("/report/<key>")
def group(key: str, refusal: str = "") -> str:
    found, behind = _group(key)
    shown, paging = paged([member.id for member in found.members])
    return render_template(
        "staff/group.html",
        group=found,
        rows=rows_of(shown),
        paging=paging,
        behind=behind,
        refusal=refusal,
    )


@pages.post("/report/<key>")
def explain(key: str) -> Response | tuple[str, int]:
    """Give the group one message. It becomes part of the course, so every class is regraded."""
    found, _ = _group(key)
    try:
        explain_group(g.site.book, g.assignment, found.behaviour, typed("message"))
    except AutograderError as error:
        return group(key, str(error)), 400
    g.grading.regrade(g.assignment, prefix="")
    return redirect(url_for(".table", regrading=1, explained=found.size), 303)
