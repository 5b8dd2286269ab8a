"""A real scheduler and worker processes, on loopback."""

import time
from concurrent.futures import ThreadPoolExecutor

import distributed
import psutil
from support import autograder, grade, write

COURSE = {
    "grading.yml": "seed: 3\nassignments: {a: {questions: {q: 1}}}",
    "solutions/a/a.py": "def f(x):\n    return x + float(open('data.txt').read())",
    "solutions/a/mistakes/m.py": '"Nothing added."\ndef f(x):\n    return x',
    "assignments/a/data.txt": "2",
    "tests/hidden/a/test_a.py": """
        import pytest
        from autograder import assert_close

        @pytest.mark.question("q")
        def test_f(student, reference, rng):
            x = rng.normal(size=3)
            assert_close(student.f(x), reference.f(x))
    """,
}
CLASS = {
    f"s{n:02}.py": f"import time\ndef f(x):\n    time.sleep(0.1)\n    return x + {n % 3}"
    for n in range(30)
}


def test_scores_equal_a_local_run_though_a_worker_is_killed(tmp_path):
    local = grade(write(tmp_path / "local", COURSE), "a", CLASS, "--jobs", 4)[0]
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        ThreadPoolExecutor() as background,
    ):
        course = write(tmp_path / "remote", COURSE)
        run = background.submit(grade, course, "a", CLASS, "--cluster", cluster.scheduler_address)
        scheduler, nanny = cluster.scheduler, cluster.workers[0]
        while not run.done() and not (
            scheduler.n_tasks > 5 and scheduler.workers[nanny.worker_address].processing
        ):
            time.sleep(0.01)
        assert not run.done(), run.result()
        psutil.Process(nanny.pid).kill()
        remote = run.result()[0]
    assert remote == local
    assert local["s00"]["questions"][0]["diagnosis"] == "Nothing added."
    assert local["s02"]["score"] == 1 and local["s02"]["isolation"] != "none"


def test_a_bad_address(tmp_path):
    write(tmp_path, COURSE | {"class/a.py": ""})
    arguments = ("grade", "a", "class", "--out", "out", "--cluster", "nonsense://127.0.0.1:1")
    assert "No Dask scheduler" in autograder(*arguments, cwd=tmp_path, status=1)
