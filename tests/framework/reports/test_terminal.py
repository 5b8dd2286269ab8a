import io

import pytest
from rich.console import Console

from autograder.reports.class_report import ClassReport
from autograder.reports.terminal import print_result, print_summary, question_text
from autograder.result import CheckResult, Hold

pytestmark = pytest.mark.quick


def printed(function, *arguments, encoding="utf-8", terminal=False, **options):
    file = io.TextIOWrapper(io.BytesIO(), encoding)
    console = Console(file=file, width=80, force_terminal=terminal, color_system="standard")
    function(*arguments, console=console if terminal else Console(file=file, width=80), **options)
    file.seek(0)
    return file.read()


def failing(detail, **fields):
    return {"score": 0, "checks": [CheckResult("id", "Fits.", "wrong", detail=detail, **fields)]}


def test_a_self_check_shows_states_and_no_points(graded):
    stub = {"score": 0, "checks": [CheckResult("id", "Curves.", "not_written", public=True)]}
    result = graded(fit=failing("off by 2", public=True, hint="Halve it."), curve=stub)
    text = printed(print_result, "Curves", result, points=False)
    assert "✗ fit    Wrong" in text and "○ curve  Not written yet" in text
    assert "off by 2" in text and "Halve it." in text and " / " not in text
    assert "kim  0 / 7" in printed(print_result, "Curves", result)


def test_an_error_is_named_even_where_its_details_are_left_out(graded):
    error = CheckResult("other", "Runs.", "error", detail="Called fit(1)\nNameError: no Y")
    fit = failing("off by 2")
    fit["checks"].append(error)
    text = printed(print_result, "Curves", graded(fit=fit))
    assert "NameError: no Y" in text and "Called fit(1)" not in text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "cp949", "cp437", "ascii"])
def test_students_text_is_never_obeyed_in_any_code_page(assignment, graded, encoding):
    text = "[/bold][blink]:smile:\x1b]0;t\x07\x9b2J\rλ김😀"
    result = graded(text, fit=failing(text, printed=text), notes=[text], flags=[text], file=text)
    report = ClassReport(assignment)
    report.add(result)
    for call in ((print_result, "Curves", result), (print_summary, report)):
        output = printed(*call, encoding=encoding, terminal=True)
        assert "[/bold][blink]:smile:\\x1b]0;t\\x07\\x9b2J\\r" in output
        assert "\x1b[" in output and "\x1b]" not in output and "\x07" not in output


def test_plain_text_withholds_hidden_details_unless_released(graded):
    question = graded(fit=failing("SECRET", hint="Halve it.")).questions[0]
    assert question_text(question) == "Wrong.\n- Fits. (wrong answer)\n  Hint: Halve it."
    assert "SECRET" in question_text(question, release_details=True)


@pytest.mark.parametrize("size", [10, 2000])
def test_the_summary_fits_a_screen_and_never_hides_a_fault(assignment, graded, size):
    report = ClassReport(assignment)
    for number in range(size):
        report.add(graded(f"s{number}", flags=["No time."]))
        report.add(assignment.ungraded(f"u{number}", "unreadable", "It is a PDF."))
    report.add(graded("twice", flags=["No time.", "Two files."]))
    report.add(assignment.ungraded("unlucky", "grader_fault", "No sandbox."))
    text = printed(print_summary, report)
    assert len(text.splitlines()) < 40
    assert ("s9 " in text) == (size == 10)
    assert "unlucky (grader_fault): No sandbox." in text and f"{size + 1:,} graded" in text
    assert text.count("No time.") == 1 and "twice (flagged): Two files." in text


def test_the_summary_groups_held_students_by_cause(assignment, graded):
    report = ClassReport(assignment)
    report.add(graded("17", holds=[Hold("two_files", "a.py and b.py differ.")]), "Kim")
    report.add(graded("18", holds=[Hold("two_files", "a.py and b.py differ.")]))
    text = printed(print_summary, report)
    assert "Kim (17), 18: a.py and b.py differ." in text and "2 graded; 2 held." in text
    assert text.count("autograder accept curves --cause two_files") == 1
