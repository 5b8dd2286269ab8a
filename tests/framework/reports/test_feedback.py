import os
import random
import re
import shutil
from types import SimpleNamespace
from typing import get_args
from xml.etree import ElementTree

import pytest

from autograder.reports.class_report import CAUSES, ClassReport
from autograder.reports.feedback import feedback_body, feedback_page, notebook_fragment
from autograder.reports.feedback_plan import plan_question
from autograder.reports.plot import HEIGHT, WIDTH, plot
from autograder.reports.text import clip
from autograder.result import Cause, CheckResult, Diagnosis, Hold, LookAt, Question, Series

HIDDEN = CheckResult(
    "test_fit[SECRET]",
    "Shrinks the slopes.",
    "wrong",
    hint="Think of the intercept.",
    detail="SECRET input",
    printed="SECRET print",
    series=[Series([98765.0, 2.0], [1.0, 2.0])],
)


def test_hidden_details_reach_staff_only_until_released(course, graded):
    wrong = {"score": 0, "checks": [HIDDEN], "mistake": "SECRET", "behaviour": "SECRET"}
    result = graded(fit=wrong, flags=["SECRET flag"])
    for page in (feedback_page(course(), result), notebook_fragment(result)):
        assert "SECRET" not in page and "<svg" not in page
        assert HIDDEN.title in page and HIDDEN.hint in page
    released = feedback_page(course(release=True), result)
    assert re.findall(r"SECRET ?\w*", released) == ["SECRET input", "SECRET print"]
    assert "<svg" in released
    assert "SECRET flag" in feedback_body(course(), result, staff=True)


def test_the_root_cause_comes_first_and_needs_no_course(graded):
    assignment = SimpleNamespace(title="Curves", config=SimpleNamespace(release_details=False))
    result = graded(
        fit={"score": 0, "checks": [HIDDEN] * 3, "diagnosis": "Leave `theta[0]` out."},
        curve={"score": 0, "checks": [CheckResult("", "Curves.", "wrong")], "caused_by": ["fit"]},
    )
    result.questions.reverse()
    page = feedback_page(assignment, result)
    order = ['id="q-fit"', "Start here", "Leave <code>theta[0]</code> out.", 'id="q-curve"']
    assert sorted(order, key=page.index) == order
    assert "builds on <b>fit</b>" in page
    assert page.count(HIDDEN.title) == 1


@pytest.mark.parametrize(
    ("verdicts", "score", "with_points", "in_self_check"),
    [
        ("passed passed", 2, "passed", "passed"),
        ("passed wrong", 1, "partial", "wrong"),
        ("error not_written", 0, "wrong", "wrong"),
        ("timeout not_run", 0, "wrong", "wrong"),
        ("not_written not_written", 0, "not_written", "not_written"),
        ("passed not_written", 1, "unfinished", "unfinished"),
        ("wrong wrong", 2, "passed", "wrong"),  # overridden by staff
        ("", 0, "wrong", "unchecked"),
    ],
)
def test_the_state_of_a_question(verdicts, score, with_points, in_self_check):
    question = Question("q", score, 2, checks=[CheckResult("", "T", v) for v in verdicts.split()])
    assert plan_question(question).state == with_points
    assert plan_question(question, points=False).state == in_self_check


def test_a_function_that_is_not_there_is_named(assignment, graded):
    absent = CheckResult("id", "Fits.", "not_written", True, detail="fit is not defined.")
    page = feedback_page(assignment, graded(fit={"score": 0, "checks": [absent] * 2}))
    assert page.count("fit is not defined.") == 1


def test_hints_that_may_mislead_are_folded_away_behind_a_diagnosis(assignment, graded):
    checks = [CheckResult("", f"Test {n}.", "wrong", hint=f"Hint {n}.") for n in range(3)]
    wrong = {"score": 0, "checks": checks}
    assert "more checks failed" not in feedback_page(assignment, graded(fit=wrong))
    page = feedback_page(assignment, graded(fit={**wrong, "diagnosis": "Halved."}))
    order = ["Halved.", "Hint 0.", "2 more checks failed", "Hint 1.", "Hint 2."]
    assert sorted(order, key=page.index) == order


