"""Joins the notebook's test cells to the autograder. It holds no test and no answer.

The work is done in other processes, so an endless loop in an answer costs the kernel nothing.
"""

import importlib.util
import json
import os
import shutil
import site
import subprocess
import sys
import tempfile
import zipfile
from functools import cache
from pathlib import Path
from typing import Any

_HANDOUT = Path(__file__).resolve().parent
_FOLDER = _HANDOUT.parent
_NOT_THE_STUDENTS = {"handout", "graders", "tests", "__init__.py"}
_TEXT = {"PYTHONUTF8": "1", "PYTHONIOENCODING": "utf-8"}


def sealed_path(assignment: str) -> str:
    """The hidden checks, which only staff have."""
    return f"graders/{assignment}.bin"


def _in_nbgrader_autograde() -> bool:
    return os.environ.get("NBGRADER_EXECUTION") == "autograde"


def install() -> None:
    """Install the checker, unless it is there already or staff are grading."""
    grading = _in_nbgrader_autograde() or (_FOLDER / "graders").exists()
    if not (grading or importlib.util.find_spec("autograder")):
        command = ["-m", "pip", "install", "-q", "-r", "handout/requirements.txt"]
        if (done := _python(*command)).returncode:
            raise RuntimeError(done.stderr)
        site.main()


def check(question: str, assignment: str = "") -> None:
    """Fail unless the public checks pass on what the kernel has defined now."""
    if _in_nbgrader_autograde():  # they carry no points, and an error would cost them all
        return
    if (_FOLDER / sealed_path(assignment)).exists():
        passed, text = _question(assignment, question)["public"]
    else:
        from autograder.selfcheck.live import live_notebook

        shell = sys.modules["IPython"].get_ipython()
        notebook = live_notebook(shell.history_manager.input_hist_raw[1:], shell.user_ns)
        done = _python(__file__, question, given=notebook.decode("utf-8"))
        passed, text = done.returncode == 0, done.stdout or done.stderr
    if not passed:
        raise AssertionError(f"\n{text}")
    print(text.strip())


def score(assignment: str, question: str) -> float:
    """For nbgrader, which takes a test cell's value as its points."""
    found = _question(assignment, question)
    print(found["text"])
    return float(found["score"])


def hidden(assignment: str, question: str, number: int) -> None:
    """For otter, where each case passes or fails. The first to fail carries the feedback."""
    found = _question(assignment, question)
    if not (found["hidden"] and found["hidden"][number]):
        raise AssertionError(found["text"] if all(found["hidden"][:number]) else "See above.")


def _question(assignment: str, question: str) -> dict[str, Any]:
    try:
        return _grade(assignment)[question]
    except BaseException as fault:  # also nbgrader's interrupt, when the cell's time is up
        # An exception would be the student's zero. A dead kernel is reported to staff as an error.
        terminal = getattr(sys.stderr, "_original_stdstream_copy", 2)
        os.write(terminal, f"The grader failed in {_FOLDER}, so no score: {fault!r}\n".encode())
        os._exit(1)


@cache
def _grade(assignment: str) -> dict[str, Any]:
    places = [folder / sealed_path(assignment) for folder in (_FOLDER, *_FOLDER.parents)]
    if not (sealed := next(filter(Path.is_file, places), None)):
        raise FileNotFoundError(f"{sealed_path(assignment)} is not in the course's folder")

    def not_theirs(folder: str, names: list[str]) -> list[str]:
        ours = _NOT_THE_STUDENTS if Path(folder) == _FOLDER else ()
        return [name for name in names if name in ours or name.endswith(".zip")]

    with tempfile.TemporaryDirectory(prefix="autograder-") as scratch:
        with zipfile.ZipFile(sealed) as archive:
            archive.extractall(f"{scratch}/source")
        shutil.copytree(_FOLDER, f"{scratch}/submission", symlinks=True, ignore=not_theirs)
        os.mkdir(f"{scratch}/results")
        done = _python(f"{scratch}/source/examine.py", "--sandbox-if-possible")
        if done.returncode:
            raise RuntimeError(done.stderr[-2000:])
        return json.loads(Path(scratch, "results/results.json").read_bytes())["extra_data"]


def _python(*arguments: str, given: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [sys.executable, "-P", *arguments],
        input=given,
        cwd=_FOLDER,
        env=os.environ | _TEXT,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )


def _self_check(question: str) -> bool:
    from autograder.reports.terminal import print_result
    from autograder.selfcheck.handout_data import read_handout_data
    from autograder.selfcheck.run import self_check
    from autograder.selfcheck.work import with_helpers

    handout_data = read_handout_data(_HANDOUT)
    files = with_helpers({"live.py": sys.stdin.buffer.read()}, _FOLDER, handout_data.spec.outline)
    report = self_check(handout_data, files, [question])
    if all(c.verdict != "error" for found in report.result.questions for c in found.checks):
        report.result.notes = []  # they would be about cells that have since been mended
    report.result.file = ""
    print_result("", report.result, points=False)
    return report.passed


if __name__ == "__main__":
    sys.exit(0 if _self_check(sys.argv[1]) else 1)
