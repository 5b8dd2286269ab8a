"""One person is one row, whatever each download called them."""

import pytest
from support import write

from autograder.course.layout import Course
from autograder.gradebook import enrolments, term
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Enrolment, Identity

pytestmark = pytest.mark.quick


@pytest.fixture
def rows(tmp_path):
    """Each person's ids in the assignments a and b, which have these two classes."""

    def rows(*classes):
        yml = "seed: 1\nassignments: {a: {questions: {q: 1}}, b: {questions: {q: 1}}}"
        course = Course(write(tmp_path, {"grading.yml": yml}))
        with Gradebook(course) as book:
            for assignment, students in zip(course.assignments, classes, strict=True):
                listed = {student: Enrolment(who) for student, who in students.items()}
                enrolments.update(book, assignment, listed)
            people = term.people(book, course.assignments)
        return {(row.ids.get("a"), row.ids.get("b")) for row in people}

    return rows


def moodle(name, *ids):
    return Identity(name, ids, "moodle")


def test_participant_numbers_mean_nothing_in_another_assignment(rows):
    first = {"1": moodle("Alex Kim", "a1@x"), "2": moodle("Alex Kim", "a2@x"), "3": moodle("Bo Ek")}
    second = {"3": moodle("Alex Kim", "A2@x"), "9": moodle("A. Kim", "a1@x"), "1": moodle("Bo Ek")}
    assert rows(first, second) == {("1", "9"), ("2", "3"), ("3", "1")}


def test_namesakes_are_never_guessed(rows):
    first = {"1": moodle("Alex Kim"), "2": moodle("Alex Kim"), "3": moodle("Bo Ek", "bo1@x")}
    second = {"4": moodle("Alex Kim"), "5": moodle("Bo Ek", "bo2@x")}
    assert all(None in row for row in rows(first, second))


def test_other_sources_join_by_any_id_and_then_by_name(rows):
    first = {"7": Identity("Lee, Ann", ("al",), "canvas"), "8": Identity("Ek, Bo", (), "canvas")}
    second = {"al": Identity(lms="folder"), "8": moodle("Cy Dahl"), "12": moodle("Bo Ek", "bo@x")}
    assert rows(first, second) == {("7", "al"), ("8", "12"), (None, "8")}
