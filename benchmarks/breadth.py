"""Times the commands on small, large and awkward inputs. Name cases to run only those."""

import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import nbformat
from common import (
    BIN,
    REFERENCE,
    Cost,
    as_notebook,
    fresh_course,
    grade,
    measure,
    read_scores,
    submission,
    write_class,
)

Rows = Iterator[tuple[str, Cost]]
CORES = len(os.sched_getaffinity(0))
OURS = Path(__file__).parents[1]
AUTOGRADER = BIN / "autograder"


def one(folder: Path) -> Rows:
    for name, number in (("right", 0), ("wrong", 1)):
        (folder / name).mkdir()
        (folder / name / "a.py").write_text(submission(number))
        course = fresh_course(folder / f"{name}-course")
        yield f"One {name} submission, in a new course", grade(course, folder / name, CORES)
    notebook = as_notebook(REFERENCE)
    picture = nbformat.v4.new_output("display_data", {"image/png": "AAAA" * 25_000})
    notebook.cells[0].outputs = [picture] * 100
    nbformat.write(notebook, folder / "big.ipynb")
    yield "One 10 MB notebook", grade(course, folder / "big.ipynb", CORES)


def _tiny(folder: Path, code: str, argument: str, checks: int, students: int) -> Cost:
    """A one-function assignment, and a class that answers it in ways that differ in the last bit."""
    files = {
        "grading.yml": "seed: 1\nassignments: {a: {questions: {q: 1}}}",
        "solutions/a/a.py": code.replace("TWO", "2"),
        "tests/hidden/a/test_a.py": "import pytest\nfrom autograder import assert_close\n"
        f"@pytest.mark.question('q')\n@pytest.mark.parametrize('n', range({checks}))\n"
        f"def test_f(student, reference, rng, n):\n    x = {argument}\n"
        "    assert_close(student.f(x), reference.f(x))\n",
    }
    answer = code.replace("time.sleep(1); ", "")
    files |= {f"class/{n}.py": answer.replace("TWO", repr(2 + n * 1e-14)) for n in range(students)}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    cost = grade(folder, folder / "class", CORES, "a")
    assert set(read_scores(folder / "out/grades.csv").values()) == {1}
    return cost


def shapes(folder: Path) -> Rows:
    double = "def f(x): return TWO * x"
    yield (
        "10 students, a 100 MB array each way",
        _tiny(folder / "a", double, "rng.random(12_500_000)", 1, 10),
    )
    yield "20 students, 2,000 checks", _tiny(folder / "b", double, "rng.random(9)", 2000, 20)
    slow = "import time\ndef f(x): time.sleep(1); return TWO * x"
    yield (
        "100 students, a reference that takes 1 s on each of 3 checks",
        _tiny(folder / "c", slow, "n", 3, 100),
    )
    code = "import scipy.stats\ndef f(x): return TWO * scipy.stats.zscore(x)"
    yield (
        "100 students, scipy.stats",
        _tiny(folder / "d", code, "rng.random(9)", 10, 100),
    )
    code = "import pandas\ndef f(x): return TWO * pandas.DataFrame(x)"
    yield (
        "100 students, pandas, frames returned",
        _tiny(folder / "e", code, "rng.random((9, 3))", 10, 100),
    )


def scale(folder: Path) -> Rows:
    for count in (1000, 10_000):
        course, work = (
            fresh_course(folder / f"course{count}"),
            write_class(folder / str(count), count),
        )
        yield f"{count:,} submissions", grade(course, work, CORES)
        yield f"{count:,}, again with nothing changed", grade(course, work, CORES)
    rows = "".join(f"Student {n},s{n:05},A,\n" for n in range(count))
    (course / "canvas.csv").write_text(f"Student,ID,Section,ridge (1)\n{rows}")
    commands = {
        "then the search for faulty lines": ["grade", "ridge", work, "--out", "again"],
        "`export`": ["export", "ridge", "--to", "canvas", "--roster", "canvas.csv", "--out", "up"],
        "`results`": ["results", "ridge"],
        "`show` one student": ["show", "ridge", "s00001"],
    }
    for name, words in commands.items():
        yield f"10,000, {name}", measure([[AUTOGRADER, *words]], course, CORES)


def student(folder: Path) -> Rows:
    yield "`autograder --help`", measure([[AUTOGRADER, "--help"]], folder, CORES)
    yield "`otter --help`", measure([[BIN / "otter", "--help"]], folder, CORES)
    yield "`init`", measure([[AUTOGRADER, "init", "new"]], folder, CORES)
    yield "`doctor`", measure([[AUTOGRADER, "doctor"]], folder, CORES)
    yield (
        "`build regularization`",
        measure([[AUTOGRADER, "build", "regularization", "--out", folder]], OURS, CORES),
    )
    handout = folder / "regularization"
    (handout / "regularization.py").write_bytes(
        (OURS / "solutions/regularization/regularization.py").read_bytes()
    )
    (handout / "conftest.py").write_text(
        "import numpy, pytest, regularization\n"
        "student = pytest.fixture(lambda: regularization, name='student')\n"
        "reference = pytest.fixture(lambda: regularization, name='reference')\n"
        "rng = pytest.fixture(lambda: numpy.random.default_rng(0), name='rng')\n"
    )
    bare = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload", "test_public.py"]
    measure([bare], handout, CORES)  # compiles the tests, for both
    yield "Bare pytest on its public tests", measure([bare], handout, CORES)
    (handout / "conftest.py").unlink()
    yield "`check` on the same tests", measure([[AUTOGRADER, "check"]], handout, CORES)
    for count in (0, 10):
        notebook = as_notebook((handout / "regularization.py").read_text(encoding="utf-8"))
        cells = ["import autograder", *["autograder.check()"] * count]
        notebook.cells += map(nbformat.v4.new_code_cell, cells)
        nbformat.write(notebook, handout / "timed.ipynb")
        run_all = [BIN / "jupyter", "execute", "timed.ipynb"]
        yield f"Run All with {count} check cells", measure([run_all], handout, CORES)


def audits(folder: Path) -> Rows:
    for path in sorted((OURS / "solutions").iterdir()):
        yield (
            f"`audit {path.name}`, 200 seeds",
            measure([[AUTOGRADER, "audit", path.name]], OURS, CORES),
        )


if __name__ == "__main__":
    print("| Case | Wall s | CPU s | Peak MB |\n|---|--:|--:|--:|")
    for case in (one, shapes, scale, student, audits):
        if case.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                for name, cost in case(Path(scratch)):
                    print(
                        f"| {name} | {cost.wall:.2f} | {cost.cpu:.2f} | {cost.megabytes:.0f} |",
                        flush=True,
                    )
