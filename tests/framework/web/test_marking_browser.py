"""Marking in Chromium: two markers at once, the keys, lost connections, and students' notebooks."""

import json
import re
from types import SimpleNamespace

import pytest
from gradebook.conftest import postgres_server  # noqa: F401
from playwright.sync_api import expect
from support import write
from web.browser import assert_fits
from web.driver import Person, Server
from web.lms import INSTRUCTOR, Lms, until
from web.marking_support import hand_in_essay, store
from web.sample import CONFIG, MEAN, make_course
from web.test_display import encoded, picture

from autograder.result import CheckResult, Hold, Question, Result


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def team(request, tmp_path_factory):
    """A server of its own on each kind of database."""
    env, lms = {}, Lms("canvas")
    if request.param == "postgresql":
        import psycopg

        host = request.getfixturevalue("postgres_server")
        with psycopg.connect(host=host, user="staff", dbname="postgres", autocommit=True) as admin:
            admin.execute("CREATE DATABASE marking")
        env["AUTOGRADER_DATABASE"] = f"postgresql://staff@/marking?host={host}"
    server = Server(make_course(tmp_path_factory.mktemp("team"), lms), "--jobs", "1", env=env)
    server.connect(lms)
    yield SimpleNamespace(server=server, lms=lms)
    lms.close()
    server.stop()


class Marker:
    """Someone at the marking page, in a window or in an LMS's frame."""

    def __init__(self, page, view):
        self.page, self.view = page, view
        self.comment, self.score = view.get_by_label("Comment"), view.get_by_label("Score, of")

    @classmethod
    def by_link(cls, page, server, name):
        page.goto(server.staff_link(name))
        page.get_by_role("link", name="Explain it").first.click()
        return cls(page, page)

    @classmethod
    def by_lms(cls, page, lms, course, name="Bea"):
        page.goto(lms.page(name.lower(), "essay", roles=[INSTRUCTOR], course=course))
        return cls(page, page.frame_locator("iframe"))

    def click(self, name, role="link"):
        self.view.get_by_role(role, name=name).first.click()

    def start(self):
        self.click("Marking")
        self.click("Start marking")

    def is_at(self, answer):
        expect(self.view.locator(".answer")).to_have_text(answer)
        expect(self.view.locator("#mark")).to_be_focused()
        assert_fits(self.view)

    def sees(self, text):
        expect(self.view.get_by_text(text).first).to_be_visible()

    def type(self, text):
        self.page.keyboard.type(text)

    def press(self, key):
        self.page.keyboard.press(key)

    def add_item(self, points, text):
        self.view.get_by_label("Points of a new item").fill(points)
        self.view.get_by_label("A new item", exact=True).fill(text)
        self.press("Enter")
        self.sees("Added to the rubric")


@pytest.mark.parametrize("way_in", ["link", "lms"])
def test_two_markers_at_once(team, new_page, way_in):
    users = ("ada", "bob", "cem", "dev")
    for user in users:
        hand_in_essay(Person().launch(team.lms, user, "essay", course=way_in), f"By {user}.")
    if way_in == "link":
        bea, kim = (Marker.by_link(new_page(1200), team.server, name) for name in ("Bea", "Kim"))
    else:
        bea, kim = (Marker.by_lms(new_page(1200), team.lms, way_in, n) for n in ("Bea", "Kim"))
    for marker in (bea, kim):
        marker.click("Marking")
    for marker in (bea, kim):
        marker.click("Start marking")
        marker.sees("marked")
        expect(marker.view.locator(".answer")).to_be_visible()
    bea.is_at("By ada.")
    kim.is_at("By bob.")

    bea.add_item("-1", "Vague")
    bea.press("Enter")
    bea.is_at("By cem.")  # not Bob's, which Kim has open
    bea.sees("has 3 of 4")
    kim.type("4\n")
    kim.is_at("By dev.")
    kim.type("a\n")
    kim.sees("All that are left are open elsewhere")

    kim.click(re.compile(r"^answer \d"))  # on purpose, the one that Bea has open
    kim.is_at("By cem.")
    kim.sees("Bea has this answer open too")
    bea.view.locator("body").evaluate("() => stillOpen()")  # as her page does twice a minute
    bea.sees("Kim has this answer open too")
    kim.type("1 Too short\n")
    kim.sees("has 1 of 4")
    bea.type("2 Nearly\n")
    refusal = bea.view.get_by_role("alert")
    expect(refusal).to_contain_text(re.compile("Kim changed this mark.*Too short", re.S))
    expect(bea.comment).to_have_value("Nearly")
    until(lambda: team.lms.grades.get((f"{way_in}.essay", "cem")) == 20)  # Kim's, less for lateness
    with bea.page.expect_response(lambda response: response.status == 409):
        bea.press("Enter")  # a second Enter may be a slip, so it replaces nothing
    bea.click("Replace it with mine", "button")
    bea.sees("has 2 of 4")

    kim.click("Rubric and marks")
    kim.view.get_by_label("Points", exact=True).fill("-2")
    kim.click("Save", "button")
    kim.sees("2 marks changed")
    wanted = {"ada": 30, "bob": 50, "cem": 30, "dev": 30}
    until(lambda: {u: team.lms.grades.get((f"{way_in}.essay", u)) for u in users} == wanted)


