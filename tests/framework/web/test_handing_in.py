"""What is refused at no cost, what is asked about, and when an assignment closes."""

import http.client
import io
import json
from datetime import UTC, datetime, timedelta
from zipfile import ZipFile

from interop import import_sample
from playwright.sync_api import expect
from support import autograder, notebook
from web.browser import assert_fits, hand_in
from web.driver import words
from web.lms import until
from web.sample import MEAN, RIGHT, feedback

from autograder.course.layout import Course
from autograder.gradebook import staff_decisions
from autograder.gradebook.model import Mark
from autograder.web.screening import Screener, Screening


def hours(count):
    return datetime.now(UTC) + timedelta(hours=count)


def test_a_file_with_no_work_in_it_is_refused_at_no_cost(school, page):
    ada = school.student()
    ada.upload(RIGHT)
    for name, content in [
        ("stats.py", "\n"),
        ("stats.ipynb", notebook("")),
        ("stats.ipynb", json.dumps({"cells": []})),
        ("stats.ipynb", "<html>Saved as a web page</html>"),
        ("stats.py", b"%PDF-1.7\n\xe2\xe3\xcf\xd3\x00"),
        ("dropout.py", "import numpy as np\ndef dropout(x):\n    return x - np.mean(x)\n"),
    ]:
        refused = ada.upload(content, name)
        assert refused.status_code == 400, name
        assert "Your file was not kept" in words(refused) and "Hand in stats.py" in words(refused)
    feedback(ada, 1)
    page.goto(school.canvas.visit("ada", "stats", course=school.course))
    hand_in(page, "\n")
    expect(page.get_by_role("alert")).to_contain_text("no attempt was used")
    expect(page.locator(".score")).to_have_text("10 / 10")
    expect(page.get_by_text("2 of 3 attempts left")).to_be_visible()


def test_the_untouched_starter_code_is_asked_about(school):
    ada = school.student()
    handout = ZipFile(io.BytesIO(ada.get("handout.zip").content))
    for suffix in ("stats.py", "stats.ipynb"):
        [stub] = [name for name in handout.namelist() if name.endswith(suffix)]
        question = ada.upload(handout.read(stub), suffix)
        assert "This looks like the starter code" in words(question)
    assert "3 of 3 attempts left" in words(ada.get())
    assert "Attempt 1 was received" in words(ada.confirm(question))


def test_of_an_old_script_and_a_fixed_notebook_the_student_chooses(school, page):
    old = RIGHT.replace("max(x) - min(x)", "max(x)").encode()
    files = {"stats.py": old, "stats.ipynb": notebook(RIGHT), "notes.txt": b"Kept."}
    page.goto(school.canvas.visit("ada", "stats", course=school.course))
    page.locator("input[type=file]").set_input_files(
        [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()]
    )
    page.get_by_role("button", name="Hand in").click()
    expect(page.get_by_role("radio")).to_have_count(2)
    assert_fits(page)
    page.get_by_label("stats.ipynb").check()
    page.get_by_role("button", name="Hand in").click()
    expect(page.locator(".score")).to_have_text("10 / 10")
    ada = school.student()
    kept = ZipFile(io.BytesIO(ada.get("attempts/1.zip").content))
    assert sorted(kept.namelist()) == ["notes.txt", "stats.ipynb"]

    question = ada.post(files=[("files", each) for each in files.items()])
    assert ada.confirm(question, file="notes.txt").status_code == 400
    same = [("files", ("stats.py", RIGHT)), ("files", ("stats.ipynb", notebook(RIGHT)))]
    assert "Attempt 2 was received" in words(ada.post(files=same))
    assert ada.confirm(question, file="stats.py").status_code == 410


def test_an_upload_that_is_too_hard_to_parse_is_let_through_and_stops_no_other(school):
    stats, screener = Course(school.server.course).assignment("stats"), Screener()
    line = b"mean + 1\n"
    heavy = {f"part{number}.py": line * 200_000 for number in range(10)}
    assert screener.survey(stats, "", heavy) == Screening()
    assert "defines none" in screener.survey(stats, "", {"stats.py": line}).problem
    screener.close()


def test_uploads_to_an_imported_assignment_are_screened_too(tmp_path):
    autograder("import", "nbgrader", import_sample.nbgrader_course(tmp_path / "old"), cwd=tmp_path)
    arrays, screener = Course(tmp_path).assignment("arrays"), Screener()

    def saved(bodies):
        cells = import_sample.nbgrader_cells(bodies)
        return import_sample.save(tmp_path / "work.ipynb", cells).read_bytes()

    right, wrong = saved({}), saved({"gram": "return x @ x.T"})
    assert screener.survey(arrays, "", {"arrays.ipynb": right}) == Screening()
    for content in (b"%PDF-1.7", notebook(""), notebook("def dropout(x):\n    return x")):
        assert screener.survey(arrays, "", {"arrays.ipynb": content}).problem, content
    both = screener.survey(arrays, "", {"arrays.ipynb": wrong, "arrays (1).ipynb": right})
    assert both.choices["arrays (1).ipynb"] == ["arrays.ipynb"] and len(both.choices) == 2
    screener.close()


