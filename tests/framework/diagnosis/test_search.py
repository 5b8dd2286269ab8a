"""The line to look at, and one message for a group, through the commands."""

import pytest
import yaml
from support import autograder, grade, notebook, results, write

REFERENCE = """
import numpy as np
def position(x, items):
    for i, item in enumerate(items):
        if x <= item:
            return i
    return len(items)
def centre(X):
    means = X.mean(axis=0)
    return X - means
def spread(X):
    return np.sqrt((centre(X) ** 2).sum())
def best_degree():
    return 3
class Counter:
    def __init__(self):
        self.total, self.calls = 0, 0
    def add(self, amount):
        self.calls += 1
        self.total += amount
        return self.total
"""
SUITE = """
import numpy as np, pytest
from autograder import assert_close

@pytest.mark.question("position")
@pytest.mark.parametrize("x, items, place", [
    (5, [1, 5, 10], 1), (42, [1, 5, 10], 3), (-3, [1, 5], 0), (7, [1, 5, 6, 9], 3), (1, [], 0)
])
def test_position(student, x, items, place):
    assert student.position(x, items) == place

@pytest.mark.question("centre")
def test_centre(student, reference, rng):
    X = rng.normal(size=(4, 4))
    np.testing.assert_allclose(student.centre(X), reference.centre(X))

@pytest.mark.question("spread")
def test_spread(student, reference, rng):
    X = rng.normal(size=(4, 4))
    assert_close(student.spread(X), reference.spread(X))

@pytest.mark.question("degree")
def test_degree(student):
    assert student.best_degree() == 3

@pytest.mark.question("counter")
def test_counter(student):
    counter = student.Counter()
    assert [counter.add(n) for n in (5, 7, 11)] == [5, 12, 23]
"""
CONFIG = """
seed: {seed}
assignments:
  m:
    limits: {{cpu_seconds: 0.5}}
    questions: {{position: 1, centre: 1, spread: 1, degree: 1, counter: 1}}
"""
LOOP = "    for i, item in enumerate(items):\n        if x <= item:\n            return i\n"
ENDLESS = "    i = 0\n    while i < len(items):\n        if x <= items[i]:\n            return i\n"
SLIPS = {  # the right text, the student's, and the line that is pointed to
    "operator": ("x <= item", "x < item", "if x < item:"),
    "variable": ("return i\n", "return item\n", "return item"),
    "off_by_one": ("return len(items)", "return len(items) - 1", "return len(items) - 1"),
    "indented": ("    return len(items)", "        return len(items)", "return len(items)"),
    "no_return": ("return X - means", "X - means", "X - means"),
    "axis": ("axis=0", "axis=1", "means = X.mean(axis=1)"),
    "no_axis": ("axis=0", "", "means = X.mean()"),
    "attribute": ("return self.total", "return self.calls", "return self.calls"),
    "endless": (LOOP, f"{ENDLESS}        i += 0\n", "i += 0"),
    "raises": ("X - means", "X - mean", "return X - mean"),
    "constant": ("return 3", "return 4", None),
    "hopeless": ("X - means", "np.sin(X) * np.tan(means)", None),
    "known": ("self.total += amount", "self.total = amount", None),
}
COURSE = {
    "grading.yml": CONFIG.format(seed=1),
    "solutions/m/m.py": REFERENCE,
    "solutions/m/mistakes/forgets.py": '"Forgets."\nclass Counter:\n    def add(s, n): return n',
    "tests/hidden/m/test_m.py": SUITE,
}
CLASS = {f"{name}.py": REFERENCE.replace(right, wrong) for name, (right, wrong, _) in SLIPS.items()}
CLASS |= {
    "right.py": REFERENCE,
    "twin.ipynb": notebook("x = 1", "# mine\n\n" + CLASS["operator.py"]),
    "two.py": CLASS["operator.py"].replace("return len(items)", "return len(items) + 1"),
    "hopeless_too.py": "# By Kim\nNAME = 'Kim'\n" + CLASS["hopeless.py"].replace("means", "m"),
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = write(tmp_path_factory.mktemp("search") / "course", COURSE)
    return course, *grade(course, "m", CLASS)


def lines(result):
    return [line["text"] for question in result["questions"] for line in question["look_at"]]


@pytest.mark.parametrize("name", SLIPS)
def test_the_faulty_line_is_named(graded, name):
    result = graded[1][name]
    assert result["score"] < 5 and not result["search_due"]
    assert next(iter(lines(result)), None) == SLIPS[name][2]


def test_right_work_has_no_line_and_two_slips_have_one(graded):
    assert not lines(graded[1]["right"])
    assert lines(graded[1]["two"]) in (["if x < item:"], ["return len(items) + 1"])


def test_students_with_the_same_code_get_their_own_line_numbers(graded):
    found = [graded[1][name]["questions"][0]["look_at"] for name in ("operator", "twin")]
    assert [(line["file"], line["cell"], line["line"]) for (line,) in found] == [
        ("operator.py", None, 5),
        ("twin.ipynb", 2, 7),
    ]


def test_a_line_that_costs_two_questions_is_marked_once_and_the_edit_is_not_shown(graded):
    assert len(lines(graded[1]["axis"])) == 2
    page = (graded[2] / "feedback/axis.html").read_text()
    assert page.count("<mark>    means = X.mean(axis=1)</mark>") == 1 and "axis=0" not in page


def test_general_diagnoses_need_no_assert_close(graded):
    assert "returns None" in graded[1]["no_return"]["questions"][1]["diagnosis"]
    assert "`NameError`" in graded[1]["raises"]["questions"][1]["diagnosis"]


def test_no_search_leaves_the_scores_as_they_are_and_a_later_run_searches(graded, tmp_path):
    course = write(tmp_path / "course", COURSE)
    write(tmp_path / "class", {"axis.py": CLASS["axis.py"]})
    command = ["grade", "m", tmp_path / "class", "--out", tmp_path / "out"]
    autograder(*command, "--no-search", cwd=course)
    result = results(tmp_path / "out")["axis"]
    assert not lines(result) and result["score"] == graded[1]["axis"]["score"]
    autograder(*command, cwd=course)
    assert lines(results(tmp_path / "out")["axis"]) == lines(graded[1]["axis"])


def test_an_edit_that_breaks_another_question_is_no_repair(tmp_path):
    reference = "def f(x):\n    return x + 1\ndef g(x):\n    return x * x\n"
    suite = """
import pytest
@pytest.mark.question("f")
def test_f(student):
    assert student.f(4) == 5
@pytest.mark.question("g")
def test_g(student):
    assert student.f(4) != 5 or student.g(3) == 9
"""
    config = "seed: 1\nassignments: {m: {questions: {f: 1, g: 1}}}"
    files = {
        "grading.yml": config,
        "solutions/m/m.py": reference,
        "tests/hidden/m/test_m.py": suite,
    }
    answer = {"a.py": reference.replace("x * x", "x.bit_length()")}
    result = grade(write(tmp_path / "course", files), "m", answer)[0]["a"]
    assert result["score"] == 1 and "return x + 1" not in lines(result)


def test_the_wrong_part_is_named_when_the_test_takes_a_tuple_apart(tmp_path):
    reference = "def f(x):\n    return x.min(), x.max(), x.std()\n"
    suite = """
import pytest
from autograder import assert_close
@pytest.mark.question("f")
def test_f(student, rng):
    x = rng.normal(size=9)
    low, high, spread = student.f(x)
    assert_close(high - low, x.max() - x.min())
    assert_close(2 * spread, 2 * x.std())
"""
    config = "seed: 1\nassignments: {m: {questions: {f: 1}}}"
    files = {"grading.yml": config, "solutions/m/m.py": reference}
    course = write(tmp_path / "course", files | {"tests/hidden/m/test_m.py": suite})
    one = reference.replace("std", "sum")
    answers = {"one.py": one, "two.py": one.replace("max", "mean")}
    found = grade(course, "m", answers, "--no-search")[0]
    assert "the third is wrong" in found["one"]["questions"][0]["diagnosis"]
    assert not found["two"]["questions"][0]["diagnosis"]


def test_one_message_reaches_a_group_now_and_under_another_seed(tmp_path):
    course = write(tmp_path / "course", COURSE)
    few = {name: CLASS[name] for name in ("hopeless.py", "hopeless_too.py", "axis.py")}
    few["a_first.py"] = few.pop("hopeless_too.py")
    before, out = grade(course, "m", few, "--no-search")
    group = before["hopeless"]["questions"][1]["behaviour"]
    assert f"autograder explain m {group} " in (out / "report.html").read_text()
    assert "No student is in" in autograder("explain", "m", "nobody", "Hi.", cwd=course, status=1)
    assert "Write a message" in autograder("explain", "m", group, " ", cwd=course, status=1)

    message = 'Subtract: "no" sines\n<b>here</b> # é'
    assert "2 students" in autograder("explain", "m", group, message, "--out", out, cwd=course)
    told = {name for name, r in results(out).items() if r["questions"][1]["diagnosis"] == message}
    assert told == {"hopeless", "a_first"}
    (saved,) = (course / "solutions/m/explained").iterdir()
    assert "Kim" not in saved.read_text()

    # The kept code is a student's, so it is confined as theirs was.
    fields = yaml.safe_load(saved.read_text())
    fields["code"]["m.py"] += f"open({str(tmp_path / 'escaped')!r}, 'w')\n"
    term = COURSE | {"grading.yml": CONFIG.format(seed=2)}
    next_term = write(tmp_path / "next", term | {"solutions/m/explained/a.yml": yaml.dump(fields)})
    after, _ = grade(next_term, "m", few, "--no-search")
    question = after["hopeless"]["questions"][1]
    assert question["behaviour"] != group and question["diagnosis"] == message
    assert after["axis"]["questions"][1]["diagnosis"] != message
    assert not (tmp_path / "escaped").exists()
