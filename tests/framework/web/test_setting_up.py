"""Dynamic Registration, the approval of courses, and a teacher's trial."""

import threading
from types import SimpleNamespace

import pytest
import requests
from playwright.sync_api import expect
from web.browser import assert_fits, hand_in
from web.driver import Person, words
from web.lms import INSTRUCTOR, LEARNER, TEST_STUDENT, TOOL, Lms, until
from web.sample import HIDDEN_INPUT, MEAN, PRYING

from autograder.course.layout import Course
from autograder.web import readiness
from autograder.web.lti import registration
from autograder.web.lti.platforms import Registry
from autograder.web.site import Site


@pytest.fixture
def stranger(school, request):
    """An LMS that the server has not heard of, with the issuer of one that hosts itself."""
    lms = Lms(getattr(request, "param", "moodle"), f"client-{school.course}")
    lms.issuer = lms.url
    yield lms
    lms.close()


def new_link(server):
    with server.gradebook() as book:
        return registration.new_link(book, server.url)


def waiting_class(lms, **options):
    """A teacher's launch is turned away. Returns the number that it tells them to pass on."""
    teacher = Person()
    page = teacher.finish(teacher.begin(lms, "teacher", "stats", roles=[INSTRUCTOR], **options))
    assert page.status_code == 403 and "session" not in teacher.http.cookies
    return words(page).split("autograder lti approve ")[1].split()[0]


@pytest.mark.parametrize("stranger", ["canvas", "moodle"], indirect=True)
def test_from_one_pasted_address_to_a_grade(school, stranger, page):
    server = school.server
    link = server.command("lti", "link").split()[-1]
    stranger.frame = stranger.registration_address(link)
    page.add_init_script("addEventListener('message', event => window.heard = event.data)")
    page.goto(f"{stranger.url}/course")
    expect(page.frame_locator("iframe").get_by_role("heading")).to_have_text("Registered")
    page.wait_for_function("window.heard?.subject == 'org.imsglobal.lti.close'")
    assert requests.get(stranger.frame).status_code == 403
    [asked] = stranger.registered
    assert "name" in asked[TOOL]["claims"] and "result.readonly" in asked["scope"]

    server.connect(stranger, approve=False)
    number = waiting_class(stranger)
    page.goto(stranger.page("ada", "stats"))
    expect(page.frame_locator("iframe").get_by_role("heading")).to_have_text("Waiting for approval")
    assert f"Class {number}, 'Machine Learning C1': WAITING" in server.command("lti", "list")
    server.command("lti", "approve", number)
    page.goto(stranger.page("ada", "stats"))
    hand_in(page.frame_locator("iframe"), MEAN)
    until(lambda: stranger.grades == {("c1.stats", "ada"): 60})


def test_a_registration_that_is_refused_changes_nothing_and_spares_the_link(school, stranger):
    link, registry = new_link(school.server), Registry(school.server.course)
    before, address = registry.platforms(), stranger.registration_address(link)
    for changes, reason in [
        ({"issuer": school.moodle.issuer}, "calls itself"),
        ({"issuer": "https://canvas.instructure.com"}, "calls itself"),
        ({"issuer": stranger.url[:-1]}, "calls itself"),
        ({"issuer": "http:"}, "calls itself"),
        ({"jwks_uri": stranger.url.replace("http:", "ftp:")}, "https://"),
        ({"token_endpoint": None}, "not one for LTI"),
        ({"registration_endpoint": f"{stranger.url}/nothing"}, "answered 404"),
    ]:
        stranger.configuration = changes
        page = requests.get(address)
        assert not page.ok and reason in words(page)
    stranger.configuration = {}
    assert "Paste this address" in words(requests.get(link))
    assert requests.get(stranger.registration_address(f"{link}x")).status_code == 403
    assert (registry.platforms(), stranger.registered) == (before, [])
    assert requests.get(address).ok

    registered = registry.platforms()
    stranger.configuration = {"jwks_uri": f"{stranger.url}/other-keys"}
    assert requests.get(stranger.registration_address(new_link(school.server))).status_code == 409
    assert registry.platforms() == registered


def test_a_copied_course_waits_once_its_signature_verifies_and_then_works(school, stranger):
    server = school.server
    assert requests.get(stranger.registration_address(new_link(server))).ok
    stranger.client_id, stranger.deployment = "copied", "d2"
    server.connect(stranger, approve=False)
    forger = Person()
    form = forger.begin(stranger, "teacher", "stats", course="forged")
    forged = stranger.resign(form["id_token"], {}, key="forger")
    assert forger.finish(form | {"id_token": forged}).status_code == 400
    number = waiting_class(stranger, pick=True)
    assert "FORGED" not in server.command("lti", "list")

    server.command("lti", "approve", number)
    ada = Person().launch(stranger, "ada", "stats")
    ada.upload(MEAN)
    until(lambda: stranger.grades == {("c1.stats", "ada"): 60})
    assert waiting_class(stranger, course="c2") != number
    server.command("lti", "approve", "--withdraw", number)
    assert ada.get().status_code == 401 and waiting_class(stranger) == number
    assert "no class 9999" in server.command("lti", "approve", 9999, status=1)


def test_a_teacher_s_trial_is_graded_but_not_kept(school, page):
    lms = school.moodle
    school.staff(lms=lms)
    page.goto(lms.visit("teacher", "stats", course=school.course))  # "Switch role to Student"
    expect(page.get_by_text("You are trying this as a student")).to_be_visible()
    hand_in(page, PRYING)
    expect(page.locator(".score")).to_have_text("6 / 10")
    assert_fits(page)
    assert f"{HIDDEN_INPUT}." not in page.content() and "7.391" not in page.content()

    school.student(lms=lms).upload(MEAN)
    until(lambda: school.grade(lms=lms) == 60)
    staff = school.staff(lms=lms)
    assert len(staff.students()) == 1 and school.grade("teacher", lms=lms) == "nothing"
    staff.url = staff.url.replace("/staff/", "/work/")
    assert "This was a trial" in words(staff.upload(MEAN))


def test_canvas_s_test_student_is_on_trial_and_a_former_ta_can_be_enrolled(school):
    test_student = school.student("test", roles=[LEARNER, TEST_STUDENT])
    assert "This was a trial" in words(test_student.upload(MEAN))
    school.staff(user="ada")
    student_id = words(school.student().get()).split("autograder lti enrol ")[1].split()[0]
    assert school.staff().students() == []
    school.server.command("lti", "enrol", student_id)
    school.student().upload(MEAN)
    until(lambda: school.grade() == 60)


def test_judges_and_the_handout_are_ready_before_anyone_asks(school):
    server = school.server
    with server.gradebook() as book:
        site = Site(Course(server.course), book, server.url)
        started = []
        grading = SimpleNamespace(worker=lambda assignment: started.append(assignment.name))
        thread = threading.Thread(target=readiness.keep_ready, args=(site, grading))
        thread.start()
        until(lambda: "stats" in site.handouts._built, 300)
        site.stopping.set()
        thread.join()
        site.screener.close()
    assert started == ["stats"]  # the others were due years ago
    assert site.handouts.get(site.course.assignment("stats"), patience=0).startswith(b"PK")
