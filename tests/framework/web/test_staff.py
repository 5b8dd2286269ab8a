import csv
import re

import pytest
import requests
from support import autograder, write
from web.driver import Person, Server, fields, words
from web.lms import until
from web.marking_support import first_answer, hand_in_essay, send, store
from web.sample import CONFIG, MEAN, RIGHT, feedback, make_course, suite

from autograder.course.layout import Course
from autograder.gradebook import enrolments
from autograder.gradebook.database import Gradebook
from autograder.result import Hold, Question, Result


def item(name, points, text):
    """A row of the rubric's form."""
    return {f"points-{name}": points, f"text-{name}": text}


def withdraw_newest(staff, page):
    return send(staff, page, withdraw=fields(staff.get(page).text)["withdraw"])


def test_staff_see_and_change_only_their_own_class(school):
    hand_in_essay(school.student("ada", "essay"), "Mine")
    staff = school.staff("essay")
    [ada], answer = staff.students(), first_answer(staff)
    staff.post(answer, score="1", comment="A private remark")
    send(staff, "marking/why", **item("new", "1", "A private remark too"))
    for place in ({"course": f"{school.course}b"}, {"lms": school.other_canvas}):
        hand_in_essay(school.student("bob", "essay", **place), "Theirs")
        stranger = school.staff("essay", **place)
        assert ada not in stranger.students() and stranger.students(q="ada") == []
        assert "Ada" not in words(stranger.get("report"))
        assert "private remark" not in stranger.get(first_answer(stranger)).text
        assert "Ada" not in words(stranger.get(stranger.url.partition("staff/")[0]))
        theirs = f"marking/why?of={ada.split('-')[1]}"
        for path in (
            f"student?id={ada}",
            f"files.zip?id={ada}",
            answer,
            f"{answer}/student",
            theirs,
        ):
            assert stranger.get(path).status_code == 404
        change = {"kind": "override", "question": "", "score": "0", "reason": "None"}
        assert stranger.post(f"student?id={ada}", **change).status_code == 404
        assert stranger.post(answer, score="0").status_code == 404
        assert stranger.get(staff.url).status_code == 401
    assert "Ada" in words(staff.get("report"))


def test_marks_extensions_and_overrides_reach_the_student_and_the_lms(school):
    ada, staff = hand_in_essay(school.student("ada", "essay"), "It sums."), school.staff("essay")
    answer, page = first_answer(staff), f"student?id={staff.students()[0]}"
    anonymous = staff.get(answer)
    assert "It sums." in anonymous.text and not re.search(r"Ada|lti-\d", anonymous.text)
    assert "move the mean? The reference's answer Every value counts." in words(anonymous)
    assert "Ada" in words(staff.get(answer, names=1))
    for score in ("5", "-1", "nan", "good", ""):
        refused = staff.post(answer, score=score, comment="Keep my typing")
        assert refused.status_code == 400 and "Keep my typing" in refused.text
    assert "1 of 1 marked" in words(staff.post(answer, score="2,5", comment="Say more."))
    until(lambda: school.grade(assignment="essay") == 35)  # 8.5, less 5 for being late
    assert "Say more." in words(ada.get("attempts/1"))
    assert send(staff, page, kind="extension", until="soon").status_code == 400
    send(staff, page, kind="extension", until="2999-01-01", reason="Illness")
    until(lambda: school.grade(assignment="essay") == 85)
    assert send(staff, page, kind="override", question="mean", score="1").status_code == 400
    send(staff, page, kind="override", question="mean", score="1", reason="Suspicious")
    until(lambda: school.grade(assignment="essay") == 35)
    assert not re.search("Illness|Suspicious", ada.get().text + ada.get("attempts/1").text)
    shown = withdraw_newest(staff, page)
    assert "3.5 / 10" not in words(shown) and "8.5 / 10" in words(shown)


def test_a_mark_stays_with_the_answer_that_was_read(school):
    ada, staff = hand_in_essay(school.student("ada", "essay"), "First"), school.staff("essay")
    answer = first_answer(staff)
    hand_in_essay(ada, "Second", attempt=2)
    following = staff.post(answer, score="4")
    assert "Second" in following.text and "0 of 1 marked" in words(following)


def test_an_override_without_work_is_sent_and_cleared(school):
    school.student()
    staff = school.staff()
    page = f"student?id={staff.students()[0]}"
    send(staff, page, kind="override", question="", score="7", reason="Oral exam")
    until(lambda: school.grade() == 70)
    withdraw_newest(staff, page)
    until(lambda: school.grade() is None)


