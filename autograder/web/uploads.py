"""Taking an upload: reading it, holding it to the limits in grading.yml, and storing it."""

import math
from collections.abc import Iterable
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
from autograder.gradebook.model import Attempt, pack

HOUR = timedelta(hours=1)


class Refusal(Exception):
    """Nothing was stored. The arguments are the HTTP status and a sentence for the student."""


def max_bytes(assignment: Assignment) -> int:
    return int(assignment.config.uploads.size_mb * 1e6)


def too_large(assignment: Assignment) -> str:
    return (
        f"That is more than {assignment.config.uploads.size_mb:g} MB. "
        "Leave out data files, and clear the notebook's outputs."
    )


def read(assignment: Assignment, sent: Iterable[FileStorage]) -> Files:
    nodes = {}
    for file in sent:
        name = clean_name((file.filename or "").replace("\\", "/").rpartition("/")[2])
        if name in nodes:
            raise Refusal(400, f"Two of the files are called {name}.")
        if name.strip(".") and len(name) <= 255 and "\0" not in name:
            data = file.read()
            nodes[name] = Node(name, partial(bytes, data), size=partial(len, data))
    try:
        files = collect(list(nodes.values()))
    except AutograderError as error:
        raise Refusal(400, str(error)) from None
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


def obstacle(assignment: Assignment, work: list[Attempt]) -> str:
    """Why this student cannot upload now, if they cannot."""
    limits, now = assignment.config.uploads, datetime.now(UTC)
    if not attempts_left(assignment, work):
        return f"You have no attempts left: this assignment allows {limits.attempts}."
    recent = sorted(a.submitted_at for a in work if a.submitted_at and now - a.submitted_at < HOUR)
    if len(recent) < limits.per_hour:
        return ""
    minutes = math.ceil((recent[-limits.per_hour] + HOUR - now).total_seconds() / 60)
    return (
        f"You have reached the limit of {limits.per_hour} an hour. "
        f"You can upload again in {grades.spell(timedelta(minutes=minutes))}."
    )


def store(book: Gradebook, assignment: Assignment, submission: Submission) -> tuple[int, bool]:
    """The attempt's number, and whether it is new. The limits and the write are one transaction.

    Sending the latest attempt again costs nothing, so a double click or a retry is harmless.
    """
    student, digest = submission.student, pack(submission)[1]
    with book.writing(assignment):
        work = grades.attempts_of(book, assignment, [student])[student]
        if work and work[-1].digest == digest:
            return len(work), False
        if reason := obstacle(assignment, work):
            raise Refusal(429, reason)
        attempts.add(book, assignment, [submission], queue=True)
    return len(work) + 1, True
