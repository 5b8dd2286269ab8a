"""Staff pages. Every student on them comes through `roll`, which keeps to the visitor's class."""

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar
from unicodedata import normalize

from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from markupsafe import Markup
from werkzeug import Response

from autograder.errors import AutograderError
from autograder.gradebook import grades, staff_decisions
from autograder.gradebook.model import Grade, Mark
from autograder.reports.class_report import ClassReport
from autograder.web import code, passback, zips
from autograder.web.access import student_id
from autograder.web.class_summary import Standing
from autograder.web.student import feedback

pages = Blueprint("staff", __name__)

T = TypeVar("T")
PAGE = 50
_ORDERS: dict[str, Callable[[tuple[str, Standing]], Any]] = {
    "name": lambda line: (line[1].name or line[0]).casefold(),
    "score": lambda line: -1 if line[1].score is None else line[1].score,
    "time": lambda line: -(line[1].submitted_at or 0),
}


class _Report(NamedTuple):
    body: Markup
    standings: object
    good_until: float


_reports: dict[tuple[str, int], _Report] = {}


def roll() -> dict[str, Standing]:
    if "roll" not in g:
        everyone, prefix = g.site.standings.read(g.assignment), g.visitor.prefix
        g.roll = {student: line for student, line in everyone.items() if student.startswith(prefix)}
    return g.roll


def grade_of(student: str) -> Grade:
    if student not in roll():
        abort(404, "This class has no such student.")
    return grades.read_one(g.site.book, g.assignment, student)


def decide(mark: Mark) -> None:
    made_by = g.visitor.name or (g.visitor.student if g.visitor.class_id else "sign-in link")
    staff_decisions.add(g.site.book, g.assignment, [mark], made_by)


def _paged(items: Sequence[T]) -> tuple[Sequence[T], dict[str, int]]:
    last = max(1, math.ceil(len(items) / PAGE))
    page = min(max(request.args.get("page", 1, type=int), 1), last)
    return items[(page - 1) * PAGE : page * PAGE], {"page": page, "last": last, "total": len(items)}


@pages.app_template_global()
def tabs() -> dict[str, int]:
    """The counts in the navigation."""
    unsent = passback.unsent(g.site, g.assignment, g.visitor.class_id)
    return {
        "to_mark": sum(len(line.unmarked) for line in roll().values()),
        "failures": sum(bool(link.failures) for link in unsent),
    }


@pages.get("/")
def table() -> str:
    words = normalize("NFC", request.args.get("q", "")[:200]).casefold().split()
    show, version = request.args.get("show"), g.assignment.version()
    lines = [
        (student, line)
        for student, line in roll().items()
        if (not show or line.state == show)
        and all(word in f"{student} {line.name}".casefold() for word in words)
    ]
    lines.sort(key=_ORDERS.get(request.args.get("sort", ""), _ORDERS["name"]))
    shown, paging = _paged(lines)
    students = [student for student, _ in shown]
    return render_template(
        "table.html",
        rows=[(x, Standing.of(x)) for x in grades.read(g.site.book, g.assignment, students)],
        paging=paging,
        states=Counter(line.state for line in roll().values()),
        stale=sum(old != version for line in roll().values() for old in line.versions),
    )


@pages.post("/regrade")
def regrade() -> Response:
    g.grading.worker(g.assignment).regrade(g.assignment, roll())
    return redirect(url_for(".table", regrading=1), 303)


@pages.get("/student")
def submission(refusal: str = "") -> str:
    grade = grade_of(request.args["id"])
    number = _attempt_asked(grade)
    attempt = grade.attempts[number - 1] if number else None
    return render_template(
        "submission.html",
        grade=grade,
        standing=Standing.of(grade),
        number=number,
        attempt=attempt,
        listings=code.listings(g.site.book, g.assignment, attempt) if attempt else [],
        feedback=feedback(grade, number, staff=True) if number else None,
        in_force=grade.in_force,
        refusal=refusal,
    )


def _attempt_asked(grade: Grade) -> int | None:
    number = request.args.get("attempt", grade.number, type=int)
    if number is not None and not 1 <= number <= len(grade.attempts):
        abort(404, "This student has no such attempt.")
    return number


@pages.post("/student")
def adjust() -> Response | tuple[str, int]:
    """An override or an extension, given or withdrawn."""
    student, form = grade_of(request.args["id"]).student, request.form
    reason, withdraw = form.get("reason", "").strip(), "withdraw" in form
    try:
        if form["kind"] == "extension":
            until = "" if withdraw else form["until"].strip() or abort(400)
            decide(Mark("extension", student, until=until, comment=reason))
        else:
            score = None if withdraw else staff_decisions.parse_score(form.get("score", ""))
            decide(Mark("override", student, form["question"], score, reason))
    except AutograderError as error:
        return submission(str(error)), 400
    return redirect(url_for(".submission", id=student), 303)


@pages.get("/files.zip")
def files() -> Response:
    grade = grade_of(request.args["id"])
    number = _attempt_asked(grade) or abort(404)
    return zips.attempt_files(grade.attempts[number - 1], number)


@pages.get("/report")
def report() -> str:
    """The one page that reads every result. It is kept until a grade changes, and a minute more
    if it was slow to make."""
    key, standings = (g.assignment.name, g.visitor.class_id), g.site.standings.read(g.assignment)
    kept, start = _reports.get(key), time.time()
    if not kept or (kept.standings is not standings and start > kept.good_until):
        summary = ClassReport(g.assignment)
        students = sorted(student for student, line in roll().items() if line.state != "queued")
        for grade in grades.read(g.site.book, g.assignment, students):
            summary.add(grade.result, grade.name, url_for(".submission", id=grade.student))
        slow = time.time() - start > 1
        kept = _reports[key] = _Report(summary.body(), standings, start + 60 * slow)
    return render_template("report.html", body=kept.body, behind=kept.standings is not standings)


@pages.get("/passback")
def unsent() -> str:
    links, paging = _paged(passback.unsent(g.site, g.assignment, g.visitor.class_id))
    rows = [(student_id(link.class_id, link.person_id), link) for link in links]
    return render_template("passback.html", rows=rows, paging=paging)


@pages.post("/passback")
def retry() -> Response:
    passback.retry_now(g.site, g.assignment, g.visitor.class_id)
    return redirect(url_for(".unsent"), 303)
