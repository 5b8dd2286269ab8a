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
from typing import Any, NoReturn

_HANDOUT = Path(__file__).resolve().parent
_FOLDER = _HANDOUT.parent
_NOT_THE_STUDENTS = {"handout", "graders", "tests", "__init__.py"}
_ACCEPT = "AUTOGRADER_ACCEPT"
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
        done = _python("-m", "pip", "install", "-q", "-r", "handout/requirements.txt")
        if done.returncode:
            raise RuntimeError(done.stderr)
        site.main()


def check(question: str, assignment: str = "") -> None:
    """Fail unless the public checks pass on what the kernel has defined now."""
    if _in_nbgrader_autograde():  # they carry no points, and an error would cost them all
        return
    if (_FOLDER / sealed_path(assignment)).exists():
        found = _question(assignment, question)
        passed, text = found["passed_public"], found["advice"]
    else:
        passed, text = _check_kernel(question)
    if not passed:
        raise AssertionError(f"\n{text}")
    print(text.strip())


def score(assignment: str, question: str) -> float:
    """Grade one question. For nbgrader, which takes a test cell's value as its points."""
    found = _question(assignment, question)
    print(found["text"])
    return float(found["score"])


def hidden(assignment: str, question: str, number: int) -> None:
    """Report one hidden check.

    For otter, where each case passes or fails. The first to fail carries the feedback.
    """
    found = _question(assignment, question)
    if not (found["hidden"] and found["hidden"][number]):
        raise AssertionError(found["text"] if all(found["hidden"][:number]) else "See above.")


def _question(assignment: str, question: str) -> dict[str, Any]:
    """What examine.py found for this question."""
    try:
        found = _grade(assignment)
        facts = found["questions"][question]
    except BaseException as fault:  # also nbgrader's interrupt, when the cell's time is up
        _give_no_score(f"The grader failed in {_FOLDER}, so no score: {fault!r}")
    if found["held"] and not os.environ.get(_ACCEPT):
        _give_no_score(
            f"The score in {_FOLDER} is held. {' '.join(found['held'])} "
            f"To let it stand, grade this student again with {_ACCEPT}=1 set."
        )
    return facts


def _give_no_score(reason: str) -> NoReturn:
    """An exception would be the student's zero. A dead kernel is reported to staff as an error."""
    _tell_staff(reason)
    os._exit(1)


def _tell_staff(text: str) -> None:
    """Write to the tool's own terminal, past the kernel's capture of standard error."""
    os.write(getattr(sys.stderr, "_original_stdstream_copy", 2), f"{text}\n".encode())


@cache
def _grade(assignment: str) -> dict[str, Any]:
    """Grade the saved notebook, once for all of its test cells."""
    places = [folder / sealed_path(assignment) for folder in (_FOLDER, *_FOLDER.parents)]
    sealed = next(filter(Path.is_file, places), None)
    if not sealed:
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
        found = json.loads(Path(scratch, "results/results.json").read_bytes())["extra_data"]
    if found["isolation"] == "none":
        _tell_staff(f"{_FOLDER} was graded without the sandbox. `autograder doctor` says why.")
    return found


def _python(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [sys.executable, "-P", *arguments],
        stdin=subprocess.DEVNULL,
        cwd=_FOLDER,
        env=os.environ | _TEXT,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )


def _check_kernel(question: str) -> tuple[bool, str]:
    """Run the public checks on the kernel's variables. Returns whether they pass, and the text."""
    from autograder.reports.terminal import question_text
    from autograder.selfcheck.live import check_kernel

    namespace = sys.modules["IPython"].get_ipython().user_ns
    report = check_kernel(namespace, _HANDOUT, _FOLDER, [question])
    texts = [question_text(found) for found in report.result.questions]
    return report.passed, "\n".join([*report.result.notes, *texts, report.result.reason])