def test_a_written_answer_waits_and_then_shows_its_comment(assignment, graded):
    written = {"marked_by_staff": True, "answer": "It overfits.", "checks": []}
    page = feedback_page(assignment, graded(curve={**written, "score": None}))
    assert "It overfits." in page and "yet to mark written work worth 4" in page
    page = feedback_page(assignment, graded(curve={**written, "score": 1, "comment": "Why?"}))
    assert "Why?" in page and "yet to mark" not in page


def test_work_without_a_grade_says_why(assignment):
    page = feedback_page(assignment, assignment.ungraded("kim", "unreadable", "It is a PDF."))
    assert "It is a PDF." in page and "<b>0</b>" in page
    page = feedback_page(assignment, assignment.ungraded("kim", "grader_fault", "No sandbox."))
    assert "not a zero" in page and "<b>0</b>" not in page


def test_only_staff_hear_of_a_pass_that_was_not_confirmed(assignment, graded):
    result = graded(fit={"checks": [CheckResult("", "q1", "passed", True, unconfirmed=True)]})
    assert "1 pass was not confirmed" in feedback_body(assignment, result, staff=True)
    assert "confirmed" not in feedback_page(assignment, result)
    assert "confirmed" not in feedback_body(assignment, graded(), staff=True)


def test_long_output_keeps_its_first_and_last_lines():
    lines = clip("\n".join(map(str, range(1000))), 10).split("\n")
    assert lines == [*"01234", "... 990 lines left out ...", "995", "996", "997", "998", "999"]


def test_any_curve_stays_inside_its_picture():
    rng = random.Random(0)
    values = [None, 0.0, 1.0, -2.5, 7.0, 5e-324, 1e299, -1.7e308, float("inf"), float("nan")]
    for _ in range(500):
        pool = rng.sample(values, rng.randint(1, 4))
        curves = [rng.choices(pool, k=rng.choice([0, 1, 2, 9, 500])) for _ in range(2)]
        if svg := plot(Series(*curves)):
            assert len(svg) < 6000
            for path in ElementTree.fromstring(svg).findall("path")[1:]:
                for x, y in re.findall(r"[ML](\S+) ([^MLh]+)", path.get("d")):
                    assert 0 <= float(x) <= WIDTH and 0 <= float(y) <= HEIGHT


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def test_in_a_browser_every_field_stays_text_and_fits_a_phone(browser, assignment, graded):
    text = '"></title></pre>`<script>x=1</script>`<img src=data:,>' + "w" * 200
    check = CheckResult(
        text, text, "error", True, 1, text, text, text, [Series([1.0, 2.0], [2.0, 1.0])]
    )
    fields = dict.fromkeys(("title", "answer", "comment", "code", "behaviour", "example"), text)
    wrong = {"score": 0, "checks": [check], **fields}
    result = graded(
        text,
        fit={**wrong, "diagnosis": text, "mistake": text, "follow_through": text},
        curve={**wrong, "caused_by": ["fit"]},
        file=text,
        notes=[text],
        flags=[text],
    )
    report = ClassReport(assignment)
    report.add(result, text + "!", "feedback/x.html")
    report.add(assignment.ungraded(text, "unreadable", text))
    page = browser.new_page(viewport={"width": 375, "height": 700})
    for html in (feedback_page(assignment, result, text + "!", [text]), report.page()):
        page.set_content(html)
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        assert page.locator("script, img, link, [style]").count() == 0
        assert page.locator("meta[http-equiv=Content-Security-Policy]").count() == 1
        assert text in page.inner_text("main")
        assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_in_a_browser_a_cell_leaves_the_notebook_alone(browser, graded):
    notebook = '<h2>Title</h2><pre class="text">x</pre><p class="card muted passed">y</p>'
    styles = """[...document.querySelectorAll('html, body, body > :is(h2, pre, p)')].map(e => {
        const s = getComputedStyle(e);
        return [s.color, s.background, s.font, s.margin, s.padding, s.colorScheme].join()
    })"""
    page = browser.new_page(color_scheme="dark")
    page.set_content(notebook)
    before = page.evaluate(styles)
    page.set_content(notebook + notebook_fragment(graded()))
    assert page.evaluate(styles) == before
    assert page.inner_text(".ag").count("Passed") == 2


