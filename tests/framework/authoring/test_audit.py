from support import autograder, write

from autograder.diagnosis.mutants import mutants_of

SUITE = """
import pytest
from autograder import assert_close

@pytest.mark.question("q")
def test_f(student, reference, rng):
    x = rng.normal(size=40)
    assert_close(student.f(x), reference.f(x))
"""
TEST = "tests/hidden/a/test_a.py"
COURSE = {
    "grading.yml": "seed: 1\nassignments: {a: {questions: {q: 1}}}",
    "solutions/a/a.py": """
        def f(x):
            ### BEGIN SOLUTION
            return 3 * x * (x > 0)
            ### END SOLUTION
    """,
    "solutions/a/equivalent.yml": "'f: return 3 * x * (x >= 0)': zero times anything is zero",
    "solutions/a/alternatives/clip.py": "def f(x):\n    return 3 * x.clip(0)",
    "solutions/a/mistakes/linear.py": '"Negative values pass."\ndef f(x):\n    return 3 * x',
    TEST: SUITE,
}


def audit(tmp_path, changes, status=1):
    write(tmp_path, COURSE | changes)
    return autograder("audit", "--seeds", 30, cwd=tmp_path, status=status)


def test_a_good_suite_passes(tmp_path):
    output = audit(tmp_path, {}, status=0)
    assert output.count("ok  ") == 6 and "1 equivalent" in output
    assert "Each alternative earns everything (1)" in output


def test_a_setting_that_changes_no_answer_has_no_mutant():
    mutants = mutants_of("def f(x):\n    return g(x, cv=5, n_jobs=-1)")
    assert {mutant.after for mutant in mutants} == {
        f"return g(x, cv={k}, n_jobs=-1)" for k in (4, 6)
    }


def test_a_weak_suite_shows_its_survivors(tmp_path):
    output = audit(tmp_path, {TEST: SUITE.replace("rng.normal(size=40)", "2 + rng.random(4)")})
    assert "mistakes/linear.py earns full marks" in output
    assert "- return 3 * x * (x > 0)\n        + return 3 * x\n" in output


def test_an_unfair_and_flaky_suite(tmp_path):
    lucky = "    assert student.f(x[0]) < 4\n"
    free = '@pytest.mark.question("q")\ndef test_free(student):\n    hasattr(student, "g")\n'
    changes = {
        TEST: SUITE + lucky + free,
        "solutions/a/alternatives/off.py": "def f(x):\n    return 3.1 * x.clip(0)",
        "solutions/a/mistakes/twin.py": '"The same again."\ndef f(x):\n    return x + x + x',
        "solutions/a/equivalent.yml": "'f: gone': it is gone",
    }
    output = audit(tmp_path, changes)
    for words in (
        "The stub passes test_a.py::test_free",
        "alternatives/off.py fails test_a.py::test_f",
        "mistakes/twin.py gets no diagnosis",
        "not a surviving mutant: f: gone",
        "test_a.py::test_f is flaky: it fails the reference",
    ):
        assert words in output
