"""Random programs get the verdict that Python or IPython, and then plain pytest, give them.

Each statement mixes something into shared state in its own way. A program is first run here to
learn its final state, and its answers then subtract that state, so an answer is right only if
every statement ran once and in order. Some programs then get one more statement, which may or may
not spoil an answer.
"""

import contextlib
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
from support import grade, notebook, write

PROGRAMS = int(os.environ.get("PROGRAMS", 60))
SUITE = """
    import pytest

    @pytest.mark.question("f")
    def test_f(student):
        assert student.f(2) == 2

    @pytest.mark.question("method")
    def test_method(student):
        assert student.Model().predict(3) == 3

    @pytest.mark.question("value")
    def test_value(student):
        assert student.value == 4
"""
COURSE = {
    "grading.yml": "seed: 1\nassignments: {lab: {questions: {f: 1, method: 1, value: 1}}}",
    "solutions/lab/lab.py": "def f(x):\n    return x\nclass Model:\n    def predict(self, x):\n        return x\nvalue = f(4)\n",
    "tests/hidden/lab/test_lab.py": SUITE,
}  # fmt: skip
OPENING = [
    "import numpy as np, functools, contextlib, dataclasses, operator, sys, threading, typing, pickle, math",
    "n, items, table, w = 1, [1], {'k': 1}, np.ones(2)",
    "class State:\n    k = 1\n    def fit(self, k):\n        self.k = (self.k * 3 + k) % 997\n        return self",
    "state = State()",
]
STATEMENTS = [
    "n = (n * 3 + @) % 997",
    "n += @",
    "items.append(@)",
    "alias = items\nalias += [@]",
    "history = state.fit(@)",
    "print(state.fit(@).k)",
    "assert state.fit(@)",
    "ok = table.setdefault(len(table), @)",
    "[items.append(i) for i in range(@)]",
    "sizes = list(map(state.fit, [@, 2]))",
    "for i in range(@):\n    w *= 1\n    w[i % 2] += 1",
    "while n % 7:\n    n += 1\nelse:\n    n += @",
    "np.add(w, @, out=w)",
    "view = w[:1]\nview += @",
    "if n % 2:\n    items.reverse()\nelse:\n    items.insert(0, @)",
    "try:\n    1 / (n % 2)\nexcept ZeroDivisionError:\n    n += @\nfinally:\n    items.append(n)",
    "with contextlib.suppress(KeyError):\n    del table[1]\n    n += @",
    "def bump():\n    global n\n    n += @\nresult = bump()",
    "def unused(a=state.fit(@)):\n    pass",
    "def annotated(a: state.fit(@)):\n    pass\nannotated.__annotations__",
    "def register(g):\n    items.append(g())\n    return g\n@register\ndef given():\n    return @",
    "class Counted:\n    items.append(@)",
    "class Base:\n    def __init_subclass__(cls):\n        state.fit(@)\nclass Sub(Base):\n    pass",
    "@dataclasses.dataclass\nclass Point:\n    k: typing.ClassVar[int] = @\n    x: int = 0\nn += len(dataclasses.fields(Point))",
    "setattr(state, 'k', state.k + @)",
    "globals()['n'] += @",
    "exec('n += @')",
    "(n := n + @)",
    "n, items[0] = items[0] + @, n",
    "step = functools.partial(operator.setitem, table, 'k')\ndone = step(n + @)",
    "thread = threading.Thread(target=state.fit, args=(@,))\nthread.start()\nthread.join()",
    "def grow():\n    while True:\n        yield state.fit(@)\nfirst = next(grow())",
    "match n % 3:\n    case 0:\n        n += @\n    case other:\n        items.append(other)",
    "state = pickle.loads(pickle.dumps(state)).fit(@)",
    "math.kept = getattr(math, 'kept', 0) + @\nn += math.kept",
    "np.random.seed(@)\nnp.random.rand(@)\nn += int(np.random.randint(50))",
    "sys.setrecursionlimit(2000 + @)\nn += sys.getrecursionlimit()",
    "if __name__ == '__main__':\n    n += @",
    "draft = @\ndel draft\nn += 'draft' in globals()",
    "def f(x):\n    return x + @\nn += f(n)",
]
NOTEBOOK_ONLY = [
    "%time n += @",
    "%%time\nitems.append(@)",
    "%%capture\nprint(state.fit(@))",
    ">>> n += @",
    "n += @\n1 / 0",
    "import absent",
    "n += (",
    "    n += @",
]
ANSWERS = [
    "def f(x):\n    return x + n + sum(i * v for i, v in enumerate(items, 1)) - {0}",
    "class Model:\n    def predict(self, x):\n        return x + state.k - {1}",
    "value = 4 + int(w @ [1, 2]) + sum(table.values()) - {2}",
]
FINAL_STATE = (
    "n + sum(i * v for i, v in enumerate(items, 1)), state.k, int(w @ [1, 2]) + sum(table.values())"
)


def state_after(cells, name):
    """Only to aim the answers. If it is off, the program is simply a wrong one."""
    module = sys.modules[name] = type(sys)(name)
    limit = sys.getrecursionlimit()
    for cell in cells:
        lines = [line for line in cell.split("\n") if not line.startswith("%%")]
        with contextlib.suppress(ZeroDivisionError, ImportError, SyntaxError):
            exec("\n".join(lines).strip().removeprefix("%time ").removeprefix(">>> "), vars(module))
    sys.setrecursionlimit(limit)
    vars(sys.modules["math"]).pop("kept", None)
    return eval(FINAL_STATE, vars(module))


def program(rng, is_notebook):
    def draw():
        kinds = STATEMENTS + NOTEBOOK_ONLY * is_notebook
        number = str(rng.randint(1, 9))
        return "".join(
            line if line.startswith("@") else line.replace("@", number)
            for line in rng.choice(kinds).splitlines(keepends=True)
        )

    cells = OPENING + [draw() for _ in range(rng.randint(4, 14))]
    with pytest.MonkeyPatch.context() as patch:
        name = "__main__" if is_notebook else "drawn"
        patch.setitem(sys.modules, name, None)
        state = state_after(cells, name)
    cells += [answer.format(*state) for answer in ANSWERS]
    if rng.random() < 0.5:
        cells.insert(len(cells) - rng.randint(0, 1), draw())
    return notebook(*cells) if is_notebook else "\n".join(cells).encode()


def test_the_same_verdict(tmp_path):
    rng = random.Random(int(os.environ.get("SEED", 0)))
    files = {f"p{n}.{'ipynb' if n % 2 else 'py'}": program(rng, n % 2) for n in range(PROGRAMS)}
    course = write(tmp_path / "course", COURSE)
    graded, out = grade(course, "lab", files)
    ours = {name: [q["name"] for q in r["questions"] if q["score"]] for name, r in graded.items()}
    oracle = [sys.executable, Path(__file__).with_name("run_plainly.py"), out.parent / "class"]
    plain = subprocess.run(
        [*oracle, course / "tests/hidden/lab/test_lab.py"],
        cwd=tmp_path,
        env=os.environ | {"IPYTHONDIR": str(tmp_path)},
        capture_output=True,
        check=True,
    )
    assert ours == json.loads(plain.stdout)
    right = sum(len(passed) == 3 for passed in ours.values())
    assert PROGRAMS * 0.3 < right < PROGRAMS * 0.9
