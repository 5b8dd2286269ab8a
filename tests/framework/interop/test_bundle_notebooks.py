"""Our bundles, through the real nbgrader and otter."""

import ast
import html
import re
import shutil
import zipfile

import pytest
from bundling import answered, by_nbgrader, by_otter, nbgrader_scores, tool
from hypothesis import given
from hypothesis import strategies as st
from interop.bundle_sample import PARTLY, RIGHT, SECRETS, make_course
from support import ROOT, autograder, write

from autograder import Course
from autograder.course.solution import reference_source
from autograder.course.stubs import stub_source
from autograder.interop.exporting.notebooks import cell_id, shares
from autograder.interop.exporting.regions import marked_source

NOISY = PARTLY + "import sys\nprint('noise', file=sys.stderr)\n"
WORK = {"stub": None, "partly": NOISY}
FAIR = {"stub": {"center": 0, "norm": 0}, "partly": {"center": 3, "norm": 0.4333}}


def assert_no_secret(folder):
    for path in filter(lambda path: path.is_file(), folder.rglob("*")):
        text = path.read_bytes().decode("utf-8", "replace")
        text += html.unescape(re.sub("<[^>]*>", "", text))
        assert not [secret for secret in SECRETS if secret in text], path
        assert path.name != "stats.bin"


def test_nbgrader(tmp_path):
    course, out = make_course(tmp_path / "course"), tmp_path / "out"
    work = WORK | {"partly": NOISY + "import os\nos.chdir('/')\n"}
    assert by_nbgrader(course, "stats", work, out) == {w: s | {"why": 0} for w, s in FAIR.items()}
    assert not list(out.rglob("figure.txt"))  # the lesson's own cells are not run
    tool("nbgrader", "generate_feedback", "stats", "--student=partly", cwd=out)
    assert "Negative entries cancel" in (out / "feedback/partly/stats/stats.html").read_text(
        "utf-8"
    )
    assert_no_secret(out / "release")
    assert_no_secret(out / "feedback")

    # Without the hidden checks, staff get an error, and the student does not get a zero.
    shutil.rmtree(out / "graders")
    said = tool("nbgrader", "autograde", "stats", "--student=partly", "--force", cwd=out, status=1)
    assert "graders/stats.bin is not in the course's folder" in said
    assert nbgrader_scores(out, "stats")["partly"]["center"] == 3


def test_otter(tmp_path):
    course, out = make_course(tmp_path / "course"), tmp_path / "out"
    found = by_otter(course, "stats", WORK, out)
    assert found == {who: pytest.approx(scores, abs=1e-4) for who, scores in FAIR.items()}
    student = out / "dist/student"
    assert_no_secret(student)
    assert_no_secret(out / "partly")
    (bundle,) = (out / "dist/autograder").glob("*.zip")
    assert b"numpy==" in zipfile.ZipFile(bundle).read("environment.yml")

    write(student, {"right.py": RIGHT})
    assert "All tests passed" in tool("otter", "check", "right.py", cwd=student)
    write(student, {"stats.ipynb": answered(student / "stats.ipynb", RIGHT.replace(", 0)", ")"))})
    assert "The given table" in tool("otter", "check", "stats.ipynb", cwd=student)


def test_refusals_write_nothing(tmp_path):
    course = make_course(tmp_path / "course")
    out = write(tmp_path / "out", {"source/stats/stats.ipynb": "mine"})

    def refusal(target, out):
        return autograder("build", "stats", "--for", target, "--out", out, cwd=course, status=1)

    assert "was not built here" in refusal("nbgrader", out)
    assert "part of the course" in refusal("gradescope", course / "assignments/stats")
    write(
        course, {"tests/hidden/stats/test_more.py": "def test_reference(reference):\n    assert 0"}
    )
    assert "test_more.py::test_reference" in refusal("gradescope", out)
    assert [p.read_bytes() for p in out.rglob("*") if p.is_file()] == [b"mine"]


NO_REGIONS = '''\
import numpy as np

def _twice(x):
    return 2 * x

class Layer:
    """Given."""

    def forward(self, x):
        """Two lines
        """
        y = _twice(x)

        return y

    def _private(self):
        return 1

def short(x): return x + 1
'''
WHOLE_DEFINITIONS = f"### BEGIN SOLUTION\n{NO_REGIONS}rate = 0.25\n### END SOLUTION\n"


@pytest.mark.parametrize("source", [*Course(ROOT).config.assignments, NO_REGIONS, WHOLE_DEFINITIONS], ids=lambda s: s[:15])  # fmt: skip
def test_regions_hide_all_that_the_stub_lacks(source, tmp_path):
    if "\n" in source:
        write(tmp_path, {"grading.yml": "seed: 1\nassignments: {a: {questions: {q: 1}}}", "solutions/a/a.py": source})  # fmt: skip
    assignment = Course(tmp_path).assignment("a") if "\n" in source else Course(ROOT).assignment(source)  # fmt: skip
    marked = marked_source(assignment)
    released = re.sub(r"(?s)### BEGIN SOLUTION.*?### END SOLUTION", "raise NotImplementedError", marked)  # fmt: skip

    def lines(text):
        return [line.strip() for line in text.split("\n") if "NotImpl" not in line and line.strip()]

    def last_definitions(text):
        return {node.name: ast.dump(node) for node in ast.parse(text).body if hasattr(node, "name")}

    ast.parse(released)
    assert lines(released) == lines(stub_source(assignment))
    assert last_definitions(marked) == last_definitions(reference_source(assignment))


@given(st.floats(0, 1000).map(lambda x: round(x, 3)), st.lists(st.floats(0.01, 50), min_size=1))
def test_shares_add_up_exactly(points, weights):
    found = shares(points, weights)
    assert sum(found) == points
    assert found == pytest.approx([points * w / sum(weights) for w in weights], abs=1e-8)


@given(st.sets(st.text("a-2d é.", min_size=1)))
def test_cell_ids_are_valid_and_distinct(names):
    ids = set(map(cell_id, names))
    assert len(ids) == len(names)
    assert all(re.fullmatch(r"[A-Za-z0-9_-]+", found) for found in ids)
