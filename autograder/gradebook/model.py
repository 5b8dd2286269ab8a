"""What the gradebook hands out."""

import hashlib
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal

import msgspec
from msgspec import Struct

from autograder.errors import AutograderError
from autograder.files.submission import Submission
from autograder.result import Result

Kind = Literal["mark", "override", "extension"]


class Attempt(Struct):
    id: int
    student: str  # who handed it in
    digest: str  # of its files
    submitted_at: datetime | None
    members: list[str] = []
    origin: dict[str, str] = {}
    problem: str = ""  # why its files could not be unpacked
    result: Result | None = None  # raw; None until it is graded, or if read without results
    version: str = ""  # of the tests behind that result; empty if there is none to rely on
    sandboxed: bool = False
    graded_before: bool = False

    def up_to_date(self, version: str, sandbox: bool) -> bool:
        return self.version == version and (self.sandboxed or not sandbox)


class Mark(Struct):
    """One decision by staff. A later one of the same kind and question takes its place."""

    kind: Kind
    student: str
    question: str = ""  # empty for an extension, and for an override of the total
    score: float | None = None  # None withdraws a mark or an override
    comment: str = ""  # a mark's is for the student; the others' is the reason, for staff
    until: str = ""  # an extension's deadline, or a length such as `2 days`; empty withdraws it
    attempt: int | None = None  # which one staff looked at, from 1; default: the one that counts
    # The gradebook fills in the rest.
    digest: str = ""
    answer: str = ""
    made_by: str = ""
    made_at: float = 0.0


class Grade(Struct):
    student: str
    name: str
    result: Result  # with marks, overrides and the late penalty applied
    final: bool  # false for a grader fault, an ungraded attempt or an unmarked question
    raw_score: float | None = None  # what the tests alone gave
    penalty: float = 0.0
    late: timedelta = timedelta()
    penalty_unknown: bool = False  # one is due, but the download does not say how late it was
    deadline: datetime | None = None  # this student's own
    remarks: list[str] = []  # sentences for the student
    attempt: Attempt | None = None  # the one that counts
    attempts: list[Attempt] = []  # in the order received, teammates' included
    marks: list[Mark] = []  # the whole history, oldest first

    @property
    def origin(self) -> dict[str, str]:
        """What the LMS needs to take feedback, which it attaches to the newest hand-in."""
        return last(self.attempts).origin if self.attempts else {}

    @property
    def number(self) -> int | None:
        """The place of `attempt` in `attempts`, from 1."""
        return self.attempts.index(self.attempt) + 1 if self.attempt else None

    @property
    def unmarked(self) -> list[str]:
        """The written questions that have no score."""
        return [q.name for q in self.result.questions if q.marked_by_staff and q.score is None]

    @property
    def in_force(self) -> list[Mark]:
        """Staff's decisions that have been neither replaced nor withdrawn."""
        latest = {(mark.kind, mark.question): mark for mark in self.marks}
        return [mark for mark in latest.values() if mark.score is not None or mark.until]

    def outdated(self, version: str) -> bool:
        """Whether it rests on other tests than these."""
        overridden = any(m.kind == "override" and not m.question for m in self.in_force)
        return bool(self.attempt and self.attempt.version not in ("", version) and not overridden)

    def numbered(self, number: int | None) -> Attempt | None:
        """That attempt, or by default the one that counts."""
        if number is not None and not 1 <= number <= len(self.attempts):
            raise AutograderError(f"{self.student} has no attempt {number}")
        return self.attempt if number is None else self.attempts[number - 1]


def last(attempts: Sequence[Attempt]) -> Attempt:
    """The one received last, passing over any that is dated earlier than another."""
    newest, latest_date = attempts[0], None
    for attempt in attempts:
        date = attempt.submitted_at
        if not (date and latest_date and date < latest_date):
            newest, latest_date = attempt, date or latest_date
    return newest


def pack(submission: Submission) -> tuple[bytes, str, str]:
    """Its files as the gradebook stores them, their digest, and why there are none, if so."""
    try:
        files, problem = submission.read(), ""
    except AutograderError as error:
        files, problem = {}, str(error)
    data = msgspec.msgpack.encode(
        {path.encode("utf-8", "surrogatepass"): files[path] for path in sorted(files)}
    )
    digest = hashlib.sha256(data)
    digest.update(ascii(problem).encode())
    return data, digest.hexdigest(), problem
