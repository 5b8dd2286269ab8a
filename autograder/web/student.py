"""A student's pages. None takes a student's id: whose work it shows comes from the session.

Staff see the same pages on trial: an upload is graded and shown, and nothing of it is kept.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sql
from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from markupsafe import Markup
from msgspec.structs import replace
from werkzeug import Response

from autograder.files.submission import Files, Submission
from autograder.gradebook import attempts, grades
from autograder.gradebook.model import Grade
from autograder.gradebook.web_tables import links
from autograder.reports.feedback import feedback_body
from autograder.web import drafts, uploads, zips
from autograder.web.drafts import Upload
from autograder.web.screening import Screening
from autograder.web.uploads import Refusal

pages = Blueprint("student", __name__)

HANDING_IN = ("student.upload", "student.confirm")
FORM_OVERHEAD = 100_000  # bytes around the files
RECEIPT_SECONDS = 2  # a receipt waits this long for the result, to show both at once
HANDOUT_SECONDS = 20
TRIAL_SECONDS = 300
_waiting_places = threading.Semaphore(3)

Page = Response | str | tuple[str, int]


@contextmanager
def _may_wait() -> Iterator[bool]:
    """Whether this request may wait for something. Only a few do, to leave threads for uploads."""
    granted = _waiting_places.acquire(blocking=False)
    try:
        yield granted
    finally:
        if granted:
            _waiting_places.release()


def opened() -> set[str]:
    """The assignments that the LMS has let the visitor into."""
    if g.visitor.on_trial:
        return set(g.site.course.config.assignments)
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
    grade, now = _grade(), datetime.now(UTC)
    numbers = range(1, len(grade.attempts) + 1)
    return render_template(
        "overview.html",
        grade=grade,
        history={number: _as_if_it_counted(grade, number) for number in numbers},
        outdated=grade.outdated(g.site.version(g.assignment)),
        left=uploads.attempts_left(g.assignment, grade.attempts),
        obstacle=None if g.visitor.on_trial else uploads.obstacle(g.assignment, grade, now),
        closing=uploads.closing(g.assignment, grade),
        overdue=grade.deadline and grade.deadline < now,
        too_large=uploads.too_large(g.assignment),
        max_bytes=uploads.max_bytes(g.assignment),
        refusal=refusal,
    )


@pages.get("/handout.zip")
def handout() -> Response:
    with _may_wait() as may_wait:
        archive = g.site.handouts.get(g.assignment, HANDOUT_SECONDS if may_wait else 0)
    if archive is None:
        text = "The download will start in a moment."
        page = render_template("message.html", title="Preparing the handout", text=text)
        return Response(page, 503, {"Refresh": "3"}, mimetype="text/html")
    return zips.attachment(archive, f"{g.assignment.name}.zip")


@pages.errorhandler(Refusal)
def refuse(refusal: Refusal) -> tuple[str, int]:
    return overview(refusal.text), refusal.status


@pages.post("/")
def upload() -> Page:
    """Take a student's upload: refuse it, ask about it, or store it."""
    now = datetime.now(UTC)
    sent = Upload(uploads.read(g.assignment, request.files.getlist("files")), now)
    grade = _grade()
    if not g.visitor.on_trial:
        if uploads.is_repeat(grade, _submission(sent)):
            return _hand_in(sent)
        if obstacle := uploads.obstacle(g.assignment, grade, now):
            raise obstacle
    survey = _survey(sent.files)
    risk = uploads.late_risk(g.assignment, grade, now)
    if survey.choices or not survey.answered or risk:
        key = drafts.keep(g.site.book, _owner(), sent)
        return render_template(
            "confirm.html",
            key=key,
            sent=sent,
            survey=survey,
            risk=risk,
            grade=grade,
            minutes=drafts.KEPT_MINUTES,
        )
    return _hand_in(sent)


