"""Which holds keep a grade provisional: the grader's, and those that the LMS's lists raise."""

from autograder.gradebook.model import Attempt, Grade
from autograder.result import Cause, Hold

UNMATCHED = Hold("unmatched_work", "Work that matches no student may belong here.")


def accepted(grade: Grade, attempt: Attempt | None, cause: Cause) -> bool:
    """Whether staff have let this attempt stand in spite of this cause."""
    attempt_id = attempt.id if attempt else None
    return any(a.attempt_id == attempt_id and a.cause == cause for a in grade.acceptances)


def unconfirmed_zero(grade: Grade) -> bool:
    """Whether this is a zero that unmatched work would put in doubt: staff have not chosen it."""
    if grade.result.score != 0 or grade.total_overridden:
        return False
    return not accepted(grade, grade.newest, UNMATCHED.cause)


def of_attempt(grade: Grade, attempt: Attempt) -> list[Hold]:
    """The grader's holds, less those that staff accepted, or whose questions they have scored."""
    if not attempt.result or not attempt.result.holds:
        return []
    overridden = {mark.question for mark in grade.in_force if mark.kind == "override"}
    standing = []
    for hold in attempt.result.holds:
        settled = bool(hold.questions) and overridden.issuperset(hold.questions)
        if not settled and not accepted(grade, attempt, hold.cause):
            standing.append(hold)
    return standing


def of_enrolment(grade: Grade, has_penalty: bool) -> list[Hold]:
    """Where the LMS's list and the gradebook disagree about what was handed in, or when."""
    found = []
    if grade.enrolment.unmatched_work and unconfirmed_zero(grade):
        found.append(UNMATCHED)
    if status := grade.enrolment.status:
        downloaded = grade.origin.get("lms") == grade.enrolment.identity.lms
        if downloaded and status.work in ("unsubmitted", "none"):
            reason = f'The LMS does not list this work as handed in: it says "{status.text}".'
            found.append(Hold("not_submitted", reason))
        if grade.absent and status.work in ("submitted", "unsubmitted"):
            reason = f'The LMS says "{status.text}", but the download has no work for this student.'
            found.append(Hold("not_downloaded", reason))
        if status.unread and (has_penalty or grade.absent):
            found.append(Hold("unread_date", f'The LMS\'s date "{status.unread}" was not read.'))
    return [hold for hold in found if not accepted(grade, grade.newest, hold.cause)]
