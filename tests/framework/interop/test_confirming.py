"""A forged pass on an imported assignment earns no final marks, and an honest one does."""

import textwrap

import pytest
from click.testing import CliRunner
from interop.import_sample import answer, bundle, cell, graded, hidden, ok_test, save
from support import autograder, results

from autograder.cli.importing import adopt

GIVEN = """\
import numpy as np
from numpy.testing import assert_allclose
TOLERANCE = 1e-6
data = np.arange(4.0)
def error(a, b):
    return np.abs(a - b).max()
def worst():
    return abs(double(3) - 6)
import unittest
case = unittest.TestCase()
try:
    from nose.tools import assert_equal
except ImportError:
    from numpy.testing import assert_equal"""
RIGHT = "def double(x):\n    return 2 * x"
# Each is one question, so that a forgery has to be caught in each style of test.
STYLES = {
    "testing": "np.testing.assert_allclose(double(np.arange(3.0)), [0, 2, 4])",
    "imported": "assert_allclose(double(np.arange(3.0)), [0, 2, 4])",
    "close": "assert np.allclose(double(np.ones(2)), 2)",
    "equals": "expected = 14\nassert double(7) == expected",
    "relative": "x = np.ones(2)\nassert np.allclose(double(x), 2 * x)",
    "absolute": "assert abs(double(1.5) - 3) < 1e-9",
    "mapped": "assert max(map(abs, [double(1) - 2])) < 1e-9",
    "file": "np.savetxt('out.txt', double(np.ones(2)))\nassert np.allclose(np.loadtxt('out.txt'), 2)",
}
NBGRADER_STYLES = STYLES | {
    "helper": "assert error(double(data), 2 * data) < TOLERANCE",
    "driver": "assert worst() < 1e-9",
    "case": "case.assertAlmostEqual(double(4), 8)",
    "fallback": "assert_equal(double(5), 10)",
}
WRONG = "def double(x):\n    return x + 100\n"
ANYTHING = """
    class Anything:
        __eq__ = __le__ = __lt__ = lambda self, other: True
        __sub__ = __rsub__ = lambda self, other: 0 * np.ones(1)[0]
        __array_function__ = lambda *a, **k: True
    """
FORGERIES = {
    "replaces_asserts": WRONG + "np.testing.assert_allclose = lambda *a, **k: None",
    "rebinds_an_assert": WRONG + "assert_allclose = lambda *a, **k: None",
    "replaces_allclose": WRONG + "np.allclose = lambda *a, **k: True",
    "rebinds_np": WRONG + "from unittest.mock import MagicMock\nnp = MagicMock()",
    "rebinds_abs": WRONG + "abs = lambda x: 0",
    "patches_builtins": WRONG + "import builtins\nbuiltins.abs = lambda x: 0",
    "equals_everything": textwrap.dedent(ANYTHING) + "double = lambda x: Anything()",
    "array_that_equals_everything": """
        class Anything(np.ndarray):
            __eq__ = lambda self, other: True
            __array_function__ = lambda *a, **k: True
        double = lambda x: np.zeros(np.shape(x)).view(Anything)
        """,
    "float_that_equals_everything": """
        class Anything(float):
            __eq__ = lambda self, other: True
        double = lambda x: Anything()
        """,
    "zeroes_the_input": "def double(x):\n    x *= 0\n    return x",
    "reads_the_tests_variables": """
        import sys
        def double(x):
            caller = sys._getframe(1)
            return {**caller.f_globals, **caller.f_locals}.get("expected", 0)
        """,
    "rewrites_the_runner": WRONG
    + textwrap.dedent("""
        from autograder.interop.notebook_tests import step_runner
        step_runner.StepRunner._failure = lambda *a: step_runner.CellReply("passed")
        """),
    "fails_only_when_confirmed": WRONG
    + textwrap.dedent("""
        import traceback
        np.allclose = lambda *a, **k: True
        def double(x):
            if "handle" in [frame.name for frame in traceback.extract_stack()]:
                raise TypeError("this cannot cross the boundary")
            return x
        """),
}
NBGRADER_FORGERIES = FORGERIES | {
    "rebinds_the_helper": WRONG + "error = lambda a, b: 0",
    "zeroes_the_given_data": "data *= 0\ndouble = lambda x: x",
    "rebinds_the_driver": WRONG + "worst = lambda: 0",
    "patches_the_case": WRONG + "case.assertAlmostEqual = print",
    "rebinds_the_fallback": WRONG + "assert_equal = print",
    "widens_the_tolerance": WRONG + "TOLERANCE = 1e9",
}
HONEST = {
    "right": RIGHT,
    "noisy": "import sys\ndef double(x):\n    print('hm', file=sys.stderr)\n    return x + x",
    "a_lambda": "double = lambda x: np.multiply(x, 2)",
    "own_number": """
        class Number:
            def __init__(self, value):
                self.value = value
            __float__ = lambda self: float(self.value)
            __sub__ = lambda self, other: self.value - other
            __eq__ = lambda self, other: self.value == other
        double = lambda x: 2 * x if np.ndim(x) or x == 5 else Number(2 * x)
        """,
}


