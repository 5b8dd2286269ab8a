import pytest
from support import write

from autograder.course.layout import Course
from autograder.result import CheckResult, Question, Result, total

CONFIG = """
seed: 1
assignments:
  curves:
    release_details: {release}
    questions: {{fit: 3, curve: 4}}
"""


@pytest.fixture
def course(tmp_path):
    def make(release=False):
        root = write(tmp_path / "course", {"grading.yml": CONFIG.format(release=release)})
        return Course(root).assignment("curves")

    return make


@pytest.fixture
def assignment(course):
    return course()


@pytest.fixture
def graded():
    """A result with full marks, except where `fit` or `curve` gives other fields."""

    def make(student="kim", fit=None, curve=None, **fields):
        passed = [CheckResult("id", "It works.", "passed")]
        questions = [
            Question(name, **{"score": top, "max_score": top, "checks": passed, **(changes or {})})
            for name, top, changes in (("fit", 3, fit), ("curve", 4, curve))
        ]
        return Result(student, "graded", total(questions), 7, questions, **fields)

    return make
