"""The reference stands in for a student's helpers, and for nothing else."""

import pytest
from support import grade, scores, write

REFERENCE = """
import numpy as np

K = 3

def helper(x):
    np.sort(np.arange(200_000.0) * -1)
    return x + 1

def uses_both(x):
    return helper(x) * K

def shrink(w):
    w /= 2

def alpha_of(model):
    return model.alpha + 1

def train(model):
    w = np.ones(1)
    shrink(w)
    model.alpha = alpha_of(model) + w[0]
"""
SUITE = """
import argparse
import numpy as np
import pytest

@pytest.mark.question("first")
def test_first(student):
    assert student.K == 3 and student.helper(1) == 2
    student.shrink(np.ones(1))
    student.alpha_of(argparse.Namespace(alpha=1))

@pytest.mark.question("second")
def test_second(student):
    assert student.uses_both(1) == 6

@pytest.mark.question("third")
def test_third(student):
    model = argparse.Namespace(alpha=0)  # a library's object
    for _ in range(3):
        student.train(model)
    assert model.alpha == 4.5
"""
WRONG_HELPER = (
    REFERENCE + "def helper(x):\n    return x\ndef shrink(w): pass\ndef alpha_of(m): return 0\n"
)
CLASS = {
    "wrong_helper.py": WRONG_HELPER,
    "endless.py": WRONG_HELPER + "def uses_both(x):\n    while helper(x) != x:\n        pass\n",
}


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    files = {
        "grading.yml": "seed: 5\nassignments:\n  a:\n    limits: {cpu_seconds: 1}\n"
        "    questions: {first: 1, second: {points: 1, depends_on: [first]}, third: {points: 1, depends_on: [first]}}",
        "solutions/a/a.py": REFERENCE,
        "tests/hidden/a/test_a.py": SUITE,
    }
    course = write(tmp_path_factory.mktemp("through") / "course", files)
    return grade(course, "a", CLASS, "--jobs", 1, "--no-search")[0]


def test_a_constant_stays_a_constant(graded):
    assert scores(graded["wrong_helper"])["second"] == 1


def test_a_stand_in_shares_the_students_edits(graded):
    assert scores(graded["wrong_helper"]) == {"first": 0, "second": 1, "third": 1}


def test_calling_a_stand_in_for_ever_is_the_students_timeout(graded):
    assert graded["endless"]["status"] == "graded"
    assert graded["endless"]["questions"][1]["checks"][0]["verdict"] == "timeout"
