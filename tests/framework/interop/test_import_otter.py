"""otter bundles, through `autograder import` and `autograder grade`."""

import json
import os
import pickle
import zipfile

import pytest
import yaml
from click.testing import CliRunner
from interop import import_sample as sample
from interop.import_sample import bundle, cell, ok_test, save
from support import autograder, results, write

from autograder.cli.importing import adopt
from autograder.errors import AutograderError

FUNCTIONS = """
from otter.test_files import test_case
OK_FORMAT = False
name = "Question 2"
all_or_nothing = True

@test_case(points=1, failure_message="Look at y.")
def test_public(y, never_defined):
    assert y > 0 and never_defined is None

@test_case(points=2, hidden=True, name="y is 31337", failure_message="It should be 31337.")
def test_hidden(env):
    from solution import Y
    assert env["y"] == Y
"""
DRAW = ">>> round(draw, 4)\n0.3745"  # numpy's first after seed(42)
SMALL = {
    "q1": ok_test(
        "q1", {"code": ">>> x\n1"}, {"code": ">>> z = x\n>>> z > 0\nTrue"}, points=[1, 3]
    ),
    "q2": FUNCTIONS,
    "q3": ok_test("q3", {"code": DRAW, "hidden": False}, {"code": ">>> 'z' in dir()\nFalse"}),
}


def run_import(*arguments):
    """In this process, which saves importing otter again each time."""
    done = CliRunner().invoke(adopt, ["otter", *map(str, arguments)])
    assert done.exception is None or isinstance(done.exception, AutograderError), done.exception
    return done.output


def grade(folder, name):
    autograder("grade", name, "class", "--out=out", "--jobs=1", cwd=folder)
    return results(folder / "out")


def scores(found):
    return {student: result["score"] for student, result in found.items()}


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_scores_are_fair(tmp_path):
    sample.otter_bundle(tmp_path / "arrays-autograder_2027.zip")
    output = autograder("import", "otter", "arrays-autograder_2027.zip", cwd=tmp_path)
    assert "Imported arrays: 40 points in 10 questions" in output and "--notebook" in output
    config = tmp_path / "grading.yml"
    config.write_bytes(config.read_bytes().replace(b"cpu_seconds: 60", b"cpu_seconds: 0.4"))
    hidden = tmp_path / "tests/hidden/arrays/tests.yml"
    pause = "import time; time.sleep(5 * (len(x) == 4)); return (x**2).sum() / 2"
    changes = {
        "wrong": {"gram": "return x @ x.T"},
        "endless": {"l2": "while x.size:\n        pass"},
        "asleep_once": {"l2": pause},
        "crash": {"gram": "import os; os._exit(0)"},
        "exit": {"gram": "raise SystemExit"},
        "syntax": {"l2": "return (x**2"},
        "stderr": {"l1": "import sys; print('hm', file=sys.stderr); return abs(x).sum()"},
        "snoop": {"l1": f"open({str(hidden)!r}); return abs(x).sum()"},
        "snoop_here": {"l1": "open('tests/l1.py'); return abs(x).sum()"},
    }
    for student, bodies in changes.items():
        save(tmp_path / f"class/{student}.ipynb", sample.otter_cells(bodies))
    right = sample.otter_cells({})
    save(tmp_path / "class/duplicated.ipynb", [copy for c in right for copy in (c, c)])
    save(tmp_path / "class/kernel.ipynb", right, kernelspec={"name": "conda-env-ml-py"})
    save(tmp_path / "class/unchecked.ipynb", [c for c in right if "grader" not in c.source])
    script = "\n\n".join(c.source for c in sample.otter_cells(changes["syntax"]))
    write(tmp_path, {"class/script.py": script, "class/essay.pdf": "%PDF"})
    with zipfile.ZipFile(tmp_path / "class/exported.zip", "w") as archive:
        archive.write(tmp_path / "class/kernel.ipynb", "arrays.ipynb")
        archive.writestr(".OTTER_LOG", pickle.dumps(Trap(tmp_path / "loaded")))
        archive.writestr("__zip_filename__", "arrays_2027_01_02T10_00_00_000000.zip")
    found = grade(tmp_path, "arrays")
    full = dict.fromkeys(("stderr", "duplicated", "kernel", "unchecked", "exported"), 40)
    expected = dict.fromkeys([*changes, "script"], 36) | full | {"asleep_once": 39}
    assert {s: score for s, score in scores(found).items() if s != "essay"} == expected
    assert {s for s, result in found.items() if result["held"]} == {"endless", "asleep_once"}
    assert not (tmp_path / "loaded").exists()
    pages = {p.stem: p.read_text(encoding="utf-8") for p in (tmp_path / "out/feedback").iterdir()}
    assert "shapes" in pages["wrong"]
    assert not any(str(sample.SECRET) in page for page in pages.values())


