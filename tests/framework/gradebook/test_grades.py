import random

import pytest

from autograder.errors import AutograderError
from autograder.files.submission import Origin, Submission
from autograder.gradebook import attempts, enrolments, grades, regrade_changes
from autograder.result import CheckResult, Question, Result

LATE = {"due": "2027-03-04 17:00", "late_penalty": "10% per day"}


def test_other_files_are_a_new_attempt_also_when_edited_back(database, lab):
    for code, count in [(3, 1), (3, 1), (8, 2), (3, 3), (3, 3)]:
        lab.hand_in("ann", code, origin=Origin(place="class"))
        assert (lab.score("ann"), len(lab.grade("ann").attempts)) == (code, count)


@pytest.mark.parametrize("places", [("", "", ""), ("week1", "week2", "week1"), ("a", "b", "c")])
def test_an_older_undated_download_graded_again_changes_nothing(lab, places):
    def download(ann, bob, place):
        work = {"ann": ann, "bob": bob}.items()
        return lab.download(
            *(lab.submission(s, code, origin=Origin(place=place)) for s, code in work)
        )

    said = [download(ann, 5, place) for ann, place in zip((3, 8, 3), places, strict=True)]
    assert said == [[], [], ["ann"]]
    assert (lab.score("ann"), len(lab.grade("ann").attempts)) == (8, 2)
    download(3, 6, "")  # with Bob's new work in it, this download is a later one
    assert (lab.score("ann"), lab.score("bob")) == (3, 6)


def test_the_same_files_a_quarter_of_an_hour_later_are_another_attempt(lab):
    lab.configure(**LATE, attempt="best")
    for at in ("2027-03-04 16:50", "2027-03-04 17:05"):
        lab.hand_in("ann", 8, at, origin=Origin(clock=at))
    assert (lab.score("ann"), lab.grade("ann").number, len(lab.grade("ann").attempts)) == (8, 1, 2)


def test_an_older_download_does_not_displace_a_later_attempt(database, lab):
    lab.hand_in("ann", 4, "2027-03-03 10:00", origin=Origin(prefix="new"))
    lab.hand_in("ann", 8, "2027-03-01 10:00", origin=Origin(prefix="old"))
    assert (lab.score("ann"), lab.grade("ann").origin) == (4, Origin(prefix="new"))
    lab.hand_in("ann", 6)
    assert lab.score("ann") == 6


def test_any_download_is_stored_once_and_its_newest_attempt_counts(lab):
    rng = random.Random(0)
    download = []
    for student in range(60):
        dated = [rng.random() < 0.5 for _ in range(rng.randint(1, 4))]
        download += [
            lab.submission(str(student), rng.randrange(3), f"2027-03-0{day} 10:00" * has or None)
            for day, has in enumerate(dated, 1)
        ]
    lab.download(*download)
    first = list(grades.read(lab.book, lab.assignment))
    lab.download(*download)
    assert list(grades.read(lab.book, lab.assignment)) == first
    newest = {submission.student: float(submission.read()["code"]) for submission in download}
    assert {grade.student: grade.result.score for grade in first} == newest


def test_a_time_that_is_learnt_or_corrected_later_belongs_to_the_same_attempt(lab):
    lab.configure(**LATE, attempt="best")
    for at, score in [(None, 8), ("2027-03-04 19:07", 7), (None, 7), ("2027-03-04 10:07", 8)]:
        lab.hand_in("ann", 8, at, origin=Origin(clock="19:07" if at else ""))
        assert (lab.score("ann"), len(lab.grade("ann").attempts)) == (score, 1)


def test_files_come_back_byte_for_byte(database, lab):
    files = {"과제/a.py": bytes(range(256)) * 1000, "\udcff.py": b""}
    attempts.add(lab.book, lab.assignment, [Submission("'; --", lambda: files)])
    assert attempts.files(lab.book, lab.grade("'; --").attempt) == files


def test_missing_and_then_present(lab):
    enrolments.enrol(lab.book, lab.assignment, {"ann": "Ann"})
    assert (lab.grade("ann").result.status, lab.score("ann")) == ("missing", 0)
    lab.hand_in("ann", 5)
    assert (lab.grade("ann").name, lab.score("ann")) == ("Ann", 5)


def test_policy_applies_on_reading(lab):
    lab.hand_in("ann", 7, "2027-03-04 12:00")
    lab.hand_in("ann", 8, "2027-03-06 12:00")
    lab.hand_in("bob", 1, "2027-03-09 12:00")
    assert lab.score("ann") == 8
    lab.configure(**LATE)
    grade = lab.grade("ann")
    assert (grade.raw_score, grade.penalty, grade.result.score) == (8, 2, 6)
    assert "1 day 19 hours late: 8 points, less a late penalty of 2." in grade.remarks[0]
    assert (lab.score("bob"), lab.grade("bob").penalty) == (0, 1)
    lab.configure(**LATE, attempt="best")
    assert (lab.score("ann"), lab.grade("ann").number) == (7, 1)
    lab.configure(**LATE, extensions="{ann: 1 day}")
    assert lab.score("ann") == 7
    lab.staff("extension", "ann", until="2027-03-06")
    assert lab.score("ann") == 8
    lab.staff("extension", "ann", until="")
    assert lab.score("ann") == 7


