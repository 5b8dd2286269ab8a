import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.errors import AutograderError
from autograder.files.notebook import read_notebook

pytestmark = pytest.mark.quick


def saved(sources):
    cells = [{"cell_type": "code", "metadata": {}, "source": [source]} for source in sources]
    return json.dumps({"cells": cells, "metadata": {"a": 1}, "nbformat": 4}, indent=1)


def sources_of(notebook):
    return [cell.source for cell in notebook.cells]


@pytest.mark.parametrize("text", [saved("ab") + "\0" * 99, saved("ab")[:-30], saved("ab") * 2])
def test_damage_after_the_last_cell_loses_nothing(text):
    notebook = read_notebook(text)
    assert sources_of(notebook) == ["a", "b"] and not notebook.lost_cells


def test_a_damaged_cell_costs_only_itself():
    notebook = read_notebook(saved("abc").replace('"b"', '<<<<<<< HEAD\n"b"'))
    assert sources_of(notebook) == ["a", "c"] and notebook.lost_cells


def test_format_3():
    cells = [
        {"cell_type": "heading", "source": "H"},
        {"cell_type": "code", "input": ["a\r\n", "b"]},
    ]
    notebook = read_notebook(json.dumps({"worksheets": [{"cells": cells}]}))
    assert [(c.kind, c.source) for c in notebook.cells] == [("markdown", "H"), ("code", "a\nb")]


@pytest.mark.parametrize("text", ["", "[1]", '{"cells": 1}', '{"cells": [{"cell_', "[" * 10**5])
def test_what_holds_no_cell_is_refused(text):
    with pytest.raises(AutograderError, match="save it again"):
        read_notebook(text)


@given(st.lists(st.text('a{}"[]:, \n\\', max_size=20), min_size=2, max_size=6), st.data())
def test_a_cut_keeps_the_cells_before_it_and_owns_up_to_the_rest(sources, data):
    text = saved(sources)
    cut = data.draw(st.integers(text.index("\n  }") + 4, len(text)))
    notebook = read_notebook(text[:cut])
    assert sources_of(notebook) == sources[: text[:cut].count("\n  }")]
    assert notebook.lost_cells or sources_of(notebook) == sources
