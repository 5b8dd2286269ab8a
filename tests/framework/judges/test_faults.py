"""An author's mistake stops the run, and a fault in the machinery is never a zero."""

import csv

import pytest
from support import autograder, grade, write

HEAD = "import os, pytest\nfrom autograder import assert_close\n"
MARK = '@pytest.mark.question("q")\n'
GOOD = f"{HEAD}{MARK}def test_f(student):\n    assert student.f() == 1\n"
PID = "def pid():\n    return __import__('os').getpid()\n"
TEST, REFERENCE = "tests/hidden/a/test_a.py", "solutions/a/a.py"
COURSE = {
    "grading.yml": "seed: 1\nassignments: {a: {questions: {q: 1}, limits: {cpu_seconds: 0.3}}}",
    REFERENCE: "def f():\n    return 1\n",
    TEST: GOOD,
    "class/x.py": "def f():\n    return 1\n",
}


@pytest.mark.parametrize(
    "path, content, message",
    [
        (TEST, GOOD + "def (", "cannot be loaded"),
        (TEST, "import nowhere\n" + GOOD, "No module named 'nowhere'"),
        (TEST, GOOD.replace("student.f()", "studnet.f()"), "NameError"),
        (TEST, GOOD.replace("(student)", "(student, absent)"), "absent"),
        (TEST, GOOD.replace('"q"', '"qq"'), "Did you mean 'q'"),
        (TEST, GOOD.replace("student.f()", "1"), "never uses `student`"),
        (TEST, HEAD + "def test_nothing(): pass", "is marked @pytest.mark.question('q')"),
        (REFERENCE, "def f():\n    return 2\n", "The reference fails test_a.py::test_f"),
        (REFERENCE, "def f():\n    sum(range(10**9))\n", "limits.cpu_seconds"),
        (REFERENCE, "def f(:\n", "a.py, line 1"),
        (REFERENCE, "import nowhere\ndef f():\n    return nowhere\n", "fails to load"),
        ("solutions/a/mistakes/m.py", "def f(): return 0", "needs a docstring"),
        ("grading.yml", "seed: 1\nassignments: {a: {questions: {q: 1}, preload: [gone]}}", "gone"),
    ],
    ids=lambda value: value[-25:],
)
def test_the_run_stops(tmp_path, path, content, message):
    write(tmp_path, COURSE | {path: content})
    assert message in autograder("grade", "a", "class", "--out", "out", cwd=tmp_path, status=1)
    assert not (tmp_path / "out/grades.csv").exists()


def test_faults_during_a_batch(tmp_path):
    suite = f"""{HEAD}{MARK}def test_f(student, reference):
    value = student.f()
    if value == "kills_the_judge":
        os._exit(1)
    if value == "is_killed_from_outside":
        os.kill(student.pid(), 9)
        student.f()
    if value == "meets_a_typo":
        assert_clsoe(value, 1)
    if value == "kills_the_reference":
        reference.die()
    (_,) = [1] if value else None
    assert value == 1
"""
    reference = COURSE[REFERENCE] + PID + "def die():\n    __import__('os')._exit(1)\n"
    course = write(tmp_path / "course", COURSE | {TEST: suite, REFERENCE: reference})
    faults = ["kills_the_judge", "meets_a_typo", "kills_the_reference", "is_killed_from_outside"]
    answers = {name: name for name in faults} | {"a": 1, "l": 1, "none": None, "z": 1}
    files = {
        f"{name}.py": f"{PID}def f():\n    return {value!r}" for name, value in answers.items()
    }
    graded, out = grade(course, "a", files, "--jobs", 1)
    with (out / "grades.csv").open(encoding="utf-8-sig") as file:
        rows = {row["student"]: (row["status"], row["score"]) for row in csv.DictReader(file)}
    expected = dict.fromkeys("alz", ("graded", "1")) | {"none": ("graded", "0")}
    assert rows == expected | dict.fromkeys(faults, ("grader_fault", ""))
    assert "assert_clsoe" in graded["meets_a_typo"]["flags"][0]


def test_a_suite_that_draws_its_own_random_inputs_is_still_graded(tmp_path):
    suite = (
        f"{HEAD}{MARK}def test_f(student):\n    x = os.urandom(9)\n    assert student.f(x) == x\n"
    )
    course = write(tmp_path / "course", COURSE | {TEST: suite, REFERENCE: "def f(x): return x"})
    files = {f"{n}.py": f"def f(x): return x[{n % 2}:]" for n in range(4)}
    graded = grade(course, "a", files, "--jobs", 1)[0]
    assert [result["score"] for result in graded.values()] == [1, 0, 1, 0]
