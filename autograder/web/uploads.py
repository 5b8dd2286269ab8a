"""Taking an upload: reading it, holding it to the limits in grading.yml, and storing it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

from werkzeug.datastructures import FileStorage

from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.files.archive import Node, clean_name
from autograder.files.folder import CODE, collect
from autograder.files.submission import Files, Submission
from autograder.gradebook import attempts, grades
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Attempt, Grade, LaunchDates, pack

HOUR = timedelta(hours=1)


class Refusal(Exception):
    """Nothing was stored. `text` tells the student why, and what to do next."""

    def __init__(self, status: int, text: str) -> None:
        super().__init__(text)
        self.status, self.text = status, text


@dataclass(frozen=True)
class LateRisk:
    """How a late upload compares with the attempt that it would replace."""

    late: timedelta
    most: float  # what it can earn after the penalty


@dataclass(frozen=True)
class Stored:
    """The attempt that an upload became, or that it repeats."""

    number: int  # the attempt's, from 1
    is_new: bool


def max_bytes(assignment: Assignment) -> int:
    return int(assignment.config.uploads.size_mb * 1e6)


def too_large(assignment: Assignment) -> str:
    return (
        f"That is more than {assignment.config.uploads.size_mb:g} MB. "
        "Leave out data files, and clear the notebook's outputs."
    )


def read(assignment: Assignment, sent: Iterable[FileStorage]) -> Files:
    """The files of a form, with any archive unpacked. Raises Refusal."""
    nodes = {}
    for file in sent:
        name = clean_name((file.filename or "").replace("\\", "/").rpartition("/")[2])
        if name in nodes:
            raise Refusal(400, f"Two of the files are called {name}. Send only one of them.")
        if name.strip(".") and len(name) <= 255 and "\0" not in name:
            data = file.read()
            nodes[name] = Node(name, partial(bytes, data), size=partial(len, data))
    try:
        files = collect(list(nodes.values()))
    except AutograderError as error:
        raise Refusal(400, f"{error} Send your .py or .ipynb file by itself.") from None
    if sum(map(len, files.values())) > max_bytes(assignment):
        raise Refusal(413, too_large(assignment))
    if not any(name.lower().endswith(CODE) and data for name, data in files.items()):
        raise Refusal(
            400, "There is no code in that. Send a .py or .ipynb file, or a zip with one."
        )
    return files


def attempts_left(assignment: Assignment, work: list[Attempt]) -> int:
    """A grader fault costs none."""
    used = sum(not (each.result and each.result.status == "grader_fault") for each in work)
    return max(0, assignment.config.uploads.attempts - used)


def closing(assignment: Assignment, grade: Grade) -> datetime | None:
    """When this student can no longer hand in."""
    dates, timezone = grade.enrolment.launch or LaunchDates(), assignment.course.config.timezone
    return assignment.config.closing(timezone, grade.deadline, dates.due, dates.lock)


def obstacle(assignment: Assignment, grade: Grade, now: datetime) -> Refusal | None:
    """Why this student cannot hand in at this time, if they cannot."""
    limits, closes = assignment.config.uploads, closing(assignment, grade)
    stands = f" Attempt {grade.number} counts." if grade.number else ""
    if closes and now.replace(microsecond=0) > closes:
        return Refusal(
            403,
            f"This assignment has closed.{stands} If you need more time, ask the course staff, "
            "and then open it from your course's page again.",
        )
    if not attempts_left(assignment, grade.attempts):
        return Refusal(
            429,
            f"You have no attempts left: this assignment allows {limits.attempts}.{stands} "
            "If something went wrong, keep your file and tell the course staff.",
        )
    times = [attempt.submitted_at for attempt in grade.attempts if attempt.submitted_at]
    recent = sorted(time for time in times if now - time < HOUR)
    if len(recent) < limits.per_hour:
        return None
    minutes = math.ceil((recent[-limits.per_hour] + HOUR - now).total_seconds() / 60)
    return Refusal(
        429,
        f"You have reached the limit of {limits.per_hour} an hour. "
        f"You can upload again in {grades.spell(timedelta(minutes=minutes))}.",
    )


def late_risk(assignment: Assignment, grade: Grade, now: datetime) -> LateRisk | None:
    """Whether an upload now would replace an attempt that was on time, or cost a lower penalty."""
    policy, deadline, counted = assignment.config, grade.deadline, grade.attempt
    if policy.attempt == "best" or not (deadline and counted and counted.submitted_at):
        return None
    late = policy.lateness(now, deadline)
    if not late or grade.total_overridden or (grade.final and not grade.result.score):
        return None
    penalty = policy.penalty(now, deadline, assignment.max_score)
    earlier_penalty = policy.penalty(counted.submitted_at, deadline, assignment.max_score)
    if grade.late and penalty <= earlier_penalty:
        return None
    return LateRisk(late, max(0.0, assignment.max_score - penalty))


def is_repeat(grade: Grade, submission: Submission) -> bool:
    """Whether these are the files of the latest attempt, as after a double click or a retry."""
    return bool(grade.attempts) and grade.attempts[-1].digest == pack(submission).digest


def store(book: Gradebook, assignment: Assignment, submission: Submission) -> Stored:
    """Add an attempt, unless it is a repeat. The limits and the write are one transaction."""
    with book.writing(assignment):
        grade = grades.read_one(book, assignment, submission.student)
        if is_repeat(grade, submission):
            return Stored(len(grade.attempts), is_new=False)
        if refusal := obstacle(assignment, grade, submission.submitted_at or datetime.now(UTC)):
            raise refusal
        attempts.add(book, assignment, [submission], queue=True)
    return Stored(len(grade.attempts) + 1, is_new=True)
