"""Suites that were written for plain pytest, and import the student's module by its name."""

import os
import re
import subprocess
import sys
import textwrap

import pytest
from support import write

from autograder import AutograderError, Course, Judges

REFERENCE = """
    LIMIT = 3

    class Full(Exception):
        pass

    class Stack:
        def __init__(self):
            self.items = []

        def push(self, item):
            if len(self.items) == LIMIT:
                raise Full("no room")
            self.items.append(item)

    def square(x):
        return x * x

    def cube(x):
        return x * square(x)
"""
SUITE = """
    import unittest
    from unittest import mock

    import pytest

    import shapes
    import shapes as s
    from shapes import LIMIT, Full, Stack, square
    from shapes import *

    @pytest.fixture(scope="module")
    def stack():
        return Stack()

    def test_function():
        assert square(3) == 9

    def test_module():
        assert shapes.cube(2) == s.cube(2) == cube(2) == 8

    def test_constant():
        assert LIMIT + 1 == 4

    @pytest.mark.parametrize(("function", "value"), [(square, 4), (shapes.cube, 8)])
    def test_as_a_parameter(function, value):
        assert function(2) == value

    def test_first_push(stack):
        stack.push(1)
        assert isinstance(stack, Stack)

    def test_second_push(stack):
        stack.push(2)
        assert stack.items == [1, 2]

    def test_exception():
        stack = Stack()
        with pytest.raises(Full, match="room"):
            for item in range(4):
                stack.push(item)

    def test_patch():
        with mock.patch("shapes.square", lambda x: 1):
            assert shapes.cube(5) == 5
        assert shapes.cube(2) == 8

    def test_monkeypatch(monkeypatch):
        monkeypatch.setattr(shapes, "square", lambda x: 1)
        assert shapes.cube(5) == 5

    def test_late_import():
        from shapes import cube
        assert cube(1) == 1 and "cube" in dir(shapes)

    def limit():
        return LIMIT

    @pytest.mark.parametrize("read", [lambda: limit()])
    def test_constant_at_a_distance(read):
        assert read() == 3

    def test_nothing_of_the_students():
        assert 1 + 1 == 2

    class OldStyle(unittest.TestCase):
        def setUp(self):
            self.value = square(4)

        def test_equal(self):
            self.assertEqual(self.value, 16)

        def test_parts(self):
            for x in (1, 5):
                with self.subTest(x=x):
                    self.assertEqual(square(x), x**2)

    @pytest.mark.xfail
    def test_known_to_fail():
        assert square("a")

    @pytest.mark.skip
    def test_later():
        assert square(0) == 1
"""
CHANGES = {
    "right": "",
    "wrong_square": "def square(x):\n    return x * x + (x > 2)",
    "wrong_limit": "LIMIT = 5",
    "own_cube": "def cube(x):\n    return x**3",
    "forgets": "class Stack(Stack):\n    def push(self, item):\n        self.items = [item]",
}


def assignment(folder, suite, questions="{all: 10}", solution=None):
    files = {
        "grading.yml": f"seed: 1\nassignments: {{shapes: {{questions: {questions}}}}}",
        "tests/hidden/shapes/test_shapes.py": suite,
    }
    solution = solution or {"shapes.py": REFERENCE}
    files |= {f"solutions/shapes/{name}": text for name, text in solution.items()}
    return Course(write(folder, files)).assignment("shapes")


def failed(result):
    assert result.status == "graded", result
    return {check.id for check in result.questions[0].checks if check.verdict != "passed"}


def run_pytest(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", "-rfE", "-pno:cacheprovider", *arguments]
    env = os.environ | {"COLUMNS": "200"}
    output = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True).stdout
    assert " passed" in output, output
    found = re.findall(r"^(?:FAILED|ERROR|SUBFAILED\S*) (\S+)", output, re.MULTILINE)
    return {name.rpartition("/")[2] for name in found}


def test_the_verdicts_are_pytests(tmp_path):
    work = {name: textwrap.dedent(REFERENCE) + change for name, change in CHANGES.items()}
    with Judges(assignment(tmp_path / "course", SUITE), 1, None) as judges:
        for name, code in work.items():
            folder = write(tmp_path / name, {"shapes.py": code, "test_shapes.py": SUITE})
            expected = run_pytest(folder, "--disable-plugin-autoload")
            assert bool(expected) == (name != "right")
            result = judges.submit(name, {"shapes.py": code.encode()}).result()
            assert failed(result) == expected, name
            assert len(result.questions[0].checks) == 14

        # Where pytest could import no test at all, only those that need the name are lost.
        code = work["right"].replace("def cube", "def cubed")
        result = judges.submit("misnamed", {"shapes.py": code.encode()}).result()
        assert len(failed(result)) == 5 and result.questions[0].score > 6
    assert run_pytest(tmp_path / "course", "tests") == set()
    assert run_pytest(tmp_path / "course", "tests", "--submission=../wrong_limit/shapes.py") == {
        "test_shapes.py::test_constant",
        "test_shapes.py::test_constant_at_a_distance[<lambda>]",
        "test_shapes.py::test_exception",
    }


