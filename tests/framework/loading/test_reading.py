"""The loader alone: what it makes of files, before anything is run."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import notebook

from autograder.course.outline import Outline
from autograder.errors import AutograderError
from autograder.files.text import ENCODINGS
from autograder.loading.loader import load
from autograder.loading.written_answers import with_backslashes_kept

pytestmark = pytest.mark.quick

AREA = "def area(r):\n    return 3 * r * r"
BOX = "class Box:\n    def grow(self):\n        return self.size + 1\n    def shrink(self):\n        return 0\n"
STUB = 'def area(r):\n    """The area."""\n    raise NotImplementedError\n'
FIGURE = "import matplotlib.pyplot as plt\ndata = make()\nplt.plot(data)"
OUTLINE = Outline(
    "shapes",
    {"area": [], "Box": ["grow", "shrink"]},
    encodings=list(ENCODINGS),
    stubs={"shapes.py": STUB},
    own_cells=["import autograder", "def make(): return [1]", FIGURE, "autograder.check()"],
)
pieces = st.sampled_from(
    [*BOX.splitlines(), "(", ")", '"""', "\\", "@x", "else:", "%%time", "!x", "%time", "\t", "\0", "\f", "K.a = 1"]
)  # fmt: skip


def steps_by_cell(*cells):
    code = load({"a.ipynb": notebook(*cells)}, OUTLINE).program.code
    return {int(cell.label.split()[-1]): len(cell.steps) for cell in code.cells}


def test_the_handouts_cells_are_skipped_while_nothing_needs_them():
    own = OUTLINE.own_cells
    assert steps_by_cell(*own, AREA, "autograder.check('area')") == {5: 1}
    assert steps_by_cell(*own, AREA, "plt.plot([1])") == {3: 1, 5: 1, 6: 1}  # only the import
    assert steps_by_cell(*own, AREA.replace("3", "data[0]")) == {2: 1, 3: 3, 5: 1}
    assert steps_by_cell(own[1], FIGURE + "\nK = 1", AREA) == {1: 1, 2: 4, 3: 1}  # it was edited


def test_only_magics_that_can_matter_ask_for_ipython():
    quiet = notebook("%matplotlib inline\n!ls\n%pip install x", f"%%time\n{AREA}", "%time K = 1")
    assert not load({"a.ipynb": quiet}, OUTLINE).program.needs_shell
    assert load({"a.ipynb": notebook(AREA, "%run a.py")}, OUTLINE).program.needs_shell


def test_a_stub_is_known_by_its_syntax_whatever_its_comments():
    retyped = "def area( r ):  # to do\n\n  raise NotImplementedError\n"
    assert not load({"a.py": retyped.encode()}, OUTLINE).answered
    assert load({"a.py": STUB.replace("raise", "return r\n    raise").encode()}, OUTLINE).answered


def test_code_that_does_not_parse_is_quoted_in_full():
    area = "def area(r)\n    r *= r\n\n    return 3 * r"
    loaded = load({"a.py": f"{area}\n\n{BOX.replace('+ 1', '+')}".encode()}, OUTLINE)
    assert loaded.definitions["area"] == area
    assert loaded.definitions["Box.grow"] == "    def grow(self):\n        return self.size +"


def test_lines_keep_their_numbers_under_a_magic():
    loaded = load({"a.ipynb": notebook(f"\n\n%%time\n!ls\n{AREA}\nx = (")}, OUTLINE)
    assert loaded.definitions["area"] == AREA
    assert loaded.notes == ["a.ipynb, cell 1, line 7 does not parse: '(' was never closed."]


@given(st.lists(pieces | st.text(max_size=5)).map("\n".join))
def test_no_cell_disturbs_the_next(noise):
    assert load({"a.ipynb": notebook(noise, AREA)}, OUTLINE).definitions["area"] == AREA


junk = st.recursive(
    st.none() | st.integers() | pieces,
    lambda v: st.lists(v) | st.dictionaries(st.sampled_from(["cells", "source", "cell_type"]), v),
    max_leaves=10,
)


@given(junk)
def test_any_json_beside_a_cell_leaves_that_cell_readable(value):
    document = {"cells": [value, {"cell_type": "code", "source": AREA}], "metadata": value}
    assert load({"a.ipynb": json.dumps(document).encode()}, OUTLINE).definitions["area"] == AREA


@given(junk)
def test_any_json_without_an_answer_is_refused(value):
    text = json.dumps(value).replace("Box", "Bin")
    with pytest.raises(AutograderError, match="Hand in shapes.py"):
        load({"a.ipynb": text.encode()}, OUTLINE)


@given(st.lists(st.sampled_from([r"\frac", r"\beta", r"\alpha", r"\rho", r"\nu", r"\times", r"\xi", r"\sum", r"\{", "$x$"])))  # fmt: skip
def test_latex_in_a_plain_string_arrives_as_typed(words):
    typed, names = " ".join(words), {}
    exec(
        with_backslashes_kept(f'why = (\n  "{typed}"\n)\nother = "\\f"\nwhy += "\\n"', ["why"]),
        names,
    )
    assert (names["why"], names["other"]) == (f"{typed}\n", "\f")
