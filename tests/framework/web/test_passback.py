import threading
from datetime import UTC, datetime, timedelta

import pytest
import requests
from support import write
from web.driver import Person, Server, fields, words
from web.lms import CANVAS_SUBMISSION, INSTRUCTOR, Lms, until
from web.sample import CONFIG, MEAN, RIGHT, feedback, make_course

from autograder.course.layout import Course
from autograder.gradebook import attempts, grades
from autograder.gradebook.database import Gradebook
from autograder.result import Hold
from autograder.web.lti import protocol
from autograder.web.lti.platforms import Registry


@pytest.mark.parametrize("system", ["canvas", "moodle"])
def test_each_change_arrives_under_the_lms_s_rules(school, system):
    lms = getattr(school, system)
    refused = len(lms.refusals)
    ada, staff = school.student(lms=lms), school.staff(lms=lms)
    ada.upload(MEAN)
    until(lambda: school.grade(lms=lms) == 60)
    ada.upload(RIGHT)
    until(lambda: school.grade(lms=lms) == 100)
    page = f"student?id={staff.students()[0]}"
    staff.post(page, kind="override", question="", score="0", reason="Copied")
    until(lambda: school.grade(lms=lms) == 0)
    assert lms.refusals[refused:] == []
    assert [post[CANVAS_SUBMISSION]["new_submission"] for post in lms.posts[-3:]] == [1, 1, 0]
    assert lms.posts[-1]["submission"] == lms.posts[-2]["submission"]


def test_two_schools_with_one_issuer_and_one_user_id_stay_apart(school):
    here, there = school.student(), school.student(lms=school.other_canvas)
    here.upload(MEAN)
    until(lambda: school.grade() == 60)
    there.upload(RIGHT)
    until(lambda: school.grade(lms=school.other_canvas) == 100)
    assert school.grade() == 60 and school.other_canvas.refusals == []
    assert "Attempt 1" in words(there.get()) and "Attempt 2" not in words(there.get())


def test_a_grade_arrives_after_canvas_s_own_attempts_run_out_or_its_token_is_revoked(school):
    school.canvas.allowed_attempts = 1
    ada = school.student()
    ada.upload(MEAN)
    until(lambda: school.grade() == 60)
    school.canvas.tokens.clear()
    ada.upload(RIGHT)
    until(lambda: school.grade() == 100)


@pytest.mark.parametrize("status", [503, 302])
def test_staff_see_failures_and_only_the_newest_grade_is_sent(school, status):
    lms = school.moodle
    lms.outage = status
    user = f"ada{status}"
    ada, staff = school.student(user, lms=lms), school.staff(lms=lms)
    ada.upload(RIGHT)
    until(lambda: f"The LMS answered {status}" in words(staff.get("passback")))
    assert "<b>down" not in staff.get("passback").text
    elsewhere = school.staff(lms=lms, course=f"{school.course}b")
    assert "nothing has failed" in words(elsewhere.get("passback"))
    ada.upload(MEAN)
    feedback(ada, 2)
    lms.outage = None
    staff.post("passback")
    until(lambda: "nothing has failed" in words(staff.get("passback")))
    until(lambda: school.grade(user, lms=lms) == 60)
    assert [post["scoreGiven"] for post in lms.posts if post["userId"] == user] == [6]


def posts_for(lms, user):
    return [post for post in lms.posts if post["userId"] == user]


@pytest.mark.parametrize("system", ["canvas", "moodle"])
def test_a_typed_grade_stays_until_staff_say_otherwise(school, system):
    lms = getattr(school, system)
    ada, staff = school.student(lms=lms), school.staff(lms=lms)
    ada.upload(MEAN)
    until(lambda: school.grade(lms=lms) == 60)
    school.type_grade(85, lms=lms)
    ada.upload(RIGHT)
    until(lambda: "Replace 85% with ours" in words(staff.get("passback")))
    assert school.grade(lms=lms) == 85
    if system == "canvas":
        link = fields(staff.get("passback").text)["overwrite"]
        staff.post("passback", overwrite=link)
    else:  # there an override has to be lifted in the LMS
        school.type_grade(None, lms=lms)
        staff.post("passback")
    until(lambda: school.grade(lms=lms) == 100)
    until(lambda: "nothing has failed" in words(staff.get("passback")))


def test_where_the_column_cannot_be_read_a_typed_grade_survives_what_canvas_allows(school):
    ada, bob = (
        school.student("blind-ada", readable=False),
        school.student("blind-bob", "essay", readable=False),
    )
    school.type_grade(85, "blind-ada")
    school.type_grade(85, "blind-bob", "essay")
    ada.upload(MEAN)  # a first score
    bob.upload(f"{MEAN}why = 'It sums.'", "essay.py")  # a post with no score
    until(lambda: posts_for(school.canvas, "blind-ada") and posts_for(school.canvas, "blind-bob"))
    assert school.grade("blind-ada") == school.grade("blind-bob", "essay") == 85


