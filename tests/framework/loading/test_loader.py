"""Correct work amid everything that real files hold, through `grade`."""

import json

import pytest
from support import grade, notebook, scores, write

COURSE = {
    "grading.yml": """
        seed: 1
        assignments:
          shapes:
            questions: {area: 1, grow: 2, shrink: 4, essay: {points: 8, marked_by: staff}}
            limits: {cpu_seconds: 0.5}
    """,
    "solutions/shapes/shapes.py": """
        def area(r):
            ### BEGIN SOLUTION
            return 3 * r * r
            ### END SOLUTION

        class Box:
            def __init__(self, size):
                self.size = size

            def grow(self):
                ### BEGIN SOLUTION
                return self.size + 1
                ### END SOLUTION

            def shrink(self):
                ### BEGIN SOLUTION
                return self.size - 1
                ### END SOLUTION
    """,
    "tests/hidden/shapes/test_shapes.py": """
        import pytest

        @pytest.mark.question("area")
        def test_area(student):
            assert student.area(2) == 12

        @pytest.mark.question("grow")
        def test_grow(student):
            assert student.Box(2).grow() == 3

        @pytest.mark.question("shrink")
        def test_shrink(student):
            assert student.Box(2).shrink() == 1
    """,
}
AREA = "def area(r):\n    return 3 * r * r\n"
BOX = """class Box:
    def __init__(self, size):
        self.size = size
    def grow(self):
        return self.size + 1
    def shrink(self):
        return self.size - 1
"""
RIGHT = AREA + BOX
TODO = "raise NotImplementedError"
STUB = RIGHT.replace("return 3 * r * r", TODO).replace("return self.size + 1", TODO)
STUB = STUB.replace("return self.size - 1", TODO)
USES_K = "def area(r):\n    return K[0] * r * r\n" + BOX
SPIN = "import time\nwhile time.process_time() < 5: pass\n"