@pytest.mark.filterwarnings("ignore")  # otter's own
def test_points_seeds_and_the_moment_of_a_check_are_as_in_real_otter(tmp_path):
    from otter.api import grade_submission

    zipped = bundle(tmp_path / "a.zip", SMALL, {"solution.py": "Y = 31337"}, seed=42)
    assert "only during tests: solution.py" in run_import(zipped, "--course", tmp_path)
    assert not list((tmp_path / "assignments/a").iterdir())
    start = cell("import otter, numpy as np\ngrader = otter.Notebook()\nnp.random.rand()")
    ignored = cell("y = -1")
    ignored.metadata.tags = ["otter_ignore"]
    draw = cell("draw = np.random.rand()")
    right = [start, cell("x = 1\ngrader.check('q1')\nx = 0\ny = 31337"), ignored, draw]
    save(tmp_path / "class/right.ipynb", right)
    save(tmp_path / "class/partly.ipynb", [start, cell("x = y = 2"), draw])
    save(tmp_path / "class/copies.ipynb", [cell("from solution import Y as y")])
    found = grade(tmp_path, "a")
    assert scores(found) == {"right": 8, "partly": 4, "copies": 0.5}
    assert "31337" not in (tmp_path / "out/feedback/partly.html").read_text(encoding="utf-8")
    for student in ("right", "partly"):
        real = grade_submission(str(tmp_path / f"class/{student}.ipynb"), str(zipped), quiet=True)
        ours = {question["name"]: question["score"] for question in found[student]["questions"]}
        assert ours == {name: file.score for name, file in real.results.items()}


def test_a_seed_variable_a_threshold_and_scaled_points(tmp_path):
    tests = {f"q{n}": ok_test(f"q{n}", {"code": f">>> x >= {n}\nTrue"}) for n in (5, 6, 7)}
    config = {"seed": 5, "seed_variable": "s", "score_threshold": 0.6, "points_possible": 10}
    run_import(bundle(tmp_path / "a.zip", tests, **config), "--course", tmp_path)
    for more in (0, 1, 2):  # the sandbox starts again, with scipy preloaded
        cells = [cell("s = 0\nimport scipy.special"), cell(f"x = s + {more}")]
        save(tmp_path / f"class/plus{more}.ipynb", cells)
    assert scores(grade(tmp_path, "a")) == {"plus0": 0, "plus1": 10, "plus2": 10}


def test_tests_in_a_notebooks_metadata(tmp_path):
    marks = {"OK_FORMAT": True, "tests": {"q1": SMALL["q1"]}}
    cells = [cell("from tools.read import x"), cell("Now read films.csv.", prose=True)]
    notebook = save(tmp_path / "old/lab.ipynb", cells, otter=marks)
    write(
        tmp_path,
        {
            "old/tools/read.py": "x = 1",
            "old/notes.txt": "",
            "old/films.csv": "",
            "class/ada.ipynb": notebook.read_bytes(),
        },
    )
    run_import(notebook, "--course", tmp_path)
    assert {path.name for path in (tmp_path / "assignments/lab").iterdir()} == {
        "tools",
        "films.csv",
    }
    assert scores(grade(tmp_path, "lab")) == {"ada": 4}


