"""A student's pages. None takes a student's id: whose work it shows comes from the session."""

import threading
from datetime import UTC, datetime

import sqlalchemy as sql
from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from markupsafe import Markup
from werkzeug import Response

from autograder.files.submission import Submission
from autograder.gradebook import attempts, grades
from autograder.gradebook.model import Grade
from autograder.gradebook.web_tables import links
from autograder.reports.feedback import feedback_body
from autograder.web import uploads, zips
from autograder.web.class_summary import Standing

pages = Blueprint("student", __name__)

FORM_OVERHEAD = 100_000  # bytes around the files
RECEIPT_SECONDS = 2  # a receipt waits this long for the result, to show both at once
_patient = threading.Semaphore(2)  # in a rush the rest reload, and leave the threads to uploads


def opened() -> set[str]:
    """The assignments that the LMS has let the visitor into."""
    query = sql.select(links.c.assignment).where(links.c.person_id == g.visitor.person_id)
    with g.site.book.reading() as connection:
        return set(connection.scalars(query))


def limit_request() -> None:
    request.max_content_length = limit = uploads.max_bytes(g.assignment) + FORM_OVERHEAD
    if (request.content_length or 0) > limit:
        abort(413, uploads.too_large(g.assignment))


def _grade(number: int | None = None) -> Grade:
    grade = grades.read_one(g.site.book, g.assignment, g.visitor.student)
    if number is not None and not 1 <= number <= len(grade.attempts):
        abort(404, "You have no such attempt.")
    return grade


@pages.get("/")
def overview(refusal: str = "") -> str:
    g.grading.worker(g.assignment)  # so that the judges are warm by the time of the upload
    grade = _grade()
    return render_template(
        "overview.html",
        grade=grade,
        standing=Standing.of(grade),
        left=uploads.attempts_left(g.assignment, grade.attempts),
        obstacle=uploads.obstacle(g.assignment, grade.attempts),
        overdue=grade.deadline and grade.deadline < datetime.now(UTC),
        too_large=uploads.too_large(g.assignment),
        max_bytes=uploads.max_bytes(g.assignment),
        refusal=refusal,
    )


@pages.get("/handout.zip")
def handout() -> Response:
    return zips.handout(g.assignment)


@pages.post("/")
def upload() -> Response | tuple[str, int]:
    now = datetime.now(UTC)
    try:
        files = uploads.read(g.assignment, request.files.getlist("files"))
        submission = Submission(g.visitor.student, lambda: files, g.visitor.name, now)
        number, new = uploads.store(g.site.book, g.assignment, submission)
    except uploads.Refusal as refusal:
        return overview(refusal.args[1]), refusal.args[0]
    g.grading.worker(g.assignment).wake.set()
    return redirect(url_for(".receipt", number=number, same=None if new else 1), 303)


@pages.get("/attempts/<int:number>")
def receipt(number: int) -> str:
    grade = _grade(number)
    attempt, delayed = grade.attempts[number - 1], bool(g.grading.problem(g.assignment))
    ahead = 0 if attempt.result else g.grading.ahead_of(attempt)
    if not (attempt.result or delayed) and ahead < 10 and _patient.acquire(blocking=False):
        try:
            finished = g.grading.worker(g.assignment).finished
            with finished:
                finished.wait_for(lambda: _grade().attempts[number - 1].result, RECEIPT_SECONDS)
        finally:
            _patient.release()
        grade = _grade()
    return render_template(
        "receipt.html",
        attempt=attempt,
        number=number,
        files=attempts.files(g.site.book, attempt),
        feedback=feedback(grade, number),
        delayed=delayed,
        ahead=ahead,
        reload_seconds=20 if delayed else min(1 + ahead // 15, 20),  # reloads must not slow grading
    )


@pages.get("/attempts/<int:number>.zip")
def files(number: int) -> Response:
    return zips.attempt_files(_grade(number).attempts[number - 1], number)


def feedback(grade: Grade, number: int, staff: bool = False) -> Markup | None:
    """The attempt that counts has marks and penalties applied; another is as the tests saw it."""
    result, remarks = grade.attempts[number - 1].result, grade.remarks
    if result is None:
        return None
    if number == grade.number:
        result = grade.result
    else:
        remarks = [f"Attempt {grade.number} counts, not this one."]
    return feedback_body(g.assignment, result, grade.name, remarks, staff=staff)