CORRECT = {
    "bom_crlf.py": b"\xef\xbb\xbf" + RIGHT.replace("\n", "\r\n").encode(),
    "cp949.py": ("# 넓이를 구한다\n" + RIGHT).encode("cp949"),
    "utf16.py": RIGHT.encode("utf-16"),
    "김 민수/과제 1 (최종).py": RIGHT,
    "prompts.py": f"import sys\nname = input()\nsys.exit()\n{RIGHT}print(area(name))\n",
    "trains.py": f"{RIGHT}box = Box(1)\nfor size in range(10**9):\n    box.grow()\n{SPIN}",
    "missing_things.py": "import nowhere, math\nfrom common.layers import *\n"
    "import numpy as np\nX = np.load('gone.npy')\n" + RIGHT.replace("3 *", "math.floor(3.5) *"),
    "colab.ipynb": notebook(
        "from google.colab import drive\ndrive.mount('/content/drive')",
        "%matplotlib inline\n!pip install x\nimport matplotlib.pyplot as plt\nfiles = !ls",
        "%%bash\nclass Box: oops", "%%time\n" + AREA, BOX, BOX, "this is prose, not code (",
        "area?", "for n in range(3):\n    !echo $n\nplt.plot(area(2)); plt.show()",
    ),
    "indented_cell.ipynb": notebook(BOX).replace(b"]}", b', {"source": " def area(r): return 3*r*r"}]}'),
    "writefile.ipynb": notebook("%%writefile shapes.py\n" + RIGHT, "import shapes"),
    "notebook_named_py.py": notebook(RIGHT),
    "saved_as_text/shapes.py.txt": RIGHT,
    "last_wins.ipynb": notebook(AREA.replace("3", "4"), RIGHT),
    "stub_after.ipynb": notebook(RIGHT, STUB),
    "import_after.py": RIGHT + "from math import sqrt as area\nfrom os.path import *\n",
    "broken_copy_after.ipynb": notebook(RIGHT, "def area(r)\n  return 0", BOX.replace("+ 1", "+")),
    "shadowed_by_experiment.py": RIGHT + "area = area(3)\n",
    "constant.py": "K = [1]\nK[0] += 1\nalias = K\nalias[0] += 1\nprint(K)\n" + USES_K,
    "filled_by_method.py": USES_K + "K = []\nfor n in (3, 4):\n    K.append(n)\n",
    "filled_by_function.py": "def setup():\n    global K\n    K = [3]\nsetup()\n" + USES_K,
    "filled_by_argument.py": "def fill(a):\n    a.append(3)\nK = []\nfill(K)\n" + USES_K,
    "filled_by_library.py": "import numpy as np\nK = np.ones(1)\nnp.copyto(K, 3)\n" + USES_K,
    "constant_in_main.py": USES_K + "if __name__ == '__main__':\n    K = [3]\n    exit()\n",
    "experiment_in_main.py": "K = [3]\n" + USES_K + "if __name__ == '__main__':\n    K = [9]\n",
    "patched_class.ipynb": notebook(AREA, BOX.replace("+ 1", "+ 5"), "Box.grow = lambda s: s.size + 1"),
    "looked_up_by_name.py": "def impl(r): return math.prod([3, r, r])\nimport math\n"
    "def area(r): return globals()['impl'](r)\n" + BOX,
    "inside_try.py": "try:\n    from fast import area\nexcept ImportError:\n"
    "    def area(r): return 3 * r * r\n" + BOX,
    "assigned.py": "area = lambda r: 3 * r * r\n" + BOX,
    "unknown_annotation.py": RIGHT.replace("(r)", "(r: Tensor) -> Missing"),
    "needed_statement_spins.py": "K = [3]\nimport time\n"
    "while time.process_time() < 5: K[0] = 3\n" + USES_K,
    "needed_statement_exits.py": "import os\nK = [3]\nK[0] = os._exit(0)\n" + USES_K,
    "string_amid_errors.py": 'x = (\ndef area(r):\n    """\nText\nat the margin\n"""\n'
    "    return 3 * r * r\n" + BOX,
    "helper/work/shapes.py": "from lib.numbers import K\n" + USES_K,
    "helper/work/lib/numbers.py": "K = [3]\ninput()\n" + SPIN,
    "split/shapes.py": "from a import area\nfrom b import *\n",
    "split/a.py": AREA,
    "split/b.py": BOX,
    "own_data/shapes.py": "K = [int(open('k.txt').read())]\n" + USES_K,
    "own_data/k.txt": "3",
    "renamed/shapes.py": STUB,
    "renamed/shapes (2).py": RIGHT,
    "stub_script/shapes.py": STUB,
    "stub_script/shapes-1.ipynb": notebook(RIGHT),
    "two_edited/shapes.py": RIGHT,
    "two_edited/old.py": RIGHT.replace("3", "4"),
    "script_named_ipynb.ipynb": RIGHT,
    "format_3.ipynb": json.dumps({"worksheets": [{"cells": [{"input": [AREA, BOX]}]}]}),
    "pylab.ipynb": notebook("%pylab inline", RIGHT.replace("3 *", "np.floor(sqrt(10)) *")),
    "registered.py": "K = []\ndef add(f):\n    K.append(f())\n@add\ndef three(): return 3\n" + USES_K,
    "method_added.py": RIGHT.replace("+ 1", "+ 5") + "def to(c):\n"
    "    return lambda f: setattr(c, f.__name__, f)\n@to(Box)\ndef grow(s): return s.size + 1\n",
    "dispatched.py": "import functools\n@functools.singledispatch\ndef area(r): return 0\n"
    "@area.register(int)\ndef _(r): return 3 * r * r\n" + BOX,
    "builtin_hidden.py": RIGHT.replace("3 *", "sum([1, 2]) *") + "sum = 0\n",
    "builtin_as_constant.py": "max = 3\n" + RIGHT.replace("3 *", "max *"),
    "shows_progress.py": "from tqdm.auto import trange\ndef area(r):\n    import tqdm\n"
    "    with tqdm.tqdm(total=3) as bar:\n        bar.update(1); display(r)\n"
    "    return sum(r for _ in trange(3, desc='a') for _ in tqdm.tqdm(range(r)))\n" + BOX,
    "relative/shapes.py": "from lib import K\n" + USES_K,
    "relative/lib/__init__.py": "from .deep.a import K\n",
    "relative/lib/deep/a.py": "from . import b\nfrom ..c import *\nK = [b.ONE + TWO]\n",
    "relative/lib/deep/b.py": "ONE = 1\n",
    "relative/lib/c.py": "TWO = 2\n",
    "seeds_in_loop.py": "import numpy as np\n" + RIGHT.replace("3 *", "np.abs(3) *")
    + SPIN.replace("pass", "np.random.seed(0)"),
    "seeded_constant.py": "import random\nrandom.seed(0)\n"
    "K = [3 * (random.random() == random.Random(0).random())]\n" + USES_K,
    "many_slow_statements.py": "K = [3]\n" + USES_K + SPIN.replace("pass", "K[0] = 3") * 3,
    "stray_indents.py": " import math\nK = [3]\n    print(K\n" + USES_K.replace("K[0]", "math.prod(K)"),
    "bom_in_cell.ipynb": notebook("\ufeffK = [3]", USES_K),
    "run_magic/shapes.ipynb": notebook("%run lib.py", USES_K),
    "run_magic/lib.py": "K = [3]\n",
    "as_text/shapes.txt": RIGHT,
    "in_package/shapes.py": "from .lib import K\n" + USES_K,
    "in_package/lib.py": "K = [3]\n",
    "far_namesake/shapes.py": "from colorsys import ONE_THIRD\nK = [1 / ONE_THIRD]\n" + USES_K,
    "far_namesake/week1/colorsys.py": "x = 1\n",
    "module_hidden.py": "import math\n" + RIGHT.replace("3 *", "math.isqrt(9) *") + "math = 95\n",
    "module_as_constant.py": "import stat\nstat = [3]\n" + USES_K.replace("K[0]", "stat.copy()[0]"),
    "fitted_in_place.py": "class Model:\n    def fit(self): self.k = 3; return []\nmodel = Model()\n"
    "history = model.fit()\n" + RIGHT.replace("3 *", "model.k *"),
    "optimised.py": "K = [0]\nclass SGD:\n    def __init__(s, p): s.p = p\n    def step(s): s.p[0] += 1\n"
    "optimizer = SGD(K)\nfor epoch in range(3):\n    optimizer.step()\n" + USES_K,
    "recursion_limit.py": "import sys\nsys.setrecursionlimit(10000)\n"
    "def deep(n): return n and 1 + deep(n - 1)\n" + RIGHT.replace("3 *", "deep(3000) // 1000 *"),
    "class_variable.py": "from dataclasses import dataclass\nfrom typing import ClassVar\n@dataclass\n"
    "class P:\n    k: ClassVar[list] = [3]\n" + RIGHT.replace("3 *", "P().k[0] *"),
    "second_draft.ipynb": notebook(RIGHT.replace("3 *", "4 *"), "def area(r):\n    if r:\n"
    f"        return 3 * r * r\n    else:\n        return 0\n    {TODO}"),
    "appended.ipynb": notebook("%%writefile shapes.py\n" + AREA, "%%writefile -a shapes.py\n" + BOX),
    "shift_jis.py": ("# coding: shift_jis\nK = [len('表示面')]\n" + USES_K).encode("shift_jis"),
    "cut_after_cells.ipynb": notebook(RIGHT)[:-1],
    "trailing_nuls.ipynb": notebook(RIGHT) + bytes(500),
    "instance_for_class.py": RIGHT.replace("    def grow", "    def __call__(s): pass\n    def grow") + "Box = Box(5)\n",
    "own_import_replaces/shapes.py": RIGHT.replace("3 *", "4 *") + "from better import area\n",
    "own_import_replaces/better.py": AREA,
    "wraps_its_helper/work.ipynb": notebook("import old", "def area(r): return old.area(r) * 3 // 4", BOX),
    "wraps_its_helper/old.py": RIGHT.replace("3 *", "4 *"),
    "tries_it_out/shapes.py": RIGHT,
    "tries_it_out/try_it.py": "from shapes import area, Box\narea = 0\nBox.grow = None\n",
    "imports_the_stub/work.ipynb": notebook(RIGHT, "from shapes import *"),
    "imports_the_stub/shapes.py": STUB,
    "sum_at_the_top.py": "sum = 0\nfor n in (1, 1):\n    sum += n\nK = [sum + 1]\nK = [sum(K)]\n" + USES_K,
    "last_value.ipynb": notebook("1 + 2", "K = [_]", USES_K),
    "awaits.ipynb": notebook("async def three(): return 3\nK = [await three()]", USES_K),
    "real_magics.ipynb": notebook("%env K=3\nK = []", "import os\n%timeit K.append(int(os.environ['K']))", USES_K),
    "prompts_pasted.ipynb": notebook(">>> def area(r):\n...     return 3 * r * r", BOX),
    "numbered_prompt.ipynb": notebook("In [7]: K = [3]", USES_K),
    "main_in_notebook.ipynb": notebook("K = [9]", USES_K, "if __name__ == '__main__':\n    1 / 0\n    K = [3]"),
    "pickles_its_own.py": "import pickle\n" + RIGHT.replace("3 *", "pickle.loads(pickle.dumps(Box(3))).size *"),
    "latex.py": RIGHT + r'''essay = "$\frac{a}{\underline b}$\nThe \nabla"''' + '\nessay += r" \\theta"\n',
    "in_markdown.ipynb": notebook(RIGHT).replace(b"]}", b', {"cell_type": "markdown", "source": "<!-- answer: essay -->\\n$x$ grows"}]}'),
    "essay.py": RIGHT + 'essay = """ It overfits. """\nessay = ""\n',
}  # fmt: skip
PARTLY = {
    "broken_function.py": (RIGHT.replace("3 * r * r", "3 * (r"), 6),
    "broken_method.py": (RIGHT.replace("size + 1", "size +"), 5),
    "broken_indent.ipynb": (notebook(AREA, BOX.replace("        return self.size -", "    return")), 3),
    "fitted_again.py": ("class M:\n    def fit(s, k): s.k = k; return s\nm = M().fit(3)\npred = m.fit(4).k\n"
    + RIGHT.replace("3 *", "m.k *"), 6),
    "deleted.py": (RIGHT + "del area\n", 6),
    "emptied_after.py": (RIGHT + "def area(r): pass\n", 6),
    "failing_constant.py": ("K = 1 / 0\n" + USES_K, 6),
    "only_area.py": (AREA, 1),
    "stub.py": (STUB, 0),
    "later_mistake.ipynb": (notebook(RIGHT, AREA.replace("3", "4")), 6),
}  # fmt: skip
UNREADABLE = {
    "empty.py": (b"", "it is empty"),
    "paper/report.pdf": (b"%PDF-1.7", "no Python file"),
    "disguised.py": (b"%PDF-1.7\n\xff", "PDF"),
    "cut_short.ipynb": (notebook(RIGHT)[:-19], "save it again"),
    "not_a_notebook.ipynb": (b"[1, 2]", "save it again"),
    "other_assignment.py": ("def fit(): return 1", "defines none of"),
}


