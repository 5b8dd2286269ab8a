"""Keeps each LMS's grade column equal to the gradebook.

No score is ever queued. A link is marked as due when the grade differs from what the LMS took last,
and each try sends the grade as it is then, under a later timestamp than any before it. So a retry
cannot put an older score over a newer one, and a restart loses nothing.
"""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import msgspec
import requests
import sqlalchemy as sql
from pylti1p3.exception import LtiServiceException
from pylti1p3.grade import Grade as Message

from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.gradebook import attempts, grades
from autograder.gradebook.web_tables import classes, links, people
from autograder.web.access import student_id
from autograder.web.class_summary import Standing
from autograder.web.platforms import origin
from autograder.web.protocol import TIMEOUT, Tool, timestamp
from autograder.web.site import Site, log

TICK_SECONDS = 0.5
LONGEST_PAUSE = 900  # seconds between tries; it starts at 2 and doubles
SENDERS = 2  # for each platform, so that one that hangs holds up no other
_CANVAS = "https://canvas.instructure.com/lti/submission"

_links = sql.select(links, *people.c["class_id", "subject", "name"]).join_from(links, people)


class Score(msgspec.Struct, frozen=True):
    given: float | None = None  # None clears the LMS's grade
    maximum: float = 0.0
    attempt: int = 0
    submitted_at: float | None = None


def _taken(sent: str | None) -> Score:
    return msgspec.json.decode(sent, type=Score) if sent else Score()


def _wanted(standing: Standing | None) -> Score | None:
    """None leaves the LMS as it is: a grader fault is never passed back."""
    if standing is None or standing.state in ("queued", "grader_fault"):
        return None
    if standing.score is None and not standing.attempt:
        return Score()
    return Score(standing.score, standing.max_score, standing.attempt, standing.submitted_at)


