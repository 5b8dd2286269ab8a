"""Only what a student's code itself does counts against its limits."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import results, write

from autograder.remote.launch import load_server
from autograder.sandbox.client import Died, Sandbox
from autograder.sandbox.setup import Setup

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox is Linux's")
BUSY = """
import os, threading, time
def spin(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: pass
"""


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox(Setup(disk_mb=2), load_server) as sandbox:
        yield sandbox


def test_handed_in_files_are_free_and_written_ones_are_not(sandbox, start):
    files = {f"data/{n}.txt": b"x" for n in range(2100)} | {"large.bin": bytes(5 << 20)}
    code = BUSY + (
        "def f(count):\n"
        "    for n in range(count): open(str(n), 'wb').write(bytes(1 << 20))\n"
        "    spin(0.3 + count)\n"
        "    return len(os.listdir('data')), os.path.getsize('large.bin')"
    )
    module = start(sandbox, code, files)
    assert module.f(0) == (2100, 5 << 20)
    with pytest.raises(Died, match="2 MB of files"):
        module.f(4)


def test_as_many_files_may_be_open_as_on_a_laptop(sandbox, start):
    code = "def f(count):\n    return len([open('data.txt') for _ in range(count)])"
    module = start(sandbox, code, {"data.txt": b"x"})
    assert module.f(1000) == 1000
    with pytest.raises(OSError, match="Too many open files"):
        module.f(1100)


def test_no_handed_in_file_lands_outside_the_working_folder(sandbox, tmp_path):
    files = dict.fromkeys(["../../out", str(tmp_path / "out"), "a\0", "a", "a/b", "x" * 999], b"")
    child = sandbox.spawn(files=files)
    assert os.listdir(child.meter.scratch) == ["a"]
    assert not os.listdir(tmp_path) and not os.path.exists(f"{sandbox.folder}/root/out")
    child.close()


def test_a_thread_that_waits_for_a_processor_is_not_asleep(sandbox, start):
    code = (
        BUSY + "def f():\n    t = threading.Thread(target=spin, args=(0.2,)); t.start(); t.join()"
    )
    core = {min(os.sched_getaffinity(0))}
    modules = [start(sandbox, code, seconds=0.6) for _ in range(8)]
    for process in start.processes:
        os.sched_setaffinity(process.child().meter.pid, core)
    with ThreadPoolExecutor(8) as pool:  # on one core, each takes 1.6 s by the clock
        assert list(pool.map(lambda module: module.f(), modules)) == [None] * 8


@pytest.mark.parametrize("fills", ["before", "during"])
def test_a_full_temporary_folder_is_never_a_students_zero(tmp_path, fills):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-m", "true"]).returncode:
        pytest.skip("a small file system cannot be mounted here")
    small = tmp_path / "small"
    right = (
        "def f():\n    with open('notes', 'w') as file:\n        return file.write('x' * 10**6)\n"
    )
    suite = f"""
        import contextlib, os

        def test_f(student):
            if student.is_kim() and {fills == "during"}:
                with contextlib.suppress(OSError), open("{small}/filler", "wb") as file:
                    file.write(bytes(41 << 20))
            assert student.f() == 10**6
    """
    files = {
        "solutions/a/a.py": right + "def is_kim(): return False",
        "tests/hidden/a/test_a.py": suite,
    }
    files |= {"grading.yml": "seed: 1\nassignments: {a: {questions: {q: 1}}}"}
    course = write(
        tmp_path / "course", files | {"class/kim.py": right + "def is_kim(): return True"}
    )
    small.mkdir()
    size = "2m" if fills == "before" else "40m"
    script = (
        f'mount -t tmpfs -o size={size} none ../small && "$0" -m autograder grade a class --out out'
    )
    done = subprocess.run(
        ["unshare", "-m", "sh", "-c", script, sys.executable],
        cwd=course,
        env=os.environ | {"TMPDIR": str(small), "COLUMNS": "300"},
        capture_output=True,
        text=True,
    )
    output = done.stdout + done.stderr
    assert "Traceback" not in output, output
    if fills == "before":
        assert done.returncode and "too little room" in output, output
    else:  # a second judge takes over, and Python gives it the next temporary folder
        assert results(course / "out")["kim"]["score"] == 1, output