def student(path):
    return path.partition("/")[0].partition(".")[0]


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = write(tmp_path_factory.mktemp("loader") / "course", COURSE)
    others = {path: content for path, (content, _) in (PARTLY | UNREADABLE).items()}
    return grade(course, "shapes", CORRECT | others)[0]


@pytest.mark.parametrize("name", sorted(set(map(student, CORRECT))))
def test_correct_work_earns_everything(graded, name):
    wanted = {"area": 1, "grow": 2, "shrink": 4, "essay": None}
    assert scores(graded[name]) == wanted, graded[name]
    assert not graded[name]["held"]


@pytest.mark.parametrize("path", PARTLY)
def test_a_fault_costs_only_what_needs_it(graded, path):
    assert (graded[student(path)]["status"], graded[student(path)]["score"]) == (
        "graded",
        PARTLY[path][1],
    )


@pytest.mark.parametrize("path", UNREADABLE)
def test_unreadable_work_gets_a_reason(graded, path):
    result = graded[student(path)]
    assert result["status"] == "unreadable"
    assert UNREADABLE[path][1] in result["reason"] and "shapes.py" in result["reason"]


def test_it_says_what_it_took_and_skipped(graded):
    assert graded["renamed"]["file"] == "shapes (2).py" and not graded["renamed"]["flags"]
    assert "old.py also holds answers" in graded["two_edited"]["flags"][0]
    assert not graded["split"]["flags"]
    assert "line 2 (`name = input()`)" in str(graded["prompts"]["notes"])
    assert "line 7 does not parse" in str(graded["broken_method"]["notes"])
    assert "ZeroDivisionError" in str(graded["failing_constant"]["notes"])
    assert "line 11 (`for size in range(10**9):`) was skipped" in str(graded["trains"]["notes"])
    assert (
        graded["latex"]["questions"][3]["answer"]
        == "$\\frac{a}{\\underline b}$\nThe \\nabla \\theta"
    )
    assert graded["in_markdown"]["questions"][3]["answer"] == "$x$ grows"
    assert graded["essay"]["questions"][3]["answer"] == "It overfits."
    assert graded["stub"]["questions"][0]["checks"][0]["verdict"] == "not_written"