class Passback(threading.Thread):
    def __init__(self, site: Site) -> None:
        super().__init__(daemon=True)
        self.site = site
        self._compared: dict[str, object] = {}
        self._senders: dict[tuple[str, str], ThreadPoolExecutor] = {}
        self._sending: dict[int, Future[None]] = {}

    def run(self) -> None:
        with self.site.book.engine.begin() as connection:  # a restart tries everything at once
            connection.execute(links.update().where(links.c.due_at.is_not(None)), {"due_at": 0})
        while not self.site.stopping.wait(TICK_SECONDS):
            try:
                assignments = {each.name: each for each in self.site.course.assignments}
                for assignment in assignments.values():
                    self._compare(assignment)
                if self.site.registry.platforms():  # a TA's laptop leaves sending to the server
                    self._dispatch(assignments)
            except Exception as error:
                log.error("Passback: %s", error, exc_info=not isinstance(error, AutograderError))
                self.site.stopping.wait(10)
        for senders in self._senders.values():
            senders.shutdown(wait=False, cancel_futures=True)

    def _compare(self, assignment: Assignment) -> None:
        book = self.site.book
        state = (assignment.course, book.revision(assignment))
        if self._compared.get(assignment.name) == state:
            return
        standings = self.site.standings.read(assignment)
        idle = sql.select(links.c.id, links.c.sent, links.c.person_id, people.c.class_id)
        idle = idle.join_from(links, people).where(
            links.c.assignment == assignment.name, links.c.due_at.is_(None)
        )
        with book.reading() as connection:
            behind = [
                link
                for link, sent, person, class_id in connection.execute(idle).all()
                if _wanted(standings.get(student_id(class_id, person))) not in (None, _taken(sent))
            ]
        for chunk in attempts.chunks(behind):
            self._update(assignment, links.c.id.in_(chunk) & links.c.due_at.is_(None), due_at=0)
        self._compared[assignment.name] = state

    def _dispatch(self, assignments: dict[str, Assignment]) -> None:
        self._sending = {key: job for key, job in self._sending.items() if not job.done()}
        due = _links.add_columns(*classes.c["issuer", "client_id"]).join(classes)
        due = due.where(links.c.due_at <= time.time(), links.c.assignment.in_(assignments))
        with self.site.book.reading() as connection:
            for link in connection.execute(due).all():
                if link.id not in self._sending:
                    school = (link.issuer, link.client_id)
                    senders = self._senders.setdefault(school, ThreadPoolExecutor(SENDERS))
                    self._sending[link.id] = senders.submit(self._send, link)

    def _send(self, link: sql.Row[Any]) -> None:
        assignment = self.site.course.assignment(link.assignment)
        this = links.c.id == link.id
        # Moodle compares whole seconds, and refuses a timestamp that equals the last.
        stamp = max(time.time(), (link.stamp or 0) + 1)
        with self.site.book.writing(assignment):
            unclaimed = this & links.c.stamp.is_not_distinct_from(link.stamp)
            if not self._update(assignment, unclaimed, stamp=stamp, due_at=stamp + 6 * TIMEOUT):
                return
            student = student_id(link.class_id, link.person_id)
            standing = Standing.of(grades.read_one(self.site.book, assignment, student))
        this &= links.c.stamp == stamp
        try:
            if score := _wanted(standing):
                self._post(link, score, stamp)
            elif link.stamp:  # an earlier try may have landed unseen, so trust `sent` no longer
                score = msgspec.structs.replace(_taken(link.sent), maximum=-1)
        except Exception as error:  # no reply from an LMS may end the retries
            failures = (link.failures or 0) + 1
            retry = time.time() + min(2 ** min(failures, 20), LONGEST_PAUSE)
            self._update(assignment, this, due_at=retry, failures=failures, error=_explain(error))
        else:
            sent = msgspec.json.encode(score).decode() if score else None
            self._update(assignment, this, due_at=None, sent=sent, failures=None, error=None)

    def _post(self, link: sql.Row[Any], score: Score, stamp: float) -> None:
        platform = self.site.registry.find(link.issuer, link.client_id)
        if not platform:
            raise AutograderError("This LMS is no longer registered.")
        if not link.line_item:
            raise AutograderError("The link in the LMS has no grade column, or may not set grades.")
        origin(link.line_item)
        message = Message().set_user_id(link.subject).set_timestamp(timestamp(stamp))
        if score.given is not None:
            message.set_score_given(score.given).set_score_maximum(score.maximum)
            message.set_activity_progress("Completed").set_grading_progress("FullyGraded")
        elif score.attempt:
            message.set_activity_progress("Submitted").set_grading_progress("PendingManual")
        else:
            message.set_activity_progress("Initialized").set_grading_progress("NotReady")
        if score.submitted_at:
            message.set_submitted_at(timestamp(score.submitted_at))
        # Unless told otherwise, Canvas counts each score as an attempt; with none left it says 422.
        is_new = score.attempt not in (0, _taken(link.sent).attempt)
        for new in (True, False) if is_new else (False,):
            claims = {"new_submission": new, "prioritize_non_tool_grade": True}  # staff's own stays
            message.set_extra_claims({_CANVAS: claims})
            try:
                return Tool(platform, self.site.keys).post_score(link.line_item, message)
            except LtiServiceException as error:
                if not new or error.response.status_code != 422:
                    raise
        return None

    def _update(self, assignment: Assignment, which: Any, **values: object) -> int:
        """Like any write to an assignment, it makes `_compare` look again."""
        with self.site.book.writing(assignment) as connection:
            return connection.execute(links.update().where(which), values).rowcount


def _explain(error: Exception) -> str:
    if isinstance(error, LtiServiceException):
        reply = error.response
        text = " ".join(reply.text[:300].replace("\0", "").split())
        return f"The LMS answered {reply.status_code} {reply.reason}. {text}".strip()
    if isinstance(error, requests.Timeout):
        return f"The LMS did not answer within {TIMEOUT} seconds."
    if isinstance(error, requests.RequestException):
        return f"The LMS could not be reached ({type(error).__name__})."
    return str(error) if isinstance(error, AutograderError) else f"Unexpected reply: {error!r}"


def unsent(site: Site, assignment: Assignment, class_id: int) -> Sequence[sql.Row[Any]]:
    """The links whose grade has yet to arrive, those that failed most often first."""
    query = _links.where(links.c.assignment == assignment.name, links.c.due_at.is_not(None))
    if class_id:
        query = query.where(people.c.class_id == class_id)
    with site.book.reading() as connection:
        order = links.c.failures.desc().nulls_last(), links.c.id
        return connection.execute(query.order_by(*order)).all()


def retry_now(site: Site, assignment: Assignment, class_id: int) -> None:
    failed = [link.id for link in unsent(site, assignment, class_id) if link.failures]
    with site.book.writing(assignment) as connection:
        for chunk in attempts.chunks(failed):
            connection.execute(links.update().where(links.c.id.in_(chunk)), {"due_at": 0})
