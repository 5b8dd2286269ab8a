"""Which holds keep a grade provisional: the grader's, and those that the LMS's lists raise."""

from autograder.files.submission import Origin
from autograder.gradebook.model import Attempt, Grade, LmsStatus
from autograder.result import Cause, Hold, Result

UNMATCHED = Hold("unmatched_work", "Work that matches no student may belong here.")
_TYPED = Hold("typed_text", "The answer was typed into the LMS, and could not be read as a file.")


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
    """Its holds, less those that staff accepted, or whose questions they have scored."""
    if not attempt.result:
        return []
    found = list(attempt.result.holds)
    if _lost_to_typing(attempt.origin, attempt.result):
        found.append(_TYPED)
    standing = []
    for hold in found:
        overridden = {mark.question for mark in grade.in_force if mark.kind == "override"}
        settled = bool(hold.questions) and overridden.issuperset(hold.questions)
        if not settled and not accepted(grade, attempt, hold.cause):
            standing.append(hold)
    return standing


def _lost_to_typing(origin: Origin, result: Result) -> bool:
    if origin.typed and result.status == "unreadable":
        return True
    lost = any(q.score is not None and q.score < q.max_score for q in result.questions)
    return origin.typed == "unclear" and lost


def of_enrolment(grade: Grade, has_penalty: bool) -> list[Hold]:
    """Where the LMS's list and the gradebook disagree about what was handed in, or when."""
    found = []
    if grade.enrolment.unmatched_work and unconfirmed_zero(grade):
        found.append(UNMATCHED)
    if status := grade.enrolment.status:
        if _lacks_listed_work(grade, status):
            reason = f'The LMS says "{status.text}" of work that is not in the download.'
            found.append(Hold("not_downloaded", reason))
        elif grade.origin.lms == "moodle" and (status.unsubmitted or status.has_work is False):
            reason = f'The LMS does not list this work as handed in: it says "{status.text}".'
            found.append(Hold("not_submitted", reason))
        undated = grade.attempt and not grade.attempt.submitted_at
        if status.unread and (grade.absent or (has_penalty and (undated or grade.late))):
            found.append(Hold("unread_date", f"A date could not be read: {status.unread}"))
    return [hold for hold in found if not accepted(grade, grade.newest, hold.cause)]


def _lacks_listed_work(grade: Grade, status: LmsStatus) -> bool:
    if not grade.newest:
        return bool(status.has_work)
    ours = grade.newest.submitted_at
    return bool(ours and status.modified and status.modified > ours)
