"""The usual libraries work in the sandbox, and are preloaded, with no setting."""

import resource
import sys
from pathlib import Path

import psutil
import pytest
from support import write

from autograder import Course
from autograder.checks.spec import spec_of
from autograder.remote.launch import load_server
from autograder.sandbox import preload
from autograder.sandbox.client import Sandbox
from autograder.sandbox.setup import Setup

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox is Linux's")
STACK = Path(__file__).with_name("stack.py").read_text(encoding="utf-8") + "\ndef f(): pass"
LOADED = "import sys\ndef f(): return {name for name in sys.modules}\n"


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox(Setup(), load_server) as sandbox:
        yield sandbox


@pytest.mark.parametrize(
    "use", ["estimators", "searches", "jobs", "tables", "statistics", "figures", "networks"]
)
def test_the_stack_works(sandbox, start, use):
    pytest.importorskip("torch")
    getattr(start(sandbox, STACK), use)()


def test_torch_draws_the_same_each_time(sandbox, start):
    pytest.importorskip("torch")
    first, second = (start(sandbox, STACK).draws() for _ in range(2))
    assert first == second and len(set(first)) == 4


def test_a_self_check_starts_no_workers(start):
    code = "import joblib, os\ndef f(): return joblib.Parallel(2)([joblib.delayed(os.getpid)()])"
    with Sandbox(Setup(), load_server, confine=False) as sandbox:
        (worker,) = start(sandbox, code).f()
        assert worker == start.processes[0].child().meter.pid
        assert not psutil.Process(worker).children()


def test_what_is_loaded_follows_from_a_students_own_imports(sandbox, start):
    before = start(sandbox, LOADED).f()
    never_run = "def g():\n    import scipy.special, sqlite3, this\n"
    added = start(sandbox, LOADED + never_run).f() - before
    assert "scipy.special" in added and not added & {"sqlite3", "this"}
    assert start(sandbox, LOADED).f() == before


def test_idle_fork_servers_are_retired_and_their_time_is_counted():
    counted = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    others = set(psutil.Process().children(recursive=True))
    spent = {}
    with Sandbox(Setup(), load_server) as sandbox:
        for name in ("constants", "fft", "io", "linalg", "ndimage", "sparse", "special"):
            sandbox.spawn([f"scipy.{name}"]).close(want_status=True)
            ours = set(psutil.Process().children(recursive=True)) - others
            spent |= {process.pid: process.cpu_times().user for process in ours}
        assert len(sandbox._servers) == 6 < len(spent)
    counted = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - counted
    assert counted > 0.95 * sum(spent.values())
    assert not any(process.is_running() for process in ours)


@pytest.mark.quick
def test_the_courses_imports_are_preloaded_but_not_told_to_students(tmp_path):
    files = {
        "grading.yml": "seed: 1\nassignments: {a: {questions: {q: 1}}}",
        "solutions/a/a.py": "import units, jax\nfrom sklearn.svm import SVC\ndef f(): pass",
        "assignments/a/units.py": "import sqlite3",
        "tests/hidden/a/test_a.py": "import pytest, sympy, pandas as pd",
    }
    spec = spec_of(Course(write(tmp_path, files)).assignment("a"))
    assert spec.setup.imports == [*preload.modules_for_student(["pandas", "sklearn"]), "sqlite3"]
    assert not spec.public().setup.imports


def test_threadpoolctl_finds_no_pool_to_limit(sandbox, start):
    code = "import numpy, threadpoolctl\ndef f(): return threadpoolctl.threadpool_info()"
    assert start(sandbox, code).f() == []
