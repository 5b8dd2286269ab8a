import json
import shutil
import zipfile
import zlib

import pytest
from support import autograder, write

from autograder import AutograderError, Course
from autograder.authoring.handout import missing_parts
from autograder.authoring.lesson import lesson_cells
from autograder.authoring.new_course import new_course

PUBLIC = "assignments/smoothing/test_public.py"
REFERENCE = "solutions/smoothing/smoothing.py"
ANSWER = 'np.convolve(signal, np.ones(width) / width, mode="valid")'


@pytest.fixture
def course(tmp_path):
    new_course(tmp_path / "course")
    return tmp_path / "course"


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def add_public_test(course, body):
    test = f'@pytest.mark.question("average")\ndef test_more(student, reference):\n    {body}\n'
    edit(course / PUBLIC, "@pytest", f"{test}\n\n@pytest")


def refusal(course, out="out"):
    output = autograder("build", "smoothing", "--out", out, cwd=course, status=1)
    assert not list(course.rglob("*.zip"))
    return output


def test_init_has_its_own_seed_and_replaces_nothing(course, tmp_path):
    other = write(tmp_path / "clone", {".gitignore": "mine"})
    autograder("init", other)
    assert (other / ".gitignore").read_text(encoding="utf-8").startswith("mine\n")
    seed = Course(other).config.seed
    assert len(seed) == 32 and seed != Course(course).config.seed
    assert "exists already" in autograder("init", other, status=1)
    assert Course(other).config.seed == seed
    assert Course(other).assignment("smoothing").config.examples


def test_a_handout_holds_no_secret_and_a_rebuild_removes_only_its_own(course):
    edit(course / REFERENCE, "    return np.conv", "    assert width, 'no' + str('tell_tale')[:0]\n    return np.conv")  # fmt: skip
    add_public_test(course, "pytest.raises(AssertionError, reference.moving_average, [1], 0); student.moving_average([1], 1)")  # fmt: skip
    shutil.rmtree(course / "solutions/smoothing/alternatives")
    write(course, {"assignments/smoothing/data/old.txt": "1"})
    autograder("build", "smoothing", "--out", "out", cwd=course)
    shutil.rmtree(course / "assignments/smoothing/data")
    handout = write(course / "out/smoothing", {"mine.txt": "keep"})
    autograder("build", "smoothing", "--out", "out", cwd=course)
    assert (handout / "mine.txt").exists() and not (handout / "data/old.txt").exists()

    archive = zipfile.ZipFile(course / "out/smoothing.zip")
    wheel, *names = sorted(archive.namelist(), key=lambda name: not name.endswith(".whl"))
    assert {name.removeprefix("smoothing/") for name in names} == {
        "README.md", "smoothing.py", "smoothing.ipynb", "test_public.py", "requirements.txt",
        "checker/recorded.bin",
    }  # fmt: skip
    assert not any("starter" in n for n in zipfile.ZipFile(archive.open(wheel)).namelist())
    handout_data = zlib.decompress(
        archive.read("smoothing/checker/recorded.bin").partition(b"\n")[2]
    )
    assert b"A sudden drop" in handout_data
    for secret in (
        "tell_tale",
        "convolve",
        "test_smoothing",
        Course(course).config.seed,
        str(course),
    ):
        assert secret.encode() not in handout_data


def test_stale_files_fail_the_check(course):
    edit(course / REFERENCE, "every run", "each run")
    output = autograder("build", "--check", cwd=course, status=1)
    assert "smoothing.py" in output and "smoothing.ipynb" in output and "README" not in output
    autograder("build", cwd=course)
    autograder("build", "--check", cwd=course)


def test_a_hand_written_readme_is_kept(course):
    write(course, {"assignments/smoothing/README.md": "My words"})
    assert ".README.md.old" in autograder("build", cwd=course)
    assert (course / "assignments/smoothing/.README.md.old").read_bytes() == b"My words"


def test_a_lesson_that_quotes_the_answer_is_refused(course):
    edit(course / "solutions/smoothing/lesson.md", "## Spikes", f"Try `{ANSWER}`.")
    assert "solution text" in refusal(course)
    assert "convolve" not in (course / "assignments/smoothing/README.md").read_text("utf-8")


def test_a_copy_of_hidden_data_is_refused(course):
    write(course, dict.fromkeys(["assignments/smoothing/a.csv", "tests/hidden/smoothing/b.csv"], "1,2\n" * 30))  # fmt: skip
    assert "hidden data of tests/hidden/smoothing/b.csv" in refusal(course)


def test_an_answer_outside_a_region_is_refused(course):
    edit(course / REFERENCE, "    ### BEGIN SOLUTION\n", "")
    edit(course / REFERENCE, "    ### END SOLUTION\n", "")
    assert "The stub earns full marks for average" in refusal(course)


def test_a_lesson_that_places_code_too_early_is_refused(course):
    edit(
        course / REFERENCE, "def count_spikes", "FIRST = moving_average([1], 1)\n\ndef count_spikes"
    )
    edit(course / "solutions/smoothing/lesson.md", "A thermometer", "<!-- stub: FIRST -->\nA")
    assert "place each definition before the code that needs it" in refusal(course)


