"""Known mistakes, general diagnoses and follow-through, through `grade`."""

import pytest
from support import grade, scores, write

REFERENCE = """
import numpy as np
def scale(x):
    return 1.5 * x
def twice(x):
    return scale(scale(x))
def keep(n, share, seed):
    return np.random.default_rng(seed).random(n) < share
class Sum:
    def __init__(self, x):
        self.x = x
    def add(self, y):
        self.x = self.x + y
    def total(self):
        return self.x.sum()
    def mean(self):
        return self.total() / self.x.size
"""
COURSE = {
    "grading.yml": """
        seed: 2
        assignments:
          m:
            questions:
              scale: 1
              twice: {points: 2, depends_on: scale}
              keep: 4
              total: 8
              mean: {points: 16, depends_on: [total]}
    """,
    "solutions/m/m.py": REFERENCE,
    "solutions/m/mistakes/squared.py": '"Squared."\ndef scale(x):\n    return x**2',
    "solutions/m/mistakes/swapped.py": """
        "Swapped."
        from m import keep as right
        def keep(n, share, seed):
            return right(n, 1 - share, seed)
    """,
    "solutions/m/mistakes/largest.py": '"Largest."\nclass Sum:\n    def total(s): return s.x.max()',
    "assignments/m/test_public.py": """
        import pytest
        from autograder import assert_close

        @pytest.mark.question("twice")
        def test_twice(student):
            assert_close(student.twice(2.0), 4.5)
    """,
    "tests/hidden/m/test_m.py": """
        import numpy as np
        import pytest
        from autograder import assert_close

        @pytest.mark.question("scale")
        @pytest.mark.parametrize("shape", [(2, 3), (4, 5)])
        def test_scale(student, reference, rng, shape):
            x = 9 * rng.normal(size=shape)
            assert_close(student.scale(x), reference.scale(x))

        @pytest.mark.question("twice")
        def test_twice(student, reference, rng):
            x = rng.normal(size=6)
            assert_close(student.twice(x), reference.twice(x))

        @pytest.mark.question("keep")
        @pytest.mark.parametrize("share", [0.1, 0.3])
        def test_keep(student, share):
            assert_close(np.mean(student.keep(20_000, share, 1)), share, atol=0.03)

        @pytest.mark.question("total")
        def test_total(student, rng):
            x = rng.normal(size=6)
            assert_close(student.Sum(x).total(), x.sum())

        @pytest.mark.question("mean")
        def test_mean(student, rng):
            x = rng.normal(size=6)
            adder = student.Sum(x)
            adder.add(2)
            assert_close(adder.mean(), x.mean() + 2)
    """,
}
SCALE = {  # what `scale` returns, and its diagnosis
    "np.array([[v * v for v in row] for row in x]) if x.ndim > 1 else x * x": "Squared.",
    "3 * x": "twice what it should be",
    "1.5 * x / len(x)": "the same multiple",
    "-1.5 * x": "opposite sign",
    "1.5 * x + 1": "off by a constant:",
    "1.5 * x.T": "transposed",
    "1.5 * x[None]": "extra axis",
    "1.5 * x[::-1]": "wrong order",
    "1.5 * x[1:]": "one too short",
    "(1.5 * x).astype(int)": "whole numbers",
    "np.sqrt(x) ** 2 * 1.5": "NaN",
    "print(x)": "returns None",
    "1 - 1.5 * x": "1 minus",
    "x": "just as it was given",
    "abs(1.5 * x)": "minus signs",
    "str(x)": "is text, but should be an array",
    "1.5 * x.sum()": "a single number",
    "np.round(1.5 * x, 2)": "rounded",
    "np.sin(x)": None,
    "0 * x": "all zeros",
    "x * x if len(x) == 2 and x[0, 0] == 5 else np.cos(x)": None,
}
OTHERS = {
    "right": "",
    "swapped": "import random\ndef keep(n, p, s):\n    return [random.random() > p for _ in range(n)]",
    "halved": "def keep(n, p, s):\n    return np.random.rand(n) < p / 2",
    "largest": "Sum.total = lambda self: max(self.x)",
    "two_faults": "def scale(x): return x\ndef twice(x): return -scale(scale(x))",
    "smuggles": "seen = []\ndef scale(x): seen.append(np.shape(x))\ndef twice(x): scale(x); print(seen)",
    "ignores_helper": "def scale(x): return x\ndef twice(x): return x",
    "unwritten_helper": "def scale(x): raise NotImplementedError",
}  # fmt: skip


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = write(tmp_path_factory.mktemp("diagnosis") / "course", COURSE)
    code = OTHERS | {f"s{n}": f"def scale(x): return {body}" for n, body in enumerate(SCALE)}
    files = {f"{name}.py": REFERENCE + text for name, text in code.items()}
    files["unwritten_helper.py"] = REFERENCE.replace("return 1.5 * x", "raise NotImplementedError")
    return grade(course, "m", files)[0]


