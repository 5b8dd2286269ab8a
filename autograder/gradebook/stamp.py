"""Tells that an output folder is still right, without loading the database layer or a judge."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from autograder.course.layout import Assignment
from autograder.files.submission import Submission
from autograder.gradebook.location import locate

NAME = ".graded.json"
_PACKAGE = Path(__file__).parents[1]


class Stamp(msgspec.Struct):
    tests: tuple[str, bool]  # their version, and whether the sandbox was on
    submissions: list[str]
    state: str  # of all else that the outputs depend on, and of the outputs themselves
    summary: str  # what the run printed


def _fingerprint(*things: object) -> str:
    return hashlib.sha256(ascii(things).encode()).hexdigest()[:32]


def of_submissions(
    submissions: Iterable[Submission], digests: Iterable[str], *more: object
) -> list[str]:
    """A fingerprint of each, and a last one of `more`."""
    each = zip(submissions, digests, strict=True)
    facts = [(s.student, s.name, s.submitted_at, s.members, s.origin, d) for s, d in each]
    return [_fingerprint(fact) for fact in (*facts, more)]


def read(out: Path, tests: tuple[str, bool]) -> Stamp | None:
    with suppress(OSError, msgspec.DecodeError):
        stamp = msgspec.json.decode((out / NAME).read_bytes(), type=Stamp)
        if stamp.tests == tests:
            return stamp
    return None


def write(out: Path, stamp: Stamp) -> None:
    (out / NAME).write_bytes(msgspec.json.encode(stamp))


def holds(stamp: Stamp, assignment: Assignment, out: Path) -> bool:
    with suppress(OSError, sqlite3.Error):
        return stamp.state == state(assignment, out, _revision(assignment))
    return False


def state(assignment: Assignment, out: Path, revision: int | None) -> str:
    names = ["grades.csv", "results.json", "report.html"]
    names += [f"feedback/{name}" for name in sorted(os.listdir(out / "feedback"))]
    paths = [f"{out}/{name}" for name in names]
    for part in ("course", "gradebook", "reports", "reports/templates"):  # an upgrade changes these
        paths += sorted(entry.path for entry in os.scandir(_PACKAGE / part) if entry.is_file())
    files = [(s.st_size, s.st_mtime_ns) for s in map(os.stat, paths)]
    return _fingerprint(assignment.name, assignment.course.config, revision, names, files)


def _revision(assignment: Assignment) -> int | None:
    location = locate(assignment.course)
    if isinstance(location, str):
        from autograder.gradebook.database import Gradebook

        with Gradebook(assignment.course) as book:
            return book.revision(assignment)
    with closing(sqlite3.connect(f"{location.as_uri()}?mode=rw", uri=True)) as connection:
        query = "SELECT max(revision) FROM assignments WHERE name = ?"
        return connection.execute(query, [assignment.name]).fetchone()[0]
