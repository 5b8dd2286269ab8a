"""A score must not depend on who was graded before, or beside, or on how many judges there are.

Each test here leaves some state behind, and fails or draws other inputs if it meets any. The oracle
is a plain pytest process for each submission, with the student's module imported into it.
"""

import os
import random
import re
import subprocess
import sys

import pytest
from support import write

from autograder import AutograderError, Course, Judges
from autograder.checks.spec import spec_of
from autograder.checks.suite import collect

REFERENCE = """
    import numpy as np

    _tickets = iter(range(10**6))

    def double(x):
        return 2 * x

    def ticket():
        return next(_tickets)

    def work():
        return sum(range(300_000))
"""
CLASS = {
    "right": "",
    "wrong_on_some": "def double(x):\n    return 2 * x + (x > 0.5)",
    "raises_once": "def double(x):\n    assert x != 7\n    return 2 * x",
    "raises_early": "def double(x):\n    assert x != 1\n    return 2 * x",
    "slow": "import time\ndef work():\n    time.sleep(1.2)",
}
HELPER = """
    import functools
    import numpy as np

    RNG, seen = np.random.default_rng(1), []

    @functools.cache
    def shared():
        return []
"""
CONFTEST = """
    import pytest

    calls = []

    @pytest.fixture(scope="session")
    def whole_run():
        return []

    @pytest.fixture
    def counted():
        calls.append(1)
        yield len(calls)
"""
STATEFUL = """
    import decimal, os, random, sys, tempfile, warnings
    from pathlib import Path
    from unittest import mock

    import numpy as np
    import pytest

    import helper

    RNG = np.random.default_rng(0)
    np.random.seed(3)
    AT_IMPORT = np.random.rand()

    @pytest.fixture(scope="module")
    def per_module():
        return {}

    @pytest.mark.parametrize("n", range(6))
    def test_module_generator(student, n):
        x = RNG.random()
        assert student.double(x) == 2 * x

    @pytest.mark.parametrize("n", range(4))
    def test_helper_generator(student, n):
        x = helper.RNG.random() * AT_IMPORT * 2
        assert student.double(x) == 2 * x

    def test_helper_state(student, memo=[]):
        for kept in (helper.seen, helper.shared(), memo):
            kept.append(student.double(0))
            assert kept == [0]

    def test_late_import(student):
        import late
        late.count += 1
        assert student.double(late.count - 1) == 0

    def test_module_fixture_is_set(student, per_module):
        assert not per_module
        per_module["value"] = student.double(1)

    def test_module_fixture_lasts(student, per_module):
        assert per_module["value"] == 2 + student.double(0)

    def test_conftest(student, whole_run, counted):
        whole_run.append(student.double(0))
        assert whole_run == [0] and counted == 1

    @pytest.mark.parametrize(("kept", "draw"), [([], np.random.default_rng(5).random), pytest.param([], lambda: RNG.random())])
    def test_parameters(student, kept, draw):
        kept.append(draw())
        assert len(kept) == 1 and student.double(kept[0]) == 2 * kept[0]

    @pytest.fixture(scope="module", params=[1, 2])
    def start(request):
        return [request.param]

    class TestGrouped:
        kept = []

        @pytest.mark.parametrize("own", [[]])
        def test_class_attribute(self, student, start, own):
            for kept in (self.kept, start, own):
                kept.append(student.double(0))
            assert len(start) == 2 and len(self.kept) == len(own) == start[0]

    def test_library_settings(student):
        assert student.double(0) == 0
        assert np.geterr()["over"] == "warn" and np.get_printoptions()["precision"] == 8
        assert "LEFT" not in os.environ and "left" not in sys.path
        assert decimal.getcontext().prec == 28 and random.choice.__name__ == "choice"
        assert not hasattr(np, "left") and not hasattr(Path, "left") and np.euler_gamma < 1
        np.seterr(over="raise"), np.set_printoptions(precision=2), sys.path.append("left")
        os.environ["LEFT"], decimal.getcontext().prec, np.left, np.euler_gamma = "1", 3, 1, 2
        setattr(Path, "left", 1)
        mock.patch("random.choice", print).start()

    def test_files(student, tmp_path, tmp_path_factory):
        assert student.double(0) == 0
        tmp_path_factory.mktemp("once", numbered=False)
        for path in (Path("log.txt"), Path(tempfile.gettempdir(), "log.txt"), tmp_path / "log"):
            path.open("x").close()
        assert Path("given.txt").read_text() == "a"
        Path("given.txt").write_text("b")

    def test_reference_with_state(student, reference):
        student.double(7)
        assert student.ticket() == reference.ticket()

    def test_reference_with_state_again(student, reference):
        assert student.ticket() == reference.ticket()

    def test_reference_on_the_students_value(student, reference):
        reference.double(student.double(0.9))
        assert student.ticket() == reference.ticket()
"""
# With hooks, a class's fixtures or `request.config`, a suite cannot be renewed quickly.
WITH_CLOCKS_AND_CLASSES = """
    import time
    import pytest

    @pytest.fixture
    def stopwatch():
        started = time.perf_counter()
        return lambda: time.perf_counter() - started

    def test_in_time(student, stopwatch):
        student.work()
        assert stopwatch() < 1

    def test_the_reference_really_runs(student, reference):
        student.double(0), reference.double(0)
        started = time.perf_counter()
        for _ in range(20):
            reference.work()
        assert time.perf_counter() - started > 0.02

    class TestKept:
        kept = []

        @pytest.fixture(scope="class", params=[[], []])
        def shared(self, request):
            return request.param

        def test_class_state(self, student, shared, request):
            shared.append(student.double(0)), self.kept.append(0), request.config.kept.append(0)
            assert shared == [0] and len(self.kept) == len(request.config.kept) <= 2
"""
HOOK = "\n    def pytest_configure(config):\n        config.kept = []\n"
ORACLE = """
    import importlib, pytest

    student = pytest.fixture(name="student")(lambda: importlib.import_module("handed_in"))
    reference = pytest.fixture(name="reference")(lambda: importlib.import_module("solution"))
"""
SUITES = {
    "rebound": {"test_it.py": STATEFUL, "conftest.py": CONFTEST},
    "collected_again": {
        "test_it.py": STATEFUL + WITH_CLOCKS_AND_CLASSES,
        "conftest.py": CONFTEST + HOOK,
    },
}


