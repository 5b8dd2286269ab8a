"""What the gradebook hands out."""

import hashlib
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from autograder.errors import AutograderError
from autograder.files.submission import Origin, Submission
from autograder.result import Question, Result

Kind = Literal["mark", "override", "extension"]
State = Literal["queued", "grader_fault", "held", "to_mark", "final"]


class Identity(Struct, frozen=True, omit_defaults=True):
    """Who a student is, besides their id in the gradebook."""

    name: str = ""
    ids: tuple[str, ...] = ()  # others that they are known by: a student number, login or address
    lms: str = ""  # the kind of download that their id in the gradebook comes from


class LmsStatus(Struct, frozen=True, omit_defaults=True):
    """What the LMS's own list says about one student's work."""

    text: str = ""  # in the LMS's words, such as `Draft (not submitted)`
    has_work: bool | None = None  # None if the list does not say
    unsubmitted: bool = False  # the work is a draft, or was reopened
    modified: datetime | None = None  # when the work last changed
    deadline: datetime | None = None  # their extension, or their own due date
    unread: str = ""  # a date in their row that could not be read


class LaunchDates(Struct, frozen=True, omit_defaults=True):
    """What the student's latest LTI launch said. Each replaces its like in grading.yml."""

    due: datetime | None = None
    lock: datetime | None = None


class Enrolment(Struct, frozen=True, omit_defaults=True):
    """What downloads and rosters have said about one student in one assignment."""

    identity: Identity = Identity()
    status: LmsStatus | None = None
    unmatched_work: bool = False  # their latest download held work that matched no student
    launch: LaunchDates | None = None


class Acceptance(Struct):
    """Staff's decision that a result stands, in spite of its holds with this cause."""

    student: str
    attempt_id: int | None  # None if nothing was handed in
    cause: str
    made_by: str
    made_at: float


class Attempt(Struct):
    """One stored hand-in, with its newest result."""

    id: int
    student: str  # who handed it in
    digest: str  # of its files
    submitted_at: datetime | None
    members: list[str] = []
    origin: Origin = Origin()
    problem: str = ""  # why its files could not be unpacked
    result: Result | None = None  # raw; None until it is graded, or if read without results
    version: str = ""  # of the tests behind that result; empty if there is none to rely on
    sandboxed: bool = False
    graded_at: float | None = None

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
    id: int = 0  # its row; a later decision has a higher one
    digest: str = ""
    answer: str = ""
    made_by: str = ""
    made_at: float = 0.0

    @property
    def subject(self) -> tuple[Kind, str]:
        """What it decides. Each member of a group has an extension of their own."""
        return self.kind, self.student if self.kind == "extension" else self.question


class Grade(Struct):
    """One student's grade, with all that it was computed from."""

    student: str
    name: str
    result: Result  # with marks, overrides and the late penalty applied
    final: bool  # `state` says why not
    raw_score: float | None = None  # what the tests alone gave
    penalty: float = 0.0
    late: timedelta = timedelta()
    penalty_unknown: bool = False  # one is due, but the download does not say how late it was
    due: datetime | None = None  # before any extension
    deadline: datetime | None = None  # after them
    remarks: list[str] = []  # sentences for the student
    attempt: Attempt | None = None  # the one that counts
    attempts: list[Attempt] = []  # in the order received, teammates' included
    could_count: list[Attempt] = []  # all of them with `attempt: best`, else only the last
    marks: list[Mark] = []  # the whole history, oldest first
    acceptances: list[Acceptance] = []
    enrolment: Enrolment = Enrolment()

    @property
    def state(self) -> State:
        """`final`, or the first thing that the grade waits for."""
        if self.final:
            return "final"
        if self.result.status in ("queued", "grader_fault"):
            return self.result.status
        return "held" if self.result.holds else "to_mark"

    @property
    def held(self) -> list[str]:
        """The reason for each hold that staff have not accepted."""
        return [hold.reason for hold in self.result.holds]

    @property
    def total_overridden(self) -> bool:
        return any(mark.kind == "override" and not mark.question for mark in self.in_force)

    @property
    def absent(self) -> bool:
        """Whether nothing was handed in, and staff have given no score."""
        return not self.attempts and all(mark.score is None for mark in self.in_force)

    @property
    def newest(self) -> Attempt | None:
        return last(self.attempts) if self.attempts else None

    @property
    def origin(self) -> Origin:
        """What the LMS needs to take feedback, which it attaches to the newest hand-in."""
        return last(self.attempts).origin if self.attempts else Origin()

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
        latest = {mark.subject: mark for mark in self.marks}
        return [mark for mark in latest.values() if mark.score is not None or mark.until]

    def outdated(self, version: str) -> bool:
        """Whether it rests on other tests than these."""
        if self.total_overridden:
            return False
        return any(attempt.version not in ("", version) for attempt in self.could_count)

    def numbered(self, number: int | None) -> Attempt | None:
        """That attempt, or by default the one that counts."""
        if number is not None and not 1 <= number <= len(self.attempts):
            raise AutograderError(f"{self.student} has no attempt {number}")
        return self.attempt if number is None else self.attempts[number - 1]


def label(student: str, name: str) -> str:
    """How a student is shown: an LMS's bare number tells staff nothing."""
    return f"{name} ({student})" if name and name != student else student


def answer_key(question: Question) -> str:
    """What a mark is tied to: the written answer, and the figures that go with it."""
    figures = [f"\n[figure {hashlib.sha256(png).hexdigest()}]" for png in question.figures]
    return "".join([question.answer, *figures])


def mark_on(marks: Sequence[Mark], digest: str, question: Question) -> Mark | None:
    """The newest mark, or withdrawal of one, that was made on these files or on the same answer."""
    key = answer_key(question)
    for mark in reversed(marks):
        on_this_work = mark.digest == digest or mark.answer == key
        if mark.kind == "mark" and mark.question == question.name and on_this_work:
            return mark
    return None


def last(attempts: Sequence[Attempt]) -> Attempt:
    """The one received last, passing over any that is dated earlier than another."""
    newest, latest_date = attempts[0], None
    for attempt in attempts:
        date = attempt.submitted_at
        if date and latest_date and date < latest_date:
            continue
        newest, latest_date = attempt, date or latest_date
    return newest


class Packed(NamedTuple):
    """A hand-in as the gradebook stores it."""

    data: bytes  # its files
    digest: str
    problem: str  # why it has no files, if so
    submission: Submission


def pack(submission: Submission) -> Packed:
    try:
        files, problem = submission.read(), ""
    except AutograderError as error:
        files, problem = {}, str(error)
    data = msgspec.msgpack.encode(
        {path.encode("utf-8", "surrogatepass"): files[path] for path in sorted(files)}
    )
    digest = hashlib.sha256(data)
    digest.update(ascii(problem).encode())
    return Packed(data, digest.hexdigest(), problem, submission)
