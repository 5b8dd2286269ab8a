"""`autograder export --to nbgrader` and `--to otter`, read back with the real tools."""

import csv
import io
from types import SimpleNamespace

import pandas as pd
import pytest
from bundling import nbgrader_scores, tool
from interop import import_sample
from interop.bundle_sample import LATE, PARTLY, RIGHT, make_course
from nbgrader.api import Gradebook as Theirs
from nbgrader.plugins import CsvExportPlugin
from support import autograder, write

from autograder import Course
from autograder.files.submission import Submission
from autograder.gradebook import attempts, enrolments, staff_decisions
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Mark
from autograder.interop.exporting.notebooks import for_nbgrader


@pytest.fixture
def course(tmp_path):
    """Ada is a day late, Ben is not marked, Cy's total is overridden, and Dee is not graded."""
    course = make_course(tmp_path / "course", LATE)
    for who, source, day in (("ada", RIGHT, 5), ("ben", PARTLY, 1), ("=cy", PARTLY, 1)):
        files = {"stats.py": source, "timestamp.txt": f"2027-03-0{day} 12:00:00.000000 UTC"}
        write(tmp_path / "class/submitted" / who / "stats", files)
    autograder("grade", "stats", tmp_path / "class", "--out", tmp_path / "out", cwd=course)
    stats = Course(course).assignment("stats")
    with Gradebook(stats.course) as book:
        attempts.add(book, stats, [Submission("dee", {"stats.py": RIGHT.encode()}.copy)])
        enrolments.enrol(book, stats, {"absent": ""})
        made = [Mark("mark", "ada", "why", 1.5), Mark("override", "=cy", "", 5, "Appeal")]
        staff_decisions.add(book, stats, made, "ta")
    return course


def test_to_nbgrader(course, tmp_path):
    theirs = tmp_path / "theirs"

    def export(*options):
        return autograder("export", "stats", "--to", "nbgrader", "--out", theirs, *options, cwd=course, status=1)  # fmt: skip

    write(theirs, {"source/stats/stats.ipynb": for_nbgrader(Course(course).assignment("stats"))})
    assert "generate_assignment" in export()
    tool("nbgrader", "generate_assignment", "stats", cwd=theirs)
    with Theirs(f"sqlite:///{theirs}/gradebook.db") as book:
        book.add_student("ben", last_name="Doe")
        book.add_submission("stats", "ben")
        book.find_grade("norm", "stats", "stats", "ben").manual_score = 1
        book.db.commit()
    said = export()
    assert "Wrote 3 students" in said and "dee" in said and "norm was marked in nbgrader" in said
    with Theirs(f"sqlite:///{theirs}/gradebook.db") as book:
        CsvExportPlugin(to=str(tmp_path / "grades.csv")).export(book)
        waiting = {
            s.student.id for s in book.assignment_submissions("stats") if s.needs_manual_grade
        }
        assert "ben" in waiting and "ada" not in waiting
        assert book.find_student("ben").last_name == "Doe"
    table = pd.read_csv(tmp_path / "grades.csv")
    assert dict(zip(table.student_id, table.score, strict=True)) == pytest.approx({"ada": 4.8, "ben": 4, "=cy": 5})  # fmt: skip
    assert "was marked in nbgrader" not in export("--overwrite")

    config = course / "grading.yml"
    config.write_bytes(config.read_bytes().replace(b"center: 3", b"center: 4"))
    assert "Nothing was written" in export()


def test_to_the_nbgrader_course_that_it_was_imported_from(tmp_path):
    theirs, course = tmp_path / "theirs", tmp_path / "course"
    import_sample.nbgrader_course(theirs)
    ((source,),) = [list(folder.glob("*.ipynb")) for folder in (theirs / "source").iterdir()]
    name = source.parent.name
    bodies = {"l1": "return 0"}
    import_sample.save(theirs / "submitted/ada" / name / source.name, import_sample.nbgrader_cells(bodies))  # fmt: skip
    course.mkdir()
    autograder("import", "nbgrader", theirs, cwd=course)
    autograder("grade", name, theirs, "--out", tmp_path / "out", cwd=course)
    tool("nbgrader", "generate_assignment", name, cwd=theirs)
    autograder("export", name, "--to", "nbgrader", "--out", theirs, cwd=course)
    expected = {f"test_{question}": 4 * (question != "l1") for question in import_sample.BODIES}
    assert nbgrader_scores(theirs, name) == {"ada": expected}
    assert "was imported" in autograder("build", name, "--for", "otter", "--out", tmp_path, cwd=course, status=1)  # fmt: skip


def test_to_otter(course, tmp_path):
    from otter.grade.utils import merge_scores_to_df
    from otter.test_files import GradingResults

    autograder("export", "stats", "--to", "otter", "--out", tmp_path, cwd=course)
    with (tmp_path / "final_grades.csv").open(encoding="utf-8") as file:
        ours = {row[0]: row[1:] for row in csv.reader(file)}
    assert ours.pop("'=cy") == ["3.0", "0.4333", "", "5.0", "0.7937", "Completed"]
    assert ours.pop("ben") == [
        "3.0",
        "0.4333",
        "",
        "",
        "",
        "staff have not marked every written answer",
    ]
    assert ours.pop("dee")[:5] == [""] * 5
    assert ours["ada"] == ["3.0", "1.3", "1.5", "4.8", "0.7619", "Completed"]

    def question(name, score, possible):
        facts = {"name": name, "score": score, "possible": possible}
        return SimpleNamespace(**facts, to_dict=facts.copy)

    ada = GradingResults([question("center", 3.0, 3.0), question("norm", 1.3, 1.3), question("why", 0.5, 2.0)])  # fmt: skip
    ada.file = "ada"
    theirs = csv.reader(io.StringIO(merge_scores_to_df([ada]).to_csv(index=False)))
    ours["ada"][2] = "0.5"  # otter has no late penalty, so there that point is lost on a question
    assert ours == {row[0]: row[1:] for row in theirs}


def test_grades_from_other_tests_are_held(course, tmp_path):
    write(course, {"tests/hidden/stats/more.txt": "The suite has changed."})
    assert "regrade" in autograder(
        "export", "stats", "--to", "otter", "--out", tmp_path, cwd=course
    )
    table = pd.read_csv(tmp_path / "final_grades.csv", index_col="file")
    assert table.loc["ada", ["center", "total_points_earned"]].isna().all()
