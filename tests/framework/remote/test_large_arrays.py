"""A large array is watched by its digest, and must behave as a small one does."""

from support import grade, scores, write

COURSE = {
    "grading.yml": "seed: 1\nassignments: {a: {questions: {leaves: 1, follows: 1}}}",
    "solutions/a/a.py": """
        def double(x):
            return 2 * x

        class Keeper:
            def __init__(self, x):
                self.x = x

            def last(self):
                return self.x[-1]
    """,
    "tests/hidden/a/test_a.py": """
        import numpy as np, pytest

        @pytest.mark.question("leaves")
        def test_leaves_its_argument_alone(student, reference):
            x = np.ones(3_000_000)
            assert np.array_equal(student.double(x), reference.double(x))
            assert x[-1] == 1

        @pytest.mark.question("follows")
        def test_follows_the_tests_edit(student):
            x = np.ones(3_000_000)
            keeper = student.Keeper(x)
            x[-1] = 5
            assert keeper.last() == 5
    """,
}


def test_one_changed_number_is_noticed_on_each_side(tmp_path):
    course = write(tmp_path / "course", COURSE)
    right = (course / "solutions/a/a.py").read_text(encoding="utf-8")
    work = {
        "right.py": right,
        "edits.py": right.replace("return 2 * x", "y = 2 * x; x[-1] = 0; return y"),
        "copies.py": right.replace("self.x = x", "self.x = x.copy()"),
    }
    results = grade(course, "a", work)[0]
    assert {name: scores(result) for name, result in results.items()} == {
        "right": {"leaves": 1, "follows": 1},
        "edits": {"leaves": 0, "follows": 1},
        "copies": {"leaves": 1, "follows": 0},
    }
