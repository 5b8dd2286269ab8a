"""One student's page: their work beside its results, and what staff decided about it."""

from datetime import datetime
from typing import NamedTuple

from flask import abort, g, redirect, render_template, request, url_for
from werkzeug import Response

from autograder.errors import AutograderError
from autograder.gradebook import staff_decisions
from autograder.gradebook.model import Grade, Mark
from autograder.web import zips
from autograder.web.class_summary import Standing
from autograder.web.display.work import WorkDisplay
from autograder.web.staff.frame import grade_of, pages, status_of, typed, typed_id
from autograder.web.student import feedback


class Decision(NamedTuple):
    """A line of the history."""

    mark: Mark
    standing: bool  # neither replaced nor withdrawn
    idle: str  # why it has no effect, although it stands
    deadline: datetime | None  # that an extension gives


@pages.get("/student")
def submission(refusal: str = "") -> str:
    """One student's page, showing the attempt that is asked for."""
    grade = grade_of(request.args["id"])
    number = _attempt_asked(grade)
    attempt = grade.attempts[number - 1] if number else None
    work, results = None, None
    if number and attempt:
        work = WorkDisplay(g.site.book, g.site.course, attempt)
        results = feedback(grade, number, staff=True, show_answer=work.answer)
    return render_template(
        "staff/submission.html",
        grade=grade,
        standing=Standing.of(grade),
        number=number,
        attempt=attempt,
        work=work,
        feedback=results,
        history=history(grade),
        seen=staff_decisions.newest_decision(grade),
        refusal=refusal,
    )


def _attempt_asked(grade: Grade) -> int | None:
    number = request.args.get("attempt", grade.number, type=int)
    if number is not None and not 1 <= number <= len(grade.attempts):
        abort(404, "This student has no such attempt.")
    return number


def history(grade: Grade) -> list[Decision]:
    """Every decision about the student and their group, newest first."""
    standing = [mark for mark in grade.in_force if mark.kind != "mark"]
    for question in staff_decisions.written(g.assignment) if grade.attempt else ():
        mark = grade.attempt and staff_decisions.present_mark(grade, grade.attempt, question)
        if mark and mark.score is not None:
            standing.append(mark)
    lines = []
    for mark in reversed(grade.marks):
        deadline = staff_decisions.deadline_from(g.assignment, grade, mark)
        idle = _why_idle(grade, mark, deadline) if mark in standing else ""
        lines.append(Decision(mark, mark in standing, idle, deadline))
    return lines


def _why_idle(grade: Grade, mark: Mark, deadline: datetime | None) -> str:
    if mark.kind == "extension" and deadline != grade.deadline:
        return "A later deadline holds"
    if mark.kind == "mark" and staff_decisions.override_of(grade, mark.question):
        return "Overridden"
    if mark.question and grade.total_overridden:
        return "The total is overridden"
    return ""


@pages.post("/student")
def adjust() -> Response | tuple[str, int]:
    """Give an override or an extension, or withdraw a decision."""
    grade = grade_of(request.args["id"])
    try:
        mark = _withdrawal(grade) if "withdraw" in request.form else _typed_decision(grade)
        staff_decisions.decide(g.site.book, g.assignment, mark, g.visitor.name, typed_id("seen"))
    except AutograderError as error:
        return submission(str(error)), status_of(error)
    saved = "withdrawal" if "withdraw" in request.form else mark.kind
    return redirect(url_for(".submission", id=grade.student, saved=saved), 303)


def _typed_decision(grade: Grade) -> Mark:
    if typed("kind") != "extension":
        score = staff_decisions.parse_score(typed("score"))
        return Mark("override", grade.student, typed("question"), score, typed("reason"))
    if not typed("until"):
        raise AutograderError("an extension needs a length, such as 2 days, or a date")
    until = staff_decisions.further_extension(g.assignment, grade, typed("until"))
    return Mark("extension", grade.student, until=until, comment=typed("reason"))


def _withdrawal(grade: Grade) -> Mark:
    """An extension is withdrawn from the member of the group who was given it."""
    old = next((mark for mark in grade.marks if mark.id == typed_id("withdraw")), None)
    if old is None:
        abort(404, "There is no such decision about this student.")
    if old.kind == "mark":
        digests = [attempt.digest for attempt in grade.attempts]
        number = digests.index(old.digest) + 1 if old.digest in digests else None
        return Mark("mark", grade.student, old.question, attempt=number)
    return Mark(old.kind, old.student, old.question, comment="No longer applies")


@pages.get("/files.zip")
def files() -> Response:
    grade = grade_of(request.args["id"])
    number = _attempt_asked(grade) or abort(404)
    return zips.attempt_files(grade.attempts[number - 1], number)
