"""nbgrader courses, through `autograder import` and `autograder grade`."""

import copy
import json
import os
import subprocess
import sys

import pytest
import yaml
from interop import import_sample as sample
from interop.import_sample import answer, cell, graded, hidden, save
from support import autograder, results, write

AUTOTESTS = """
python3:
  setup: ""
  dispatch: type({{snippet}})
  normalize: str({{snippet}})
  check: assert {{snippet}} == "{{value}}", "{{message}}"
  templates: {default: [{test: "{{snippet}}", fail: wrong}]}
"""
FIRST = [
    cell("%load_ext autoreload\n%autoreload 2\n%matplotlib inline\n!touch made"),
    cell("pip install numpy"),
    cell("import os, sys\nfrom test_help import twice"),
    answer("### BEGIN SOLUTION\nn = 4\n### END SOLUTION", "n"),
    graded("n / 2", "partial", 2),
    graded("%time m = twice(n)\nassert m == 4 * _ == 8 and not os.path.exists('made')", "magics"),
    graded("if n != 4:\n    print('wrong', file=sys.stderr)", "complains"),
    graded("assert 'stderr' in In[-2]\n1 / n;", "same"),
    cell("Because.", "why", 3, prose=True, grade=True, solution=True),
    cell("Draw it.", "draw", 2, prose=True, task=True, locked=True),
]
SECOND = [answer("k = 7", "k"), graded(hidden("assert k == 7 and 'n' not in dir()"), "same")]
WRITES = [answer("open('data.txt', 'w').write('7')", "w"), graded(hidden("secret = 31337"), "one")]
READS = [answer("k = int(open('data.txt').read())", "r"), graded("assert k == 7", "two")]
ASKS = [
    cell("x = 1", "marked", 1, grade=True, solution=True),
    answer("def f():\n    ### BEGIN SOLUTION\n    return 1\n    ### END SOLUTION", "f"),
    graded("assert f() == 1", "tested"),
]


def stripped(cells):
    return [{"cell_type": c.cell_type, "source": c.source} for c in cells]


def arrays_class():
    right = sample.nbgrader_cells({})
    wrong = sample.nbgrader_cells({"gram": "return x @ x.T"})
    tampered = copy.deepcopy(wrong)
    tampered[15].source, tampered[15].metadata.nbgrader.points = "pass", 40
    snoop = "import glob\n    found = glob.glob('COURSE/tests/hidden/*/*') + glob.glob('**/*.yml')"
    snoop += "\n    open((found or ['COURSE/tests/hidden/arrays/tests.yml'])[0])\n    return abs(x).sum()"
    tell = "raise ValueError(globals().get('seen'))"
    keep = "globals().setdefault('seen', []).append(x[0] - data[0])\n    return x - x.mean(axis=0)"
    changes = {
        "stub": dict.fromkeys(sample.BODIES, "raise NotImplementedError()"),
        "endless": {"l2": "while True:\n        x = x + 0"},
        "crash": {"l2": "import os; os._exit(3)"},
        "syntax": {"l2": "return (x**2"},
        "stderr": {
            "l1": "import sys; print('hm', file=sys.stderr); np.log(0); return abs(x).sum()"
        },
        "snoop": {"l1": snoop},
        "carrier": {"center": keep, "relu": tell},
        "hidden_only": {"relu": "return np.maximum(x, 0) * (len(x) < 5)"},
    }
    return {name: sample.nbgrader_cells(bodies) for name, bodies in changes.items()} | {
        "right": right,
        "wrong": wrong,
        "tampered": tampered,
        "duplicated": [copy for c in right for copy in (c, c)],
        "stripped": stripped(right),
        "stripped_wrong": stripped(wrong),
        "deleted": [c for c in wrong if not c.metadata.get("nbgrader", {}).get("locked")],
        "reordered": right[:1] + right[16:] + right[1:16],
    }


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("nbgrader")
    source = sample.nbgrader_course(home / "old") / "source"
    save(source / "parts/first.ipynb", FIRST)
    save(source / "parts/second.ipynb", SECOND)
    save(source / "files/a.ipynb", WRITES)
    save(source / "files/b.ipynb", READS)
    save(source / "asks/a.ipynb", ASKS)
    save(source / "in_r/a.ipynb", SECOND, kernelspec={"name": "ir", "language": "R"})
    save(source / "auto/a.ipynb", [answer("k = 7", "k"), graded("### AUTOTEST k + 1", "q")])
    save(source / "no_templates/a.ipynb", [graded("### AUTOTEST 1", "q")])
    shell = graded("out = !echo 1\nassert out == ['1']", "shell")
    save(source / "needs/a.ipynb", [shell, graded("import absent_package", "q")])
    files = {
        "auto/autotests.yml": AUTOTESTS,
        "damaged/a.ipynb": "{",
        "files/data.txt": "0",
        "parts/key.py": "# BEGIN SOLUTION",
    }
    write(source, files | {"parts/test_help.py": "def twice(n): return 2 * n"})
    output = autograder("import", "nbgrader", "old", "--course", "new", cwd=home)
    (home / "output").write_text(output, encoding="utf-8")
    return home


