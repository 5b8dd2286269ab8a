"""The students whose score is held, grouped by the reason, and letting a group's results stand."""

import time
from typing import NamedTuple

from flask import abort, g, redirect, render_template, request, url_for
from werkzeug import Response

from autograder.gradebook import acceptances
from autograder.reports.class_report import CAUSES
from autograder.web.class_summary import Standing
from autograder.web.staff import search
from autograder.web.staff.frame import pages, roll

MAX_LISTED = 500  # of one group, whose form accepts no others


class Held(NamedTuple):
    """A line of the page: one student, and why their score is held."""

    student: str
    line: Standing
    reason: str


@pages.get("/held")
def held() -> str:
    seen_at = time.time()  # before the class is read, so that a later result is never accepted
    groups: dict[str, list[Held]] = {}
    for student, line in sorted(roll().items(), key=lambda pair: search.plain(pair[1].name)):
        if line.state != "held":
            continue
        for cause in dict.fromkeys(hold.cause for hold in line.holds):
            reason = " ".join(hold.reason for hold in line.holds if hold.cause == cause)
            groups.setdefault(cause, []).append(Held(student, line, reason))
    return render_template(
        "staff/held.html",
        groups=sorted(groups.items(), key=lambda pair: -len(pair[1])),
        causes=CAUSES,
        most=MAX_LISTED,
        seen_at=seen_at,
    )


@pages.post("/held")
def accept() -> Response:
    """Let held results stand.

    Only the students who were on the page, and only with the results that they had then.
    """
    cause = request.form["cause"]
    if cause not in CAUSES:
        abort(400, "There is no such reason for a hold.")
    asked = [student for student in request.form.getlist("student") if student in roll()]
    seen_at = request.form.get("seen_at", 0.0, type=float)
    done = acceptances.accept(g.site.book, g.assignment, g.visitor.name, asked, cause, seen_at)
    return redirect(url_for(".held", accepted=len(done), passed=len(asked) - len(done)), 303)
