"""Both of the bundle's scripts, as root, in a root folder of their own, with Landlock denied."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
from interop.bundle_sample import LATE, PARTLY, RIGHT, SECRETS, make_course
from support import autograder, write

# The machine's folders are bound read-only, and only for this process tree.
ENTER = """\
set -e
for top in /*; do
    case $top in /tmp | /autograder | /sys) continue ;; esac
    if [ -L "$top" ]; then cp -Pn "$top" . || true
    elif [ -d "$top" ]; then
        mkdir -p ".$top"; mount --rbind "$top" ".$top"; mount -o remount,bind,ro ".$top"
    fi
done
exec chroot . "$@"
"""
NO_LANDLOCK = """\
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
for call in (444, 445, 446, "unshare"):
    rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), call)
rules.load()
os.execv(sys.argv[1], sys.argv[1:])
"""
QUICKER = {"PIP_COMPILE": "false", "PYTHONDONTWRITEBYTECODE": ""}  # compile only what is imported


class Container:
    def __init__(self, root):
        self.root, self.home, self.watch = root, root / "autograder", False
        self.path = f"{sys.base_prefix}/bin:/usr/sbin:/usr/bin:/sbin:/bin"

    def run(self, *command):
        """Keeps what it printed, and the peak memory of its processes."""
        with (self.root / "stdout").open("w+", encoding="utf-8") as log:
            process = psutil.Popen(
                ["unshare", "--mount", "bash", "-c", ENTER, "enter", *command],
                cwd=self.root, env=os.environ | QUICKER | {"PATH": self.path, "TMPDIR": "/tmp"}, stdout=log, stderr=log,
            )  # fmt: skip
            self.peak = 0
            while process.poll() is None:
                with suppress(psutil.Error):
                    tree = process.children(recursive=True) if self.watch else []
                    self.peak = max(self.peak, sum(p.memory_full_info().pss for p in tree))
                time.sleep(0.03)
            log.seek(0)
            self.stdout = log.read()
        assert process.returncode == 0, self.stdout

    def grade(self, files, handed_in="2027-03-01T10:00:00.365935-08:00", **user):
        for folder in ("submission", "results"):
            shutil.rmtree(self.home / folder, ignore_errors=True)
            (self.home / folder).mkdir()
        write(self.home / "submission", files)
        about = {"created_at": handed_in, "users": [{"email": "ada@example.edu", "id": 1} | user]}
        about["assignment"] = {"due_date": "2027-03-02T00:00:00.000000-08:00"}
        write(self.home, {"submission_metadata.json": json.dumps(about)})
        self.run("/autograder/venv/bin/python", "-c", NO_LANDLOCK, "/autograder/run_autograder")
        results = json.loads((self.home / "results/results.json").read_bytes())
        assert results["output_format"] == "text" and results["stdout_visibility"] == "hidden"
        return results


@pytest.fixture
def container(tmp_path):
    if not shutil.which("unshare") or subprocess.run(["unshare", "--mount", "true"]).returncode:
        pytest.skip("Gradescope's layout needs root, and a mount namespace")
    course = make_course(tmp_path / "course", LATE)
    autograder("build", "stats", "--for", "gradescope", "--out", tmp_path, cwd=course)
    made = Container(tmp_path / "root")
    (made.root / "tmp").mkdir(parents=True)
    shutil.unpack_archive(tmp_path / "stats-gradescope.zip", made.home / "source")
    os.chmod(shutil.copy(made.home / "source/run_autograder", made.home), 0o755)
    made.run("bash", "/autograder/source/setup.sh")
    yield made
    shutil.rmtree(made.home / "venv")


def test_gradescope(container):
    """One test, because the image takes a while to build."""
    prying = PARTLY + (
        "def center(x):\n"
        "    print('<script>\\x00\\ud800')\n"
        "    try: open('/autograder/source/course/grading.yml')\n"
        "    except OSError: raise ValueError(f'<b>refused</b> {x.shape}')\n"
    )
    results = container.grade({"stats (1).py": prying})
    assert "Isolation: chroot" in container.stdout
    assert [(t["name"], t["visibility"], t.get("score")) for t in results["tests"]] == [
        ("center: public checks", "visible", None),
        ("center", "after_published", 0),
        ("norm", "after_published", 0.4333),
        ("why", "after_published", None),
    ]
    public, _, norm, why = (test["output"] for test in results["tests"])
    assert results["score"] == 0.4333 and results["test_output_format"] == "text"
    assert "<b>refused</b> (2, 2)" in public and "secret table" not in public
    assert "Negative entries cancel" in norm and "<b>Because</b>" in why
    assert "(5, 3)" in container.stdout  # a hidden input's shape, for staff alone
    assert not [text for text in (*SECRETS, "(5, 3)", "u0000") if text in json.dumps(results)]

    late = "2027-03-05T23:30:00.000000+00:00"  # the second day, in Paris
    assert container.grade({"a.py": RIGHT}, late)["score"] == 2.3
    assert container.grade({"a.py": RIGHT}, late, email="Ext@example.edu")["score"] == 4.3
    moved = {"due_date": "2027-03-05T23:00:00.000000-08:00"}
    assert container.grade({"a.py": RIGHT}, late, assignment=moved)["score"] == 4.3

    results = container.grade({"stats.pdf": b"%PDF"})
    assert results["score"] == 0 and "could not be read" in results["output"]

    container.watch = True
    greedy = RIGHT + (
        "def norm(x):\n"
        "    held = np.ones(200 << 17)\n"
        "    __import__('time').sleep(1)\n"  # so that the sampling cannot miss these 200 MB
        "    return len([np.ones(2**21) for _ in range(60)])\n"  # 1 GB
    )
    assert container.grade({"stats.py": greedy})["score"] == 3
    assert 200 << 20 < container.peak < 768 << 20

    write(container.home, {"source/course/tests/hidden/stats/test_stats.py": "import absent"})
    assert "NOT YOUR GRADE" in container.grade({"stats.py": RIGHT})["output"]
    assert "absent" in container.stdout and "GRADER FAULT" in container.stdout
    write(container.home, {"source/examine.py": "import os; os.kill(os.getpid(), 9)"})
    assert "NOT YOUR GRADE" in container.grade({"stats.py": RIGHT})["output"]
