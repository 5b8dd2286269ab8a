"""Which variables a stub shows, and how a variant joins a reference that is a script."""

import pytest
from support import write

from autograder import AutograderError, Course
from autograder.course.outline import outline_of
from autograder.course.variants import read_variant

pytestmark = pytest.mark.quick

CONFIG = "seed: x\nassignments: {a: {questions: {q: 1}}}"
BLANK = "  # Put your answer here."


def regions(source):
    """`<` and `>` on lines of their own stand for the markers."""
    lines = [{"<": "### BEGIN SOLUTION", ">": "### END SOLUTION"}.get(line, line) for line in source.split("\n")]  # fmt: skip
    return "\n".join(lines).encode()


def assignment_of(folder, source, test="", files=()):
    course = {"grading.yml": CONFIG, "tests/hidden/a/test_a.py": test, **dict(files)}
    if source:
        course["solutions/a/a.py"] = regions(source)
    return Course(write(folder, course)).assignment("a")


STUBS = {
    "scratch": ("<\ntmp = 1\nx = tmp\n>", "student.x", "x = None"),
    "scratch that a later answer uses": ("<\nt = 1\nx = t\n>\n<\ny = t\n>", "student.x, student.y", "x = None\ny = None"),
    "scratch named like a method": ("<\nmean = 1\nx = mean\n>", "student.x.shape, np.mean, z.mean()", "x = None"),
    "an unpacking": ("<\na, b, c = f()\n>\n<\nx = b\n>", "student.a, student.x", "a, b = None, None\nx = None"),
    "used by given code": ("<\nt = 1\nx = t\n>\nprint(x)", "", "x = None\nprint(x)"),
    "given code has its own": ("<\nk = 1\nx = k\n>\nfor k in []: print(k)\ndef f(k): return k", "student.x", "x = None\nfor k in []: print(k)\ndef f(k): return k"),
    "used by a given function": ("def f(): return RATE\n<\nRATE = x = 1\n>", "", "def f(): return RATE\nRATE = None"),
    "set in a loop": ("<\nfor k in [1]:\n    x = k\n>", "student.x", "x = None"),
    "set twice": ("<\nx = [1]\nx = tuple(x)\n>", "student.x", "x = None"),
    "scratch first, an answer later": ("<\nm = 1\nx = m\n>\n<\nm = 2\n>", "student.x, student.m", "x = None\nm = None"),
    "in backticks": ("# Call it `m`.\n<\nm = 1\nx = m\n>", "student.x", "# Call it `m`.\nm = None\nx = None"),
    "imported by the test": ("<\nt = 1\nx = t\ny = x\n>", "from a import x", "x = None"),
    "by getattr": ("<\nt = 1\nx = t\ny = x\n>", "[getattr(student, n) for n in ['x', 'y']]", "x = None\ny = None"),
    "named like a question": ("<\nq = 1\nprint(q)\n>", "", "q = None"),
    "nothing reads it": ("<\nt = 1\nx = t\n>", "", "x = None"),
    "loose statements": ("x = []\n<\nx.append(1)\n>", "student.x", "x = []\npass  # Write your code here."),
    "in a given loop": ("n = 0\nfor k in [1]:\n<\n    n += k\n>", "student.n", "n = 0\nfor k in [1]:\n    pass  # Write your code here."),
    "no regions, a constant": ("EPS = 0.1\nx = 'b'", "student.x, reference.EPS", "EPS = 0.1\nx = None"),
    "no regions, its working": ("D = [1, 2]\nt = max(D)\nx = t + 1", "student.x", "D = [1, 2]\n\nx = None"),
}  # fmt: skip


@pytest.mark.parametrize("case", STUBS)
def test_the_stub_shows_only_answers(tmp_path, case):
    source, test, expected = STUBS[case]
    stub = outline_of(assignment_of(tmp_path, source, test)).stubs["a.py"]
    assert stub.replace(BLANK, "") == expected + "\n"


def test_a_marking_guide_in_two_statements_is_kept_back(tmp_path):
    config = "seed: x\nassignments: {a: {questions: {why: {points: 1, marked_by: staff}}}}"
    source = "why = 'secret'\nwhy += 'secret'\n<\nx = 1\n>"
    outline = outline_of(assignment_of(tmp_path, source, files={"grading.yml": config}))
    assert "secret" not in outline.stubs["a.py"]


def variant_of(assignment, text):
    return read_variant(assignment, write(assignment.solution_dir, {"mistakes/m.py": text}) / "mistakes/m.py")  # fmt: skip


def test_later_lines_use_a_variable_that_a_variant_overrides(tmp_path):
    source = "<\nt = 1\nx = t\n>\ndouble = 2 * x\n<\nt = 5\ny = double + t\n>"
    assignment, names = assignment_of(tmp_path, source, "student.y"), {}
    exec(variant_of(assignment, "from a import x as right\nt = 9\nx = right + t").source, names)
    assert names["y"] == 25


PACKAGE = {
    "solutions/a/a/given.py": "def helper():\n    return 1",
    "solutions/a/a/one.py": regions("def f():\n<\n    return 1\n>"),
    "solutions/a/a/deep/two.py": regions("class C:\n    def m(self):\n<\n        return 2\n>\ndef f(): pass"),
}  # fmt: skip


def test_a_package_has_a_stub_for_each_file(tmp_path):
    outline = outline_of(assignment_of(tmp_path, "", files=PACKAGE))
    assert outline.names == {"given.helper": [], "one.f": [], "deep.two.C": ["m"], "deep.two.f": []}
    assert outline.stubs["a/__init__.py"] == ""
    assert outline.stubs["a/given.py"] == "def helper():\n    return 1\n"
    assert outline.stubs["a/one.py"] == "def f():\n    raise NotImplementedError\n"


def test_a_variable_that_another_module_reads_is_an_answer(tmp_path):
    files = {
        "solutions/a/a/one.py": regions("<\nt = 1\nRATE = t\nx = RATE\n>"),
        "solutions/a/a/two.py": "from . import one\ndef f(): return one.RATE",
    }
    outline = outline_of(assignment_of(tmp_path, "", "student.one.x", files))
    assert list(outline.names) == ["one.RATE", "one.x", "two.f"]


def test_a_variant_changes_one_module_of_a_package(tmp_path):
    assignment = assignment_of(tmp_path, "", files=PACKAGE)
    assert variant_of(assignment, "class C: pass").file == "a/deep/two.py"
    assert variant_of(assignment, "from a.one import *\ndef f(): pass").file == "a/one.py"
    with pytest.raises(AutograderError, match="could be meant for a/deep/two.py or a/one.py"):
        variant_of(assignment, "def f(): pass")
    with pytest.raises(AutograderError, match="overrides nothing"):
        variant_of(assignment, "def g(): pass")
