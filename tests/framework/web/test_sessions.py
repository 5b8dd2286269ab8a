"""One browser, one person: in Chromium over HTTPS, and over plain HTTP."""

import json
from types import SimpleNamespace

import pytest
import requests
from playwright.sync_api import expect
from support import write
from web.browser import CHROMIUM, QUIET, Https, assert_fits, hand_in
from web.driver import Person, Server, words
from web.lms import INSTRUCTOR, VOCABULARY, Lms, until
from web.sample import MEAN, RIGHT, make_course

SIGNED_OUT = "You are not signed in"


@pytest.fixture(scope="module")
def campus(tmp_path_factory):
    """A server behind HTTPS, which both LMSs frame from another site."""
    folder = tmp_path_factory.mktemp("campus")
    canvas, moodle, proxy = Lms("canvas"), Lms("moodle"), Https(folder)
    server = Server(make_course(folder, canvas, moodle), "--url", proxy.url, "--jobs", "1")
    proxy.target = server.port
    for lms in (canvas, moodle):
        server.connect(lms, proxy.url)
    yield SimpleNamespace(**locals())
    for each in (canvas, moodle, proxy):
        each.close()
    server.stop()


def launch(page, lms, user, framed, **options):
    """Returns the frame that shows the tool, once it names the person."""
    page.goto((lms.page if framed else lms.visit)(user, "stats", **options))
    shown = page.frame_locator("iframe") if framed else page
    expect(shown.locator(".who")).to_have_text(user.title())
    expect(shown.locator(".who")).to_be_visible()
    return page.frames[-1]


@pytest.mark.parametrize("system", ["canvas", "moodle"])
def test_from_picking_to_the_grade_in_a_cross_site_iframe(page, campus, system):
    lms, frame = getattr(campus, system), page.frame_locator("iframe")
    page.goto(lms.page("teacher", None, roles=[INSTRUCTOR], pick=True))
    frame.get_by_role("button", name="Summary statistics").click()
    expect(frame.get_by_text("Link added")).to_be_visible()
    page.goto(lms.page("ada", lms.picked[0]["custom"]["assignment"]))
    hand_in(frame, MEAN)
    expect(frame.locator(".score")).to_have_text("6 / 10")
    assert_fits(frame)
    until(lambda: lms.grades == {("c1.stats", "ada"): 60})
    cookies = page.context.cookies()
    assert all(cookie["secure"] and cookie["httpOnly"] for cookie in cookies)
    [session] = [cookie for cookie in cookies if cookie["name"] == "__Host-session"]
    assert session["partitionKey"]


def test_where_the_iframe_gets_no_cookies_a_new_window_works(page, school):
    # As `localhost`, the LMS is another site, and cookies without Secure stay out of its iframes.
    address = school.moodle.page("ada", "stats", course=school.course)
    page.goto(address.replace("127.0.0.1", "localhost"))
    with page.expect_popup() as opened:
        page.frame_locator("iframe").get_by_role("button", name="Open in a new window").click()
    hand_in(opened.value, RIGHT)
    expect(opened.value.locator(".score")).to_have_text("10 / 10")
    until(lambda: school.grade(lms=school.moodle) == 100)


@pytest.fixture(scope="module")
def lenient_browser(browser, tmp_path_factory):
    """A profile that allows third-party cookies, as Chrome's does. The others block them."""
    profile = tmp_path_factory.mktemp("profile")
    settings = {"profile": {"cookie_controls_mode": 0, "block_third_party_cookies": False}}
    write(profile, {"Default/Preferences": json.dumps(settings)})
    with browser.browser_type.launch_persistent_context(
        profile, executable_path=CHROMIUM, args=QUIET, ignore_https_errors=True
    ) as context:
        context.set_default_timeout(60_000)
        yield context


FRAMED = {"windows": (False, False), "iframes": (True, True)}
FRAMED |= {"iframe, then window": (True, False), "window, then iframe": (False, True)}


@pytest.mark.parametrize("order", FRAMED)
def test_back_after_the_next_person_s_launch_shows_nothing(page, campus, order):
    before, after = FRAMED[order]
    launch(page, campus.canvas, "bea", before, course="one", roles=[INSTRUCTOR])
    launch(page, campus.moodle, "cem", after, course="two")
    page.go_back(wait_until="commit")
    shown = page.frame_locator("iframe") if before else page
    expect(shown.get_by_role("heading")).to_have_text(SIGNED_OUT)


