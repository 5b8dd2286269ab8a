"""Takes a bundle through the real nbgrader and otter. Shared with benchmarks/agreement.py."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from pathlib import Path

import nbformat
from support import autograder, grade, write

from autograder import Course
from autograder.course.solution import reference_source
from autograder.course.stubs import stub_source
from autograder.course.variants import read_variant

BIN = Path(sys.executable).parent
BLANK = re.compile(r"NotImplemented|# (Put|Write) your \w+ here")


def tool(name, *arguments, cwd, status=0):
    done = subprocess.run(
        [BIN / name, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "IPYTHONDIR": str(cwd / ".ipython")},
        capture_output=True,
        encoding="utf-8",
    )  # fmt: skip
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def submissions_of(course, name, every=1):
    """Each student's source. None is the notebook as it was released."""
    assignment = Course(course).assignment(name)
    work = {"stub": None, "reference": reference_source(assignment)}
    for kind in ("alternatives", "mistakes"):
        for path in assignment.variants(kind)[::every]:
            work[f"{kind}-{path.stem}"] = read_variant(assignment, path).source
    return work


def answered(released, source):
    """The released notebook, with `source` typed into its first blank and the others emptied."""
    notebook = nbformat.read(released, 4)
    blanks = [c for c in notebook.cells if c.cell_type == "code" and BLANK.search(c.source)]
    for cell in blanks if source else ():
        cell.source = source if cell is blanks[0] else ""
    return nbformat.writes(notebook).encode()


def by_us(course, name, work):
    stub = stub_source(Course(course).assignment(name))
    found, _ = grade(course, name, {f"{who}.py": (s or stub).encode() for who, s in work.items()})
    return {
        who: {q["name"]: q["score"] for q in result["questions"] if not q["marked_by_staff"]}
        for who, result in found.items()
    }


def by_nbgrader(course, name, work, out):
    autograder("build", name, "--for", "nbgrader", "--out", out, cwd=course)
    tool("nbgrader", "generate_assignment", name, cwd=out)
    for who, source in work.items():
        folder = shutil.copytree(out / "release" / name, out / "submitted" / who / name)
        write(folder, {f"{name}.ipynb": answered(folder / f"{name}.ipynb", source)})
    tool("nbgrader", "autograde", name, cwd=out)
    return nbgrader_scores(out, name)


def nbgrader_scores(out, name):
    from nbgrader.api import Gradebook

    with Gradebook(f"sqlite:///{out}/gradebook.db") as book:
        return {
            work.student.id: {g.name: g.score for n in work.notebooks for g in n.grades}
            for work in book.assignment_submissions(name)
        }


def by_otter(course, name, work, out):
    from otter.run import main as otter_run  # what `otter run` calls, less its time to start

    autograder("build", name, "--for", "otter", "--out", out, cwd=course)
    tool("otter", "assign", f"{name}-otter/{name}.ipynb", "dist", cwd=out)
    (bundle,) = (out / "dist/autograder").glob("*.zip")
    found = {}
    for who, source in work.items():
        notebook = answered(out / "dist/student" / f"{name}.ipynb", source)
        folder = write(out / who, {f"{name}.ipynb": notebook})
        with redirect_stdout(io.StringIO()):
            otter_run(str(folder / f"{name}.ipynb"), autograder=str(bundle), output_dir=str(folder))
        tests = json.loads((folder / "results.json").read_bytes())["tests"]
        found[who] = {test["name"]: test["score"] for test in tests if "score" in test}
    return found
