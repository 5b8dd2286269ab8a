"""Feedback names the line and the thing that are at fault, and not what only came of them."""

import textwrap
from importlib.util import find_spec

import pytest
from support import write

from autograder import Course, Judges

REFERENCE = textwrap.dedent("""
    import numpy as np

    table = {"a": 1}

    ### BEGIN SOLUTION
    table["b"] = 2
    ### END SOLUTION

    width = table["b"]

    ### BEGIN SOLUTION
    rates = np.array([0.1, 0.7, 0.4])
    ### END SOLUTION

    ### BEGIN SOLUTION
    top = rates.max()
    ### END SOLUTION

    def _sorted(values):
        ### BEGIN SOLUTION
        return np.sort(values)
        ### END SOLUTION

    def least(values):
        ### BEGIN SOLUTION
        ordered = _sorted(values)
        return ordered[0]
        ### END SOLUTION

    class Scale:
        def __init__(self):
            self.gain = 2

        def __call__(self, x):
            return self.gain * x
""")
SUITE = """
    import pytest
    from autograder import assert_close

    @pytest.mark.question("width")
    def test_width(student):
        assert student.width == 2

    @pytest.mark.question("rates")
    def test_rates(student, reference):
        assert_close(student.rates, reference.rates)

    @pytest.mark.question("top")
    def test_top(student):
        assert student.top == student.rates.max() and student.width

    @pytest.mark.question("least")
    def test_least(student, rules):
        assert student.least([3, 1, 2]) == 1
        rules.not_used("least", "sorted")

    @pytest.mark.question("scale")
    def test_scale(student):
        scale = student.Scale()
        assert scale.gain == 2 and scale(3) == 6
"""
CONFIG = """
    seed: 1
    assignments:
      a:
        forbidden_imports: [heapq]
        questions: {width: 1, rates: 1, top: 1, least: 1, scale: 1}
"""


def judges_of(folder, config, reference, suite):
    files = {
        "grading.yml": config,
        "solutions/a/a.py": reference,
        "tests/hidden/a/test_a.py": suite,
    }
    return Judges(Course(write(folder, files)).assignment("a"), 1, None)


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    """Grades the reference with one change, and gives the result and its questions by name."""
    with judges_of(tmp_path_factory.mktemp("blame"), CONFIG, REFERENCE, SUITE) as judges:

        def grade(old, new, first=""):
            code = first + REFERENCE.replace(old, new)
            lines = [line for line in code.split("\n") if "###" not in line]
            result = judges.submit("anyone", {"a.py": "\n".join(lines).encode()}).result()
            return result, {question.name: question for question in result.questions}

        yield grade


def test_a_variable_whose_line_failed_is_traced_to_the_first_failure(graded):
    _, questions = graded("np.array([0.1, 0.7, 0.4])", "float('x')")
    for name in "rates", "top":
        assert questions[name].checks[0].verdict == "error"
        assert questions[name].raised == "ValueError"
        assert questions[name].look_at[0].text == "rates = float('x')"


def test_given_code_waits_for_a_blank_that_sets_no_name(graded):
    result, questions = graded('table["b"] = 2', "pass  # Write your code here.")
    assert not result.load_errors and questions["width"].checks[0].verdict == "not_written"
    result, questions = graded('table["b"] = 2', 'pass  # Write your code here.\ntable["c"] = 2')
    assert "KeyError" in result.load_errors[0] and questions["width"].raised == "KeyError"


def test_a_variable_gets_a_general_diagnosis(graded):
    _, questions = graded("[0.1, 0.7, 0.4]", "[10.0, 70.0, 40.0]")
    assert "100 times" in questions["rates"].diagnosis


def test_a_forbidden_import_is_not_told_as_a_misspelling(graded):
    _, questions = graded("np.sort(values)", "nsmallest(1, values)", "from heapq import nsmallest")
    assert "not allowed" in questions["least"].diagnosis and questions["least"].look_at[0].line == 1


def test_a_rule_broken_in_a_hidden_check_is_told(graded):
    _, questions = graded("np.sort(values)", "sorted(values)")
    assert questions["least"].diagnosis == "least must not use sorted, but does."
    assert questions["least"].look_at[0].text == "return sorted(values)"


def test_the_helper_that_is_not_written_is_named(graded):
    _, questions = graded("return np.sort(values)", "raise NotImplementedError")
    assert questions["least"].checks[0].detail == "least needs _sorted, which is not written yet."


def test_a_syntax_error_is_shown_on_its_own_line(graded):
    _, questions = graded("ordered[0]", "ordered[0")
    assert questions["least"].look_at[0].text == "return ordered[0"


def test_the_code_of_an_object_that_is_called_is_shown(graded):
    _, questions = graded("gain * x", "gain + x")
    assert "self.gain + x" in questions["scale"].code


@pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")
def test_a_failed_gradient_check_is_called_that(tmp_path):
    suite = """
        import torch

        def test_gradient(student):
            x = torch.ones(2, dtype=torch.double, requires_grad=True)
            assert torch.autograd.gradcheck(student.square, x)
    """
    config = "seed: 1\nassignments: {a: {questions: {q: 1}}}"
    with judges_of(tmp_path, config, "import torch\ndef square(x): return x * x", suite) as judges:
        work = {"a.py": b"import torch\ndef square(x): return x * x.detach()"}
        (question,) = judges.submit("anyone", work).result().questions
    assert question.diagnosis.startswith("Your gradients do not agree")
    assert "The gradient check failed" in question.checks[0].detail


def test_only_what_is_to_be_written_is_asked_for(graded):
    result, _ = graded(REFERENCE, "print('hello')")
    assert "none of these names: rates, top, _sorted, least." in result.reason