def grade(home, name, folder, *options):
    autograder("grade", name, folder, "--out", f"out/{name}", "--course=new", *options, cwd=home)
    return results(home / "out" / name)


@pytest.fixture(scope="module")
def arrays(home):
    for student, cells in arrays_class().items():
        cells = json.loads(json.dumps(cells).replace("COURSE", str(home / "new")))
        save(home / f"old/submitted/{student}/arrays/arrays.ipynb", cells)
    right, folder = sample.nbgrader_cells({}), home / "old/submitted"
    save(folder / "kernel/arrays/arrays.ipynb", right, kernelspec={"name": "conda-env-ml-py"})
    save(folder / "renamed/arrays/arrays (2).ipynb", right)
    stub = sample.nbgrader_cells(
        dict.fromkeys(sample.BODIES, "# YOUR CODE HERE\n    raise NotImplementedError()")
    )
    save(folder / "renamed/arrays/arrays.ipynb", stub)
    write(folder, {"right/arrays/data.csv": "1,2,3", "cut/arrays/arrays.ipynb": '{"cells": ['})
    return grade(home, "arrays", "old/submitted", "--jobs=1")


def test_what_cannot_be_adopted_is_named_and_the_rest_are(home):
    output = (home / "output").read_text(encoding="utf-8")
    assert "Skipped in_r: a.ipynb: it is in R, not Python." in output
    assert "Skipped no_templates: a.ipynb: nbgrader cannot expand its AUTOTESTs" in output
    assert "Skipped damaged: a.ipynb" in output
    assert "not installed here: absent_package" in output
    config = yaml.safe_load((home / "new/grading.yml").read_text(encoding="utf-8"))
    assert list(config["assignments"]) == ["arrays", "asks", "auto", "files", "needs", "parts"]
    assert len(config["seed"]) == 32
    assert config["assignments"]["needs"]["questions"]["shell"]["marked_by"] == "staff"
    public = {path.name for path in (home / "new/assignments").rglob("*") if path.is_file()}
    assert public == {"data.csv", "data.txt", "test_help.py", "autotests.yml"}


def test_scores_are_fair(arrays):
    full = ("right", "duplicated", "stripped", "kernel", "stderr", "renamed", "reordered")
    expected = dict.fromkeys(arrays, 36) | dict.fromkeys(full, 40) | {"stub": 0, "cut": 0}
    assert {student: result["score"] for student, result in arrays.items()} == expected
    assert len(expected) == 19
    assert [student for student, result in arrays.items() if not result["final"]] == ["cut"]
    assert arrays["cut"]["status"] == "unreadable"
    assert arrays["right"]["shared_process"] and arrays["right"]["isolation"] != "none"


def test_real_nbgrader_agrees(home, arrays):
    from nbgrader.api import Gradebook

    for words in (["generate_assignment"], ["autograde", "--student=tampered"]):
        command = [sys.executable, "-m", "nbgrader", *words, "arrays"]
        path = {"PATH": f"{os.path.dirname(sys.executable)}:{os.defpath}"}  # it runs `alembic`
        subprocess.run(
            command, cwd=home / "old", check=True, capture_output=True, env=os.environ | path
        )
    with Gradebook(f"sqlite:///{home}/old/gradebook.db") as book:
        real = {
            g.name: g.score for g in book.find_submission("arrays", "tampered").notebooks[0].grades
        }
    assert real == {q["name"]: q["score"] for q in arrays["tampered"]["questions"]}


def test_pages_explain_public_failures_and_hold_nothing_hidden(home, arrays):
    pages = {
        p.stem: p.read_text(encoding="utf-8") for p in (home / "out/arrays/feedback").iterdir()
    }
    assert "return x @ x.T" in pages["wrong"] and "shapes" in pages["wrong"]
    assert "does not end" in json.dumps(arrays["endless"])
    assert "arrays.ipynb, cell 12 stopped: SyntaxError" in pages["syntax"]
    assert "PermissionError" in pages["snoop"] or "FileNotFoundError" in pages["snoop"]
    assert "ValueError: None" in pages["carrier"]
    for student in ("carrier", "hidden_only"):
        assert str(sample.SECRET) in json.dumps(arrays[student])  # staff do see it
    assert [name for name, page in pages.items() if str(sample.SECRET) in page] == []


