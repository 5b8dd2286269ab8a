"""The files that a suite reads and writes.

It works in a private copy of the assignment's public files, so that nothing it writes reaches the
next student, another judge or the course.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from autograder.checks.spec import GradingSpec
from autograder.checks.suite_modules import is_library
from autograder.sandbox.workspace import lay_out, remove

_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/", sys.prefix, sys.base_prefix)
_watching: list["SuiteFolder"] = []


class SuiteFolder:
    """A working folder and temporary folders, made inside the private folder `temporary`."""

    def __init__(self, spec: GradingSpec, temporary: str) -> None:
        self._ours = temporary
        folder = tempfile.mkdtemp(prefix="suite-", dir=temporary)
        self.has_read_hidden_files = False  # any data that students lack, since the last reset
        self.for_pytest = os.path.join(folder, "pytest")
        self._spec, self._folder = spec, folder
        self._work, self._temporary = os.path.join(folder, "work"), os.path.join(folder, "tmp")
        self._as_laid_out: list[tuple[str, int]] | None = None
        _install_hook()

    def reset(self) -> None:
        """Make the folders as new, and change to the working folder."""
        self.has_read_hidden_files = False
        if _listing(self._folder) != self._as_laid_out:
            os.chdir(self._folder)
            for entry in os.listdir(self._folder):
                remove(os.path.join(self._folder, entry))
            for folder in (self._work, self._temporary, self.for_pytest):
                os.makedirs(folder, exist_ok=True)
            lay_out(self._spec.setup.given, self._work, link_large=os.name == "posix")
            for name in self._spec.setup.given:
                path = os.path.join(self._work, name)
                if not os.path.islink(path):
                    os.utime(path, (1e9, 1e9))  # so that the quickest write shows
            self._as_laid_out = _listing(self._folder)
        os.chdir(self._work)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """The time in which the suite's code runs."""
        usual, tempfile.tempdir = tempfile.tempdir, self._temporary
        _watching.append(self)
        try:
            yield
        finally:
            _watching.pop()
            tempfile.tempdir = usual

    def opened(self, path: str, writes: bool) -> None:
        """Note a read of hidden data, and refuse a write into the course."""
        if is_library(path) or "__pycache__" in path or (path.endswith(".py") and not writes):
            return
        spec = self._spec
        if writes:
            path = os.path.realpath(path)
        if _lies_in(path, self._ours):
            return
        in_course = _lies_in(path, spec.root)
        is_cache = f"{os.sep}." in path.removeprefix(spec.root)  # the course may be a home folder
        if writes and in_course and not is_cache:
            raise PermissionError(
                f"A test may not write to {os.path.relpath(path, spec.root)}, where the next "
                "student's run would find it. Write to `tmp_path`, or to the working folder."
            )
        is_data = in_course or not path.startswith(_SYSTEM)
        if not writes and is_data and not _lies_in(path, spec.public_dir):
            self.has_read_hidden_files = True


def _lies_in(path: str, folder: str) -> bool:
    return path.startswith(os.path.join(folder, ""))


def _listing(folder: str) -> list[tuple[str, int]]:
    """All that lies below a folder, with each file's time of change."""
    found = []
    if not os.access(folder, os.R_OK | os.X_OK):  # a test has locked it
        return [(folder, -1)]
    for entry in os.scandir(folder):
        if entry.is_dir(follow_symlinks=False):
            found += [(entry.path, 0), *_listing(entry.path)]
        else:
            found.append((entry.path, entry.stat(follow_symlinks=False).st_mtime_ns))
    return found


@cache
def _install_hook() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and _watching and not isinstance(arguments[0], int):
        path, _, flags = arguments
        writes = bool(flags & (os.O_WRONLY | os.O_RDWR))
        _watching[-1].opened(os.path.abspath(os.fsdecode(path)), writes)
