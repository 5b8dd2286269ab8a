"""Held scores: when a grade is held, what releases it, and that it cannot leave meanwhile."""

import time

import pytest

from autograder.errors import AutograderError
from autograder.gradebook import acceptances, attempts, enrolments, grades, schema, stale
from autograder.gradebook.model import Enrolment
from autograder.gradebook.release import Seen, Withheld, why_withheld

pytestmark = pytest.mark.quick


def accept(lab, *students, **keywords):
    return acceptances.accept(lab.book, lab.assignment, "ta", students or None, **keywords)


def regrade(lab, student, **changes):
    attempt = lab.grade(student).attempt
    for field, value in changes.items():
        setattr(attempt.result, field, value)
    attempts.finish(lab.book, lab.assignment, [(attempt, attempt.result)], "v1", force=True)


def test_a_held_score_is_shown_but_cannot_leave_until_it_is_accepted(lab):
    lab.hand_in("ann", "3 missing_package")
    grade = lab.grade("ann")
    assert (grade.result.score, grade.final) == (3, False)
    assert (grade.held, why_withheld(grade, "v1")) == (
        ["Because of missing_package."],
        Withheld.HELD,
    )
    assert [accept(lab, "ann"), accept(lab, "ann")] == [["ann"], []]
    grade = lab.grade("ann")
    assert (grade.result.holds, grade.final, why_withheld(grade, "v1")) == ([], True, None)
    regrade(lab, "ann")
    assert lab.score("ann") == 3
    lab.hand_in("ann", "4 missing_package")
    assert lab.score("ann") is None


def test_accepting_one_cause_leaves_the_others(lab):
    lab.hand_in("ann", "3 missing_package", members=("bob",))
    lab.hand_in("cy", "3 given_up")
    lab.hand_in("dee", 3)
    everyone = grades.read(lab.book, lab.assignment)
    assert acceptances.by_cause(everyone) == {"missing_package": ["ann", "bob"], "given_up": ["cy"]}
    assert accept(lab, "bob", "cy", cause="missing_package") == ["bob"]
    assert [lab.score(student) for student in ("ann", "bob", "cy")] == [3, 3, None]
    with pytest.raises(AutograderError, match="Did you mean 'given_up'"):
        accept(lab, cause="give_up")


def test_a_result_that_staff_have_not_seen_is_not_accepted(lab):
    seen_at = time.time() - 1
    lab.hand_in("ann", "3 given_up")
    assert accept(lab, "ann", seen_at=seen_at) == []


def test_a_regrade_or_an_override_releases_a_hold(lab):
    for student in ("ann", "bob", "cy"):
        lab.hand_in(student, "3 missing_package")
    regrade(lab, "ann", holds=[])
    lab.staff("override", "bob", "code", 7, "Ran it myself")
    lab.staff("override", "cy", "", 9, "Ran it myself")
    assert [lab.score(student) for student in ("ann", "bob", "cy")] == [3, 7, 9]
    assert lab.grade("cy").held == []


def test_a_held_attempt_that_might_be_the_best_holds_the_grade(lab):
    lab.configure(attempt="best")
    for code in ("1 given_up", "2 missing_package", 6):
        lab.hand_in("ann", code)
        lab.hand_in("bob", code)
    lab.hand_in("bob", 8)
    assert (lab.score("ann"), lab.score("bob")) == (None, 8)
    accept(lab, "ann")
    assert (lab.score("ann"), lab.grade("ann").number) == (6, 3)


def test_any_attempt_that_could_be_the_best_must_be_up_to_date(lab):
    lab.hand_in("ann", 2)
    lab.hand_in("ann", 6)
    attempt = lab.grade("ann").attempt
    attempts.finish(lab.book, lab.assignment, [(attempt, attempt.result)], "v2")
    assert why_withheld(lab.grade("ann"), "v2") is None
    lab.configure(attempt="best")
    assert why_withheld(lab.grade("ann"), "v2") is Withheld.OUTDATED


def test_only_a_zero_is_in_doubt_beside_unmatched_work(lab):
    lab.hand_in("ann", 1)
    doubt = dict.fromkeys(["ann", "bob"], Enrolment(unmatched_work=True))
    enrolments.update(lab.book, lab.assignment, doubt)
    assert (lab.score("ann"), lab.score("bob")) == (1, None)
    assert accept(lab, "ann", "bob") == ["bob"]
    assert why_withheld(lab.grade("bob"), "v1", Seen(unmatched_work=True)) is None


@pytest.mark.parametrize("damage", [b"", b'{"student": "an', b"[]", b'{"student": "\xff"}'])
def test_a_damaged_result_costs_nobody_a_score_and_is_graded_again(lab, damage):
    lab.hand_in("ann", 5)
    lab.hand_in("bob", 7)
    with lab.book.writing(lab.assignment) as connection:
        connection.execute(schema.results.update().filter_by(id=1), {"data": damage})
    assert [lab.score("ann"), lab.score("bob")] == [None, 7]
    assert why_withheld(lab.grade("ann"), "v1") is Withheld.GRADER_FAULT
    (attempt,) = stale.find(lab.book, lab.assignment, ["ann", "bob"], "v1", True)
    attempts.finish(lab.book, lab.assignment, [(attempt, lab.result(attempt))], "v1")
    assert (lab.score("ann"), len(attempts.history(lab.book, attempt))) == (5, 1)