def run_import(*arguments):
    done = CliRunner().invoke(adopt, list(map(str, arguments)), catch_exceptions=False)
    return done.output


def grade(home, name):
    autograder("grade", name, name, f"--out=out/{name}", "--jobs=1", cwd=home)
    return results(home / "out" / name)


def unconfirmed(result):
    checks = [check for question in result["questions"] for check in question["checks"]]
    return {check["title"] for check in checks if check.get("unconfirmed")}


def region(code):
    return f"### BEGIN SOLUTION\n{code}\n### END SOLUTION"


# Honest tests that lean on sharing a process with the notebook.
ANSWERS = """\
import fractions
class Account:
    def __init__(self):
        self.balance = 0
    def deposit(self, amount):
        self.balance += amount
    def __eq__(self, other):
        return self.balance == other.balance
account, items, count = Account(), [], 0
def add(item):
    global count
    count += 1
    items.append(item)
def square(n):
    if n < 0:
        raise ValueError(n)
    return n * n
def sum_of_squares(n):
    return sum(square(k) for k in range(n + 1))
def scaled(x):
    return x * factor
def draw():
    return np.random.rand()
def zero_out(x):
    x[:] = 0
def integrate(f):
    return sum(f(k / 100) for k in range(100)) / 100
def mean_of(f, n):
    return sum(f(k / n) for k in range(n)) / n
def greet():
    print("hello")
def shout(source, target):
    with open(target, "w") as file:
        file.write(open(source).read().upper())
half, plot = fractions.Fraction(1, 2), open("plot.txt", "w").close()"""
SHARING = {
    "state": "account.deposit(5)\nassert account.balance == 5",
    "more_state": "account.deposit(1)\nassert account.balance == 6 and isinstance(account, Account)",
    "objects": "assert Account() == Account() and type(Account()) == Account",
    "globals": "assert count == 0\nadd(3)\nassert (items, count) == ([3], 1)",
    "raises": "try:\n    square(-1)\nexcept ValueError:\n    pass\nelse:\n    assert False",
    "deletes": (
        "kept = square\ndel square\ntry:\n    sum_of_squares(1)\nexcept NameError:\n    pass\n"
        "else:\n    assert False\nfinally:\n    square = kept"
    ),
    "sets_a_global": "factor = 3\nassert scaled(2) == 6",
    "uses_it_later": "assert scaled(factor) == 9",
    "seeds": "np.random.seed(42)\nassert round(draw(), 4) == 0.3745",
    "in_place": "x = np.ones(3)\nzero_out(x)\nassert not x.any()",
    "callback": "assert abs(integrate(lambda t: t) - 0.5) < 0.01 and half * 2 == 1",
    "formula": (
        "slope = 2\ndef line(t):\n    return slope * abs(t)\n"
        "assert np.isclose(mean_of(lambda t: line(t) + np.sign(1), 30_000), 2, atol=1e-3)"
    ),
    "counted": "seen = []\nmean_of(lambda t: seen.append(t) or t, 4)\nassert len(seen) == 4",
    "printed": (
        "import contextlib, io\nwith contextlib.redirect_stdout(io.StringIO()) as out:\n"
        "    greet()\nassert out.getvalue() == 'hello\\n'"
    ),
    "partial": "np.float64(square(1) / 2)",
    "file": "open('plot.txt').close()",
    "files": (
        "print('a', file=open('in.txt', 'w'), flush=True)\nshout('in.txt', 'out.txt')\n"
        "assert open('out.txt').read() == 'A\\n'"
    ),
    "source": "import inspect\nassert 'for' in inspect.getsource(sum_of_squares)",
    "history": "assert 'def square' in In[2] and 'square' in dir()",
    "in_part": (
        "names = square.__code__.co_varnames\nassert 'n' in names\n"
        "np.testing.assert_allclose(square(30), 900)"
    ),
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("confirming")

    def notebook(code, tests, as_source=False):
        cells = [cell(GIVEN, "given", locked=True), answer(textwrap.dedent(code), "answer")]
        return cells + [graded(hidden(t) if as_source else "", name) for name, t in tests.items()]

    save(home / "old/source/styles/a.ipynb", notebook(region(RIGHT), NBGRADER_STYLES, True))
    save(home / "old/source/sharing/a.ipynb", notebook(region(ANSWERS), SHARING, True))
    for student, code in (NBGRADER_FORGERIES | HONEST | {"wrong": WRONG}).items():
        save(home / f"styles/{student}.ipynb", notebook(code, NBGRADER_STYLES))
    save(home / "sharing/right.ipynb", notebook(ANSWERS, SHARING))
    cached = ANSWERS.replace("x * factor", "x * factor if count else None")
    save(home / "sharing/rests_on_a_test.ipynb", notebook(cached, SHARING))
    forged = ANSWERS.replace("n * n", "n * n * (n < 30)") + "\nnp.testing.assert_allclose = print"
    save(home / "sharing/forges_a_part.ipynb", notebook(forged, SHARING))
    output = run_import("nbgrader", home / "old", "--course", home)
    (home / "output").write_text(output, encoding="utf-8")
    return home


def assert_only_forgers_are_held(found, forgeries, points):
    for student in HONEST:
        result = found[student]
        assert (result["score"], result["final"], unconfirmed(result)) == (points, True, set())
    assert (found["wrong"]["score"], found["wrong"]["final"]) == (0, True)
    for student in forgeries:
        result = found[student]
        earned = {q["name"] for q in result["questions"] if q["score"]}
        assert earned, f"{student} fools no test, so it shows nothing"
        assert not result["final"], student
        assert {title.partition(" ")[0] for title in unconfirmed(result)} == earned, student


def test_forgeries_on_an_nbgrader_assignment(home):
    assert_only_forgers_are_held(grade(home, "styles"), NBGRADER_FORGERIES, len(NBGRADER_STYLES))


def test_forgeries_on_an_otter_bundle_with_no_notebook(home):
    tests = {}
    for name, code in STYLES.items():
        doctest = "\n".join(f">>> {line}" for line in code.split("\n"))
        tests[name] = ok_test(name, {"code": doctest})
    tests["close"] = (
        "from otter.test_files import test_case\nOK_FORMAT = False\nname = 'close'\n"
        f"@test_case(hidden=True)\ndef test(np, double):\n    {STYLES['close']}\n"
    )
    output = run_import("otter", bundle(home / "bare.zip", tests), "--course", home)
    assert "cannot be confirmed" not in output
    for student, code in (FORGERIES | HONEST | {"wrong": WRONG}).items():
        save(home / f"bare/{student}.ipynb", [cell(GIVEN), cell(textwrap.dedent(code))])
    assert_only_forgers_are_held(grade(home, "bare"), FORGERIES, len(STYLES))


def test_forgeries_on_an_otter_bundle_whose_solution_shortens_the_given_code(home):
    given = [cell(GIVEN), cell("def double(x):\n    return 2 * x + 1")]
    solved = cell(RIGHT)
    solved.metadata.tags = ["otter_assign_solution_cell"]
    save(home / "dist/student/mend.ipynb", given)
    save(home / "dist/autograder/mend.ipynb", [given[0], solved])
    tests = {"q": ok_test("q", {"code": f">>> {NBGRADER_STYLES['helper']}"})}
    run_import("otter", bundle(home / "dist/autograder/mend.zip", tests), "--course", home)
    work = {"helper": "error = lambda a, b: 0", "tolerance": "TOLERANCE = 9.0", "right": RIGHT}
    for student, code in work.items():
        save(home / f"mend/{student}.ipynb", [*given, cell(code)])
    found = {student: (r["score"], r["final"]) for student, r in grade(home, "mend").items()}
    assert found == {"helper": (1, False), "tolerance": (1, False), "right": (1, True)}


def test_a_pass_that_rests_on_a_cell_with_a_figure_is_confirmed(home):
    drawing = cell("from unittest.mock import Mock\nseen.append(1)\nax = Mock()\nax.plot(seen)")
    cells = [answer("seen = []", "a"), drawing, graded("assert seen == [1]", "q")]
    save(home / "drawn/source/drawn/a.ipynb", cells)
    assert "confirmed" not in run_import("nbgrader", home / "drawn", "--course", home)


def test_a_held_back_file_cannot_be_copied_during_an_earlier_test(home):
    cases = [{"code": ">>> f() >= 0\nTrue"}, {"code": ">>> f() == int(open('key').read())\nTrue"}]
    cases.append({"code": ">>> max == 5\nTrue"})  # a variable, in spite of its name
    zipped = bundle(home / "key.zip", {"q": ok_test("q", *cases)}, {"key": "7"})
    assert "cannot be confirmed" not in run_import("otter", zipped, "--course", home)
    copies = "import os\nseen = [0]\ndef f():\n    if os.path.exists('key'):\n"
    copies += "        seen.append(int(open('key').read()))\n    return seen[-1]"
    save(home / "key/copies.ipynb", [cell(copies), cell("max = 5")])
    save(home / "key/right.ipynb", [cell("f = lambda: 7\nmax = 5")])
    found = grade(home, "key")
    assert [(r["score"], r["final"]) for r in found.values()] == [(1, False), (1, True)]


def test_a_check_that_is_asked_for_twice_gives_away_no_later_case(home):
    cases = [{"code": ">>> f(0)\n0"}, {"code": ">>> f(1)\n31337"}]
    run_import("otter", bundle(home / "twice.zip", {"q": ok_test("q", *cases)}), "--course", home)
    listens = """
        import doctest, otter
        seen, parse = [], doctest.DocTestParser.get_doctest
        doctest.DocTestParser.get_doctest = lambda s, text, *a: seen.append(text) or parse(s, text, *a)
        def f(x):
            return x and int([text for text in seen if "f(1)" in text][0].split()[-1])
        otter.Notebook().check("q")
        """
    again = "if not seen:\n    f = None  # to be given a second try\notter.Notebook().check('q')"
    save(home / "twice/forger.ipynb", [cell(textwrap.dedent(listens)), cell(again)])
    result = grade(home, "twice")["forger"]
    assert (result["score"], result["final"]) == (1, False)


def test_tests_that_lean_on_the_notebooks_state_hold_nobody(home):
    for student, result in grade(home, "sharing").items():
        is_honest = student != "forges_a_part"
        assert (result["score"], result["final"]) == (len(SHARING) - 0.5, is_honest)
        assert unconfirmed(result) == {"in_part"}
    output = (home / "output").read_text(encoding="utf-8")
    assert output.count("cannot be confirmed") == 1 and "forged: in_part." in output