def test_a_tested_name_that_the_stub_lacks_is_refused(course):
    region = "### BEGIN SOLUTION\nsize = 3\nspan = size\n### END SOLUTION\n"
    edit(course / REFERENCE, "def count_spikes", f"{region}\ndef count_spikes")
    add_public_test(course, "work = student; assert work.size")
    assert "The tests use size, but the stub" in refusal(course)


def test_a_failing_reference_is_not_reported_as_grading(course):
    add_public_test(course, "assert student.moving_average([1], 1) == 2")
    output = refusal(course)
    assert "reference fails test_public.py::test_more" in output and "graded" not in output


def test_a_recording_that_depends_on_the_students_draws_is_refused(course):
    edit(
        course / REFERENCE, "def moving", "def noise():\n    return np.random.rand(5)\n\ndef moving"
    )
    add_public_test(course, "reference.moving_average(student.noise(), 2)")
    assert "test_more. A handout holds only a recording" in refusal(course)


def test_a_public_test_that_fails_an_alternative_is_refused(course):
    add_public_test(course, "assert student.moving_average(np.ones(3), 2).shape == (2,)")
    assert "plain_loop.py would fail test_public.py::test_more" in refusal(course)


def test_a_public_test_that_needs_a_hidden_helper_is_refused(course):
    write(course, {"tests/hidden/smoothing/private.py": ""})
    edit(course / PUBLIC, "import pytest", "import pytest, private")
    output = refusal(course)
    assert f"{PUBLIC}: ModuleNotFoundError" in output and "nothing from tests/" in output


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("%matplotlib inline", "magics go in lesson.md"),
        ("DATA = open('beside_the_reference.csv')", "put its data files there"),
        ("HERE = __file__", "A notebook has no __file__"),
    ],
)
def test_a_habit_that_cannot_work_has_its_remedy(course, line, remedy):
    edit(course / REFERENCE, "def count_spikes", f"{line}\n\ndef count_spikes")
    assert remedy in refusal(course)


def test_a_notebook_in_place_of_the_reference_has_its_remedy(course):
    (course / REFERENCE).rename((course / REFERENCE).with_suffix(".ipynb"))
    assert "Save the notebook as a script" in refusal(course)


def test_a_mistake_that_overrides_nothing_is_refused(course):
    write(course, {"solutions/smoothing/mistakes/typo.py": '"Oops."\ndef count_spike(): pass'})
    assert "typo.py overrides nothing" in refusal(course)


def test_a_missing_image_is_noted(course):
    lesson = "![a](a%20b.png) ![b](https://example.org/b.png) ![c](c.png 'Title')"
    write(course, {"solutions/smoothing/lesson.md": lesson, "assignments/smoothing/a b.png": ""})
    (note,) = missing_parts(Course(course).assignment("smoothing"))
    assert "assignments/smoothing/c.png" in note


@pytest.mark.parametrize("out", ["solutions", "notes"])
def test_out_never_replaces_other_work(course, out):
    write(course, {"notes/smoothing/smoothing.py": "mine"})
    assert "Choose another --out" in refusal(course, out)


def test_without_a_lesson_public_tests_or_regions(course):
    for marker in ["    ### BEGIN SOLUTION\n", "    ### END SOLUTION\n"] * 2:
        edit(course / REFERENCE, marker, "")
    write(course, {REFERENCE: (course / REFERENCE).read_text("utf-8") + "\n    # a hint\n"})
    write(course, {"assignments/smoothing/requirements.txt": "sympy\n".encode("utf-16")})
    (course / PUBLIC).unlink()
    (course / "solutions/smoothing/lesson.md").unlink()
    output = autograder("build", "smoothing", "--out", "out", cwd=course)
    assert "no lesson" in output and "no public tests" in output and "no ### BEGIN" in output
    handout = course / "out/smoothing"
    assert "a hint" not in (handout / "smoothing.py").read_text("utf-8")
    assert (handout / "requirements.txt").read_bytes().endswith(b".whl\nsympy\n")
    assert "def count_spikes" in str(json.loads((handout / "smoothing.ipynb").read_bytes()))
    output = autograder("check", cwd=handout, status=1)
    assert "Not written yet: moving_average, count_spikes" in output
    assert "No public checks" in autograder("check", course / REFERENCE, cwd=handout)


def test_the_lesson_places_cells(course):
    lesson = "One\r\n<!-- stub: count_spikes -->\r\n```text\r\n<!-- check: no -->\r\n```\r\n"
    lesson += "```python\r\nx = 1\r\n```\r\n<!--Check: spikes, average-->"
    write(course, {"solutions/smoothing/lesson.md": lesson.encode("utf-16")})
    assert [(c.kind, c.names) for c in lesson_cells(Course(course).assignment("smoothing"))] == [
        ("answer", ()), ("markdown", ()), ("answer", ("count_spikes",)), ("markdown", ()),
        ("code", ()), ("check", ("spikes", "average")), ("answer", ("moving_average",)),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("<!-- stub: count_spike -->", "line 2: unknown definition .* Did you mean 'count_spikes'"),
        ("<!-- check: mean -->", "line 2: unknown question 'mean'"),
        ("```python\nmoving_average = 3\n```", "line 2: this block rebinds moving_average"),
    ],
)
def test_a_mistake_in_the_lesson_is_named(course, line, message):
    write(course, {"solutions/smoothing/lesson.md": f"Text\n{line}\n"})
    with pytest.raises(AutograderError, match=message):
        lesson_cells(Course(course).assignment("smoothing"))
