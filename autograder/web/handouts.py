"""Each assignment's handout, built ahead of the first download and kept in memory.

A build runs in a process of its own. Unlike `autograder build` it leaves the course folder alone,
so that a student's download cannot change the version of the tests.
"""

import math
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from autograder.course.layout import Assignment, Course
from autograder.errors import AutograderError
from autograder.sandbox.client import python_command
from autograder.sandbox.setup import settle

BUILD_SECONDS = 300
RETRY_SECONDS = 60


@dataclass(frozen=True)
class _Built:
    """A handout's zip, or why it could not be built."""

    sources: object  # all that it was built from
    archive: bytes = b""
    problem: str = ""
    good_until: float = math.inf


class Handouts:
    """Builds and keeps each assignment's handout. Safe to share between threads."""

    def __init__(self) -> None:
        self._built: dict[str, _Built] = {}
        self._building: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def get(self, assignment: Assignment, patience: float) -> bytes | None:
        """The zip, built now if need be; None if another thread's build outlasts `patience`."""
        sources = _sources(assignment)
        built = self._current(assignment, sources)
        if not built:
            lock = self._building[assignment.name]
            if not lock.acquire(timeout=patience):
                return None
            try:
                built = self._current(assignment, sources) or _build(assignment, sources)
                self._built[assignment.name] = built
            finally:
                lock.release()
        if built.problem:
            raise AutograderError(f"Cannot build {assignment.name}'s handout. {built.problem}")
        return built.archive

    def _current(self, assignment: Assignment, sources: object) -> _Built | None:
        built = self._built.get(assignment.name)
        if built and built.sources == sources and time.time() < built.good_until:
            return built
        return None


def _sources(assignment: Assignment) -> object:
    lesson = assignment.solution_dir / "lesson.md"
    return assignment.version(), assignment.config, lesson.exists() and lesson.read_bytes()


def _build(assignment: Assignment, sources: object) -> _Built:
    with tempfile.TemporaryDirectory() as out:
        command = [*python_command(__name__), str(assignment.course.root), assignment.name, out]
        try:
            subprocess.run(command, capture_output=True, timeout=BUILD_SECONDS, check=True)
        except subprocess.CalledProcessError as error:
            problem = error.stderr.decode(errors="replace") or "The build was stopped."
        except subprocess.TimeoutExpired:
            problem = f"It took more than {BUILD_SECONDS} seconds."
        else:
            return _Built(sources, Path(out, f"{assignment.name}.zip").read_bytes())
    return _Built(sources, problem=problem, good_until=time.time() + RETRY_SECONDS)


def main() -> None:
    """The building process."""
    from autograder.authoring.handout import build_handout

    settle()
    root, name, out = sys.argv[1:]
    try:
        build_handout(Course(Path(root)).assignment(name), Path(out))
    except AutograderError as error:
        sys.exit(str(error))