def test_a_fixtures_objects_are_made_again_after_a_crash(tmp_path):
    suite = """
        import pytest
        from shapes import Stack, square

        @pytest.fixture(scope="module")
        def stack():
            return Stack()

        @pytest.fixture
        def nine():
            return square(3)

        def test_before(stack):
            stack.push(1)

        def test_crash(stack, nine):
            assert nine == 9

        def test_after(stack):
            stack.push(1)
    """
    code = textwrap.dedent(REFERENCE) + "import os\ndef square(x):\n    os._exit(3)"
    with Judges(assignment(tmp_path, suite), 1, None) as judges:
        for _ in range(2):
            result = judges.submit("crashes", {"shapes.py": code.encode()}).result()
            assert failed(result) == {"test_shapes.py::test_crash"}


def test_a_packages_modules_can_be_imported_by_a_package_of_tests(tmp_path):
    package = {
        "shapes/__init__.py": "",
        "shapes/flat.py": "def square(x):\n    return x * x\n",
        "shapes/solid/box.py": "from ..flat import square\ndef cube(x):\n    return x * square(x)\n",
    }
    suite = """
        import shapes.solid.box
        from . import numbers
        from shapes import flat
        from shapes.flat import square

        def test_square():
            assert square(3) == flat.square(3) == numbers.NINE

        def test_cube(rules):
            assert shapes.solid.box.cube(2) == 8
            rules.no_loops("solid.box.cube")
    """
    files = {name: text.encode() for name, text in package.items()}
    looped = {"shapes/flat.py": b"def square(x):\n    return sum(x for _ in range(x))\n"}
    write(tmp_path / "tests/hidden/shapes", {"__init__.py": "", "numbers.py": "NINE = 9"})
    with Judges(assignment(tmp_path, suite, solution=package), 1, None) as judges:
        assert failed(judges.submit("right", files).result()) == set()
        result = judges.submit("looped", files | looped).result()
        assert failed(result) == {"test_shapes.py::test_cube"}


def test_depends_on_in_a_suite_that_imports_from_a_package(tmp_path):
    package = {
        "shapes/flat.py": "def square(x):\n    return x * x\n",
        "shapes/solid.py": "from .flat import square\ndef cube(x):\n    return x * square(x)\n",
    }
    suite = """
        import pytest
        from shapes.flat import square
        from shapes.solid import cube

        @pytest.mark.question("a")
        def test_square():
            assert square(3) == 9

        @pytest.mark.question("b")
        def test_cube():
            assert cube(3) == 27
    """
    files = {name: text.replace("x * x", "x + x").encode() for name, text in package.items()}
    questions = "{a: 1, b: {points: 2, depends_on: [a]}}"
    with Judges(assignment(tmp_path, suite, questions, package), 1, None) as judges:
        first, second = judges.submit("doubles", files).result().questions
    assert (first.score, second.score) == (0, 2)
    assert "def square" in first.code and "def cube" not in first.code


def test_pytest_gives_the_remedy_and_conftest_has_the_students_values(tmp_path):
    suite = """
        from shapes import size

        def test_text(file):
            assert size(str(file)) == 3

        def test_path(file):
            assert size(file) == 3
    """
    conftest = """
        import pytest
        from shapes import NAME

        @pytest.fixture
        def file(tmp_path):
            (tmp_path / NAME).write_text("abc")
            return tmp_path / NAME
    """
    solution = "NAME = 'a.txt'\ndef size(path):\n    return len(open(path).read())"
    assignment(tmp_path, suite, solution={"shapes.py": solution})
    write(tmp_path, {"tests/hidden/shapes/conftest.py": conftest})
    command = [sys.executable, "-m", "pytest", "-q", "-pno:cacheprovider", "tests"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "1 failed, 1 passed" in output and "only as a `pathlib.Path` argument" in output


@pytest.mark.parametrize(
    ("suite", "questions", "message"),
    [
        ("from shapes import square\nX = square(2)", "{a: 1}", "shapes.square is used while"),
        ("import shapes\ndef test_it(): shapes.cube(1)", "{a: 1, b: 1}", "needs @pytest.mark"),
        ("def test_it(student, caplog): student.cube(1)", "{a: 1}", "uses caplog.*in_sandbox"),
        ("def test_it(student, mocker): student.cube(1)", "{a: 1}", "no fixture 'mocker'"),
        ("async def test_it(student): student.cube(1)", "{a: 1}", "would never run"),
    ],
)
def test_what_cannot_work_is_refused(tmp_path, suite, questions, message):
    with (
        pytest.raises(AutograderError, match=message),
        Judges(assignment(tmp_path, suite, questions), 1, None) as judges,
    ):
        judges.wait()
