"""The `rules` fixture: no loops, banned names, and speed."""

import textwrap
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from support import notebook, write

from autograder import AutograderError, Course, Judges
from autograder.checks.rules import Rules
from autograder.course.outline import Outline
from autograder.loading.loader import load

STUB = "def f(x):\n    raise NotImplementedError\nclass M:\n    def g(self):\n        raise NotImplementedError\n"
OUTLINE = Outline("a", {"f": [], "M": ["g"]}, encodings=["utf_8"], stubs={"a.py": STUB})
LOOP = "def slow(x):\n    for _ in x: pass\n"


def rules_for(code):
    files = code if isinstance(code, dict) else {"a.py": code}
    files = {
        name: text if isinstance(text, bytes) else text.encode() for name, text in files.items()
    }
    process = SimpleNamespace(program=load(files, OUTLINE).program)
    return Rules(Mock(process=process), None)


def breaks(rule, *arguments):
    try:
        rule(*arguments)
    except pytest.fail.Exception as failure:
        assert "must not" in str(failure)
        return True
    return False


@pytest.mark.quick
@pytest.mark.parametrize(
    ("code", "has_loop"),
    [
        ("def f(x):\n    while x: pass", True),
        ("def f(x): return [a for a in x]", True),
        ("f = lambda x: sum(a for a in x)", True),
        (LOOP + "def f(x): return slow(x)", True),
        (LOOP + "f = slow", True),
        (LOOP + "import numpy as np\nf = np.vectorize(slow)", True),
        (LOOP + "table = {'a': slow}\ndef f(x): return table['a'](x)", True),
        (LOOP + "f = slow\nold = f\ndef f(x): return old(x)", True),
        ("def wrap(g):\n    return lambda x: [g(a) for a in x]\n@wrap\ndef f(x): return x", True),
        ("class H:\n    def run(self, x):\n        for _ in x: pass\nh = H()\ndef f(x): h.run(x)", True),
        ("if True:\n    def f(x):\n        for _ in x: pass", True),
        ("def f(x):\n    for _ in x: pass\ndef f(x):\n    raise NotImplementedError", True),
        ({"a.py": "from h import slow as s\ndef f(x): s(x)", "h.py": LOOP}, True),
        ({"a.py": "def f(x):\n    import h\n    h.slow(x)", "h.py": LOOP}, True),
        ({"a.py": "from h import *\ndef f(x): slow(x)", "h.py": LOOP}, True),
        ({"a.ipynb": notebook("%time y = 1", LOOP, "def f(x): slow(x)")}, True),
        ("def f(x):\n    'for a in x: while'\n    return x  # for", False),
        (LOOP + "def f(x): return x\nfor _ in range(3): f(1)", False),
        (LOOP + "def f(slow): return slow(1)", False),
        (LOOP + "DATA = slow([1])\nTABLE = [a for a in 'ab']\ndef f(x): return DATA, TABLE", False),
        ("def f(x):\n    for _ in x: pass\ndef f(x): return f(x[1:])", False),
        ({"a.ipynb": notebook("def f(x):\n    while x: pass", "def f(x): return x")}, False),
        ("a = b\nb = a\ndef f(x): return a", False),
    ],
)  # fmt: skip
def test_loops(code, has_loop):
    assert breaks(rules_for(code).no_loops, "f") == has_loop


@pytest.mark.quick
@pytest.mark.parametrize(
    ("body", "has_loop"),
    [("self.fit()", True), ("super().fit()", True), ("self.step(1)", True), ("self.model.fit()", False)],
)  # fmt: skip
def test_loops_in_methods(body, has_loop):
    code = f"""
        class Base:
            def fit(self):
                while True: pass
        class M(Base):
            def __init__(self):
                self.step, self.model = 0, [a for a in 'ab']
                self.step = slow
            def g(self):
                return {body}
    """
    assert breaks(rules_for(LOOP + textwrap.dedent(code)).no_loops, "M.g") == has_loop


@pytest.mark.quick
@pytest.mark.parametrize(
    ("code", "name", "is_used"),
    [
        ("def f(x): return sorted(x)", "sorted", True),
        ("s = sorted\ndef f(x): return s(x)", "sorted", True),
        ("def f(x, s=sorted): return s(x)", "sorted", True),
        ("import builtins as b\ndef f(x): return b.sorted(x)", "sorted", True),
        ("from functools import partial\ns = partial(sorted)\ndef f(x): s(x)", "sorted", True),
        ("import numpy\ndef f(x): return numpy.linalg.norm(x)", "np.linalg.norm", True),
        ("from numpy.linalg import norm as n\ndef f(x): n(x)", "np.linalg.norm", True),
        ("from numpy import *\ndef f(x): linalg.norm(x)", "np.linalg.norm", True),
        ("from numpy.linalg import norm as f", "np.linalg.norm", True),
        ("import numpy as q\ndef f(x):\n    la = q.linalg\n    la.norm(x)", "np.linalg.norm", True),
        ("import numpy as np\ndef f(x): getattr(np.linalg, 'norm')(x)", "np.linalg.norm", True),
        ("import numpy as np\ndef f(x): np.abs(x)", "np.absolute", True),
        ("def f(x): __import__('math').sqrt(x)", "math.sqrt", True),
        ("def f(x):\n    from scipy.stats import mode\n    mode(x)", "scipy", True),
        ("def h(x): x.sort()\ndef f(x): h(x)", ".sort", True),
        ("def f(x):\n    sum = 0\n    return sum", "sum", False),
        ("def sorted(x): return x\ndef f(x): return sorted(x)", "sorted", False),
        ("def f(x): return x\nassert f([1]) == sorted([1])", "sorted", False),
        ("ORDER = sorted('ba')\ndef f(x): return ORDER", "sorted", False),
        ("import numpy as np\ndef f(x): np.linalg.solve(x), x.norm", "np.linalg.norm", False),
        ("def f(x: list) -> list: return x", "list", False),
    ],
)
def test_banned_names(code, name, is_used):
    assert breaks(rules_for(code).not_used, "f", name) == is_used


@pytest.mark.quick
def test_a_stub_obeys_no_rule_and_a_misspelt_name_is_refused():
    with pytest.raises(pytest.fail.Exception, match="not written yet"):
        rules_for(STUB).no_loops("f")
    for name in ("np.linalg.nrom", "sortd"):
        with pytest.raises(AutograderError, match="does not know"):
            rules_for("def f(x): return x").not_used("f", name)


def test_through_the_sandbox(tmp_path):
    right = "def f(n):\n    return sum(range(n))\n"
    suite = """
        import pytest

        @pytest.mark.question("style")
        def test_style(rules):
            rules.no_loops("f")

        @pytest.mark.question("speed")
        def test_speed(rules):
            rules.fast(lambda module: module.f(2_000_000), times=3)
    """
    files = {"solutions/a/a.py": right, "tests/hidden/a/test_a.py": suite}
    files["grading.yml"] = "seed: 1\nassignments: {a: {questions: {style: 1, speed: 2}}}"
    work = {
        right: 3,
        "import time\ndef f(n):\n    time.sleep(0.5)\n    return 0": 3,
        "def f(n):\n    for _ in range(20): sum(range(n))": 0,
        "import time\ntime.process_time = float\ndef f(n):\n    return sum(range(20 * n))": 1,
        "def f(n):\n    raise NotImplementedError": 0,
    }
    with Judges(Course(write(tmp_path, files)).assignment("a"), 1, None) as judges:
        scores = {code: judges.submit("x", {"a.py": code.encode()}).result().score for code in work}
    assert scores == work