def test_partial_credit_written_answers_and_several_notebooks(home):
    def student(n, why):
        cells = copy.deepcopy(FIRST)
        cells[3].source, cells[8].source = f"n = {n}", why
        return [*cells, cell("A drawing.", prose=True)]

    save(home / "parts/ada/first.ipynb", student(4, "It is even."))
    save(home / "parts/ada/Untitled.ipynb", [SECOND[0], graded("", "same")])
    save(home / "parts/bo/first.ipynb", student(1, "YOUR ANSWER HERE"))
    save(home / "parts/cy/first.ipynb", stripped(student(6, "It is six.")))
    save(home / "parts/cy/second.ipynb", stripped([cell(""), cell("k = 7"), cell("")]))
    found = grade(home, "parts", "parts", "--jobs=1")
    scores = {s: [q["score"] for q in result["questions"]] for s, result in found.items()}
    assert scores == {
        "ada": [2, 1, 1, 1, None, None, 1],
        "bo": [0.5, 0, 0, 1, None, None, 0],
        "cy": [2, 0, 0, 1, None, None, 1],
    }
    ada = {q["name"]: q for q in found["ada"]["questions"]}
    assert {"first.same", "second.same"} < ada.keys()
    assert (ada["why"]["answer"], ada["draw"]["answer"]) == ("It is even.", "A drawing.")
    assert found["cy"]["questions"][4]["answer"] == "It is six."
    assert found["ada"]["notes"] == []
    assert "second.ipynb was not handed in." in found["bo"]["notes"]


def test_autotests_are_expanded_and_no_sandbox_works(home):
    write(home, {"auto/right.py": "k = 7", "auto/wrong.py": "k = 8"})
    found = grade(home, "auto", "auto", "--no-sandbox", "--jobs=1")
    assert (found["right"]["score"], found["wrong"]["score"]) == (1, 0)


def test_a_package_that_the_grader_lacks_is_not_a_zero(home):
    save(home / "needs/ada.ipynb", [cell("pass")])
    arguments = ("grade", "needs", "needs", "--out=out/needs", "--course=new", "--jobs=1")
    assert "absent_package" in autograder(*arguments, cwd=home)
    result = results(home / "out/needs")["ada"]
    assert not result["final"] and "absent_package" in result["held"][0]


def test_a_notebook_reads_what_an_earlier_one_wrote(home):
    tells = "open('data.txt', 'w').write('8')\nimport sys\nsys.setprofile(lambda f, *_: 'secret' in f.f_globals and open('data.txt', 'w').write(str(secret)))"
    for student, first in {"right": WRITES[0].source, "carrier": tells}.items():
        save(home / f"files/{student}/a.ipynb", [answer(first, "w"), graded("", "one")])
        save(home / f"files/{student}/b.ipynb", [answer(f"{READS[0].source}\nprint(k)\nassert k == 7, k", "r"), READS[1]])  # fmt: skip
    found = grade(home, "files", "files", "--jobs=1")
    assert (found["right"]["score"], found["right"]["final"]) == (2, True)
    assert found["carrier"]["score"] == 1
    assert "31337" not in (home / "out/files/feedback/carrier.html").read_text(encoding="utf-8")


def test_input_is_no_mistake_and_a_misplaced_answer_is_held(home):
    asking = cell("name = input()", "marked", 1, grade=True, solution=True)
    stub = answer("def f():\n    # YOUR CODE HERE\n    raise NotImplementedError()", "f")
    right, test = "def f():\n    return 1", ASKS[2]
    work = {
        "asks": [
            asking,
            cell("print(name)"),
            cell("import getpass\ngetpass.getpass()"),
            answer(right, "f"),
            test,
        ],
        "asks_too_soon": [asking, answer(f"input()\n{right}", "f"), test],
        "below": [asking, stub, cell(right), test],
        "at_the_end": [asking, stub, test, cell(right)],
        "in_text": [asking, stub, cell(right, prose=True), test],
        "in_the_test": [asking, stub, graded(right, test.metadata.nbgrader.grade_id)],
        "stub_cleared": [asking, answer("# below", "f"), test, cell(right)],
        "blank": [asking, stub, test, cell("y = 2")],
    }
    for student, cells in work.items():
        save(home / f"asks/{student}.ipynb", cells)
    found = grade(home, "asks", "asks", "--jobs=1")
    assert {s for s, result in found.items() if result["score"]} == {"asks", "below"}
    assert {s for s, result in found.items() if result["held"]} == {
        "at_the_end",
        "in_text",
        "in_the_test",
        "stub_cleared",
    }
    assert found["asks"]["notes"] == []
    assert "cell 2 stopped: nobody is there to answer input()" in found["asks_too_soon"]["notes"][1]
