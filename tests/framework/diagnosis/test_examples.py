"""Failing examples: what they show, and that no graded input or answer is among it."""

import re
import subprocess
import sys

import pytest
from support import grade, notebook, write

# Every fixed input and answer here starts with 7777. Seeded ones are written to graded.txt.
SUITE = """
import json, pathlib
import numpy as np, pytest
from autograder import assert_close

MODULE_RNG = np.random.default_rng(0)
TABLE = np.array([7777.25, 77771.5, 77772.75])
question = pytest.mark.question

@question("seeded")
@pytest.mark.parametrize("n", [40, 3, 9])
def test_seeded(student, reference, rng, n):
    x = rng.uniform(1000, 2000, n)
    assert_close(student.seeded(x, 2), reference.seeded(x, 2))

@question("plain")
def test_plain(student, reference, rng):
    x = rng.uniform(1000, 2000, 3).tolist()
    assert student.plain(x, 2) == reference.plain(x, 2)

@question("fixed_array")
def test_fixed_array(student, reference, rng):
    k = rng.uniform(2, 3)
    assert_close(student.fixed_array(TABLE, k), reference.fixed_array(TABLE, k))

@question("fixed_list")
def test_fixed_list(student, reference, rng):
    given = {"rows": [77771, 77772], "k": rng.uniform(2, 3)}
    assert_close(student.fixed_list(**given), reference.fixed_list(**given))

@question("mostly_fixed")
def test_mostly_fixed(student, reference, rng):
    x = np.append(TABLE, rng.uniform())
    assert_close(student.mostly_fixed(x, 2), reference.mostly_fixed(x, 2))

@question("fixed_numbers")
def test_fixed_numbers(student):
    assert_close(student.fixed_numbers(7777.5, 1), 7777.5)

@question("fixed_earlier")
def test_fixed_earlier(student, reference, rng):
    student.fixed_earlier(7777.5, 1)
    x = rng.uniform(size=3)
    assert_close(student.fixed_earlier(x, 2), reference.fixed_earlier(x, 2))

@question("fixed_when_wrong")
def test_fixed_when_wrong(student, rng):
    x = rng.uniform(size=3)
    if not np.allclose(student.fixed_when_wrong(x, 2), 2 * x):
        student.fixed_when_wrong(TABLE, 2)
        pytest.fail("No.")

@question("fixed_answer")
def test_fixed_answer(student, rng):
    k = rng.uniform(2, 3)
    assert_close(student.fixed_answer(7777.5 / k + rng.uniform(0, 1e-3), k), 7777.5, atol=0.1)

@question("fixed_in_assert")
def test_fixed_in_assert(student, rng):
    k = rng.uniform(2, 3)
    assert 7777 < student.fixed_in_assert(7777.5 / k + rng.uniform(0, 1e-3), k) < 7778, "Not 7777."

@question("module_state")
def test_module_state(student, reference, rng):
    x, k = 7777 + MODULE_RNG.uniform(size=3), rng.uniform(2, 3)
    assert_close(student.module_state(x, k), reference.module_state(x, k))

@question("opted_out", example=False)
def test_opted_out(student, reference, rng):
    x = 7777 + rng.uniform(size=3)
    assert_close(student.opted_out(x, 2), reference.opted_out(x, 2))

@question("lent")
def test_lent(student, rng):
    k = rng.uniform(2, 3)
    assert_close(student.lent(lambda: 7777.5, k), 7777.5 * k)

@question("method")
def test_method(student, reference, rng):
    x = rng.uniform(1000, 2000, 3)
    assert_close(student.Scaler(2).apply(x), 2 * x)

@question("hidden_file")
def test_hidden_file(student, reference, rng):
    x = json.loads(pathlib.Path(__file__).with_name("x.json").read_text()) + rng.uniform(size=2)
    assert_close(student.hidden_file(x, 2), reference.hidden_file(x, 2))
"""
NAMES = re.findall(r'@question\("(\w+)"', SUITE)
SHOWN = {"seeded", "plain", "method"}