def test_a_ta_marks_on_a_laptop_beside_the_command_line(tmp_path):
    course = make_course(tmp_path)
    write(course, {"in/ada.py": RIGHT, "in/bob.py": MEAN})
    autograder("grade", "stats", "in", "--out", "out", "--jobs", "1", cwd=course)
    server = Server(course, "--jobs", "1")
    try:
        link = server.sign_in_link()
        for path in ("/", "/class/0/", "/class/0/staff/stats/", "/sign-in/guess"):
            assert requests.get(server.url + path).status_code == 401
        ta = Person().sign_in(link, "stats")
        assert requests.get(link).status_code == 401
        assert {(c.has_nonstandard_attr("HttpOnly"), c.secure) for c in ta.http.cookies} == {
            (True, False)
        }
        assert ta.students(sort="score") == ["bob", "ada"]
        assert "def mean" in words(ta.get("student", id="bob"))

        with Gradebook(Course(course)) as book:
            names = {f"s/{n:03}": f"Student {n:03}" for n in range(120)} | {"kim": "김민준"}
            enrolments.enrol(book, Course(course).assignment("stats"), names)
        pages = [ta.students(page=n) for n in (1, 2, 3)]
        assert [len(page) for page in pages] == [50, 50, 23] and len({*sum(pages, [])}) == 123
        assert ta.students(q="민준") == ["kim"] and ta.students(q="007 STUDENT") == ["s/007"]
        assert ta.students(q="%") == [] and ta.students(show="graded", page="x") == ["ada", "bob"]

        write(course, {"tests/hidden/stats/test_stats.py": "import nothing_of_the_kind"})
        ta.post("regrade")
        until(lambda: "Nothing can be graded" in words(ta.get()))
        for path in ("", "student?id=bob", "marking", "held", "report", "passback"):
            assert "2 results are out of date" in words(ta.get(path))
        assert "2 out of date" in words(ta.get(f"{server.url}/class/0/"))
        write(course, {"grading.yml": "assignments: ["})
        assert "last good version is in use" in words(ta.get())
        server.kill()  # the regrade must go on without being asked for again
        write(course, {"grading.yml": CONFIG.replace("mean: 6, spread: 4", "mean: 1, spread: 9")})
        write(course, {"tests/hidden/stats/test_stats.py": suite("mean", "spread")})
        server.start()
        until(lambda: "up to date" in words(ta.get(regrading=1)))
        assert "1 / 10" in words(ta.get("student", id="bob"))
        autograder("discard", "stats", write(tmp_path / "wrong", {"bob.py": MEAN}), cwd=course)
        assert ta.students(show="graded") == ["ada"]
    finally:
        server.stop()


def test_an_overridden_question_takes_no_mark_and_does_not_say_passed(school):
    ada = school.student("ada", "essay")
    ada.upload("def mean(x):\n    return 0\nwhy = 'Mine'", "essay.py")
    feedback(ada, 1)
    staff = school.staff("essay")
    answer, page = first_answer(staff), f"student?id={staff.students()[0]}"
    for question, score in (("why", "3"), ("mean", "6")):
        send(staff, page, kind="override", question=question, score=score, reason="Oral exam")
    assert "Set by staff" in words(staff.get(page)) and "Passed" not in words(staff.get(page))
    assert "a mark does not count" in words(staff.get(answer))
    refused = send(staff, answer, score="1", comment="Keep my typing")
    assert "Withdraw the override first" in words(refused) and "Keep my typing" in refused.text


def test_a_rubric_item_that_a_colleague_changed_is_not_replaced(school):
    hand_in_essay(school.student("ada", "essay"), "Mine")
    staff = school.staff("essay")
    send(staff, "marking/why", **item("new", "+1", "Right"))
    seen = fields(send(staff, "marking/why", **item("new", "1", "Clear")).text)["rubric"]
    send(staff, first_answer(staff), item="0")
    form = {"rubric": seen, "start": "zero", **item(0, "+1", "Right"), **item(1, "+1", "Clear")}
    assert "1 mark changed" in words(staff.post("marking/why", **form | item(0, "2,5", "Right")))
    for late in (item(0, "3", "Right"), {"remove-0": "on"}):
        assert staff.post("marking/why", **form | late).status_code == 409
    assert "No mark changed" in words(staff.post("marking/why", **form | item(1, "2", "Clear")))
    assert "Answer 1 2.5 A" in words(staff.get("marking/why", item=0))


@pytest.fixture(scope="module")
def laptop(tmp_path_factory):
    """A server whose gradebook the tests fill directly, and a TA signed in to it."""
    course = make_course(tmp_path_factory.mktemp("laptop"))
    write(
        course, {"grading.yml": CONFIG.replace("essay:", "essay:\n    groups: {red: [ann, bob]}")}
    )
    server = Server(course, "--jobs", "1")
    yield server, Person().sign_in(server.sign_in_link(), "essay")
    server.stop()


