"""Builds, audits and grades examples/ml-course, and runs its handouts as a student would."""

import base64
import shutil

import nbformat
import pytest
from nbclient import NotebookClient
from support import ROOT, autograder, results, scores

from autograder import Course

EXAMPLE = ROOT / "examples" / "ml-course"
NAMES = list(Course(EXAMPLE).config.assignments)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    left_out = shutil.ignore_patterns("out", "gradebook.db*", ".*", "__pycache__")
    return shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("ml") / "course", ignore=left_out)


def handout_of(course, name):
    output = autograder("build", name, "--out", "out", cwd=course)
    assert "Wrote assignments" not in output, "assignments/ is stale: run `autograder build`"
    return course / "out" / name


def graded(course, name):
    out = course / "out" / f"{name}-grades"
    autograder("grade", name, f"submissions/{name}", "--out", out, cwd=course)
    return results(out)


def question(result, name):
    return next(each for each in result["questions"] if each["name"] == name)


def run_all(path):
    """What each code cell showed. It raises if a cell stops the run."""
    document = nbformat.read(path, 4)
    # The last cell runs every check, so those on the way would only cost time.
    document.cells = [c for c in document.cells if not c.source.startswith("autograder.check(")]
    NotebookClient(document, timeout=300, resources={"metadata": {"path": path.parent}}).execute()
    return [str(cell.outputs) for cell in document.cells if cell.cell_type == "code"]


@pytest.mark.parametrize("name", NAMES)
def test_the_audit_finds_nothing(course, name):
    assert "no problem" in autograder("audit", name, "--seeds", 2, "--jobs", 1, cwd=course)


def test_the_notebook_of_variables(course):
    handout = handout_of(course, "tumours")
    assert "scikit-learn" in (handout / "requirements.txt").read_text(encoding="utf-8")
    shown = run_all(handout / "tumours.ipynb")
    assert any("This cell needs X_test, which is not written yet." in text for text in shown)
    assert "0 of 3" in shown[-1] and not any("'error'" in text for text in shown)

    ada, ben = graded(course, "tumours").values()
    assert scores(ada) == {"split": 2, "scores": 3, "choice": 2, "curves": None, "why": None}
    assert r"$\frac{n}{n}$" in question(ada, "why")["answer"]
    [figure] = question(ada, "curves")["figures"]
    assert base64.b64decode(figure).startswith(b"\x89PNG")
    assert ben["score"] == 6 and question(ben, "choice")["mistake"] == "chosen_on_training"
    assert not question(ben, "choice")["example"]  # it would give the one answer away
    assert not question(ben, "why")["answer"] and not question(ben, "curves")["figures"]


def test_pytorch(course):
    handout = handout_of(course, "decay")
    assert "3 of 3" in autograder("check", course / "submissions/decay/ada.py", cwd=handout)
    ada, ben = graded(course, "decay").values()
    assert ada["score"] == 10
    assert scores(ben) == {"dropout": 4, "penalty": 1.5, "step": 3}
    assert question(ben, "penalty")["mistake"] == "biases_penalised"


def test_the_package(course):
    handout = handout_of(course, "nets")
    shown = run_all(handout / "nets.ipynb")
    assert any("This cell needs gradients, which is not written yet." in text for text in shown)
    assert "0 of 3" in shown[-1]
    shutil.copytree(course / "submissions/nets/ada", handout, dirs_exist_ok=True)
    assert "3 of 3" in autograder("check", cwd=handout)

    ada, ben = graded(course, "nets").values()
    assert ada["score"] == 10
    assert scores(ben) == {"gradient_check": 0, "layers": 2, "network": 3}
    assert question(ben, "layers")["mistake"] == "bias_averaged"
