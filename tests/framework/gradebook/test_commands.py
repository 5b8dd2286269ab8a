"""The TA's commands, with the real judge and sandbox."""

import csv
import random
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
from click.testing import CliRunner
from support import autograder, results, write

import autograder.cli.gradebook as commands
from autograder.course.layout import Course
from autograder.files.submission import Submission
from autograder.gradebook import attempts, grades, grading_queue
from autograder.gradebook.database import Gradebook
from autograder.judges import pool
from autograder.lms.downloads import find_submissions

YML = """\
seed: 1
timezone: Asia/Seoul
assignments:
  lab:
    questions: {double: 8, essay: {points: 2, marked_by: staff}}
"""
REFERENCE = """\
def double(x):
    ### BEGIN SOLUTION
    return 2 * x
    ### END SOLUTION

### BEGIN SOLUTION
essay = "Because."
### END SOLUTION
"""
SUITE = '''\
import pytest

@pytest.mark.question("double")
def test_positive(student):
    """Doubles a positive number."""
    assert student.double(3) == 6
'''
NEGATIVE = '''
@pytest.mark.question("double")
def test_negative(student):
    """Doubles a negative number."""
    assert student.double(-3) == -6
'''
RIGHT = "def double(x):\n    return x + x\n"
ALMOST = "def double(x):\n    return abs(2 * x)\n"
WRONG = "def double(x):\n    return x\n"
GRADE = ("grade", "lab", "class", "--out", "out")


def make_course(root, students):
    files = {"grading.yml": YML, "solutions/lab/lab.py": REFERENCE}
    files["tests/hidden/lab/test_lab.py"] = SUITE
    return write(root, files | {f"class/{name}.py": code for name, code in students.items()})


