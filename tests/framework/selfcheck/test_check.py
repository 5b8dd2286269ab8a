import json
import os
import signal
import subprocess
import sys
import zlib

import msgspec
import pytest
from msgspec.structs import replace
from support import autograder, notebook, write

from autograder.selfcheck.environment import Environment
from autograder.selfcheck.handout_data import FILE, read_handout_data

NOT_UNIX = """
    import os, select, signal, socket, sys
    import numpy.random, psutil, subprocess, _pytest.faulthandler, _pytest.terminal  # these adapt
    import shutil
    shutil._use_fd_functions, shutil._rmtree_impl = False, shutil._rmtree_unsafe  # as on Windows
    for name in "fcntl grp pwd pty resource termios tty pyseccomp py_landlock".split():
        sys.modules[name] = None
    for module, names in {
        os: "fork forkpty setsid killpg sched_getaffinity wait4 mkfifo O_NOFOLLOW O_NONBLOCK",
        signal: "SIGALRM SIGVTALRM SIGCHLD SIGXCPU setitimer alarm",
        socket: "AF_UNIX send_fds recv_fds",
        select: "poll epoll",
    }.items():
        for name in names.split():
            vars(module).pop(name, None)
    open(os.path.join(os.path.dirname(__file__), f"ran-{os.getpid()}"), "wb").close()
"""


def test_unwritten_is_shown_apart_from_wrong(handout, built):
    output = autograder("check", cwd=handout, status=1)
    assert "Not written yet" in output and "Wrong" not in output
    assert "Hidden checks also count" in output
    output = autograder("check", built / "submissions/ben.py", cwd=handout, status=1, env={"FORCE_COLOR": "1"})  # fmt: skip
    assert "\x1b[1;32m✓ average" in output and "\x1b[1;31m✗ spikes" in output
    assert "A sudden drop is a spike too" in output


def test_a_mistake_is_named_only_where_it_was_made(handout, right):
    write(handout, {"smoothing.py": right.replace(".mean(axis=1)", ".sum(axis=1)")})
    report = json.loads(autograder("check", "--json", cwd=handout, status=1))
    average, spikes = report["result"]["questions"]
    assert average["diagnosis"] == "A sum, not a mean." != spikes["diagnosis"]
    assert spikes["caused_by"] == ["average"]


def test_one_question(handout, built):
    renamed = (built / "submissions/ben.py").read_bytes()
    write(handout, {"smoothing (2).py": renamed})
    output = autograder("check", "average", cwd=handout)
    assert "File: smoothing (2).py" in output and "spikes" not in output
    assert "Did you mean 'spikes'" in autograder("check", "-q", "spike", cwd=handout, status=1)


def test_a_named_file_is_taken_with_its_helpers_and_without_its_rivals(handout, right):
    mine = notebook(
        "from tools.windows import moving_average",
        "import given\nOFF = int(open('off.txt').read())",
        "def count_spikes(signal, width, limit):\n    return given.ONE + OFF",
        "print('an experiment', name)",
    )
    write(handout, {"smoothing.py": right, "mine.ipynb": mine, "off.txt": "6"})
    write(handout, {"tools/windows.py": right.partition("def count")[0]})
    output = autograder("check", "mine.ipynb", cwd=handout, status=1)
    assert "File: mine.ipynb" in output and "The result is 7, but should be 2" in output
    assert "an experiment" in output and "tools/windows.py: hand that in too" in output


@pytest.mark.parametrize("code_page", ["cp949", "cp1252"])
def test_an_endless_loop_without_unix_under_a_legacy_code_page(handout, right, tmp_path, code_page):
    site = write(tmp_path / "site", {"sitecustomize.py": NOT_UNIX})
    loop = "def count_spikes(*_):\n    print('급등')\n    for _ in range(10**9): pass\n"
    source = f"# 이동 평균\n{right.partition('def count')[0]}{loop}"
    write(handout, {"smoothing.py": source.replace("\n", "\r\n").encode("cp949")})
    legacy = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    legacy |= {"PYTHONIOENCODING": code_page, "PYTHONPATH": str(site)}
    output = autograder("check", cwd=handout.rename(tmp_path / "work"), status=1, env=legacy)
    assert "+ average  Passed" in output and "a loop that never ends" in output
    assert len(list(site.glob("ran-*"))) >= 2  # the student's process went without Unix too


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"given.py": "ONE = 2"}, "given.py is changed or missing"),
        ({"test_public.py": "def test_mine(): pass"}, "is gone"),
        ({"checker/recorded.bin": "junk"}, "damaged, or is for another version"),
        ({"smoothing.py": "", "smoothing.ipynb": "{"}, "could not be read"),
    ],
)
def test_a_damaged_handout_never_passes(handout, right, files, message):
    write(handout, {"smoothing.py": right} | files)
    assert message in autograder("check", cwd=handout, status=1)


def test_outside_a_handout(tmp_path, built):
    assert "not a handout's folder" in autograder("check", cwd=tmp_path, status=1)
    output = autograder("check", built / "submissions/ada.py", cwd=built / "assignments/smoothing")
    assert "2 of 2 public checks passed" in output


def test_watch_checks_again_after_a_save(handout, right):
    process = subprocess.Popen(
        [sys.executable, "-m", "autograder", "check", "--watch"],
        cwd=handout, env=os.environ | {"PYTHONUNBUFFERED": "1"}, encoding="utf-8",
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        preexec_fn=lambda: (signal.signal(signal.SIGINT, signal.SIG_DFL), signal.alarm(120)),
    )  # fmt: skip

    def one_run():
        lines = []
        while (line := process.stdout.readline()) and "Watching" not in line:
            lines.append(line)
        return "".join(lines)

    with process:
        try:
            assert "0 of 2" in one_run()
            write(handout.parent, {"draft.py": right})
            (handout.parent / "draft.py").replace(handout / "smoothing.py")
            assert "2 of 2" in one_run()
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_it_says_where_the_students_versions_differ(handout, right):
    write(handout, {"smoothing.py": f"import hypothesis\n{right}"})
    assert "grader has" not in autograder("check", cwd=handout)
    data = read_handout_data(handout)
    graders = Environment("3.99", {"numpy": ("numpy", "1.0")}, ["numpy"])
    version = (handout / FILE).read_bytes().partition(b"\n")[0]
    packed = zlib.compress(msgspec.msgpack.encode(replace(data, environment=graders)))
    (handout / FILE).write_bytes(version + b"\n" + packed)
    output = autograder("check", cwd=handout)
    assert (
        "the grader has Python 3.99, numpy 1.0" in output and "does not have hypothesis" in output
    )


def test_passing_checks_do_not_hide_an_answer_that_failed_to_load(tmp_path):
    solution = "def f():\n    return 1\ndef g():\n    return 2\n"
    test = "import pytest\n@pytest.mark.question('{0}')\ndef test_{0}(student):\n    assert student.{0}()\n"
    files = {
        "grading.yml": "seed: long-enough-to-be-secret\nassignments: {a: {questions: {f: 1, g: 1}}}",
        "solutions/a/a.py": solution,
        "assignments/a/test_public.py": test.format("f") + "    assert student.f() == 1\n",
        "tests/hidden/a/test_a.py": test.format("f") + test.format("g"),
        "mine.py": solution.replace("return 2", "return (2"),
    }
    write(tmp_path, files)
    output = autograder("check", tmp_path / "mine.py", cwd=tmp_path / "assignments/a", status=1)
    assert "1 of 1 public checks passed" in output and "Failed to load: g." in output
