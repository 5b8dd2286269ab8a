import io
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from zipfile import ZIP_DEFLATED, ZipFile

import requests
from support import notebook
from web.driver import words
from web.lms import INSTRUCTOR, until
from web.sample import HIDDEN_INPUT, MEAN, PRYING, RIGHT, feedback

from autograder.course.layout import Course
from autograder.files.submission import Submission
from autograder.gradebook import attempts, grades
from autograder.gradebook.database import Gradebook

STAFF_PAGES = ("", "student?id={}", "files.zip?id={}", "report", "passback", "marking")
STAFF_FORMS = ("regrade", "student?id={}", "passback", "marking/why/1")


def zipped(files):
    data = io.BytesIO()
    with ZipFile(data, "w", ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def test_upload_receipt_feedback_and_history(school):
    ada = school.student()
    assert "Attempt 1 was received" in words(ada.upload(MEAN, "stats (2).py"))
    ada.upload(zipped({"work/stats.ipynb": notebook(RIGHT)}), "work.zip")
    assert "10 / 10" in words(feedback(ada, 2))
    first = words(feedback(ada, 1))
    assert "6 / 10" in first and "Attempt 2 counts, not this one" in first
    assert "1 of 3 attempts left" in words(ada.get())
    returned = ZipFile(io.BytesIO(ada.get("attempts/1.zip").content))
    assert returned.read("stats (2).py").decode() == MEAN


def test_the_handout_holds_no_answer(school):
    stats = Course(school.server.course).assignment("stats")
    version = stats.version()
    handout = ZipFile(io.BytesIO(school.student().get("handout.zip").content))
    assert stats.version() == version
    [stub] = [name for name in handout.namelist() if name.endswith("stats.py")]
    assert b"def spread" in handout.read(stub) and b"ptp" not in handout.read(stub)


def test_hidden_details_are_for_staff_only(school):
    ada, staff = school.student(), school.staff()
    ada.upload(PRYING)
    feedback(ada, 1)
    ada.upload(PRYING + "# again")
    for page in (feedback(ada, 2), ada.get("attempts/1"), ada.get()):
        assert "7.391" not in page.text and f"{HIDDEN_INPUT}." not in page.text
    shown = staff.get("student", id=staff.students()[0]).text
    assert "7.391" in shown or f"{HIDDEN_INPUT}." in shown


def test_a_student_reaches_nobody_else_and_no_staff_page(school):
    ada, bob, staff = school.student(), school.student("bob"), school.staff()
    ada.upload(RIGHT)
    ada_id = staff.students(q="ada")[0]
    for path in ("attempts/1", "attempts/1.zip", "attempts/0"):
        assert bob.get(path, id=ada_id).status_code == 404
    for path in STAFF_PAGES:
        assert staff.get(path.format(ada_id)).ok
        assert bob.get(staff.url + path.format(ada_id)).status_code == 403
        assert requests.get(staff.url + path.format(ada_id)).status_code == 401
    for path in STAFF_FORMS:
        assert bob.post(staff.url + path.format(ada_id)).status_code == 403
    for path in ("", "handout.zip", "attempts/1"):
        assert requests.get(ada.url + path).status_code == 401
        assert bob.get(bob.url.replace("stats", "essay") + path).status_code == 404


def test_a_session_is_good_for_its_own_class_only(school):
    staff = school.staff()
    school.student(course=f"{school.course}b")
    tutor = school.student("tutor", roles=[INSTRUCTOR])
    tutor.launch(school.canvas, "tutor", "stats", course=f"{school.course}b")
    assert tutor.get(staff.url).ok
    assert tutor.get(tutor.url.replace("/work/", "/staff/")).status_code == 403
    secret = next(c.value for c in staff.http.cookies if c.name.startswith("session"))
    for class_id in ("0", tutor.url.split("/")[4]):
        address = f"{school.server.url}/class/{class_id}/staff/stats/"
        assert requests.get(address, cookies={"session": secret}).status_code == 401


def test_forms_from_elsewhere_are_refused(school):
    ada, bob, staff = school.student(), school.student("bob"), school.staff()
    for token in (None, "", "é", bob.token):
        assert ada.upload(RIGHT, token=token).status_code == 403
        assert staff.post("regrade", token=token).status_code == 403
    assert ada.upload(RIGHT, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert "3 of 3 attempts left" in words(ada.get())
    assert "frame-ancestors 'self' http://127" in ada.get().headers["Content-Security-Policy"]


def test_signing_out_ends_the_session_on_the_server(school):
    ada = school.student()
    cookies = ada.http.cookies.get_dict()
    assert ada.post(ada.url.replace("work/stats/", "sign-out")).ok
    assert requests.get(ada.url, cookies=cookies).status_code == 401


def test_limits_hold_under_concurrent_uploads(school):
    for assignment, allowed, reason in (
        ("stats", 3, "no attempts left"),
        ("essay", 2, "2 an hour"),
    ):
        ada = school.student(assignment=assignment)
        with ThreadPoolExecutor(8) as pool:
            sent = [pool.submit(ada.upload, f"{MEAN}# {n}", follow=False) for n in range(8)]
        statuses = sorted(job.result().status_code for job in sent)
        assert statuses == [303] * allowed + [429] * (8 - allowed)
        assert reason in words(ada.get())
        assert ada.get(f"attempts/{allowed + 1}").status_code == 404


def test_repeats_and_bad_uploads_cost_no_attempt(school):
    ada = school.student()
    for name, content, status, reason in [
        ("stats.py", "#" * 250_000, 413, "more than 0.2 MB"),
        ("stats.py", "#" * 400_000, 413, "more than 0.2 MB"),
        ("work.zip", zipped({"stats.py": "#" * 400_000}), 413, "more than 0.2 MB"),
        ("work.zip", zipped({"../stats.py": RIGHT}), 400, "leaves its folder"),
        ("work.zip", b"not a zip", 400, "not a readable archive"),
        ("stats.pdf", b"%PDF", 400, "no code"),
        ("stats.py", b"", 400, "no code"),
        ("", b"", 400, "no code"),
    ]:
        page = ada.upload(content, name)
        assert page.status_code == status and reason in words(page)
    ada.upload(RIGHT)
    assert "no attempt was used" in words(ada.upload(RIGHT))
    assert "2 of 3 attempts left" in words(ada.get())


def test_a_large_notebook_and_its_helper_go_in_together(school):
    ada = school.student(assignment="essay")
    cells = notebook("from helper import mean as given", "def mean(x):\n    return given(x)")
    heavy = cells.replace(b"{", b'{"metadata": {"plot": "' + b"A" * 15_000_000 + b'"}, ', 1)
    ada.post(files=[("files", ("C:\\work\\과제.ipynb", heavy)), ("files", ("helper.py", MEAN))])
    shown = words(feedback(ada, 1))
    assert "6 / 6" in shown and "과제.ipynb" in shown
    staff = school.staff("essay")
    assert "def mean ( x ): return given" in words(staff.get("student", id=staff.students()[0]))


def test_odd_addresses_get_a_plain_refusal(school):
    staff, huge = school.staff("essay"), "9" * 30
    for path in (f"marking/why/{huge}", "marking/mean/1", "student", "student?id=%00", "../gone/"):
        assert staff.get(path).status_code in (400, 404)
    for path in ("/nothing", f"/class/{huge}/", "/lti/launch", "/lti/proceed", "/static/../app.py"):
        assert 400 <= staff.get(school.server.url + path).status_code < 500
    assert staff.get(page=huge, sort="?", show="?").ok


def test_a_grader_fault_costs_no_attempt_and_is_not_passed_back(school):
    ada, bob, staff = school.student(), school.student("bob"), school.staff()
    ada.upload(MEAN)
    until(lambda: school.grade() == 60)
    course, student = Course(school.server.course), staff.students(q="ada")[0]
    stats = course.assignment("stats")
    with Gradebook(course) as book:
        work = Submission(student, lambda: {"stats.py": RIGHT.encode()}, "Ada", datetime.now(UTC))
        attempts.add(book, stats, [work])
        fault = stats.ungraded(student, "grader_fault", "The disk was full.")
        attempt = grades.read_one(book, stats, student).attempt
        attempts.finish(book, stats, [(attempt, fault)], stats.version())
    bob.upload(MEAN)
    until(lambda: school.grade("bob") == 60)  # so passback has seen the fault too
    assert school.grade() == 60
    assert "2 of 3 attempts left" in words(ada.get())
    assert staff.students(show="grader_fault") == [student]
    staff.post("regrade")
    until(lambda: school.grade() == 100)


def test_names_and_code_stay_text(school):
    markup = "<img src=x onerror=alert(1)>"
    ada, staff = school.student(assignment="essay", name=markup), school.staff("essay")
    ada.upload(f'{MEAN}why = "{markup}"', f"{markup}.py")
    pages = [feedback(ada, 1), ada.get(), staff.get(), staff.get(q=markup), staff.get("report")]
    for page in [*pages, staff.get("student", id=staff.students()[0])]:
        assert "&lt;img" in page.text and "<img" not in page.text