def test_where_the_column_cannot_be_read_a_better_score_still_arrives(school):
    ada = school.student(readable=False)
    ada.upload(MEAN)
    until(lambda: school.grade() == 60)
    ada.upload(RIGHT)
    until(lambda: school.grade() == 100)


def test_a_late_penalty_is_taken_once(school):
    school.canvas.late_policy = 10
    due = datetime.now(UTC) - timedelta(hours=5)
    school.student(due=due).upload(RIGHT)  # we have no penalty for this one, so Canvas's applies
    school.student(assignment="essay", due=due).upload(f"{MEAN}why = 'It sums.'", "essay.py")
    staff = school.staff("essay")
    until(lambda: staff.students(show="to_mark"))
    page = f"student?id={staff.students()[0]}"
    staff.post(page, kind="override", question="why", score="4", reason="Read on paper")
    until(lambda: school.grade() != "nothing")
    until(lambda: school.grade(assignment="essay") not in ("nothing", None))
    assert (school.grade(), school.grade(assignment="essay")) == (90, 50)


def test_grades_arrive_although_canvas_s_clock_is_behind(school):
    school.canvas.clock = -55
    school.canvas.tokens.clear()
    school.student().upload(MEAN)
    until(lambda: school.grade() == 60)


def test_a_held_score_is_provisional_and_stays_out_of_the_lms_until_accepted(school):
    ada, staff = school.student(), school.staff()
    ada.upload(MEAN)
    until(lambda: school.grade() == 60)
    [student], stats = staff.students(), Course(school.server.course).assignment("stats")
    with school.server.gradebook() as book:
        attempt = grades.read_one(book, stats, student).attempt
        attempt.result.holds.append(Hold("missing_package", "The grader lacks tqdm."))
        attempts.finish(book, stats, [(attempt, attempt.result)], stats.version(), force=True)
    until(lambda: school.grade() is None)
    assert "Provisional" in words(ada.get()) and "lacks tqdm" in words(ada.get("attempts/1"))
    until(lambda: "held until staff accept it" in words(staff.get("passback")))
    school.server.command("accept", "stats", student)
    until(lambda: school.grade() == 60)
    assert "Provisional" not in words(ada.get())


def test_an_lms_that_hangs_is_given_up_on(school, monkeypatch):
    release = threading.Event()
    school.moodle.outage = lambda: release.wait(30)
    monkeypatch.setattr(protocol, "TIMEOUT", 0.3)
    registry = Registry(school.server.course)
    tool = protocol.Tool(registry.find(school.moodle.issuer, None), registry.keys())
    with pytest.raises(requests.Timeout):
        tool.post_score(f"{school.moodle.url}/items/none", protocol.Grade())
    release.set()


def test_a_killed_server_loses_nothing_and_a_delayed_score_cannot_undo_a_newer_one(tmp_path):
    lms = Lms("moodle")
    server = Server(make_course(tmp_path, lms), "--jobs", "1")
    server.connect(lms)
    held, release = threading.Event(), threading.Event()
    try:
        ada = Person().launch(lms, "ada", "stats")
        lms.outage = lambda: held.set() or release.wait(120)
        ada.upload(MEAN)
        assert held.wait(60)
        slow = RIGHT.replace("    return max", "    import time; time.sleep(1)\n    return max")
        assert ada.upload(slow, follow=False).status_code == 303
        ada.get()  # meanwhile the attempt is claimed
        server.kill()
        lms.outage = None
        server.start()
        until(lambda: lms.grades.get(("c1.stats", "ada")) == 100, 45)
        release.set()  # the dead server's request gets through at last
        until(lambda: lms.refusals)
        assert lms.grades["c1.stats", "ada"] == 100
        assert "10 / 10" in words(ada.get("attempts/2"))
        policy = "title: Summary statistics\n    due: 2020-01-01\n    late_penalty: 25%"
        write(tmp_path, {"grading.yml": CONFIG.replace("title: Summary statistics", policy)})
        until(lambda: lms.grades["c1.stats", "ada"] == 75)
        reweighted = CONFIG.replace("mean: 6, spread: 4", "mean: 60, spread: 40")
        write(tmp_path, {"grading.yml": reweighted})  # without the penalty, but out of date
        staff = Person().launch(lms, "teacher", "stats", roles=[INSTRUCTOR])
        until(lambda: "Not sent: the tests have changed" in words(staff.get("passback")))
        assert lms.grades["c1.stats", "ada"] == 75
        assert all("out of date" in words(ada.get(page)) for page in ("", "attempts/2"))
        staff.post("regrade")
        until(lambda: lms.grades["c1.stats", "ada"] == 100)
    finally:
        release.set()
        lms.close()
        server.stop()
    course = Course(tmp_path)
    with Gradebook(course) as book:
        [grade] = grades.read(book, course.assignment("stats"))
        assert len(attempts.history(book, grade.attempt)) == 2  # the second is the regrade's
