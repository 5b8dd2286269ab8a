"""Whether a grade may leave for an LMS or another tool. Every export asks `why_withheld`."""

from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum

from autograder.gradebook import holds
from autograder.gradebook.model import Grade


class Withheld(Enum):
    """Why a grade must not leave. The value says so to staff, with the remedy."""

    LOCKED = "excused or locked in the LMS"
    QUEUED = "not graded yet"
    GRADER_FAULT = "a grader fault: run `autograder grade` again"
    OUTDATED = "the tests have changed since: run `autograder regrade`"
    HELD = "held: `autograder results` says why, and `autograder accept` lets it stand"
    LATE_BY_UNKNOWN_TIME = "late by an unknown time: use `canvas pull`, `extend` or `override`"
    UNMARKED = "staff have not marked every written answer"
    PENALTY_TWICE = "late, and Canvas would take its own penalty too: use `canvas post`"
    NOT_DUE = "nothing is handed in, and their deadline has not passed"
    NEWS_IN_LMS = (
        "the LMS has work or dates that are new since the pull or download: grade those first"
    )
    UNMATCHED_WORK = (
        "a zero, while some work matches no student: correct that, "
        "or run `autograder accept` with --cause unmatched_work"
    )
    TYPED_IN_LMS = "another grade was entered in the LMS; --overwrite replaces it"


@dataclass(frozen=True)
class Seen:
    """What a route can see of the student in the LMS. One that sees nothing passes the default."""

    locked: bool = False  # or excused
    news: bool = False  # work, a time or a deadline that the grade does not reflect
    unmatched_work: bool = False  # some work in the gradebook belongs to nobody in the LMS's list
    deducts: bool = False  # it would take a late penalty from whatever this route sends
    typed: bool = False  # a grade that we did not send, and were not told to overwrite


_NOTHING = Seen()


def why_withheld(grade: Grade, version: str, seen: Seen = _NOTHING) -> Withheld | None:
    """The first reason why this grade must not leave, or None if it may.

    `version` is that of today's tests: `assignment.version()`.
    """
    state = grade.state
    rules = (
        (seen.locked, Withheld.LOCKED),
        (state == "queued", Withheld.QUEUED),
        (state == "grader_fault", Withheld.GRADER_FAULT),
        (grade.outdated(version), Withheld.OUTDATED),
        (state == "held", Withheld.HELD),
        (grade.penalty_unknown, Withheld.LATE_BY_UNKNOWN_TIME),
        (state == "to_mark", Withheld.UNMARKED),
        (seen.deducts and grade.penalty > 0, Withheld.PENALTY_TWICE),
        (grade.absent and _may_still_hand_in(grade), Withheld.NOT_DUE),
        (seen.news, Withheld.NEWS_IN_LMS),
        (seen.unmatched_work and holds.unconfirmed_zero(grade), Withheld.UNMATCHED_WORK),
        (seen.typed, Withheld.TYPED_IN_LMS),
    )
    return next((reason for applies, reason in rules if applies), None)


def _may_still_hand_in(grade: Grade) -> bool:
    status = grade.enrolment.status
    deadlines = (grade.deadline, status.deadline if status else None)
    return any(deadline and deadline > datetime.now(UTC) for deadline in deadlines)