def test_a_page_gives_the_diagnosis_then_the_marked_line_then_the_example(assignment, graded):
    wrong = {
        "score": 0,
        "checks": [HIDDEN],
        "diagnosis": "Halved.",
        "code": "def fit(x):\n    return x < 2\n    return x < 2",
        "marked_line": 3,
        "look_at": [LookAt("work.ipynb", 4, 9, "return x < 2")],
        "example": "Called fit(<3>)",
    }
    page = feedback_page(assignment, graded(fit=wrong))
    marked = "2\n<mark>    return x &lt; 2</mark></pre>"
    order = ["Halved.", "line 9 of cell 4 in work.ipynb", marked, "fit(&lt;3&gt;)", HIDDEN.title]
    assert sorted(order, key=page.index) == order


@pytest.mark.parametrize(
    ("general", "caused_by", "times"), [(0, [], 1), (1, [], 2), (1, ["fit"], 1)]
)
def test_one_mistake_is_told_once(assignment, graded, general, caused_by, times):
    diagnoses = [Diagnosis("half", "Halved.", bool(general))]
    wrong = {"score": 1, "checks": [HIDDEN], "diagnosis": "Halved.", "diagnoses": diagnoses}
    result = graded(fit=wrong, curve=wrong | {"caused_by": caused_by})
    report = ClassReport(assignment)
    report.add(result)
    assert feedback_page(assignment, result).count("Halved.") == times
    assert report.page().count("Halved.") == times
    assert [group.size for group in report.mistakes()] == [1] * times


def test_a_held_score_is_provisional_and_staff_see_how_to_accept_it(assignment, graded):
    hold = Hold("missing_package", "The grader does not have the module cv2.")
    page = feedback_page(assignment, graded(holds=[hold]))
    assert "provisional" in page and hold.reason in page
    assert "rovisional" not in feedback_page(assignment, graded())
    report = ClassReport(assignment)
    for student in "ab":
        report.add(graded(student, holds=[hold, Hold("missing_package", "Nor jax.")]))
    assert report.held["missing_package"].count == report.held_count == 2
    assert report.page().count("autograder accept curves --cause missing_package") == 1
    assert CAUSES.keys() == set(get_args(Cause))


def test_markdown_and_figures_are_shown_and_fetch_nothing(assignment, graded):
    answer = (
        r"**Bold** $\{x\}$ <img src=x> ![a](http://x/a.png) [b](javascript:c)" "\n\n|a|\n|-:|\n|1|"
    )
    figures = [b"\x89PNG\r\n\x1a\nrest", b"<svg onload=x>"]
    written = {"marked_by_staff": True, "answer": answer, "figures": figures, "checks": []}
    body = feedback_body(assignment, graded(curve=written))
    assert "<strong>Bold</strong>" in body and r"\{x\}" in body and "<td>1</td>" in body
    assert re.findall(r'<img [^>]*src="([^,]*)', body) == ["data:image/png;base64"]
    assert body.count("<img") == 1 and not re.search(r'href="[^#]|style=', body)


def test_a_score_set_by_staff_is_not_called_passed(assignment, graded):
    page = feedback_page(assignment, graded(fit={"checks": [HIDDEN], "overridden": True}))
    assert "Set by staff" in page and "no longer decide" in page
