"""What grading one submission found. Every report, export and stored record starts here."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

Status = Literal["graded", "missing", "unreadable", "grader_fault", "queued"]
Isolation = Literal["landlock", "chroot", "none"]
Verdict = Literal[
    "passed",
    "wrong",
    "not_written",
    "error",  # the student's code raised
    "timeout",
    "over_limit",  # memory, disk, threads or the size of an answer
    "crashed",
    "not_run",  # its question had already stopped
]

Cause = Literal[
    "sandbox_refused",  # the sandbox refused something that works on a laptop
    "missing_package",
    "other_version",  # valid in another supported version of Python or numpy
    "given_up",  # a top-level statement passed a limit
    "two_files",  # they hold different answers
    "answer_in_markdown",
    "damaged_file",
    "unconfirmed",  # an imported test passed only beside the student's code
    "cells_unmatched",  # an imported notebook's answers are not where they were expected
    # The gradebook finds the rest.
    "unmatched_work",  # a zero, while work in the download matches no student
    "not_submitted",  # the LMS lists the work as a draft, reopened or removed
    "not_downloaded",  # the LMS lists work that the download lacks
    "unread_date",  # a date that decides lateness could not be read
    "typed_text",  # an answer typed into the LMS could not be graded as a file
]


class Hold(Struct):
    """Why points may have been lost through no fault of the student's."""

    cause: Cause
    reason: str  # one sentence, which the student may read too
    questions: list[str] = []  # those whose lost points it may explain


class LookAt(Struct):
    """A line of the student's own code."""

    file: str
    cell: int | None  # counted from 1; None in a script
    line: int
    text: str


class Diagnosis(Struct):
    """One mistake that was recognised in an answer."""

    name: str  # a known mistake's file stem, `general: ...` or, from staff, the group's behaviour
    message: str
    general: bool = False  # worded for any assignment, so two questions may share it by chance


class Series(Struct):
    """A curve that the student returned, beside the expected one. None is a gap (NaN)."""

    actual: list[float | None]
    expected: list[float | None]


class CheckResult(Struct, omit_defaults=True):
    """One test case. Parametrised cases of one test share a title."""

    id: str
    title: str
    verdict: Verdict
    public: bool = False
    weight: float = 1.0
    hint: str = ""
    detail: str = ""  # plain text: what was called, what differed, the student's traceback lines
    printed: str = ""
    series: list[Series] = []
    unconfirmed: bool = False  # an imported test that passed only beside the student's code


class Question(Struct):
    """One question's score, checks and feedback, for one submission."""

    name: str
    score: float | None  # None: waiting for staff, or a grader fault
    max_score: float
    diagnosis: str | None = None
    checks: list[CheckResult] = []
    title: str = ""
    marked_by_staff: bool = False
    answer: str = ""  # the written answer
    comment: str = ""  # from staff
    follow_through: str = ""  # says that a helper was stood in for, and where the first fault is
    caused_by: list[str] = []  # failed questions that this one builds on
    code: str = ""  # the student's own definitions, where the question lost points
    mistake: str = ""  # the known mistake's file stem, or the general diagnosis's name
    behaviour: str = ""  # equal for students who gave the same wrong answers
    diagnoses: list[Diagnosis] = []  # `diagnosis` joins their messages; `mistake` names the first
    raised: str = ""  # the built-in class of an exception that no known mistake explains
    look_at: list[LookAt] = []
    marked_line: int = 0  # the line of `code` that `look_at` names, from 1
    example: str = ""  # a failing call, on practice inputs, that the student may see
    figures: list[bytes] = []  # PNGs that the student's code drew, for staff to mark
    overridden: bool = False  # staff set the score, whatever the checks found


class Result(Struct):
    """One submission's score and questions, before deadlines and staff's decisions."""

    student: str
    status: Status
    score: float | None  # None for a grader fault
    max_score: float
    questions: list[Question] = []
    reason: str = ""  # why the status is not `graded`, worded for the student
    file: str = ""  # which file was taken
    notes: list[str] = []  # what loading skipped, or what failed to load
    flags: list[str] = []  # for staff only
    isolation: Isolation | None = None
    shared_process: bool = False  # imported tests run beside the student's code
    holds: list[Hold] = []  # while there is one, the score is provisional
    load_errors: list[str] = []  # the notes that are about a statement that failed
    search_due: bool = False  # the search for faulty lines has yet to run


def total(questions: list[Question]) -> float:
    return round(sum(question.score or 0.0 for question in questions), 6)


def max_total(questions: list[Question]) -> float:
    return round(sum(question.max_score for question in questions), 6)


def for_student(result: Result, release_details: bool = False) -> Result:
    """Remove all that a student may not see. Every page for students goes through here."""

    def shown(check: CheckResult) -> CheckResult:
        if check.public or release_details:
            return replace(check, unconfirmed=False) if check.unconfirmed else check
        return CheckResult("", check.title, check.verdict, weight=check.weight, hint=check.hint)

    questions = [
        replace(
            question,
            checks=[shown(c) for c in question.checks],
            mistake="",
            behaviour="",
            diagnoses=[replace(found, name="") for found in question.diagnoses],
        )
        for question in result.questions
    ]
    return replace(result, questions=questions, flags=[])