@pytest.fixture
def staff(tmp_path):
    """Run a command that needs no judge, in this process."""

    def run(command, *arguments):
        arguments = [command, "lab", *map(str, arguments), "--course", str(tmp_path)]
        done = CliRunner().invoke(commands.cli, arguments, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output

    return run


def scores(root):
    with (root / "out/grades.csv").open(encoding="utf-8", newline="") as file:
        return {row["student"]: (row["status"], row["score"]) for row in csv.DictReader(file)}


def outputs(root):
    out = root / "out"
    return {p.relative_to(out): p.read_bytes() for p in out.rglob("[!.]*") if p.is_file()}


def times_graded(root):
    assignment = Course(root).assignment("lab")
    with Gradebook(assignment.course) as book:
        return {
            grade.student: [len(attempts.history(book, attempt)) for attempt in grade.attempts]
            for grade in grades.read(book, assignment)
        }


def test_a_week(tmp_path, staff):
    def run(*arguments):
        return autograder(*arguments, "--jobs", 1, cwd=tmp_path)

    make_course(tmp_path, {"ann": RIGHT + "essay = 'It adds.'", "bob": ALMOST, "cy": ALMOST})
    write(tmp_path, {"roster.csv": "id,name\nann,A\nbob,B\ncy,C\ndee,D\neve,E\n"})
    write(tmp_path, {"class/eve.zip": b"PK not a zip"})
    assert "Graded 4 submissions" in run(*GRADE, "--roster", "roster.csv")
    assert scores(tmp_path) == {
        **dict.fromkeys(["ann", "bob", "cy"], ("graded", "8")),
        "dee": ("missing", "0"),
        "eve": ("unreadable", "0"),
    }
    again = run(*GRADE, "--roster", "roster.csv")
    assert "Every result was up to date" in again and "5 students" in again

    assert "Not final: mark essay." in staff("results")
    assert "Answers to mark: 3" in staff("mark", "--sheet", tmp_path / "answers.csv")
    assert "replaces" not in staff("mark", "ann", "essay", 2, "--comment", "Good.")
    said = staff("mark", "ann", "essay", "1,5", "--comment", "Say why.")
    assert "For ann, this replaces: Mark of essay, by " in said and ": 2 (Good.)" in said
    staff("override", "cy", 7, "--reason", "oral exam")
    assert "Every result was up to date" in run(*GRADE, "--roster", "roster.csv")
    assert scores(tmp_path)["ann"] == ("graded", "9.5")
    assert "Say why." in (tmp_path / "out/feedback/ann.html").read_text(encoding="utf-8")
    assert b"oral exam" not in (tmp_path / "out/feedback/cy.html").read_bytes()

    write(tmp_path, {"tests/hidden/lab/test_lab.py": SUITE + NEGATIVE})
    assert "Needs a regrade" in staff("results")
    (tmp_path / "class").rename(tmp_path / "gone")
    for moved in (run("regrade", "lab", "--out", "out"), staff("results", "--moved")):
        assert "B (bob): 8 -> 4" in moved and "(cy): stays at 7" in moved and "ann):" not in moved
        assert 'double 8 -> 4: fails the new "Doubles a negative number."' in moved
    assert [scores(tmp_path)[student][1] for student in ("ann", "bob", "cy")] == ["9.5", "4", "7"]
    shown = staff("show", "cy", "--files", tmp_path / "cy")
    assert "Attempt 1 (counts)" in shown and "7 (oral exam)" in shown
    assert (tmp_path / "cy/cy.py").read_text(encoding="utf-8") == ALMOST

    write(tmp_path, {"class/dee.py": RIGHT, "class/bob.py": ALMOST})
    assert "Graded 1 submission." in run(*GRADE)
    kept = {"ann": "9.5", "bob": "4", "cy": "7", "dee": "8", "eve": "0"}
    assert {student: score for student, (_, score) in scores(tmp_path).items()} == kept
    assert {page.stem for page in tmp_path.glob("out/feedback/*")} == kept.keys()
    assert times_graded(tmp_path) == {s: [2] for s in ("ann", "bob", "cy", "eve")} | {"dee": [1]}


def test_late_work_and_what_makes_a_rerun_do_something(tmp_path, staff):
    make_course(tmp_path, {})
    files = {"class/Lab_ann_attempt_2027-03-05-10-00-00_lab.py": RIGHT}
    write(tmp_path, files | {"grading.yml": f"{YML}    due: 2027-03-04\n"})

    def run(*arguments):
        return autograder(*GRADE, "--jobs", 1, *arguments, cwd=tmp_path)

    assert "Graded 1" in run("--no-sandbox")
    assert "Graded 1" in run()
    assert results(tmp_path / "out")["ann"]["isolation"] != "none"
    (tmp_path / "out/feedback/ann.html").unlink()
    assert "up to date" in run()
    write(tmp_path, {"grading.yml": f"{YML}    due: 2027-03-04\n    late_penalty: 10% per day\n"})
    assert "up to date" in run()
    ann = results(tmp_path / "out")["ann"]
    assert (ann["raw_score"], ann["late_penalty"], ann["score"]) == (8, 1, 7)
    assert "late penalty of 1" in (tmp_path / "out/feedback/ann.html").read_text(encoding="utf-8")
    write(tmp_path, dict.fromkeys(files, WRONG))
    assert "Graded 1" in run()
    assert scores(tmp_path) == {"ann": ("graded", "0")}
    staff("extend", "ann", "2 days")
    assert "Deadline: 2027-03-06 23:59:59 KST" in staff("show", "ann")


def test_held_scores_and_the_term_table(tmp_path, staff):
    make_course(tmp_path, {"ann": WRONG})
    write(
        tmp_path, {"roster.csv": "id,name\n1003,Ann\nann,Ann Two\nbob,=Bob\n", "class/x.py": RIGHT}
    )
    write(tmp_path, {"class/1003.py": RIGHT})
    autograder(*GRADE, "--roster=roster.csv", "--jobs=1", "--no-search", cwd=tmp_path)
    found = results(tmp_path / "out")
    assert {student: len(each["held"]) for student, each in found.items()} == {
        "1003": 0,
        "ann": 1,
        "bob": 1,
        "x": 0,
    }
    assert "Held (unmatched_work)" in staff("results") and not found["bob"]["final"]
    assert "--cause unmatched_work: 2 held" in autograder("accept", "lab", cwd=tmp_path, status=2)
    assert "Accepted 1." in staff("accept", "Ann Two")
    assert "Accepted in spite of unmatched_work" in staff("show", "ann")
    write(tmp_path, {"marks.csv": "student,question,score\n1003.0,essay,1.5\n"})
    staff("mark", "--from", tmp_path / "marks.csv")

    table = autograder("results", "--out", "term", cwd=tmp_path).splitlines()
    assert table[3].split() == ["bob", "=Bob", "0*", "0"]
    assert (tmp_path / "term/term.csv").read_text(encoding="utf-8-sig").splitlines()[:4] == [
        "student,name,lab,total,not_final",
        "1003,Ann,9.5,9.5,",
        "ann,Ann Two,,0,lab",
        "bob,'=Bob,,0,lab",
    ]


def test_the_search_comes_after_the_scores_and_a_later_run_finishes_it(tmp_path):
    make_course(tmp_path, {"ann": "def double(x):\n    twice = 3 * x\n    return twice\n"})
    assert "faulty line" not in autograder(*GRADE, "--jobs=1", "--no-search", cwd=tmp_path)
    before = results(tmp_path / "out")["ann"]
    said = autograder(*GRADE, "--jobs=1", cwd=tmp_path)
    assert said.index("Results are in") < said.index("faulty line")
    after = results(tmp_path / "out")["ann"]
    assert (before["search_due"], after["search_due"]) == (True, False)
    assert (after["score"], times_graded(tmp_path)) == (before["score"], {"ann": [1]})


def test_no_more_judges_start_than_the_work_needs(tmp_path, staff, monkeypatch):
    def grade(path):
        started.clear()
        staff("grade", tmp_path / path, "--out", tmp_path / "out", "--no-search")
        return started

    started, enter = [], pool.Pool.__enter__
    monkeypatch.setattr(pool, "processors", lambda: 2)
    monkeypatch.setattr(pool.Pool, "__enter__", lambda j: started.append(j.jobs) or enter(j))
    make_course(tmp_path, {"ann": RIGHT, "bob": WRONG})
    assert grade("class") == [1]
    make_course(tmp_path, {f"s{n}": RIGHT for n in range(24)})
    assert grade("class") == [2]
    make_course(tmp_path, {"late": RIGHT})
    assert grade("class") == [1]
    assert grade("class") == []
    roster = "id\nlate\n" + "".join(f"s{n}\n" for n in range(24))
    write(tmp_path, {"roster.csv": roster, "tests/hidden/lab/test_lab.py": SUITE + NEGATIVE})
    started.clear()  # one file, but the roster brings in everyone's earlier work
    late = tmp_path / "class/late.py"
    staff("grade", late, "--roster", tmp_path / "roster.csv", "--out", tmp_path / "out")
    assert started == [2]


def test_a_broken_reference_stops_the_run_and_spoils_nothing(tmp_path, staff):
    make_course(tmp_path, {"ann": RIGHT})
    write(
        tmp_path, {"solutions/lab/lab.py": REFERENCE.replace("2 * x", "x"), "out/grades.csv": "x"}
    )
    assert "reference" in autograder(*GRADE, "--jobs", 1, cwd=tmp_path, status=1)
    assert (tmp_path / "out/grades.csv").read_bytes() == b"x"
    assert "Not final: Not graded yet" in staff("results")


def test_a_fault_is_graded_again_and_the_rest_only_by_force(tmp_path, lab):
    assignment = Course(make_course(tmp_path, {})).assignment("lab")
    hand_ins = [Submission(student, lambda: {"lab.py": RIGHT.encode()}) for student in "ab"]
    attempts.add(lab.book, assignment, hand_ins, queue=True)
    outcomes = [assignment.ungraded("", status, "") for status in ("grader_fault", "unreadable")]
    stored = list(zip(grading_queue.claim(lab.book, assignment, 2), outcomes, strict=True))
    attempts.finish(lab.book, assignment, stored, assignment.version())
    said = autograder("regrade", "lab", "--jobs", 1, cwd=tmp_path)
    assert "a: no score -> 8" in said and "Graded 1 submission." in said
    assert "b: 0 -> 8" in autograder("regrade", "lab", "b", "--force", "--jobs", 1, cwd=tmp_path)


def test_the_wrong_download_can_be_taken_back(database, tmp_path, lab, staff):
    lab.hand_in("ann", 7, "2027-03-01 10:00")
    names = [f"wrong/Lab_{student}_attempt_2027-04-01-10-00-00_x.py" for student in ("ann", "zed")]
    write(tmp_path, dict.fromkeys(names, WRONG))
    wrong = find_submissions(tmp_path / "wrong", lab.assignment).submissions
    attempts.add(lab.book, lab.assignment, wrong)
    assert lab.score("ann") is None
    assert "Set aside 2 of 2" in staff("discard", tmp_path / "wrong")
    assert (lab.score("ann"), grades.everyone(lab.book, lab.assignment)) == (7, ["ann"])


def test_results_are_not_written_among_the_submissions(tmp_path):
    make_course(tmp_path, {"ann": RIGHT})
    assert "outside class" in autograder(*GRADE[:-1], "class/out", cwd=tmp_path, status=1)


def test_two_tas_at_once(database, tmp_path):
    students = {f"s{n:02}": (RIGHT, WRONG)[n % 2] for n in range(40)}
    make_course(tmp_path, students)
    with ThreadPoolExecutor(2) as tas:
        list(tas.map(lambda _: autograder(*GRADE, "--jobs", 1, cwd=tmp_path), range(2)))
    assert scores(tmp_path) == {s: ("graded", "80"[c == WRONG]) for s, c in students.items()}
    assert times_graded(tmp_path) == {student: [1] for student in students}


def test_a_batch_killed_at_random_points_ends_like_an_undisturbed_one(tmp_path):
    slow = "import time\ndef double(x):\n    time.sleep(0.1)\n    return 2 * x\n"
    students = {f"s{n:02}": (slow, WRONG)[n % 2] for n in range(60)}
    calm, killed = (make_course(tmp_path / name, students) for name in ("calm", "killed"))
    autograder(*GRADE, "--jobs", 2, cwd=calm)

    def rows(table):
        uri = f"{(killed / 'gradebook.db').as_uri()}?mode=rw"
        with suppress(sqlite3.Error), closing(sqlite3.connect(uri, uri=True)) as connection:
            return connection.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
        return 0

    rng, saved = random.Random(5), [0]
    for reached in (
        lambda: (killed / "gradebook.db").exists(),
        lambda: rows("attempts"),
        lambda: rows("results") > saved[-1],
        lambda: rows("results") > saved[-1],
        lambda: rows("results") == len(students),
    ):
        command = [sys.executable, "-m", "autograder", *GRADE, "--jobs", "1"]
        with subprocess.Popen(command, cwd=killed, stdout=subprocess.DEVNULL) as batch:
            while batch.poll() is None and not reached():
                time.sleep(0.005)
            time.sleep(rng.uniform(0, 0.02))
            batch.kill()
        saved.append(rows("results"))
    assert any(0 < count < len(students) for count in saved)
    autograder(*GRADE, cwd=killed)
    assert outputs(killed) == outputs(calm)
    assert times_graded(killed) == {student: [1] for student in students}
