"""Telling a hand-in that is already stored from a new attempt with the same files."""

from collections.abc import Sequence

from autograder.files.submission import Submission
from autograder.gradebook.model import Attempt, last


def stored_as(stored: Sequence[Attempt], submission: Submission, digest: str) -> Attempt | None:
    """The attempt, of this student's own, that the hand-in may repeat.

    Times and Canvas's ids settle it where both have them. Otherwise equal files are enough.
    """
    alike = [attempt for attempt in stored if attempt.digest == digest]
    undecided = []
    for attempt in alike:
        same = same_moment(attempt, submission)
        if same:
            return attempt
        # Within one download, a dated hand-in is never an undated one seen again.
        if same is None and (attempt.id or not submission.submitted_at):
            undecided.append(attempt)
    if undecided and last(stored) in undecided:
        return last(stored)
    return undecided[0] if undecided else None


def same_moment(attempt: Attempt, submission: Submission) -> bool | None:
    """Whether the two were handed in at the same moment, or None if nothing says."""
    ours, theirs = attempt.origin, submission.origin
    if ours.clock and theirs.clock:  # these stay equal when the course's time zone is corrected
        return ours.clock == theirs.clock
    if attempt.submitted_at and submission.submitted_at:
        return attempt.submitted_at == submission.submitted_at
    if ours.upload and theirs.upload:
        return ours.upload == theirs.upload
    return None


def went_back(
    submission: Submission, earlier: Attempt, latest: Attempt, alone: bool, with_news: bool
) -> bool:
    """Whether undated files that equal an earlier attempt's were really handed in again.

    The alternative is an old download graded once more, which must not undo later work. `alone`
    and `with_news` say whether the download holds no other hand-in, and any that is new.
    """
    place = submission.origin.place
    if place and place == latest.origin.place:
        return True  # the files changed where they are
    if place and place == earlier.origin.place:
        return False
    return with_news or (alone and bool(place))