def program(body, prelude=""):
    """Every answer has this body, which works on `rows` and `k`."""
    functions = [f"def {name}(rows, k):\n    return work(rows, k)\n" for name in NAMES]
    return f"""import numpy as np
{prelude}
def work(rows, k):
    rows = rows() if callable(rows) else rows
    {body}
class Scaler:
    def __init__(self, k):
        self.k = k
    def apply(self, rows):
        return work(rows, self.k)
{"".join(functions)}"""


RIGHT = program("return (np.array(rows) * k).tolist()")
HOARD = "seen.append(np.array(rows).tolist()); "
CLASS = {
    "right.py": RIGHT,
    "wrong.py": program("return (np.array(rows) * k + np.sin(rows) + 3).tolist()"),
    "prints.py": program(f"{HOARD}print(seen); return 5.5", "seen = []"),
    "returns.py": program(f"{HOARD}return str(seen)", "seen = []"),
    "raises.py": program(f"{HOARD}raise type(f'E{{seen}}', (KeyError,), {{}})(seen)", "seen = []"),
    "files.py": program("print(rows, file=open('log', 'a')); return open('log').read()[:80]"),
    "cells.ipynb": notebook("x = 1", program("return rows[99]")),
}


def course(folder, settings):
    questions = ", ".join(f"{name}: 1" for name in NAMES)
    config = f"seed: s3cret\nassignments:\n  m: {{questions: {{{questions}}}, {settings}}}"
    files = {"solutions/m/m.py": RIGHT, "tests/hidden/m/test_m.py": SUITE, "grading.yml": config}
    return write(folder / "course", files | {"tests/hidden/m/x.json": "[7777, 77770]"})


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    return grade(course(tmp_path_factory.mktemp("on"), "examples: true"), "m", CLASS)


def examples(result):
    return {q["name"]: q["example"] for q in result["questions"] if q["example"]}


def test_only_checks_whose_inputs_and_answers_follow_the_seed_give_examples(graded):
    results, _ = graded
    assert not examples(results["right"])
    # These start with seeded inputs, so they may show a call that raises, but nothing more.
    unsure = {"fixed_in_assert", "fixed_answer", "fixed_when_wrong"}
    assert set(examples(results["wrong"])) - {"fixed_in_assert"} == SHOWN
    for student in ("prints", "returns", "raises", "files", "cells"):
        assert set(examples(results[student])) - unsure == SHOWN


def test_no_graded_value_reaches_a_page_whatever_the_code_does(graded):
    results, out = graded
    seeded = set()
    for question in results["wrong"]["questions"]:
        for check in question["checks"]:
            seeded.update(re.findall(r"\b1\d{3}\.\d\d", check["detail"]))
    assert len(seeded) > 10
    for page in (out / "feedback").iterdir():
        text = page.read_text()
        assert not re.search(r"\b7777|s3cret", text), page.name
        assert not [value for value in seeded if value in text], page.name


def test_the_smallest_case_is_shown_with_lines_that_reproduce_it(graded, tmp_path):
    write(tmp_path, {"m.py": CLASS["wrong.py"]})
    for name, example in examples(graded[0]["wrong"]).items():
        if name in SHOWN:
            returned = re.search(r"Returned +\[(.*)\]", example)[1].split(", ")
            assert len(returned) == 3 and "Expected" in example
            script = example[example.index("# To see it") :]
            printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
            assert eval(printed) == pytest.approx([float(value) for value in returned])


def test_an_exception_comes_with_its_traceback_and_its_cell(graded):
    question = graded[0]["cells"]["questions"][0]
    assert "IndexError" in question["example"] and "return rows[99]" in question["example"]
    assert "new cell" in question["example"] and "from m import" not in question["example"]
    line = {"file": "cells.ipynb", "cell": 2, "line": 5, "text": "return rows[99]"}
    assert (question["look_at"], question["raised"]) == ([line], "IndexError")
    assert {q["raised"] for q in graded[0]["raises"]["questions"]} == {"KeyError"}


def test_examples_need_asking_for_and_lines_can_be_turned_off(tmp_path):
    two = {name: CLASS[name] for name in ("wrong.py", "cells.ipynb")}
    results, out = grade(course(tmp_path, "look_at: false"), "m", two)
    for question in (q for result in results.values() for q in result["questions"]):
        assert not (question["example"] or question["look_at"] or question["raised"])
    assert "IndexError" not in (out / "feedback/cells.html").read_text()
