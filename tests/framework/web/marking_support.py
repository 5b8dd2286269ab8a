"""Shared by the tests of the staff pages."""

import re

from web.driver import fields
from web.sample import MEAN, feedback

from autograder.course.layout import Course
from autograder.files.submission import Submission
from autograder.gradebook import attempts
from autograder.gradebook.database import Gradebook


def hand_in_essay(person, answer, attempt=1):
    person.upload(f"{MEAN}why = {answer!r}\n", "essay.py")
    feedback(person, attempt)
    return person


def first_answer(staff):
    return re.search(r"marking/why/\d+", staff.get("marking").text)[0]


def send(staff, path, **form):
    """Open a page, and send its form with what the page says that its reader has seen."""
    seen = {k: v for k, v in fields(staff.get(path).text).items() if k in ("seen", "rubric")}
    return staff.post(path, **seen | form)


def store(course, name, result, files, student_name="", version=""):
    """Put an attempt in a SQLite gradebook with this result, in place of a judge's."""
    assignment = Course(course).assignment(name)
    with Gradebook(assignment.course) as book:
        attempts.add(book, assignment, [Submission(result.student, lambda: files, student_name)])
        attempt = attempts.read(book, assignment, [result.student])[result.student][-1]
        attempts.finish(book, assignment, [(attempt, result)], version or assignment.version())
