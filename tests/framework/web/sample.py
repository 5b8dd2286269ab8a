"""A small course, and work to hand in for it."""

from support import autograder, write
from web.driver import words
from web.lms import until

CONFIG = """
course: Statistics
seed: web tests
timezone: Asia/Seoul
assignments:
  stats:
    title: Summary statistics
    questions: {mean: 6, spread: 4}
    uploads: {attempts: 3, per_hour: 10, size_mb: 0.2}
  essay:
    title: Explain it
    due: 2020-03-04 23:59
    late_penalty: 50%
    uploads: {per_hour: 2}
    questions:
      mean: 6
      why: {points: 4, marked_by: staff}
  quiz:
    title: A quiz
    due: 2020-03-04 23:59
    questions: {mean: 6}
  ranked:
    title: Your best counts
    due: 2020-03-04 23:59
    late_penalty: 50%
    attempt: best
    questions: {spread: 4, mean: 6}
"""
REFERENCE = """
import numpy as np

def mean(x):
    ### BEGIN SOLUTION
    return np.mean(x)
    ### END SOLUTION
"""
SPREAD = """
def spread(x):
    ### BEGIN SOLUTION
    return np.ptp(x)
    ### END SOLUTION
"""
WHY = """
# Why does one outlier move the mean?
### BEGIN SOLUTION
why = "Every value counts."
### END SOLUTION
"""
HIDDEN_INPUT = "7391"


def suite(*names):
    return "import numpy as np\nimport pytest\nfrom autograder import assert_close\n" + "".join(
        f'''
@pytest.mark.question("{name}")
def test_{name}(student, reference):
    """The {name} of a sample."""
    x = np.array([1.0, 2.0, {HIDDEN_INPUT}.0])
    assert_close(student.{name}(x), reference.{name}(x))
'''
        for name in names
    )


def make_course(folder, *platforms):
    files = {
        "grading.yml": CONFIG,
        "solutions/stats/stats.py": REFERENCE + SPREAD,
        "solutions/essay/essay.py": REFERENCE + WHY,
        "solutions/quiz/quiz.py": REFERENCE,
        "solutions/ranked/ranked.py": REFERENCE + SPREAD,
        "tests/hidden/quiz/test_quiz.py": suite("mean"),
        "tests/hidden/ranked/test_ranked.py": suite("mean", "spread"),
        "tests/hidden/stats/test_stats.py": suite("mean", "spread"),
        "tests/hidden/essay/test_essay.py": suite("mean"),
        "assignments/stats/test_public.py": suite("mean").replace(HIDDEN_INPUT, "3"),
    }
    write(folder, files)
    for platform in platforms:
        autograder("lti", "add", *platform.arguments(), cwd=folder)
    return folder


MEAN = "def mean(x):\n    return sum(x) / len(x)\n"
RIGHT = MEAN + "def spread(x):\n    return max(x) - min(x)\n"
PRYING = MEAN + "def spread(x):\n    print(x)\n    raise ValueError(str(x))\n"  # earns 6


def feedback(person, number):
    """The receipt, once the attempt is graded."""

    def graded():
        page = person.get(f"attempts/{number}")
        assert page.ok, words(page)
        return 'class="feedback"' in page.text and page

    return until(graded)