def stored_essay(server, student, mean, holds=(), name=""):
    why = Question("why", 0, 4, marked_by_staff=True)
    result = Result(student, "graded", mean.score, 10, [mean, why], holds=list(holds))
    store(server.course, "essay", result, {"essay.py": repr((mean, holds)).encode()}, name)


def test_a_groups_history_shows_the_extension_that_is_in_force(laptop):
    server, ta = laptop
    stored_essay(server, "ann", Question("mean", 6, 6))
    server.command("extend", "essay", "ann", "3 days")
    server.command("extend", "essay", "bob", "1 day")
    page = words(ta.get("student?id=bob"))
    assert "until 5 Mar 2020, 23:59 KST A later deadline holds" in page
    assert "for ann: until 7 Mar 2020, 23:59 KST In force" in page
    refused = send(ta, "student?id=bob", kind="extension", until="2020-03-06")
    assert "not after this student's deadline" in words(refused)
    anns = re.findall(r'name="withdraw" value="(\d+)"', refused.text)[1]
    assert "until 5 Mar 2020, 23:59 KST In force" in words(
        send(ta, "student?id=bob", withdraw=anns)
    )


def test_from_a_mistake_in_the_report_to_all_who_made_it(laptop):
    server, ta = laptop
    for n in range(55):
        wrong = Question("mean", 0, 6, diagnosis="It sums.", mistake="summed")
        stored_essay(server, f"summer{n}", wrong)
    group = re.search(r'report/(\w+)">All 55', ta.get("report").text)[1]
    pages = [ta.get(f"report/{group}", page=n).text for n in (1, 2)]
    assert len(set(re.findall(r"student\?id=(summer\d+)", "".join(pages)))) == 55
    assert ta.post(f"report/{group}", message="Not for a known mistake").status_code == 400


def test_held_students_are_grouped_and_accepted_as_they_were_seen(laptop):
    server, ta = laptop
    missing, two = Hold("missing_package", "It imports tqdm."), Hold("two_files", "a.py or b.py?")
    for student, hold in (("cy", missing), ("dee", missing), ("eve", missing), ("fay", two)):
        stored_essay(server, student, Question("mean", 3, 6), [hold], name=student.title())
    page = ta.get("held")
    assert re.search(
        "not installed here 3 Cy .* Dee .* Eve .* different answers 1 Fay", words(page)
    )
    stored_essay(server, "dee", Question("mean", 1, 6), [missing])  # after the page was drawn
    seen_at = fields(page.text)["seen_at"]
    done = ta.post("held", cause="missing_package", student=["cy", "dee"], seen_at=seen_at)
    assert "accepted for 1 student" in words(done) and "Left out: 1" in words(done)
    assert ta.students(show="held") == ["dee", "eve", "fay"]

    home = f"{server.url}/class/0/"
    assert "Cy cy 3 3" in words(ta.get(home, q="cy")) and "Eve eve 3? 0" in words(
        ta.get(home, q="eve")
    )
    rows = csv.DictReader(ta.get(home, download=1).content.decode("utf-8-sig").splitlines())
    cells = {(row["name"], row["essay"], row["total"], row["not_final"]) for row in rows}
    assert {("Cy", "3", "3", ""), ("Eve", "", "0", "essay")} <= cells


def test_one_message_reaches_all_who_gave_the_same_wrong_answer(laptop):
    server, _ = laptop
    odd = MEAN + "def spread(x):\n    return x[1] ** 0.5 + 17.25\n"
    write(server.course, {"in/gus.py": odd, "in/hal.py": f"{odd}# mine", "in/ivy.py": RIGHT})
    server.command("grade", "stats", "in", "--out", "out", "--jobs", "1")
    ta = Person().sign_in(server.staff_link("Bea"), "stats")
    group = re.search(r'(report/\w+)">All 2', ta.get("report").text)[1]
    assert "Write a message" in words(ta.post(group, message=" "))
    assert "Saved" in words(ta.post(group, message="The spread is a <difference>."))
    until(lambda: "up to date" in words(ta.get(regrading=1)))
    told = ["is a <difference>." in words(ta.get("student", id=s)) for s in ("gus", "hal", "ivy")]
    assert told == [True, True, False]


@pytest.mark.parametrize(
    "options", ["--host 0.0.0.0", "--url http://grader.test", "--url https://grader.test/path"]
)
def test_it_never_serves_plain_http_beyond_loopback(school, options):
    taken = ["--port", school.server.port]  # so that nothing could listen if the check failed
    output = autograder("serve", *taken, *options.split(), cwd=school.server.course, status=1)
    assert "https://" in output