def test_importing_again_keeps_what_the_author_wrote(tmp_path):
    mine = "seed: 0123  # mine\nassignments:\n    own:\n        questions: {q: 1}\n"
    tail = "\n# Where we are.\ntimezone: Asia/Seoul\n"
    config = write(tmp_path, {"grading.yml": mine + tail}) / "grading.yml"
    run_import(bundle(tmp_path / "a.zip", {"q1": SMALL["q1"]}), "--course", tmp_path)
    due = "      due: 2027-03-01 23:59  # agreed\n      questions:\n"
    text = config.read_text(encoding="utf-8")
    config.write_text(text.replace("      questions:\n", due), encoding="utf-8")
    output = run_import(bundle(tmp_path / "a.zip", {"q3": SMALL["q3"]}), "--course", tmp_path)
    text = config.read_text(encoding="utf-8")
    assert text.startswith(mine) and text.endswith(tail) and due in text
    assert yaml.safe_load(text)["assignments"]["a"]["questions"] == {"q3": 1}
    assert "tests.yml.old" in output
    output = run_import(tmp_path / "a.zip", "--name=own", "--course", tmp_path)
    assert "an assignment of its own" in output and config.read_text(encoding="utf-8") == text


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: bundle(path, SMALL, lang="r"), "it is in R"),
        (lambda path: bundle(path, {}), "it has no tests"),
        (lambda path: bundle(path, {"q": "test = {"}), "cannot read the test q"),
        (lambda path: bundle(path, SMALL, score_threshold="most"), "otter_config.json"),
        (lambda path: path.write_bytes(json.dumps({}).encode()), "not a zip"),
    ],
)
def test_a_bundle_that_cannot_be_adopted_changes_nothing(tmp_path, make, message):
    make(tmp_path / "a.zip")
    output = run_import(tmp_path / "a.zip", "--course", tmp_path / "course")
    assert "Skipped a:" in output and message in output
    assert not (tmp_path / "course").exists()


def test_an_answer_that_its_check_could_not_see_is_held(tmp_path):
    handout = [cell("import otter\ngrader = otter.Notebook()"), cell("x = ..."), cell("grader.check('q1')")]  # fmt: skip
    marks = {"OK_FORMAT": True, "tests": {"q1": SMALL["q1"]}}
    run_import(save(tmp_path / "old/lab.ipynb", handout, otter=marks), "--course", tmp_path)
    added = {"below": cell("x = 1"), "in_text": cell("x = 1", prose=True), "blank": cell("y = 1")}
    for student, extra in added.items():
        save(tmp_path / f"class/{student}.ipynb", [*handout, extra])
    final = {student: result["final"] for student, result in grade(tmp_path, "lab").items()}
    assert final == {"below": False, "in_text": False, "blank": True}


def test_a_file_that_only_hidden_tests_use_is_held_back(tmp_path):
    cases = [{"code": ">>> len(open('shown.csv').read())\n1", "hidden": False}]
    cases.append({"code": ">>> import marking\n>>> open(f'runs/{1}.txt') and x\n1"})
    cases.append({"code": ">>> size('extra.csv') + len(open('both.csv').read())\n2"})
    names = ("shown.csv", "runs/1.txt", "key.npy", "extra.csv", "both.csv", "unused.csv")
    files = dict.fromkeys(names, "1") | {"marking.py": "KEY = 'key.npy'"}
    zipped = bundle(tmp_path / "a.zip", {"q": ok_test("q", *cases, points=3)}, files)
    code = "x = int(open('both.csv').read())\nsize = lambda name: len(open(name).read())"
    handout = save(tmp_path / "class/ada.ipynb", [cell(code)])
    run_import(zipped, "--course", tmp_path, "--notebook", handout)
    given = {path.name for path in (tmp_path / "assignments/a").iterdir()}
    assert given == {"shown.csv", "both.csv", "unused.csv"}
    result = grade(tmp_path, "a")["ada"]
    assert (result["score"], result["final"]) == (3, True)

    # With no notebook to say that students need it, whoever misses the file is held.
    run_import(zipped, "--course", tmp_path, "--name=bare")
    assert "kept from students" in grade(tmp_path, "bare")["ada"]["held"][0]


