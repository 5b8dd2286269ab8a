import csv
import random
import subprocess
import sys
import unicodedata

import pytest
from support import results, write

from autograder.course.layout import Course
from autograder.errors import AutograderError
from autograder.reports.output_folder import Reports, page_name
from autograder.result import CheckResult


def run(assignment, out, *items, **extras):
    with Reports(assignment, out) as reports:
        for result in items:
            reports.add(result, **extras)


def rows(out):
    with open(out / "grades.csv", encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def snapshot(out):
    return {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}


def test_the_files_have_the_documented_form(assignment, graded, tmp_path):
    out = tmp_path / "new" / "out"
    run(
        assignment,
        out,
        graded("김 민준", fit={"score": 2 / 3, "diagnosis": "Halved."}),
        graded("007", curve={"score": None, "marked_by_staff": True}),
        assignment.ungraded("absent", "missing", "Nothing came."),
        assignment.ungraded("unlucky", "grader_fault", "No sandbox."),
        name="=Kim",
        final=False,
    )
    assert rows(out) == [
        ["student", "status", "score", "max_score", "fit", "curve", "name", "final"],
        ["김 민준", "graded", "4.666667", "7", "0.666667", "4", "'=Kim", "false"],
        ["007", "graded", "3", "7", "3", "", "'=Kim", "false"],
        ["absent", "missing", "0", "7", "0", "0", "'=Kim", "false"],
        ["unlucky", "grader_fault", "", "7", "", "", "'=Kim", "false"],
    ]
    students = results(out)
    assert students["unlucky"]["score"] is None
    assert students["김 민준"]["questions"][0]["diagnosis"] == "Halved."
    assert students["김 민준"]["questions"][1]["diagnosis"] is None
    for student, record in students.items():
        assert record["feedback"] == f"feedback/{student}.html"
        assert (out / record["feedback"]).is_file()


def test_an_empty_class_gives_valid_files(assignment, tmp_path):
    run(assignment, tmp_path)
    assert results(tmp_path) == {}
    assert len(rows(tmp_path)) == 1


def test_an_older_result_lands_in_the_right_columns(assignment, graded, tmp_path):
    result = graded()
    result.questions[0].name = "since_removed"
    run(assignment, tmp_path, result)
    assert rows(tmp_path)[1][4:6] == ["", "4"]


def test_names_stay_text_and_stay_in_the_folder(assignment, graded, tmp_path):
    ids = ["=1+1", "@x", "<script>alert(1)</script>", "../up", 'a,"b"\n', "\x1b[2J"]
    out = tmp_path / "out"
    run(assignment, out, *map(graded, ids), name="<script>")
    assert [row[0] for row in rows(out)[1:]] == ["'=1+1", "'@x", *ids[2:5], "\\x1b[2J"]
    assert list(results(out)) == ids
    assert len(list(out.glob("feedback/*.html"))) == len(ids)
    assert not any(b"<script" in page.read_bytes() for page in out.rglob("*.html"))
    assert not any(b"\x1b" in data for data in snapshot(out).values())


def test_page_names_are_safe_and_distinct_on_any_disk():
    rng = random.Random(0)
    parts = [*"aA_./\\: \0~ßé", "e\u0301", "SS", "con", "NUL", "한" * 90]
    ids = {"".join(rng.choices(parts, k=rng.randrange(5))) for _ in range(4000)}
    taken = set()
    names = [page_name(student, taken) for student in sorted(ids)]
    assert len({unicodedata.normalize("NFC", name).casefold() for name in names}) == len(ids)
    for name in names:
        assert len(name.encode()) <= 255
        assert not set(name) & set("/\\:\0") and name[0] not in ". "
        assert name.split(".")[0].strip().lower() not in ("con", "nul")


def test_an_altered_name_cannot_be_taken_over():
    taken = set()
    first = page_name("a/b", taken)
    assert page_name(first.removesuffix(".html"), taken) != first
    assert page_name("a_b", taken) == "a_b.html"


def test_a_failed_run_changes_nothing(assignment, graded, tmp_path):
    run(assignment, tmp_path, graded("kim"), graded("lee"))
    before = snapshot(tmp_path)
    with pytest.raises(KeyboardInterrupt), Reports(assignment, tmp_path) as reports:
        reports.add(graded("kim", fit={"score": 0}))
        raise KeyboardInterrupt
    assert snapshot(tmp_path) == before


def test_the_draft_of_a_killed_run_is_swept_but_not_a_running_one(assignment, graded, tmp_path):
    out = tmp_path / "out"
    script = (
        "import os, sys; from autograder.course.layout import Course;"
        "from autograder.reports.output_folder import Reports;"
        "kept = Reports(Course(sys.argv[1]).assignment('curves'), sys.argv[2]).__enter__();"
        "os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, assignment.course.root, out], check=True)
    assert list(out.glob(".draft-*"))
    with Reports(assignment, out) as slow:
        slow.add(graded("kim"))
        run(assignment, out, graded("lee"))
    assert not list(out.glob(".draft-*"))
    assert list(results(out)) == ["kim"]
    assert [page.name for page in out.glob("feedback/*")] == ["kim.html"]


def test_stale_pages_go_and_other_files_stay(assignment, graded, tmp_path):
    run(assignment, tmp_path, graded("kim"), graded("lee"), graded("Park"))
    (tmp_path / "feedback/notes.html").write_text("<p>Mine</p>", encoding="utf-8")
    run(assignment, tmp_path, graded("kim"), graded("park"))
    names = {page.name for page in tmp_path.glob("feedback/*")}
    assert names == {"kim.html", "park.html", "notes.html"}


def test_a_question_called_name_keeps_its_column(tmp_path):
    yml = "seed: 1\nassignments: {lab: {questions: {name: 1, final: 2}}}"
    run(Course(write(tmp_path, {"grading.yml": yml})).assignment("lab"), tmp_path)
    assert rows(tmp_path)[0][4:] == ["name", "final", "name_", "final_"]


def test_a_rerun_follows_settings_and_remarks(course, graded, tmp_path):
    result = graded(
        fit={"score": 0, "checks": [CheckResult("id", "Fits.", "wrong", detail="SECRET")]}
    )
    page = tmp_path / "feedback/kim.html"
    run(course(release=True), tmp_path, result)
    assert b"SECRET" in page.read_bytes()
    run(course(), tmp_path, result)
    assert b"SECRET" not in page.read_bytes()
    run(course(), tmp_path, result, remarks=["Two days late."])
    assert b"Two days late." in page.read_bytes()


def test_a_folder_that_cannot_be_written_is_named(assignment, graded, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(AutograderError, match="Cannot write .*file"):
        run(assignment, tmp_path / "file")
    out = tmp_path / "out"
    (out / "grades.csv").mkdir(parents=True)
    with pytest.raises(AutograderError, match="Cannot write .*grades.csv"):
        run(assignment, out, graded())
    assert not list(out.glob(".draft-*"))


def test_writing_reports_loads_nothing_heavy(assignment, tmp_path):
    script = (
        "import sys; from autograder.course.layout import Course;"
        "from autograder.reports import output_folder, terminal;"
        "a = Course(sys.argv[1]).assignment('curves')\n"
        "with output_folder.Reports(a, sys.argv[2]) as r: r.add(a.ungraded('kim', 'missing', ''))\n"
        "terminal.print_summary(r.summary)\n"
        "print(sorted({'jinja2', 'matplotlib', 'numpy', 'pygments'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", script, assignment.course.root, tmp_path / "out"]
    assert subprocess.check_output(command).splitlines()[-1] == b"['jinja2']"