def test_an_unknown_time_is_reported_and_costs_nothing(lab):
    lab.configure(**LATE | {"due": "2001-01-01"})
    lab.hand_in("ann", 8)
    assert lab.score("ann") == 8
    assert "time is unknown" in lab.grade("ann").result.flags[0]


def test_best_is_not_final_while_another_attempt_could_win(lab):
    lab.configure(attempt="best")
    lab.hand_in("ann", 6, essay="first")
    lab.hand_in("ann", 1, essay="hopeless")
    lab.hand_in("ann", 7)
    assert (lab.score("ann"), lab.grade("ann").number) == (None, 1)
    lab.staff("mark", "ann", "essay", 0.5)
    assert (lab.score("ann"), lab.grade("ann").number) == (7, 3)
    lab.hand_in("ann", "fault")
    assert lab.score("ann") is None


@pytest.mark.parametrize("named_by", ["lms", "grading.yml"])
def test_a_group_shares_work_marks_and_extensions_but_not_overrides(database, lab, named_by):
    lab.configure(**LATE, groups="{}" if named_by == "lms" else "{red: [ann, bob]}")
    members = ("bob",) * (named_by == "lms")
    lab.hand_in("ann", 6, "2027-03-05 10:00", essay="ours", members=members)
    lab.hand_in("cy", 6, "2027-03-05 10:00", essay="ours")
    lab.staff("mark", "bob", "essay", 2)
    lab.staff("extension", "bob", until="1 day")
    everyone = grades.read(lab.book, lab.assignment)
    assert {g.result.student: g.result.score for g in everyone} == {"ann": 8, "bob": 8, "cy": 5}
    lab.staff("override", "ann", score=1, comment="did nothing")
    assert (lab.score("ann"), lab.score("bob")) == (1, 8)


def test_a_mark_belongs_to_the_answer_that_was_read(database, lab):
    lab.hand_in("ann", 4, essay="It overfits.")
    assert lab.score("ann") is None
    lab.staff("mark", "ann", "essay", 2, "Good.")
    lab.hand_in("ann", 5, essay="It overfits.")
    assert (lab.score("ann"), lab.grade("ann").result.questions[1].comment) == (7, "Good.")
    lab.hand_in("ann", 5, essay="It underfits.")
    lab.staff("mark", "ann", "essay", 1.5, attempt=2)
    assert lab.score("ann") is None
    assert "changed after it was marked" in lab.grade("ann").result.flags[0]
    lab.hand_in("ann", 6, essay="It overfits.")
    assert lab.score("ann") == 7.5


def test_overrides_survive_a_regrade_and_keep_their_history(database, lab):
    lab.configure(**LATE)
    lab.hand_in("ann", 4, "2027-03-05 10:00")
    assert [lab.staff("override", "ann", "code", 6, "unfair test") for _ in range(2)] == [1, 0]
    attempt = lab.grade("ann").attempt
    attempt.result.score = attempt.result.questions[0].score = 2
    attempts.finish(lab.book, lab.assignment, [(attempt, attempt.result)], "v2")
    assert (lab.grade("ann").raw_score, lab.score("ann")) == (2, 5)
    lab.staff("override", "ann", score=9, comment="appeal")
    lab.hand_in("ann", "fault")
    assert (lab.grade("ann").result.status, lab.score("ann")) == ("graded", 9)
    assert "made on other work" in lab.grade("ann").result.flags[-1]
    lab.staff("override", "ann", comment="withdrawn")
    assert (lab.grade("ann").result.score, lab.grade("ann").final) == (None, False)
    assert [mark.score for mark in lab.grade("ann").marks] == [6, 9, None]


@pytest.mark.parametrize(
    ("mark", "message"),
    [
        (("mark", "ann", "essay", 2.5), "from 0 to 2, not 2.5"),
        (("mark", "ann", "essay", float("nan")), "from 0 to 2"),
        (("mark", "ann", "code", 1), "use an override"),
        (("mark", "ann", "esay", 1), "Did you mean 'essay'"),
        (("mark", "ann", "essay", 1, "\0"), "must be text"),
        (("mark", "ann", "essay", 1, "", "", 2), "has no attempt 2"),
        (("override", "ann", "", 5), "needs a reason"),
        (("extension", "ann", "", None, "", "2026-03-06"), "not after the deadline"),
    ],
)
def test_marks_that_cannot_be_meant(lab, mark, message):
    lab.configure(**LATE)
    lab.hand_in("ann", 4)
    with pytest.raises(AutograderError, match=message):
        lab.staff(*mark)
    assert lab.grade("ann").marks == []


def test_a_case_with_new_parameters_is_said_to_have_changed():
    def result(score, case, verdict):
        question = Question("q", score, 1, checks=[CheckResult(case, "Large.", verdict)])
        return Result("ann", "graded", score, 1, [question])

    said = regrade_changes.differences(result(0, "t[1000]", "wrong"), result(1, "t[10]", "passed"))
    assert [*said] == ['q 0 -> 1: passes the changed "Large."']
