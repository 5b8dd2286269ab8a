"""Looks at an upload before it costs an attempt: is there work in it, and in how many files?

Nothing of the student's is run, but parsing is enough to exhaust a process. So it happens in one
of its own, with limits. An upload that passes a limit is taken unscreened, and the judges decide.
"""

import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path

from autograder.course.layout import Assignment, Course
from autograder.course.outline import Outline, outline_of
from autograder.errors import AutograderError
from autograder.files.submission import Files
from autograder.interop.notebook_tests import choose_notebook
from autograder.interop.notebook_tests.suite import read_suite
from autograder.loading.loader import load
from autograder.sandbox.client import python_command
from autograder.sandbox.setup import settle

CPU_SECONDS = 3
MEMORY_BYTES = 1 << 30
WAIT_SECONDS = 20  # for the uploads ahead


@dataclass(frozen=True)
class Screening:
    """What is in an upload. The default has nothing to object to."""

    problem: str = ""  # why there is nothing to grade
    answered: bool = True  # something differs from the starter code
    # Where files hold different answers: each of them, with those to leave out if it is meant.
    choices: dict[str, list[str]] = field(default_factory=dict)


class Screener:
    """The server's end of the screening process. Safe to share between threads."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def survey(self, assignment: Assignment, version: str, files: Files) -> Screening:
        if not self._lock.acquire(timeout=WAIT_SECONDS):
            return Screening()
        try:
            if not self._process or self._process.poll() is not None:
                self._start()
            assert self._process and self._process.stdin and self._process.stdout
            question = (assignment.course.root, assignment.name, version, files)
            pickle.dump(question, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):  # it died at a limit
            self._start()
            return Screening()
        finally:
            self._lock.release()

    def close(self) -> None:
        if self._process:
            self._process.kill()
            with suppress(OSError, ValueError):
                self._process.communicate()

    def _start(self) -> None:
        self.close()
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(python_command(__name__), stdin=pipe, stdout=pipe)


def main() -> None:
    """The screening process. It ends with its input, and so with the server."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    settle()
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            root, name, version, files = pickle.load(sys.stdin.buffer)
            pickle.dump(_survey(root, name, version, files), sys.stdout.buffer)
            sys.stdout.buffer.flush()


def _survey(root: Path, name: str, version: str, files: Files) -> Screening:
    try:
        look = _way_to_look(root, name, version)
    except AutograderError:  # the assignment is broken, which is no reason to refuse work
        return Screening()
    _end_after(CPU_SECONDS)
    try:
        return look(files)
    except AutograderError as error:
        return Screening(problem=str(error))
    except (MemoryError, RecursionError):
        return Screening()
    finally:
        _end_after(0)


def _end_after(cpu_seconds: float) -> None:
    """Have the system end this process, even inside a call to the parser. 0 cancels that."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, cpu_seconds)


@lru_cache(maxsize=64)
def _way_to_look(root: Path, name: str, version: str) -> Callable[[Files], Screening]:
    """`version` is here so that a change to the assignment makes it be read again."""
    assignment = Course(root).assignment(name)
    if assignment.config.imported_from:
        read_suite(assignment.hidden_dir)  # so that a fault in it is not taken for the student's
        return partial(_look_at_imported, assignment)
    return partial(_look_at_native, outline_of(assignment))


def _look_at_native(outline: Outline, files: Files) -> Screening:
    loaded = load(files, outline)
    survey = Screening(answered=loaded.answered)
    names = [loaded.program.file, *loaded.rivals]
    # A package has no one file to choose. Its second copies hold the score instead.
    if loaded.rivals and not outline.is_package and all(name in files for name in names):
        for name in names:
            file = loaded.hand_in.read(name)
            needed = [helper.name for helper in loaded.hand_in.helpers_of(file)] if file else []
            survey.choices[name] = [other for other in names if other not in (name, *needed)]
    return survey


def _look_at_imported(assignment: Assignment, files: Files) -> Screening:
    found = choose_notebook.survey(assignment, files)
    survey = Screening(answered=found.answered)
    names = [found.file, *found.rivals]
    # Where the work is several notebooks, there is no one file to choose either.
    if found.rivals and all(name in files for name in names):
        for name in names:
            survey.choices[name] = [other for other in names if other != name]
    return survey