def diagnoses(result):
    return {q["name"]: q["diagnosis"] for q in result["questions"] if q["diagnosis"]}


@pytest.mark.parametrize("number, words", list(enumerate(SCALE.values())))
def test_diagnosis_and_one_charge(graded, number, words):
    result = graded[f"s{number}"]
    assert result["score"] == 30
    assert words in diagnoses(result)["scale"] if words else not diagnoses(result)


def test_a_random_mistake_is_known_however_it_draws(graded):
    assert diagnoses(graded["swapped"]) == {"keep": "Swapped."}
    assert diagnoses(graded["halved"]) == diagnoses(graded["right"]) == {}


def test_follow_through_on_a_method(graded):
    assert diagnoses(graded["largest"]) == {"total": "Largest."}
    assert scores(graded["largest"])["mean"] == 16
    assert "The first fault is in total" in graded["largest"]["questions"][4]["follow_through"]


def test_follow_through_forgives_only_the_helper(graded):
    assert scores(graded["two_faults"])["twice"] == scores(graded["ignores_helper"])["twice"] == 0
    assert "opposite sign" in diagnoses(graded["two_faults"])["twice"]
    assert graded["unwritten_helper"]["score"] == 30


def test_a_public_check_tried_again_has_seen_no_hidden_input(graded):
    public = graded["smuggles"]["questions"][1]["checks"][0]
    assert public["public"] and public["printed"] == "[]\n"


def test_follow_through_with_a_hidden_file(tmp_path):
    code = "def read(path): return int(path.read_text())\ndef double(path): return 2 * read(path)"
    suite = "import pathlib, pytest\nFILE = pathlib.Path(__file__).with_name('n')\n" + "".join(
        f"@pytest.mark.question({name!r})\ndef test_{name}(student): assert student.{name}(FILE) == {n}\n"
        for name, n in (("read", 4), ("double", 8))
    )
    config = (
        "seed: 1\nassignments: {a: {questions: {read: 1, double: {points: 2, depends_on: read}}}}"
    )
    files = {"solutions/a/a.py": code, "tests/hidden/a/test_a.py": suite, "tests/hidden/a/n": "4"}
    course = write(tmp_path / "course", files | {"grading.yml": config})
    assert grade(course, "a", {"x.py": code.replace("int(", "len(")})[0]["x"]["score"] == 2


def test_a_right_method_is_not_spoiled_by_its_stand_in(tmp_path):
    code = """
        class Walk:
            def __init__(self): self.place = 1
            def read(self): return self.place
            def slope(self): return 2 * self.place
            def step(self):
                self.place += self.slope()
                return self.read()
    """
    suite = """
        import pytest
        @pytest.mark.question("slope")
        def test_slope(student):
            walk = student.Walk()
            assert (walk.read(), walk.slope()) == (1, 2)
        @pytest.mark.question("step")
        def test_step(student):
            assert student.Walk().step() == 3
    """
    config = (
        "seed: 1\nassignments: {a: {questions: {slope: 1, step: {points: 2, depends_on: slope}}}}"
    )
    files = {"solutions/a/a.py": code, "tests/hidden/a/test_a.py": suite, "grading.yml": config}
    course = write(tmp_path / "course", files)
    assert grade(course, "a", {"x.py": code.replace("2 *", "5 *")})[0]["x"]["score"] == 2