def work_of(name):
    return f"{re.sub(r'(?m)^    ', '', REFERENCE)}\n{CLASS[name]}\n".encode()


def course_with(folder, suite):
    files = {f"tests/hidden/a/{name}": text for name, text in suite.items()}
    files["grading.yml"] = "seed: 1\nassignments: {a: {questions: {q: 10}}}"
    files |= {"solutions/a/a.py": REFERENCE, "assignments/a/given.txt": "a"}
    return Course(write(folder, files)).assignment("a")


def failed_here(assignment, names, jobs):
    with Judges(assignment, jobs, None) as judges:
        results = list(judges.grade((name, name, {"a.py": work_of(name)}) for name in names))
    assert {result.status for _, result in results} == {"graded"}, results
    return [
        (name, {check.id for check in result.questions[0].checks if check.verdict != "passed"})
        for name, result in results
    ]


def failed_under_pytest(folder, suite, name):
    files = {"handed_in.py": work_of(name), "solution.py": REFERENCE, "oracle.py": ORACLE}
    write(folder, suite | files | {"given.txt": "a", "tmp/.keep": ""})
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-rfE", "--disable-plugin-autoload", "-poracle"],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder / "tmp")},
        capture_output=True,
        text=True,
    )
    assert " passed" in done.stdout, done.stdout
    return set(re.findall(r"^(?:FAILED|ERROR) (\S+)", done.stdout, re.MULTILINE))


@pytest.mark.parametrize("kind", SUITES)
def test_every_order_and_number_of_jobs_gives_pytests_verdicts(tmp_path, kind):
    suite = SUITES[kind] | {"helper.py": HELPER, "late.py": "count = 0"}
    names = [name for name in CLASS if name != "slow" or kind == "collected_again"]
    expected = {name: failed_under_pytest(tmp_path / name, suite, name) for name in names}
    assert not expected["right"] and all(expected[name] for name in names[1:])
    assignment = course_with(tmp_path / "course", suite)
    version, rng = assignment.version(), random.Random(kind)
    runs = [([name], 1) for name in names]
    runs += [(rng.sample(names * 2, 2 * len(names)), jobs) for jobs in (1, 1, 3)]
    for order, jobs in runs:
        assert failed_here(assignment, order, jobs) == [(name, expected[name]) for name in order]
    assert assignment.version() == version


@pytest.mark.parametrize("kind", SUITES)
def test_each_suite_is_renewed_in_the_way_that_it_is_meant_to_try(tmp_path, kind):
    spec = spec_of(course_with(tmp_path, SUITES[kind] | {"helper.py": HELPER}))
    with collect(spec) as (check, *_):
        item = check.item
        check.suite.renew_for("one student"), check.suite.renew_for("another")
        assert (check.item is item) == (kind == "rebound")


def test_the_settings_of_the_larger_libraries_are_put_back(tmp_path):
    pytest.importorskip("torch")
    suite = """
        import matplotlib.pyplot as plt, pandas as pd, sklearn, torch

        AT_IMPORT = torch.rand(1).item()

        def test_settings(student):
            assert student.double(0) == 0
            assert AT_IMPORT == torch.rand(1, generator=torch.Generator().manual_seed(0)).item()
            assert torch.get_default_dtype() == torch.float32 and torch.is_grad_enabled()
            assert pd.get_option("display.max_rows") == 60 and not sklearn.get_config()["assume_finite"]
            assert plt.rcParams["font.size"] == 10 and not plt.get_fignums()
            torch.set_default_dtype(torch.float64), torch.set_grad_enabled(False)
            pd.set_option("display.max_rows", 3), sklearn.set_config(assume_finite=True)
            plt.rc("font", size=20), plt.figure()
    """
    assignment = course_with(tmp_path, {"test_it.py": suite})
    assert failed_here(assignment, ["right"] * 2, 1) == [("right", set())] * 2


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("open(__file__ + '.cache', 'w')", "may not write to tests/hidden/a/test_it.py.cache"),
        ("import time; time.process_time()", "line 3: process_time would time the test"),
    ],
)
def test_what_cannot_be_fresh_or_right_is_refused(tmp_path, body, message):
    suite = {"test_it.py": f"def test_it(student):\n    student.double(1)\n    {body}\n"}
    with pytest.raises(AutograderError, match=message):
        failed_here(course_with(tmp_path, suite), ["right"], 1)
