"""What makes an assignment's results stale."""

import pytest
from support import write

from autograder.course import fingerprint
from autograder.course.layout import Course

pytestmark = pytest.mark.quick

COURSE = {
    "grading.yml": "seed: 1\nassignments: {hw1: {questions: {q: 1}}, hw2: {questions: {q: 1}}}",
    "solutions/hw1/hw1.py": "import imagetools",
    "tests/hidden/hw1/test_it.py": "open('../tables/x.txt')",
}


def version(root):
    return Course(root).assignment("hw1").version()


@pytest.mark.parametrize(
    "path",
    ["tests/hidden/data/x.txt", "tests/x.csv", "tests/lib/deep/helper.py", "tests/hidden/x.json"],
)
def test_anything_under_tests_counts(tmp_path, path):
    before = version(write(tmp_path, COURSE | {path: "1"}))
    assert version(write(tmp_path, {path: "2"})) != before


def test_data_behind_a_link_counts(tmp_path):
    root = write(tmp_path / "course", COURSE)
    (root / "tests/hidden/hw1/data").symlink_to(write(tmp_path / "data", {"x.txt": "1"}))
    (tmp_path / "data/loop").symlink_to(root / "tests/hidden/hw1")
    before = version(root)
    write(tmp_path / "data", {"x.txt": "2"})
    assert version(root) != before


def test_another_assignments_tests_count_only_if_the_suite_names_it(tmp_path):
    before = version(write(tmp_path, COURSE))
    assert version(write(tmp_path, {"tests/hidden/hw2/x.txt": "1"})) == before
    before = version(write(tmp_path, {"tests/hidden/hw1/paths.py": "DATA = '../hw2'"}))
    assert version(write(tmp_path, {"tests/hidden/hw2/x.txt": "2"})) != before


def test_only_the_shared_files_that_a_suite_names_travel_with_it(tmp_path):
    write(tmp_path, COURSE | {"tests/hidden/tables/x.txt": "", "tests/hidden/exam/key.txt": ""})
    names = {path.name for path in Course(tmp_path).assignment("hw1").grading_files()}
    assert names == {"hw1.py", "test_it.py", "x.txt"}


@pytest.mark.parametrize(
    ("installed", "counts"),
    [("numpy-9", True), ("scikit_learn-9", True), ("Fork-9", True), ("unrelated-9", False)],
)
def test_the_versions_of_the_courses_packages_count(tmp_path, monkeypatch, installed, counts):
    before = version(write(tmp_path, COURSE))
    imported_as = "imagetools" if installed == "Fork-9" else ""
    write(tmp_path / "site", {f"{installed}.dist-info/top_level.txt": imported_as})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.setattr(fingerprint, "_installed", fingerprint._installed.__wrapped__)
    assert (version(tmp_path) != before) == counts


def test_the_version_of_python_counts(tmp_path, monkeypatch):
    before = version(write(tmp_path, COURSE))
    with monkeypatch.context() as patch:
        patch.setattr("sys.version_info", (3, 99, 0))
        after = version(tmp_path)
    assert after != before
