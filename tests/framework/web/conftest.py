import itertools
import os
from types import SimpleNamespace

import pytest

pytest.importorskip("lti1p3platform")
pytest.register_assert_rewrite("web.driver", "web.lms", "web.sample")

from playwright.sync_api import expect  # noqa: E402
from web.browser import CHROMIUM, chromium  # noqa: E402
from web.driver import Person, Server  # noqa: E402
from web.lms import INSTRUCTOR, Lms  # noqa: E402
from web.sample import make_course  # noqa: E402

_numbers = itertools.count()
expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """One server for two Canvas schools and a Moodle."""
    platforms = Lms("canvas"), Lms("canvas", "tool-2"), Lms("moodle")
    server = Server(make_course(tmp_path_factory.mktemp("course"), *platforms), "--jobs", "1")
    for platform in platforms:
        server.connect(platform)
    yield server, platforms
    for platform in platforms:
        platform.close()
    server.stop()


@pytest.fixture
def school(shared):
    """The shared server, with an LMS course that no other test uses."""
    server, (canvas, other_canvas, moodle) = shared
    course = f"c{next(_numbers)}"

    def student(user="ada", assignment="stats", lms=canvas, **options):
        return Person().launch(lms, user, assignment, **{"course": course} | options)

    def staff(assignment="stats", lms=canvas, user="teacher", **options):
        return student(user, assignment, lms, roles=[INSTRUCTOR], **options)

    def named_staff(name, assignment="stats"):
        """Signed in by link, and so to every test's class."""
        return Person().sign_in(server.staff_link(name), assignment)

    def grade(user="ada", assignment="stats", lms=canvas):
        """In the LMS's column, as a percentage."""
        return lms.grades.get((f"{course}.{assignment}", user), "nothing")

    def type_grade(percent, user="ada", assignment="stats", lms=canvas):
        lms.type_grade(f"{course}.{assignment}", user, percent)

    yield SimpleNamespace(**locals())
    for platform in shared[1]:
        platform.reset()


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH")
    with chromium() as running:
        yield running


@pytest.fixture
def new_page(browser):
    """Opens a page in a browser profile of its own, by default at a phone's width.

    A script error or a breach of the content security policy fails the test.
    """
    contexts, problems = [], []

    def note_breach(line):
        if "Security Policy" in line.text:
            problems.append(line.text)

    def open_page(width=375, **options):
        viewport = {"width": width, "height": 700}
        context = browser.new_context(ignore_https_errors=True, viewport=viewport, **options)
        contexts.append(context)
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: problems.append(error.error))
        context.on("console", note_breach)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def page(new_page):
    return new_page()
