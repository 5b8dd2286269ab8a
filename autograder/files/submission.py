"""One hand-in, wherever it came from."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from msgspec import Struct

Files = dict[str, bytes]  # by relative path, with forward slashes


class Origin(Struct, frozen=True, omit_defaults=True):
    """What a download said about a hand-in, besides its files and time. The gradebook keeps it."""

    lms: str = ""  # the kind of download
    label: str = ""  # what the download calls the student, or their group
    place: str = ""  # tells apart the folders that work was graded from; empty for an archive
    clock: str = ""  # its time as the LMS showed it, where that has no zone
    prefix: str = ""  # how the name of a feedback file must start
    group: str = ""  # the download's own id for a group whose members a roster named
    was: str = ""  # the roster's id for the student, which they go by while they are missing
    typed: Literal["", "code", "unclear"] = ""  # text typed into the LMS stands in for a file
    # The rest is Canvas's.
    late: bool | None = None  # the verdict in its zip, which has no times
    upload: str = ""  # the id of the first attachment
    address: str = ""  # of the assignment that it was pulled from
    attempt: int | None = None  # the student's newest, when it was pulled
    lms_deducts: bool = False  # it is late there, and the course has a late policy


@dataclass(frozen=True)
class Submission:
    """One hand-in. A student who resubmitted has several, oldest first."""

    student: str  # unique in the class, and the same from one download to the next
    read: Callable[[], Files]  # called when needed, so memory stays flat; AutograderError if bad
    name: str = ""
    submitted_at: datetime | None = None  # with a zone; never guessed from a file's date
    members: tuple[str, ...] = ()  # other students who share this hand-in
    origin: Origin = Origin()


def write_files(folder: Path, files: Files) -> None:
    """Write files whose names are trusted."""
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
