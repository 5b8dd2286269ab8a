"""What an LMS's grade column should hold, and the message that puts it there."""

from dataclasses import dataclass
from datetime import UTC, datetime

from msgspec import Struct
from pylti1p3.exception import LtiServiceException
from pylti1p3.grade import Grade as Message

from autograder.course.layout import Assignment
from autograder.gradebook.model import Grade, LaunchDates
from autograder.gradebook.release import Withheld
from autograder.web.lti.protocol import Tool

_CANVAS = "https://canvas.instructure.com/lti/submission"


class LmsScore(Struct, frozen=True):
    """The content of one student's cell. The default is an empty one."""

    given: float | None = None
    maximum: float = 0.0
    attempt: int = 0  # the id of the one that counts; 0 if nothing is handed in
    submitted_at: float | None = None
    in_doubt: bool = False  # a later post may have arrived, although it seemed to fail

    @property
    def percent(self) -> float | None:
        """The form in which scores are compared, since an LMS rescales them."""
        if self.given is None:
            return None
        return 100 * self.given / (self.maximum or 1)

    def stands_for(self, wanted: "LmsScore") -> bool:
        """Whether an LMS that took this has no need of `wanted`."""
        same_points = (self.given, self.maximum) == (wanted.given, wanted.maximum)
        return same_points and self.attempt == wanted.attempt and not self.in_doubt


def wanted(assignment: Assignment, grade: Grade, withheld: Withheld | None) -> LmsScore | None:
    """What the cell should hold; None leaves it as it is. Missing work gets no zero."""
    if grade.absent:
        return LmsScore()
    if withheld not in (None, Withheld.HELD, Withheld.UNMARKED):
        return None
    return LmsScore(
        given=None if withheld else grade.result.score,
        maximum=grade.result.max_score,
        attempt=grade.attempt.id if grade.attempt else 0,
        submitted_at=_time_to_tell(assignment, grade),
    )


def _time_to_tell(assignment: Assignment, grade: Grade) -> float | None:
    """When the LMS is told that the work came in. Canvas takes its own late penalty by this time.

    Where lateness is settled here, by a penalty, an extension or an override, the time is no later
    than the LMS's deadline. So a penalty is taken once: ours if there is one, and else the LMS's.
    """
    if not grade.attempt or not grade.attempt.submitted_at:
        return None
    policy, handed_in = assignment.config, grade.attempt.submitted_at
    dates = grade.enrolment.launch or LaunchDates()
    due = policy.deadline(assignment.course.config.timezone, due=dates.due)
    settled_here = policy.late_penalty or not grade.late or grade.total_overridden
    if due and handed_in > due and settled_here:
        return due.replace(second=0, microsecond=0).timestamp()  # the LMS's 23:59 may be sharp
    return handed_in.timestamp()


@dataclass(frozen=True)
class LmsCell:
    """One student's place in a grade column, and what is known to be there."""

    line_item: str
    user: str
    taken: LmsScore  # what the LMS took last
    ever_scored: bool  # whether any score has been sent to it
    holds_ours: bool  # whether the LMS has just shown a score of ours in it


def post(tool: Tool, cell: LmsCell, score: LmsScore, stamp: float) -> None:
    """Send a score, under a timestamp that is later than any before it."""
    message = Message().set_user_id(cell.user).set_timestamp(_timestamp(stamp))
    if score.given is not None:
        message.set_score_given(score.given).set_score_maximum(score.maximum)
        message.set_activity_progress("Completed").set_grading_progress("FullyGraded")
    elif score.attempt:
        message.set_activity_progress("Submitted").set_grading_progress("PendingManual")
    else:
        message.set_activity_progress("Initialized").set_grading_progress("NotReady")
    if score.submitted_at:
        message.set_submitted_at(_timestamp(score.submitted_at))
    canvas = _canvas_options(cell, score)
    try:
        tool.post_score(cell.line_item, message.set_extra_claims({_CANVAS: canvas}))
    except LtiServiceException as error:
        if not (canvas["new_submission"] and error.response.status_code == 422):
            raise
        canvas["new_submission"] = False  # Canvas's own limit on attempts is reached
        tool.post_score(cell.line_item, message.set_extra_claims({_CANVAS: canvas}))


def _canvas_options(cell: LmsCell, score: LmsScore) -> dict[str, bool]:
    """Canvas's extension to a score. Other systems ignore it."""
    taken = cell.taken
    is_news = (score.attempt, score.submitted_at) != (taken.attempt, taken.submitted_at)
    takes_back = cell.holds_ours or (cell.ever_scored and not score.attempt)
    return {
        # Otherwise each post counts as an attempt. Only a new one sets the time of submission.
        "new_submission": bool(score.attempt) and is_news,
        # Canvas then keeps any score that it has, ours too, so this is safe for the first only.
        "prioritize_non_tool_grade": not cell.ever_scored,
        # Otherwise a post with no score erases the grade, whoever gave it.
        "preserve_score": score.given is None and not takes_back,
    }


def _timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")