@pytest.fixture
def marker(school, new_page):
    """At a phone's width, on the first of two answers."""
    for user in ("ada", "bob"):
        hand_in_essay(school.student(user, "essay"), f"By {user}.")
    marker = Marker.by_lms(new_page(), school.canvas, school.course)
    marker.start()
    marker.is_at("By ada.")
    return marker


def test_no_key_leaves_what_is_typed(marker, school):
    marker.type("2 Nice point, and plain")
    expect(marker.score).to_have_value("2")
    expect(marker.comment).to_have_value("Nice point, and plain")
    marker.press("Escape")
    marker.press("ArrowRight")
    marker.sees("This mark is not saved yet")
    marker.is_at("By ada.")
    marker.page.keyboard.down("Enter")
    marker.is_at("By bob.")
    marker.sees("Saved: answer 1 has 2 of 4")
    marker.type("Next time")
    expect(marker.comment).to_have_value("Next time")
    marker.page.keyboard.down("Enter")  # still held
    marker.page.keyboard.up("Enter")
    expect(marker.view.get_by_role("alert")).to_be_hidden()
    marker.click("Discard")
    expect(marker.comment).to_have_value("")
    marker.is_at("By bob.")
    marker.press("ArrowLeft")
    marker.is_at("By ada.")
    expect(marker.comment).to_have_value("Nice point, and plain")
    until(lambda: school.grade("ada", "essay") == 30)
    assert school.grade("bob", "essay") in (None, "nothing")


def test_a_comment_survives_a_lost_connection(marker, school):
    marker.page.context.set_offline(True)
    marker.type("3 Long and careful\n")
    marker.sees("Not saved. The server did not answer")
    expect(marker.comment).to_have_value("Long and careful")
    marker.page.context.set_offline(False)

    later = Marker.by_lms(marker.page.context.new_page(), school.canvas, school.course)
    marker.page.close()
    later.start()
    later.is_at("By ada.")
    expect(later.comment).to_have_value("Long and careful")
    later.sees("Not saved yet")
    later.press("Enter")
    later.is_at("By bob.")
    until(lambda: school.grade("ada", "essay") == 40)


def test_from_a_student_to_their_answer_and_back(marker):
    marker.click("Student's page")
    marker.sees("Ada")
    marker.click("Students")
    marker.click("Bob")
    expect(marker.view.locator(".code")).to_contain_text("def mean(x):")
    assert_fits(marker.view)
    marker.click("Mark: why")
    marker.is_at("By bob.")
    marker.type("4\n")
    marker.sees("Saved: the mark")
    expect(marker.view.get_by_role("heading", level=1).first).to_contain_text("Bob")


def test_an_answer_and_its_notebook_run_nothing_and_fetch_nothing(school, new_page):
    school.student("ada", "essay")
    [ada] = school.staff("essay").students()
    outside = f"{school.canvas.url}/outside"
    script = f"<script>document.title = 'ran'</script><img src='{outside}'>"
    text = f"**Since** $\\frac{{x}}{{n}}$ {script} ![plot]({outside})"
    outputs = [
        {"data": {"image/png": encoded(picture())}},
        {"data": {"image/svg+xml": f"<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'><image href='{outside}'/></svg>"}},
        {"data": {"text/html": f"<table><tr><td>Saved table</td></tr></table>{script}"}},
    ]  # fmt: skip
    cells = [{"cell_type": "code", "source": "plot()", "outputs": outputs}]
    files = {"essay.ipynb": json.dumps({"cells": cells}).encode()}
    why = Question("why", None, 4, marked_by_staff=True, answer=text, figures=[picture()])
    result = Result(ada, "graded", 6, 10, [Question("mean", 6, 6), why], file="essay.ipynb")
    store(school.server.course, "essay", result, files)

    page, asked = new_page(), []
    page.context.on("request", lambda request: asked.append(request.url))
    marker = Marker.by_lms(page, school.canvas, school.course)
    marker.start()
    answer = marker.view.locator(".answer")
    expect(answer.locator("strong")).to_have_text("Since")
    expect(answer.locator("mfrac")).to_be_visible()
    expect(answer).to_contain_text("<script>")
    expect(answer.locator("img")).to_have_js_property("naturalWidth", 8)
    marker.comment.fill("Kept while I look")
    marker.click("Whole notebook")
    expect(marker.view.locator("iframe")).to_have_attribute("sandbox", "")
    inside = marker.view.frame_locator("iframe")
    expect(inside.get_by_role("cell")).to_have_text("Saved table")
    expect(inside.locator("img").first).to_have_js_property("naturalWidth", 8)
    expect(inside.locator("img").last).to_have_js_property("naturalWidth", 9)
    expect(inside.locator("body")).to_have_css("margin-left", "0px")  # our styles reach it
    expect(marker.comment).to_have_value("Kept while I look")
    assert_fits(marker.view)
    marker.click("Discard")
    marker.click("Student's page")
    expect(marker.view.locator(".feedback mfrac")).to_be_visible()
    assert "ran" not in [frame.title() for frame in page.frames]
    assert not [url for url in asked if url.startswith(outside)]


