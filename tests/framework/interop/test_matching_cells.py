"""Finding a student's answers, whatever they did to the notebook. Nothing is run."""

import json
import random

import pytest
from support import notebook, write

from autograder import Course
from autograder.errors import AutograderError
from autograder.interop.notebook_tests.align import align
from autograder.interop.notebook_tests.choose_notebook import Written, choose, survey
from autograder.interop.notebook_tests.suite import ImportedSuite, ReleasedCell, suite_text
from autograder.interop.notebook_tests.written_answers import nbgrader_answers

pytestmark = pytest.mark.quick

STUB = "# YOUR CODE HERE\nraise NotImplementedError()"


def prompt(number):
    return f"### Exercise {number}\n" + "Write a program that does as follows. " * 4


def released(prompts=True):
    cells = []
    for number in (6, 7, 8):
        if prompts:
            cells.append(ReleasedCell("plain", prose=True, released=prompt(number)).shortened())
        cells.append(ReleasedCell("answer", f"e{number}", f"e{number}", 1, released=STUB))
    return cells


def answers(*entries, prompts=True):
    """An entry is the number of a prompt, or a cell's id and text."""
    written = []
    for number, entry in enumerate(entries, 1):
        if isinstance(entry, int):
            written.append(Written(number, prompt(entry), prose=True))
        else:
            written.append(Written(number, entry[1], id=entry[0]))
    cells = released(prompts)
    return nbgrader_answers(align(cells, written), cells)


def test_answers_in_new_cells_below_untouched_stubs():
    found = answers(
        6, ("e6", STUB), ("", "six"), 7, ("", "seven"), ("e7", STUB), 8, ("e8", "eight")
    )
    assert found == {"e6": "six", "e7": "seven", "e8": "eight"}


@pytest.mark.parametrize("stub", [[], [("e8", STUB)], [("e8", "")]])
@pytest.mark.parametrize("copy_first", [False, True])
def test_a_copied_cell_answers_the_exercise_that_it_stands_under(stub, copy_first):
    last = [("e7", "eight"), *stub] if copy_first else [*stub, ("e7", "eight")]
    found = answers(6, ("e6", "six"), 7, ("e7", "seven"), 8, *last)
    assert found == {"e6": "six", "e7": "seven", "e8": "eight"}


def test_a_copied_cell_with_no_prompts_to_go_by():
    found = answers(("e6", "six"), ("e7", "seven"), ("e7", "eight"), prompts=False)
    assert found == {"e6": "six", "e7": "seven", "e8": "eight"}


def test_a_copy_of_an_untouched_stub_answers_the_next_exercise():
    found = answers(6, ("e6", "six"), 7, ("e7", STUB), 8, ("e7", "eight"))
    assert found["e8"] == "eight" and found["e7"] != "eight"


def test_a_blank_is_a_zero_only_if_nothing_was_written_elsewhere():
    start = 6, ("e6", "six"), 7, ("e7", STUB), 8, ("e8", STUB)
    assert answers(*start) == {"e6": "six", "e7": None, "e8": None}
    found = answers(*start, ("", "seven and eight"))
    assert found["e8"] == "seven and eight" and "[cell 7]\nseven and eight" in found["e7"]


def test_an_answer_typed_into_the_prompt():
    cells = released()
    written = [Written(1, prompt(6) + "It is six.", prose=True), Written(2, STUB, id="e6")]
    written += [Written(3, STUB, id="e7"), Written(4, STUB, id="e8")]
    assert nbgrader_answers(align(cells, written), cells)["e6"].endswith("It is six.")


def test_a_format_3_notebook():
    cell = {"cell_type": "code", "input": ["six"], "metadata": {"nbgrader": {"grade_id": "e6"}}}
    data = json.dumps({"nbformat": 3, "worksheets": [{"cells": [cell]}]}).encode()
    choice = choose(
        {"old.ipynb": data}, ImportedSuite(notebooks={"a.ipynb": released()}), (), ["utf-8"]
    )
    (own,) = choice.notebooks["a.ipynb"].work.cells
    assert (own.id, own.text) == ("e6", "six")


def test_an_upload_is_surveyed_without_being_run(tmp_path):
    cells = [
        ReleasedCell("answer", "a", released=STUB),
        ReleasedCell("test", "t", "t", 1, released="assert f()"),
    ]
    write(tmp_path, {
        "grading.yml": "seed: 1\nassignments: {hw: {imported_from: nbgrader, questions: {t: 1}}}",
        "tests/hidden/hw/tests.yml": suite_text(ImportedSuite(notebooks={"hw.ipynb": cells})).encode(),
    })  # fmt: skip
    assignment = Course(tmp_path).assignment("hw")
    handout, first = notebook(STUB, "assert f()"), notebook("f = int", "assert f()")
    assert not survey(assignment, {"hw.ipynb": handout}).answered
    found = survey(assignment, {"hw.ipynb": handout, "hw (1).ipynb": first})
    assert (found.file, found.rivals, found.answered) == ("hw (1).ipynb", [], True)
    second = notebook("f = str", "assert f()")
    assert survey(assignment, {"hw.ipynb": second, "old/hw.ipynb": first}).rivals == [
        "old/hw.ipynb"
    ]
    refusals = {"is empty": notebook(""), "none of": notebook("def g(): pass"), "PDF": b"%PDF"}
    for message, data in refusals.items():
        with pytest.raises(AutograderError, match=message):
            survey(assignment, {"hw.ipynb": data})


@pytest.mark.parametrize("seed", range(40))
def test_each_test_runs_once_and_after_its_answer_whatever_was_done(seed):
    rng, cells, written = random.Random(seed), [], []
    for n in range(6):
        cells.append(ReleasedCell("answer", f"a{n}", released=f"def f{n}():\n    # YOUR CODE HERE"))
        cells.append(
            ReleasedCell("test", f"t{n}", f"t{n}", released=rng.choice(["", "# test", f"f{n}()"]))
        )
    for author in cells:
        text = author.released.replace("# YOUR CODE HERE", "return 1")
        copies = rng.choice([1, 1, 2] if author.kind == "answer" else [0, 1, 1, 2])
        written += [Written(0, text, id=author.id * (seed % 2)) for _ in range(copies)]
        written += [Written(0, rng.choice(["", "print(1)"]))] * rng.randrange(2)
    pairs = align(cells, written)
    order = [a.id if a and a.kind == "test" else own and own.text[:6] for a, own in pairs]
    for n in range(6):
        assert order.count(f"t{n}") == 1
        assert order.index(f"def f{n}") < order.index(f"t{n}")
