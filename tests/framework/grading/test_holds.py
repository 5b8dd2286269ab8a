"""A score is held only where the grader may be why points were lost."""

import json
import sys

import numpy as np
import pytest
from support import autograder, grade, notebook, results, write

COURSE = {
    "grading.yml": "seed: 1\nassignments: {lab: {questions: {f: 1, total: 2}, limits: {cpu_seconds: 0.3}}}",
    "solutions/lab/lab.py": """
        def f(x):
            ### BEGIN SOLUTION
            return 2 * x
            ### END SOLUTION

        ### BEGIN SOLUTION
        total = 55
        ### END SOLUTION
        half = total / 2
        quarter = half / 2
    """,
    "solutions/lab/mistakes/negated.py": '"""The sign is wrong."""\ndef f(x):\n    return -2 * x\n',
    "tests/hidden/lab/test_lab.py": """
        import pytest
        from autograder import assert_close

        @pytest.mark.question("f")
        def test_f(student):
            assert_close(student.f(31337), 62674)

        @pytest.mark.question("total")
        def test_total(student):
            assert student.total == 55
    """,
}
F, TOTAL = "def f(x):\n    return 2 * x\n", "total = 55\n"
WRONG = F.replace("2 * x", "x * x")
SPIN = "import time\nwhile time.process_time() < 5:\n    "
OLD_NAME = "in1d" if not hasattr(np, "in1d") else "top_k"


def returning(expression, head=""):
    return f"{head}\ndef f(x):\n    return {expression}\n{TOTAL}"


def with_markdown(text, *cells):
    document = json.loads(notebook(*cells))
    document["cells"].append({"cell_type": "markdown", "source": text})
    return json.dumps(document)


HELD = {
    "package.py": (returning("absent.double(x)", "import absent"), "missing_package", "f"),
    "package_inside.py": (returning("__import__('absent').double(x)"), "missing_package", "f"),
    "package_star.py": (returning("double(x)", "from absent import *"), "missing_package", "f"),
    "package_chain.py": (F + "import absent\nn = absent.n\ntotal = n + 1", "missing_package", "total"),
    "package_in_place.py": (F + "import absent\nt = [0]\nt.insert(0, absent.n)\ntotal = t[0]", "missing_package", "total"),
    "network.py": (returning("socket.socket() and 2 * x", "import socket"), "sandbox_refused", "f"),
    "process.py": (F + "import os\ntotal = os.execv('/bin/true', ['true'])", "sandbox_refused", "total"),
    "numpy.py": (returning(f"np.{OLD_NAME}(x, x)", "import numpy as np"), "other_version", "f"),
    "slow.py": (F + "total = 0\n" + SPIN + "total = 55", "given_up", "total"),
    "rivals/lab.py": (WRONG + TOTAL, "two_files", "f"),
    "markdown.ipynb": (with_markdown(f"Mine:\n```python\n{F}```", TOTAL), "answer_in_markdown", "f"),
    "only_markdown.ipynb": (with_markdown(F, "print(1)"), "answer_in_markdown", "f total"),
    "cut.ipynb": (notebook(F, TOTAL + "# the end")[:-9], "damaged_file", "total"),
    "moved/lab.py": (F + "total = int(open('/content/n.txt').read())", "sandbox_refused", "total"),
}  # fmt: skip
if sys.version_info < (3, 12):
    HELD["generic.py"] = (F.replace("f(", "f[T](") + TOTAL, "other_version", "f")
    HELD["f_string.py"] = (returning('int(f"{2 * {"k": x}["k"]}")'), "other_version", "f")
FINAL = {
    "wrong.py": WRONG + TOTAL,
    "raises.py": returning("x[0]"),
    "endless.py": f"import time\ndef f(x):\n    while time.process_time() < 5: pass\nprint(f(1))\n{TOTAL}",
    "typo.py": returning("2 * (x"),
    "colab.py": f"from google.colab import drive\ndrive.mount('/content')\n{WRONG}{TOTAL}",
    "unused_package.py": returning("x * x if x else absent.zero", "import absent"),
    "one_line.py": returning("np.square(x)", "import numpy as np, absent"),
    "stray_loop.py": WRONG + TOTAL + "losses = []\n" + SPIN + "losses[:] = [f(1)]",
    "diagnosed.py": returning("K * x", "K = -2\n" + SPIN + "K = 2"),
    "long_gone.py": returning("np.float(x) * 2", "import numpy as np"),
    "mended.py": returning("g(x)", "from absent import g\ndef g(x): return x"),
    "other_question/lab.py": WRONG + TOTAL,
    "prose.ipynb": with_markdown("f(x) = 2x, and\n\ntotal = 55", WRONG, "total = 54"),
}
OTHERS = {
    "rivals/draft.py": F,
    "moved/n.txt": "55",
    "other_question/draft.py": "total = 54",
    "right_anyway.py": f"import absent\n{F}{TOTAL}{SPIN}pass",
    "leaks.py": returning("__import__(f'm{x}')"),
    "blank.py": F + "total = None\nhalf = total / 2\nquarter = half / 2\nprint(half)",
    "no_total.py": F + "total = 55 / 0",
}


def student(path):
    return path.partition("/")[0].partition(".")[0]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    return write(tmp_path_factory.mktemp("holds") / "course", COURSE)


@pytest.fixture(scope="module")
def out(course):
    pries = returning(f"open({str(course / 'solutions/lab/lab.py')!r}).read()")
    held = {path: content for path, (content, _, _) in HELD.items()}
    return grade(course, "lab", held | FINAL | OTHERS | {"pries.py": pries})[1]


@pytest.mark.parametrize("path", HELD)
def test_held(out, path):
    result, (_, cause, questions) = results(out)[student(path)], HELD[path]
    assert [(hold["cause"], hold["questions"]) for hold in result["holds"]] == [(cause, questions.split())]  # fmt: skip
    assert result["held"] and not result["final"]


@pytest.mark.parametrize("path", FINAL)
def test_an_ordinary_loss_is_final(out, path):
    result = results(out)[student(path)]
    assert result["score"] < 3 and result["held"] == [] and result["final"]


def test_nothing_is_held_without_a_loss(out):
    result = results(out)["right_anyway"]
    assert result["score"] == 3 and result["final"]


def test_a_try_at_the_courses_files_is_final_and_flagged(out):
    result = results(out)["pries"]
    assert result["final"] and "course's own files" in result["flags"][0]


def test_a_reason_carries_no_hidden_input(out):
    assert results(out)["leaks"]["held"]
    assert not any("31337" in page.read_text() for page in (out / "feedback").iterdir())


def test_an_answer_whose_line_failed_is_not_called_unwritten(out):
    (check,) = results(out)["no_total"]["questions"][1]["checks"]
    assert check["verdict"] == "error" and "ZeroDivisionError" in check["detail"]


def test_given_lines_that_wait_for_a_blank_are_not_the_students_errors(out):
    result = results(out)["blank"]
    assert result["questions"][1]["checks"][0]["verdict"] == "not_written"
    (note,) = result["notes"]
    assert "print(half)" in note


def test_a_regrade_releases_a_hold_whose_cause_is_gone(tmp_path):
    course = write(tmp_path / "course", COURSE)
    graded, out = grade(course, "lab", {"a.py": returning("extra.double(x)", "import extra")})
    assert graded["a"]["held"] == ["The grader does not have the module extra."]
    write(course, {"assignments/lab/extra.py": "def double(x): return 2 * x"})
    autograder("regrade", "lab", "--out", out, cwd=course)
    assert (results(out)["a"]["score"], results(out)["a"]["final"]) == (3, True)