def test_the_lms_s_lock_closes_a_tab_that_is_already_open(school, page):
    page.goto(school.canvas.visit("ada", "stats", course=school.course, lock=hours(1)))
    expect(page.get_by_text("Closes ")).to_be_visible()
    school.student(lock=hours(-1))  # stands for the time passing
    hand_in(page, RIGHT)
    expect(page.get_by_role("alert")).to_contain_text("not kept. This assignment has closed")
    expect(page.get_by_text("3 of 3 attempts left")).to_be_visible()


def test_due_closes_unless_there_is_an_extension_or_the_lms_has_other_dates(school):
    ada, staff = (
        school.student(assignment="quiz", lms=school.moodle),
        school.staff("quiz", school.moodle),
    )
    assert ada.upload(MEAN, "quiz.py").status_code == 403
    page = f"student?id={staff.students()[0]}"
    staff.post(page, kind="extension", until=hours(1).isoformat(), reason="Ill")
    assert "Attempt 1 was received" in words(ada.upload(MEAN, "quiz.py"))
    bob = school.student("bob", "quiz", due=hours(1))
    assert "Attempt 1 was received" in words(bob.upload(MEAN, "quiz.py"))
    assert "late" not in words(feedback(bob, 1))


def on_time_and_then_late(school, assignment, code):
    """Ada hands in, and then the LMS moves her deadline into the past, but after that attempt."""
    ada = school.student(assignment=assignment, due=hours(1))
    ada.upload(code, f"{assignment}.py")
    feedback(ada, 1)
    due = datetime.now(UTC)
    until(lambda: datetime.now(UTC).replace(microsecond=0) > due)
    return school.student(assignment=assignment, due=due), due


def test_a_late_upload_asks_before_it_replaces_a_better_grade(school, page):
    ada, due = on_time_and_then_late(school, "essay", f"{MEAN}why = 'It sums.'")
    page.goto(school.canvas.visit("ada", "essay", course=school.course, due=due))
    hand_in(page, f"{MEAN}why = 'It adds.'", "essay.py")
    expect(page.locator(".remark")).to_contain_text("attempt 1, which has 6 / 10 so far")
    expect(page.locator(".remark")).to_contain_text("it can earn 5 at most")
    assert_fits(page)
    page.get_by_role("link", name="Keep attempt 1").click()
    expect(page.get_by_text("9 of 10 attempts left")).to_be_visible()

    question = ada.upload(f"{MEAN}why = 'It adds.'", "essay.py")
    assert school.student("bob", "essay").confirm(question).status_code == 410
    assert "Attempt 2 was received" in words(ada.confirm(question))
    assert "no attempt was used" in words(ada.confirm(question))


def test_under_best_each_attempt_is_listed_with_its_own_penalty(school):
    ada, _ = on_time_and_then_late(school, "ranked", MEAN)
    ada.upload(RIGHT, "ranked.py")
    assert "5 / 10" in words(feedback(ada, 2))
    listed = words(ada.get())
    assert "5 after a penalty of 5" in listed and "Attempt 1 of 2 counts: your best" in listed


def test_an_earlier_attempt_keeps_its_mark(school):
    ada, staff = school.student(assignment="essay", due=hours(1)), school.staff("essay")
    ada.upload(f"{MEAN}why = 'It sums.'", "essay.py")
    feedback(ada, 1)
    essay = Course(school.server.course).assignment("essay")
    with school.server.gradebook() as book:
        mark = Mark("mark", staff.students()[0], "why", 3, "Nearly.")
        staff_decisions.add(book, essay, [mark], "Teacher")
    ada.upload(f"{MEAN}why = 'It adds.'", "essay.py")
    assert "Nearly." not in words(feedback(ada, 2))
    first = words(feedback(ada, 1))
    assert "9 / 10" in first and "Nearly." in first


def test_each_refusal_says_that_the_file_was_not_kept(school):
    ada = school.student()
    refusals = [ada.upload(MEAN, token="stale"), ada.upload("#" * 400_000)]
    for number in range(3):
        ada.upload(f"{MEAN}# {number}", follow=False)
    refusals.append(ada.upload(RIGHT))
    assert "tell the course staff" in words(refusals[-1])
    ada.http.cookies.clear()
    refusals.append(ada.upload(RIGHT))
    assert [page.status_code for page in refusals] == [403, 413, 429, 401]
    assert all("Your file was not kept" in words(page) for page in refusals)

    connection = http.client.HTTPConnection("127.0.0.1", school.server.port, timeout=60)
    connection.request("POST", "/class/1/work/stats/", headers={"Content-Length": str(10**10)})
    reply = connection.getresponse()
    assert reply.status == 413 and b"Your file was not kept" in reply.read()
    connection.close()
