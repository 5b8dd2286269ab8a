"""One hand-in, wherever it came from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

Files = dict[str, bytes]  # by relative path, with forward slashes


@dataclass(frozen=True)
class Submission:
    """One hand-in. A student who resubmitted has several, oldest first.

    `origin` is what the download said besides. The gradebook keeps it. Each key is optional:

    lms           the kind of download
    prefix        how the name of a feedback file must start
    late          Canvas's verdict, as its zip has no times: `yes` or `no`
    group         the download's own id for a group whose members a roster named
    was           the roster's id for the student, which they go by while they are missing
    name STUDENT  what the download calls that student, or their group
    ids STUDENT   what else they are known by, with tabs between
    """

    student: str  # unique in the class, and the same from one download to the next
    read: Callable[[], Files]  # called when needed, so memory stays flat; AutograderError if bad
    name: str = ""
    submitted_at: datetime | None = None  # with a zone; never guessed from a file's date
    members: tuple[str, ...] = ()  # other students who share this hand-in
    origin: dict[str, str] = field(default_factory=dict)