@pytest.mark.parametrize("order", FRAMED)
def test_a_launch_ends_the_other_person_s_session_in_another_tab(lenient_browser, campus, order):
    before, after = FRAMED[order]
    lenient_browser.clear_cookies()
    tabs = lenient_browser.new_page(), lenient_browser.new_page()
    first = launch(tabs[0], campus.canvas, "bea", before, course="one", roles=[INSTRUCTOR])
    launch(tabs[1], campus.moodle, "cem", after, course="two")
    first.goto(first.url)
    expect(first.get_by_role("heading")).to_have_text(SIGNED_OUT)


def test_an_open_form_cannot_hand_in_for_the_person_who_left(page, campus):
    first = launch(page, campus.canvas, "dev", framed=False, course="one")
    other_tab = page.context.new_page()
    other_tab.goto(campus.server.staff_link("Eli Ng"))
    expect(other_tab.locator(".who")).to_have_text("Eli Ng")
    hand_in(first, MEAN)
    expect(first.get_by_role("alert")).to_contain_text("Your file was not kept")
    expect(first.get_by_role("heading")).to_have_text(SIGNED_OUT)


@pytest.mark.parametrize("framed", [False, True])
def test_back_within_one_s_own_pages_signs_nobody_out(page, campus, framed):
    launch(page, campus.canvas, "gus", framed, course="one")
    launch(page, campus.canvas, "gus", framed, course="two")
    shown = page.frame_locator("iframe") if framed else page
    shown.get_by_role("link", name="Machine Learning TWO").click()
    expect(shown.get_by_role("heading", name="Assignments")).to_be_visible()
    for course in ("TWO", "ONE"):
        page.evaluate("setTimeout(() => history.back(), 100)")
        expect(shown.get_by_role("heading", name="Hand in")).to_be_visible()
        expect(shown.get_by_role("link", name=f"Machine Learning {course}")).to_be_visible()
    shown.get_by_role("link", name="Machine Learning ONE").click()
    expect(shown.get_by_role("heading", name="Assignments")).to_be_visible()


def test_one_person_keeps_their_classes_until_they_sign_out_of_all(page, campus):
    framed = launch(page, campus.canvas, "fay", framed=True, course="one")
    window = launch(page.context.new_page(), campus.canvas, "fay", framed=False, course="two")
    framed.goto(framed.url)
    expect(framed.locator(".who")).to_have_text("Fay")
    window.get_by_role("button", name="Sign out").click()
    expect(window.get_by_role("heading")).to_have_text("Signed out")
    framed.goto(framed.url)
    expect(framed.get_by_role("heading")).to_have_text(SIGNED_OUT)


@pytest.mark.parametrize("fault", ["no role", "no assignment", "forged", "unfinished", "unknown"])
def test_a_refused_launch_ends_the_other_person_s_sessions_too(school, fault):
    computer = school.staff()
    teacher_s = computer.url
    options = {"course": f"{school.course}b"}
    if fault == "no role":
        options["roles"] = [f"{VOCABULARY}/membership#Mentor"]
    if fault == "unknown":
        computer.http.get(f"{school.server.url}/lti/login?iss=stranger&login_hint=teacher")
    elif fault == "forged":
        computer.finish({"id_token": "a.b.c", "state": "x"})
    else:
        form = computer.begin(school.moodle, "bob", "gone", **options)
        assert fault == "unfinished" or not computer.finish(form).ok
    assert computer.get(teacher_s).status_code == 401


def test_the_old_cookie_is_dead_and_other_browsers_are_not_touched(school):
    computer, phone = school.student(), school.student()
    ada_s, cookies = computer.url, computer.http.cookies.get_dict()
    computer.launch(school.other_canvas, "bob", "stats", course=school.course)
    assert requests.get(ada_s, cookies=cookies).status_code == 401
    assert computer.get(ada_s).status_code == 401 and phone.get().ok


def test_named_staff_come_and_go_while_the_server_runs(school):
    server = school.server
    school.student()
    [student] = school.staff().students()
    replaced, link = server.staff_link("Zoë  O'Neil"), server.staff_link("zoë o'neil")
    assert link.startswith(server.url) and requests.get(replaced).status_code == 401
    assert requests.head(link).status_code == 401  # as a mail scanner does; it spends nothing
    zoe = Person().sign_in(link, "stats")
    assert requests.get(link).status_code == 401
    assert "Zoë O'Neil: signed in\n" in server.command("staff", "list")
    zoe.post(f"student?id={student}", kind="override", question="", score="3", reason="On paper")
    server.command("staff", "remove", "Zoë", "O'Neil")
    assert zoe.get().status_code == 401
    assert "Zoë O'Neil" in words(school.staff().get("student", id=student))
    assert "Nobody is called" in server.command("staff", "remove", "Zoë", status=1)
    assert "printable" in server.command("staff", "add", " ", status=1)