def test_from_search_to_regrade_on_a_phone(school, new_page):
    school.student("sean", "essay", name="Seán O’Brien")
    [sean] = school.staff("essay").students()
    failed = CheckResult("t", "The mean of a sample.", "wrong")
    mean = Question("mean", 0, 6, "It sums.", [failed], mistake="summed")
    why = Question("why", None, 4, marked_by_staff=True, answer="Mine.")
    held = [Hold("missing_package", "It imports tqdm.")]
    result = Result(sean, "graded", 0, 10, [mean, why], holds=held)
    files = {"essay.py": f"{MEAN}why = 'Mine.'".encode()}
    store(school.server.course, "essay", result, files, version="older tests")
    ta = Marker.by_lms(new_page(), school.canvas, school.course)

    def arrives(text):
        ta.sees(text)
        ta.sees("1 result is out of date")
        assert_fits(ta.view)

    ta.view.get_by_label("Search").fill("o'brien, sean")
    with ta.page.expect_response(re.compile("q=")):
        ta.press("Enter")
    arrives("Seán O’Brien")
    ta.click("Report")
    arrives("Commonest mistakes")
    ta.view.get_by_text("It sums.").click()
    ta.view.locator("a[href*='/report/']").click()
    arrives("1 student with the same mistake")
    ta.click("Held")
    arrives("It imports tqdm.")
    ta.click("Accept the ticked scores", "button")
    arrives("accepted for 1 student")
    ta.click("Students")
    ta.click("Seán")
    ta.view.get_by_text("Overrides, extensions and history").click()
    ta.view.get_by_role("combobox").select_option("mean")
    ta.view.get_by_label("Score", exact=True).fill("6")
    ta.view.get_by_label("Reason").first.fill("An unfair test")
    ta.click("Override", "button")
    arrives("Staff set this score")
    ta.click("Regrade", "button")
    ta.sees("Every result is up to date")


def test_withdraw_and_extend_respect_what_a_colleague_did(school, new_page):
    hand_in_essay(school.student("ada", "essay"), "Mine.")
    bea, kim = (Marker.by_lms(new_page(), school.canvas, school.course, n) for n in ("Bea", "Kim"))

    def extend(marker, by):
        marker.view.get_by_label("Extend by").fill(by)
        marker.click("Extend", "button")

    bea.click("Ada")
    bea.view.get_by_text("Overrides, extensions and history").click()
    extend(bea, "2 days")
    bea.sees("the deadline is now 6 Mar 2020")
    kim.click("Ada")
    extend(kim, "1 day")
    kim.sees("the deadline is now 7 Mar 2020")
    bea.click("Withdraw", "button")
    bea.sees("Not saved: Kim changed this extension")
    bea.sees("due 7 Mar 2020")
    bea.click("Withdraw", "button")
    bea.sees("due 4 Mar 2020")
    assert_fits(bea.view)


def test_a_mark_on_an_overridden_question_is_refused_and_its_comment_kept(school, new_page):
    hand_in_essay(school.student("ada", "essay"), "Mine.")
    ta = Marker.by_lms(new_page(), school.canvas, school.course)
    ta.start()
    ta.is_at("Mine.")
    [ada] = school.staff("essay").students()
    school.server.command("override", "essay", ada, "3", "--question", "why", "--reason", "Oral")
    ta.comment.fill("Keep my typing")
    ta.score.fill("1")
    ta.press("Enter")
    ta.sees("Withdraw the override first")
    expect(ta.comment).to_have_value("Keep my typing")


def test_a_groups_history_shows_which_extension_is_in_force(tmp_path, new_page):
    course = make_course(tmp_path)
    groups = CONFIG.replace("essay:", "essay:\n    groups: {red: [ann, bob]}")
    write(course, {"grading.yml": groups})
    store(course, "essay", Result("ann", "graded", 0, 10, []), {"essay.py": MEAN.encode()})
    server = Server(course, "--jobs", "1")
    try:
        server.command("extend", "essay", "ann", "3 days")
        server.command("extend", "essay", "bob", "1 day")
        ta = Marker.by_link(new_page(), server, "Bea")
        ta.click("bob")
        expect(ta.view.locator("body")).to_contain_text(
            re.compile(r"until 7 Mar 2020, 23:59 KST\s+In force")
        )
        ta.sees("A later deadline holds")
    finally:
        server.stop()
