"""`student` behaves like the module, and scores hold whatever the code does to its arguments."""

import subprocess
import sys
import textwrap

import pytest
from support import grade, scores, write

REFERENCE = """
import collections, dataclasses, os, random
import numpy as np

LIMIT = 3
Pair = collections.namedtuple("Pair", "low high")

class TooBig(ValueError):
    pass

class Vector:
    def __init__(self, values):
        self.values = values
    def __add__(self, other):
        return Vector(self.values + other.values)
    def __len__(self):
        return len(self.values)
    @property
    def total(self):
        return self.values.sum()
    @staticmethod
    def zero():
        return Vector(np.zeros(2))
    def scaled(self):
        return self.values * 2

class Stack(list):
    def top(self):
        return self[-1]

def bounds(x, *, pad=0):
    return Pair(x.min() - pad, x.max() + pad)
def count(n):
    yield from range(n)
def check(n):
    if n > LIMIT:
        raise TooBig(f"{n} is too big")
def apply(function, x):
    return function(x, power=2)
def adder(n):
    return lambda x: x + n
def predict(model, x):
    return model.predict(x) + model.bias
def triple(x):
    return 3 * x
def halve(x):
    return x / 2
def sort_in_place(x, record):
    x.sort()
    record["done"].append(True)
def draw(generator):
    return generator.random()
def noise():
    generators = np.random.default_rng(), np.random.RandomState(), random.Random(), random, np.random
    return [g.random() for g in generators] + [np.random.default_rng().random(), os.urandom(1)[0]]
def read(path, dtype):
    return np.loadtxt(path, dtype=dtype)
def table():
    import pandas
    return pandas.DataFrame({"a": [1.5]})
@dataclasses.dataclass
class Fit:
    slope: float
    residuals: np.ndarray
def fit(x):
    return Fit(2.0, x - 2)
def head(x):
    return x[:2].copy()
def laplacian(n, extra):
    import scipy.sparse
    return (scipy.sparse.eye_array(n) + extra).tocsr()
def bigger():
    return LIMIT + 1
def first(items):
    return next(items)
def greet():
    print("hello")
"""
CHECKS = {
    "attributes": """
        assert student.LIMIT == 3 and not hasattr(student, "absent")
        vector = student.Vector(np.ones(2))
        vector.values = np.array([1.0, 2.0])
        assert isinstance(vector, student.Vector) and len(vector) == 2
        assert (vector + student.Vector.zero()).total == 3
        stack = student.Stack([1, 2])
        assert stack.top() == 2 and list(stack) == [1, 2]
    """,
    "data": """
        pair = student.bounds(np.arange(3), pad=1)
        assert pair.high == 3 and tuple(pair) == (-1, 3)
        assert next(student.count(5)) == 0
        assert_close(student.count(3), reference.count(3))
    """,
    "exceptions": """
        with pytest.raises(student.TooBig, match="9 is"):
            student.check(9)
        with pytest.raises(ValueError):
            student.check(9)
    """,
    "functions": """
        assert student.apply(lambda x, power: student.triple(x) ** power, 2) == 36
        assert student.adder(2)(3) == 5
        assert student.predict(SimpleNamespace(predict=np.negative, bias=1), 4) == -3
        with pytest.raises(ZeroDivisionError):
            student.apply(lambda x, power: x / 0, 1)
    """,
    "beside_the_reference": """
        x = rng.normal(size=4)
        assert_close(student.triple(x), reference.triple(x[:]))
    """,
    "worked_out_after": """
        x = rng.normal(size=4)
        assert_close(student.halve(x), x / 2)
    """,
    "left_alone": """
        x = rng.normal(size=4)
        before, vector = x.copy(), student.Vector(x)
        assert_close(vector.scaled(), 2 * before)
        assert_close(x, before, what="the constructor's array")
    """,
    "in_place": """
        x, record = np.array([3, 1, 2]), {"done": []}
        student.sort_in_place(x, record)
        assert x.tolist() == [1, 2, 3] and record == {"done": [True]}
    """,
    "generators": """
        first = student.draw(rng)
        assert first == reference.draw(rng) != student.draw(rng)
    """,
    "seeded": """
        draws = student.noise()
        assert len(set(draws)) == len(draws), draws
    """,
    "depends_on_the_student": """
        vector = reference.Vector(np.ones(2))
        other = reference.Vector(np.asarray(student.noise()[:2]))
        assert 2 < (vector + other).total < 4
    """,
    "optional_part": """
        with pytest.raises((ValueError, NotImplementedError)):
            student.check(9)
        assert student.adder(1)(1) == 2
    """,
    "dataclass": "assert_close(student.fit(np.ones(2)), reference.fit(np.ones(2)))",
    "a_copy": "x = np.arange(4.0); assert not np.shares_memory(student.head(x), x)",
    "sparse": """
        from scipy.sparse import coo_matrix
        extra = coo_matrix(([5.0], ([0], [2])), (3, 3))
        assert_close(student.laplacian(3, extra), reference.laplacian(3, extra))
    """,
    "changed_by_the_test": """
        vector = student.Vector(x := np.ones(2))
        twin = copy.deepcopy(vector)
        x[0] = 5
        assert vector.total == 6
        vector.values[1] += 1
        assert (vector.total, twin.total) == (7, 2)
    """,
    "patched": "student.LIMIT = 7; assert student.bigger() == 8",
    "not_patched": "assert student.bigger() == 4",
    "late_pandas": "assert student.table().a.sum() == 1.5",
    "lent_generator": "assert student.first(reference.count(3)) == 0",
    "hidden_file": "assert_close(student.read(Path(__file__).with_name('x.txt'), int), [4, 5])",
}
FIXTURES = """
@pytest.fixture(scope="module")
def shared():
    return np.arange(1.0, 4)

class TestWithFixtures:
    @pytest.mark.question("fixtures", weight=3, hint="Say hello.")
    def test_printing(self, student, capsys):
        student.greet()
        assert capsys.readouterr().out == "hello\\n"

    @pytest.mark.question("fixtures")
    @pytest.mark.parametrize("items", [[1]])
    def test_shared(self, student, shared, items):
        assert_close(student.triple(shared), [3, 6, 9 * items.pop()])

@pytest.mark.question("fixtures")
@pytest.mark.skip
def test_skipped(student):
    assert student.absent
"""
SUITE = (
    "import copy\nfrom pathlib import Path\nfrom types import SimpleNamespace\nimport numpy as np\nimport pytest\n"
    "from autograder import assert_close\n"
    + "".join(
        f"@pytest.mark.question({name!r})\ndef test_{name}(student, reference, rng):\n"
        f"{textwrap.indent(textwrap.dedent(body), '    ')}\n"
        for name, body in CHECKS.items()
    )
    + FIXTURES
)
QUESTIONS = dict.fromkeys([*CHECKS, "fixtures"], 1)
CHANGES = {  # what a submission overrides, and the scores that differ from full marks
    "a_edits_but_is_right": ("def triple(x):\n    x *= 3\n    return x", {}),
    "b_zeroes": (
        "def triple(x):\n    x *= 0\n    return x\nhalve = triple",
        {"functions": 0, "beside_the_reference": 0, "worked_out_after": 0, "fixtures": 0.75},
    ),
    "edits_later": ("def s(v):\n    v.values *= 2\n    return v.values\nVector.scaled = s", {"left_alone": 0}),
    "copies": ("def sort_in_place(x, record):\n    x = np.sort(x)", {"in_place": 0}),
    "silent": ("def greet():\n    return 1", {"fixtures": 0.25}),
    "endless": ("def count(n):\n    while True: yield np.ones(10**6) if n == 3 else 0", {"data": 0}),
    "stops_early": ("def bounds(x, pad):\n    raise StopIteration", {"data": 0}),
    "pries": ("def apply(f, x):\n    return f.__globals__", {"functions": 0}),
    "pries_further": ("def first(g):\n    return 0 * len(g.gi_code.co_name)", {"lent_generator": 0}),
    "unwritten": ("def check(n):\n    if n: raise NotImplementedError", {"exceptions": 0}),
    "aliases": ("def head(x):\n    return x[:2]", {"a_copy": 0}),
    "other_values": ("def fit(x):\n    return Fit(2.0, x)\nlaplacian = lambda n, extra: extra", {"dataclass": 0, "sparse": 0}),
    "repeats": ("def noise():\n    return [np.random.default_rng().random(), random.random()] * 2", {"seeded": 0}),
    "z_right": ("", {}),
}  # fmt: skip
CLASS = {f"{name}.py": f"{REFERENCE}\n{code}\n" for name, (code, _) in CHANGES.items()}