def raw(text):
    return {"cell_type": "raw", "metadata": {}, "source": text}


def question(config, prompt, solution, *tests):
    cells = [raw(f"# BEGIN QUESTION\n{config}"), cell(prompt, prose=True)]
    cells += [raw("# BEGIN SOLUTION"), solution, raw("# END SOLUTION")]
    if tests:
        cells += [raw("# BEGIN TESTS"), *map(cell, tests), raw("# END TESTS")]
    return [*cells, raw("# END QUESTION")]


def test_the_master_says_which_files_students_get(tmp_path):
    cells = [raw("# ASSIGNMENT CONFIG\nfiles: [data]\nautograder_files: [extra.csv]")]
    test = "# HIDDEN\nimport key\nassert x == key.X == int(open('data/x.txt').read())"
    cells += question("name: q1", "Set x.", cell("x = 1 # SOLUTION"), test)
    write(tmp_path / "old", {"data/x.txt": "1", "extra.csv": "", "key.py": "X = 1"})
    output = run_import(save(tmp_path / "old/hw.ipynb", cells), "--course", tmp_path)
    assert "only during tests: " in output and "fails" not in output
    held = {path.name for path in (tmp_path / "tests/hidden/hw/files").iterdir()}
    assert held == {"extra.csv", "key.py"}


@pytest.mark.filterwarnings("ignore")  # otter's own
def test_the_notebook_gives_the_questions_that_staff_mark_and_the_time_limit(tmp_path, monkeypatch):
    from otter.assign import main as assign

    slow = cell("import time\ntime.sleep(0.5)\nx = 1 # SOLUTION")
    cells = [raw("# ASSIGNMENT CONFIG\ngenerate: true")]
    cells += question("name: q1", "Set x.", slow, "assert x == 1")
    why = cell("It is.", prose=True)
    cells += question("name: why\nmanual: true\npoints: 2", "**Question 2.** Why?", why)
    cells += question("name: draw\nmanual: true", "Draw it.", cell("draw() # SOLUTION"))
    master = save(tmp_path / "old/hw.ipynb", cells)
    assign(str(master), str(tmp_path / "old/dist"), no_run_tests=True, no_pdfs=True)
    (zipped,) = tmp_path.glob("old/dist/autograder/*.zip")
    monkeypatch.setattr("autograder.interop.importing.adopt._USUAL_SECONDS", 0.2)
    assert "4 points in 3 questions, 2 marked by staff" in run_import(zipped, "--course", tmp_path)

    work = json.loads((tmp_path / "old/dist/student/hw.ipynb").read_bytes())
    for entry in work["cells"]:
        text = "".join(entry["source"]).replace("x = ...", "x = 1")
        entry["source"] = "Because." if text.startswith("_Type your") else text
    write(tmp_path, {"class/ada.ipynb": json.dumps(work).encode()})
    questions = grade(tmp_path, "hw")["ada"]["questions"]
    found = [(q["name"], q["score"], q["answer"]) for q in questions]
    assert found == [("q1", 1, ""), ("why", None, "Because."), ("draw", None, "")]

    alone = write(tmp_path, {"alone/hw.ipynb": json.dumps(work).encode()}) / "alone/hw.ipynb"
    output = run_import(alone, "--name=alone", "--course", tmp_path)
    assert "3 points in 3 questions, 2 marked" in output and "each has 1 point" in output
    assert "4 points in 3 questions" in run_import(master, "--name=master", "--course", tmp_path)
