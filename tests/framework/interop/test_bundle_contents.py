"""What a bundle holds, and what it reports."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest
import yaml
from interop.bundle_sample import LATE, RIGHT, SEED, make_course
from support import autograder, write

from autograder import Course
from autograder.interop.exporting.sealed import bundle_seed

OTHER = "    groups: {team: [ada, ben]}\n  other:\n    questions: {q: 1}\n"
SHARED = {
    "tests/hidden/shapes/rows.txt": "5",
    "tests/hidden/other_answers.py": "KEY = 8675309",
    "tests/hidden/other/test_other.py": "from other_answers import KEY  # 8675309",
    "tests/hidden/stats/conftest.py": "ROWS = '../shapes/rows.txt'  # not the other",
    "solutions/other/other.py": "key = 8675309",
    "solutions/stats/alternatives/again.py": "'8675309'",
}
LACKS_A_PACKAGE = RIGHT + "def norm(x):\n    import absent_package\n"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = write(make_course(tmp_path_factory.mktemp("course"), LATE + OTHER), SHARED)
    write(course, {"class/cy.py": RIGHT})
    autograder("grade", "stats", "class", "--out=graded", "--jobs=1", cwd=course)
    autograder("extend", "stats", "cy", "3 days", cwd=course)
    for target in ("gradescope", "nbgrader"):
        autograder("build", "stats", "--for", target, "--out", "out", cwd=course)
    return course


def test_a_bundle_gives_away_nothing_of_other_assignments_or_of_students(course):
    with zipfile.ZipFile(course / "out/graders/stats.bin") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert "course/tests/hidden/shapes/rows.txt" in files
    assert [n for n, data in files.items() if b"8675309" in data or SEED.encode() in data] == []
    config = yaml.safe_load(files["course/grading.yml"])
    assert list(config["assignments"]) == ["stats"]
    assert config["assignments"]["stats"]["extensions"] == {}
    assert config["assignments"]["stats"]["groups"] == {}
    assert config["seed"] != bundle_seed(Course(course).assignment("other"))


def test_a_short_seed_cannot_be_found_by_trying_each(tmp_path):
    write(tmp_path, {"grading.yml": "seed: 2027\nassignments: {a: {questions: {q: 1}}}"})
    assignment = Course(tmp_path).assignment("a")
    assert bundle_seed(assignment) != bundle_seed(assignment)


def examine(course, home, code, email):
    shutil.unpack_archive(course / "out/stats-gradescope.zip", home / "source")
    about = {"created_at": "2027-03-07T12:00:00+00:00", "users": [{"email": email}]}
    write(home, {"submission/stats.py": code, "submission_metadata.json": json.dumps(about)})
    (home / "results").mkdir()
    subprocess.run([sys.executable, home / "source/examine.py"], check=True, capture_output=True)
    return json.loads((home / "results/results.json").read_bytes())


def test_an_extension_from_the_gradebook_reaches_gradescope(course, tmp_path):
    assert examine(course, tmp_path / "cy", RIGHT, "cy@example.edu")["score"] == 4.3
    assert examine(course, tmp_path / "di", RIGHT, "di@example.edu")["score"] == 1.3


def test_gradescope_is_told_that_a_score_is_held(course, tmp_path):
    results = examine(course, tmp_path, LACKS_A_PACKAGE, "cy@example.edu")
    assert results["output"].startswith("THIS SCORE IS PROVISIONAL")
    first = results["tests"][0]
    assert (first["status"], first["visibility"]) == ("failed", "visible")
    assert "absent_package" in first["output"]


def ask_bridge(course, code, *, before="", **environment):
    """Call the bridge as an nbgrader test cell does."""
    folder = write(course / "out/source/stats", {"stats.ipynb": code})
    script = f"{before}\nfrom handout import bridge\nprint(bridge.score('stats', 'center'))"
    command = [sys.executable, "-c", script]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_nbgrader_and_otter_get_no_held_score_until_staff_accept_it(course):
    done = ask_bridge(course, LACKS_A_PACKAGE)
    assert (done.returncode, done.stdout) == (1, "")
    assert "is held" in done.stderr and "AUTOGRADER_ACCEPT=1" in done.stderr
    done = ask_bridge(course, LACKS_A_PACKAGE, AUTOGRADER_ACCEPT="1")
    assert done.stdout.endswith("3.0\n") and "without the sandbox" not in done.stdout


def test_results_say_when_there_was_no_sandbox(course):
    no_confinement = (
        "import errno, pyseccomp as s\n"
        "rules = s.SyscallFilter(s.ALLOW)\n"
        "for call in (444, 445, 446, 'unshare', 'chroot'):\n"  # Landlock's three
        "    rules.add_rule(s.ERRNO(errno.ENOSYS), call)\n"
        "rules.load()"
    )
    done = ask_bridge(course, RIGHT, before=no_confinement)
    assert done.stdout.endswith("3.0\n")
    assert "without the sandbox" in done.stdout and "without the sandbox" in done.stderr