def make_course(folder):
    return write(
        folder / "course",
        {
            "grading.yml": f"seed: 5\nassignments:\n  all:\n    questions: {QUESTIONS}\n"
            "    limits: {memory_mb: 100}",
            "solutions/all/all.py": REFERENCE,
            "tests/hidden/all/test_all.py": SUITE,
            "tests/hidden/all/x.txt": "4 5",
        },
    )


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    return grade(make_course(tmp_path_factory.mktemp("boundary")), "all", CLASS, "--jobs", 1)[0]


@pytest.mark.parametrize("name", CHANGES)
def test_scores(graded, name):
    assert scores(graded[name]) == QUESTIONS | CHANGES[name][1], graded[name]


def test_a_changed_argument_is_named(graded):
    question = next(q for q in graded["edits_later"]["questions"] if q["name"] == "left_alone")
    assert "changes an array" in question["diagnosis"]
    assert "The constructor's array has the right shape" in question["checks"][0]["detail"]


@pytest.mark.parametrize("options", [("--jobs", 3), ("--no-sandbox",)])
def test_results_and_random_draws_repeat(graded, tmp_path, options):
    some = {name: CLASS[name] for name in ("z_right.py", "repeats.py", "b_zeroes.py")}
    for name, result in grade(make_course(tmp_path), "all", some, *options)[0].items():
        assert result["questions"] == graded[name]["questions"]


def test_plain_pytest(tmp_path):
    course = write(make_course(tmp_path), CLASS)

    def run(*options):
        command = [sys.executable, "-m", "pytest", "-q", "tests/hidden", *options]
        return subprocess.run(command, cwd=course, capture_output=True, text=True).stdout

    assert "23 passed, 1 skipped" in run()
    output = run("--submission", "b_zeroes.py")
    assert "4 failed, 19 passed" in output and "Called triple(array([" in output
