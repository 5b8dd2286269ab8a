import textwrap

import pytest
from support import write

from autograder import AutograderError, Course
from autograder.course.stubs import stub_source

CONFIG = "seed: x\nassignments: {a: {questions: {q: 1, why: {points: 1, marked_by: staff}}}}"
WHY = 'why = r""  # Write your answer here. Triple quotes let it span lines.\n'


def stub_of(folder, source):
    write(folder, {"grading.yml": CONFIG, "solutions/a/a.py": source})
    stub = stub_source(Course(folder).assignment("a"))
    assert "secret" not in stub.lower()
    names = {}
    exec(stub, names)
    assert names["why"] == ""
    return stub, names


def test_regions_of_every_kind(tmp_path):
    source = '''
        import functools

        def inside(x):
            """Kept."""
            given = x + 1
            for _ in [0]:
        ### BEGIN SOLUTION
                secret = given
        ### END SOLUTION
            return given

        ### BEGIN SOLUTION
        import secrets
        # a secret comment
        @functools.cache
        def whole(
            x,  # é
        ):
            # secret
            """Also kept."""
            return secrets
        def _secret(): pass
        LOW, HIGH = "secret", 2
        ### END SOLUTION

        class Thing:
            ### BEGIN SOLUTION
            def one_line(self, é="é"): return "secret"
            ### END SOLUTION
        class Empty:
            ### BEGIN SOLUTION
            def _secret(self): pass
            ### END SOLUTION
        why = """A secret marking guide, left outside a region."""
    '''
    stub, names = stub_of(tmp_path, source)
    for function in names["inside"], names["whole"], names["Thing"]().one_line:
        with pytest.raises(NotImplementedError):
            function(1)
    assert (names["inside"].__doc__, names["whole"].__doc__) == ("Kept.", "Also kept.")
    assert (names["LOW"], names["HIGH"]) == (None, None)
    assert "given = x + 1" in stub


def test_without_regions_only_the_outline_is_left(tmp_path):
    source = '''
        import math
        EPS = 1e-6
        square = lambda secret: secret**2

        class Ball:
            """A ball."""
            radius: float = 1.0
            def __init__(self): self.secret = 1
            def area(self, eps=EPS):
                """Its area."""
                return self._secret()
            def _secret(self): return math.pi

        AREA = Ball().area()
        print("secret")
    '''
    expected = '''\
        import math
        EPS = 1e-6
        square = None  # Put your answer here.

        class Ball:
            """A ball."""

            radius: float = 1.0

            def __init__(self):
                raise NotImplementedError

            def area(self, eps=EPS):
                """Its area."""
                raise NotImplementedError

        AREA = None  # Put your answer here.


    '''
    assert stub_of(tmp_path, source)[0] == textwrap.dedent(expected) + WHY


@pytest.mark.parametrize(
    "source",
    [
        "x = [\n### BEGIN SOLUTION\n1,\n### END SOLUTION\n]",
        "def f(x):\n    ### BEGIN SOLUTION\n    if x:\n    ### END SOLUTION\n        return 1",
    ],
)
def test_a_region_may_not_cut_a_statement(tmp_path, source):
    with pytest.raises(AutograderError, match=r"line 2: .* whole statements"):
        stub_of(tmp_path, source)
