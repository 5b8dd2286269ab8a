"""Data files that a test and the student's code hand to each other while a pass is confirmed.

The two processes have a working folder each, so the files that the test names are copied across.
"""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from autograder.remote.file_copies import PLAIN_DATA, is_plain_data
from autograder.remote.in_sandbox import in_sandbox

_FILE_NAME = re.compile(r"""['"](?:\./)?((?:[\w-]+/)*[\w -]+\.\w+)['"]""")
_RUNS_WHAT_IT_READS = re.compile(r"pickle|joblib|dill|torch\.load|(?<![\w.])(eval|exec)\(")

Contents = dict[str, bytes | None]  # None for a file that is not there


def files_to_share(test: str, course_files: Collection[str]) -> list[str]:
    """The data files that a test names.

    The course's own files are left out, so that the student's code cannot replace them.
    """
    if _RUNS_WHAT_IT_READS.search(test):
        return []
    named = {name for name in _FILE_NAME.findall(test) if Path(name).suffix.lower() in PLAIN_DATA}
    return sorted(named.difference(course_files))


class SharedFiles:
    """Keeps a test's data files in step, on the confirming process's side."""

    def __init__(self, student: Any, names: list[str]) -> None:
        self._student, self._names = student, names
        self._last = _write_and_read(None, {}, names)

    def bring_into_step(self) -> None:
        """Send what the test has changed, and fetch the rest."""
        if not self._names:
            return
        here = _write_and_read(None, {}, self._names)
        changed = {name: data for name, data in here.items() if data != self._last[name]}
        there = in_sandbox(self._student, _write_and_read, changed, self._names)
        fetched = {name: there[name] for name in self._names if there[name] != here[name]}
        for name, data in fetched.items():
            if data is not None and not is_plain_data(Path(name), data):
                fetched[name] = None
        self._last = _write_and_read(None, fetched, self._names)


def _write_and_read(_: object, changed: Contents, names: list[str]) -> Contents:
    """Runs on either side."""
    for name, data in changed.items():
        if data is None:
            Path(name).unlink(missing_ok=True)
        else:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(data)
    return {name: Path(name).read_bytes() if Path(name).is_file() else None for name in names}
