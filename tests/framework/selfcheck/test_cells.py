"""Check cells, in a real kernel."""

import json
import shutil

import nbformat
import pytest
from nbclient import NotebookClient
from support import ROOT, autograder, copy_of_our_course, grade, notebook, scores, write

from autograder import Course
from autograder.authoring import pages
from autograder.authoring.lesson import lesson_cells
from autograder.course.solution import reference_source

AVERAGE = "def moving_average(signal, width):\n    return "
RIGHT = AVERAGE + "[signal[i : i + width].mean() for i in range(len(signal) - width + 1)]"
CHECK = "autograder.check('average')"


def execute(document, folder, **options):
    resources = {"metadata": {"path": str(folder)}}
    return NotebookClient(document, timeout=120, resources=resources, **options).execute()


def shown(cell, kind="text/plain"):
    return "".join(o.get("data", {}).get(kind, "") + o.get("text", "") for o in cell.outputs)


def run_cells(folder, *sources):
    """What each cell that calls autograder showed."""
    document = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
    cells = execute(document, folder, allow_errors=True).cells
    return [shown(cell) for cell in cells if "autograder.check" in cell.source]


def test_check_follows_what_the_kernel_holds(handout):
    steps = [
        (RIGHT, "Passed"),
        (f"1 / 0\n{AVERAGE}None", "Passed"),  # the cell failed before it redefined anything
        (AVERAGE + "signal", "Wrong"),
        (f"%%time\n{RIGHT}", "Passed"),
        ("def moving_average(signal, width):\n    raise NotImplementedError", "Not written yet"),
        ("def moving_average(signal, width):\n    for _ in range(10**9): pass", "never ends"),
        (f"{RIGHT}\n\ndef count_spikes(*_):\n    return 2\ndel moving_average", "not defined"),
    ]
    outputs = run_cells(handout, "import autograder", *(c for s, _ in steps for c in (s, CHECK)))
    for (source, expected), output in zip(steps, outputs, strict=True):
        assert expected in output and "File:" not in output, source


def test_check_saved_reads_the_file_that_the_editor_has_open(handout, right):
    write(handout, {"copy.ipynb": notebook(right)})
    saved = "autograder.check_saved('smoothing.ipynb')"
    vs_code = f"__vsc_ipynb_file__ = {str(handout / 'copy.ipynb')!r}"
    stub, copy = run_cells(handout, "import autograder", right, saved, vs_code, saved)
    assert "0 of 2" in stub and "Checked smoothing.ipynb as saved" in stub
    assert "2 of 2" in copy and "Checked copy.ipynb" in copy


def test_colab_unpacks_the_upload_and_is_asked_for_the_notebook(built, tmp_path, right):
    shutil.copy(built / "out/smoothing.zip", tmp_path)
    cells = nbformat.read(built / "out/smoothing/smoothing.ipynb", 4).cells
    colab = f"""
import sys, types
sys.modules["google"] = types.ModuleType("google")
sys.modules["google.colab"] = colab = types.ModuleType("colab")
replies = {{"get_ipynb": {{"ipynb": {json.loads(notebook(right))}}}}}
colab._message = types.SimpleNamespace(blocking_request=lambda kind, timeout_sec: replies[kind])
"""
    [output] = run_cells(tmp_path, colab, cells[1].source, cells[1].source, cells[-1].source)
    assert "2 of 2" in output


@pytest.mark.parametrize("name", Course(ROOT).config.assignments)
def test_our_handouts_from_stub_to_full_marks(tmp_path, name):
    course = copy_of_our_course(tmp_path / "course")
    output = autograder("build", name, "--out", tmp_path, cwd=course)
    assert "Wrote assignments" not in output, "assignments/ is stale: run `autograder build`"
    handout, assignment = tmp_path / name, Course(course).assignment(name)
    stubs = {f"stub{s}/{name}.{s}": (handout / f"{name}.{s}").read_bytes() for s in ("py", "ipynb")}
    nbformat.validate(nbformat.read(handout / f"{name}.ipynb", 4))
    assert "\n0 of" in autograder("check", cwd=handout, status=1)

    filled = pages.notebook(assignment, lesson_cells(assignment, reference_source(assignment)))
    write(handout, {f"{name}.ipynb": filled.encode()})
    document = execute(nbformat.reads(filled, 4), handout)
    code = [cell for cell in document.cells if cell.cell_type == "code"]
    assert any(shown(cell, "image/png") for cell in code)
    for cell in code:
        if cell.source.startswith("autograder.check"):
            assert "card passed" in shown(cell, "text/html") and "✗" not in shown(cell)
            assert "Not written" not in shown(cell) and "autograder" not in shown(cell)

    if name == "overfitting_lab":  # it has every kind of cell; `audit` grades each stub.py
        work = stubs | {"done/work.ipynb": nbformat.writes(document).encode()}
        results = grade(course, name, work)[0]
        assert results["stubpy"]["score"] == results["stubipynb"]["score"] == 0
        assert scores(results["done"]) == {
            key: None if q.marked_by == "staff" else q.points
            for key, q in assignment.questions.items()
        }


def test_check_repeats_no_experiment_and_sees_what_each_left_behind(handout):
    write(handout, {"mine.py": "def mean(part):\n    return part.mean()\n"})
    experiment = "class Model: pass\nmodel = Model()\nmodel.first = open('log', 'a').write('x') - 1"
    answer = RIGHT.replace(
        "signal[i : i + width].mean()", "mean(signal[i + model.first : i + width])"
    )
    broken = "def count_spikes(*_):\n    return 1 / model.first"
    cells = "import autograder\nfrom mine import mean", experiment, answer, CHECK, broken, "autograder.check('spikes')"  # fmt: skip
    average, spikes = run_cells(handout, *cells)
    assert "Passed" in average and "ZeroDivisionError" in spikes and "1 / model.first" in spikes
    assert (handout / "log").read_text() == "x"


def test_what_cannot_be_copied_costs_only_what_needs_it(handout):
    stuck = "numbers = (n for n in [2])\ndef count_spikes(*_):\n    return next(numbers)"
    (output,) = run_cells(handout, "import autograder", RIGHT, stuck, "autograder.check()")
    assert "1 of 2" in output and "cannot be copied from the kernel" in output