@pages.post("/confirm")
def confirm() -> Page:
    """The answer to what `upload` asked."""
    sent = drafts.find(g.site.book, _owner(), request.form["draft"])
    newest = _grade().newest
    if not sent:
        raise Refusal(410, "That upload waited too long, or gave way to another. Send it again.")
    if newest and newest.submitted_at and newest.submitted_at > sent.received_at:
        raise Refusal(410, "Other work was handed in after that upload. Send it again.")
    choices = _survey(sent.files).choices
    if choices and request.form.get("file") not in choices:
        raise Refusal(400, "No file was chosen. Send only the one that you mean.")
    left_out = choices.get(request.form.get("file", ""), [])
    files = {name: data for name, data in sent.files.items() if name not in left_out}
    return _hand_in(Upload(files, sent.received_at))


def _owner() -> str:
    return f"{g.visitor.identity} {g.visitor.class_id} {g.assignment.name}"


def _submission(sent: Upload) -> Submission:
    return Submission(g.visitor.student, lambda: sent.files, submitted_at=sent.received_at)


def _survey(files: Files) -> Screening:
    survey = g.site.screener.survey(g.assignment, g.site.version(g.assignment), files)
    if survey.problem:
        raise Refusal(400, survey.problem)
    return survey


def _hand_in(sent: Upload) -> Page:
    if g.visitor.on_trial:
        return _try_out(sent.files)
    stored = uploads.store(g.site.book, g.assignment, _submission(sent))
    g.grading.worker(g.assignment).wake.set()
    same = None if stored.is_new else 1
    return redirect(url_for(".receipt", number=stored.number, same=same), 303)


def _try_out(files: Files) -> str:
    with _may_wait() as may_wait:
        if not may_wait or g.grading.problem(g.assignment):
            raise Refusal(503, "The grader cannot take a trial just now. Try again in a minute.")
        try:
            result = g.grading.worker(g.assignment).try_out(files).result(TRIAL_SECONDS)
        except TimeoutError:
            raise Refusal(503, "The grader did not get to it in time. Try again.") from None
    body = feedback_body(g.assignment, replace(result, student=g.visitor.name))
    return render_template("trial.html", feedback=body)


@pages.get("/attempts/<int:number>")
def receipt(number: int) -> str:
    """One attempt's page: its feedback, or its place in the queue."""
    grade = _grade(number)
    attempt, delayed = grade.attempts[number - 1], bool(g.grading.problem(g.assignment))
    ahead = 0 if attempt.result else g.grading.ahead_of(attempt)
    if not (attempt.result or delayed) and ahead < 10:
        _await_result(number)
        grade = _grade()
    searching = g.grading.searching(g.assignment, grade.attempts[number - 1])
    return render_template(
        "receipt.html",
        attempt=attempt,
        number=number,
        files=attempts.files(g.site.book, attempt),
        feedback=feedback(grade, number, searching=searching),
        searching=searching,
        outdated=_as_if_it_counted(grade, number).outdated(g.site.version(g.assignment)),
        delayed=delayed,
        ahead=ahead,
        reload_seconds=20 if delayed else min(1 + ahead // 15, 20),  # reloads must not slow grading
    )


def _await_result(number: int) -> None:
    finished = g.grading.worker(g.assignment).finished
    with _may_wait() as may_wait:
        if may_wait:
            with finished:
                finished.wait_for(lambda: _grade().attempts[number - 1].result, RECEIPT_SECONDS)


@pages.get("/attempts/<int:number>.zip")
def files(number: int) -> Response:
    return zips.attempt_files(_grade(number).attempts[number - 1], number)


def _as_if_it_counted(grade: Grade, number: int) -> Grade:
    """An attempt with its own marks and late penalty. Overrides go with the one that counts."""
    if number == grade.number:
        return grade
    marks = [mark for mark in grade.marks if mark.kind != "override"]
    alone = replace(grade, attempts=[grade.attempts[number - 1]], marks=marks)
    return grades.recompute(g.assignment, alone)


def feedback(grade: Grade, number: int, staff: bool = False, **options: Any) -> Markup | None:
    """An attempt's feedback; None until it is graded. `options` are those of `feedback_body`."""
    if grade.attempts[number - 1].result is None:
        return None
    shown = _as_if_it_counted(grade, number)
    remarks = shown.remarks
    if number != grade.number:
        remarks = [*remarks, f"Attempt {grade.number} counts, not this one."]
    return feedback_body(g.assignment, shown.result, grade.name, remarks, staff=staff, **options)
