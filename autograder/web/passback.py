"""Keeps each LMS's grade column equal to the gradebook.

No score is ever queued. A link is marked as due when the grade differs from what the LMS took last,
and each try sends the grade as it is then, under a later timestamp than any before it. So a retry
cannot put an older score over a newer one, and a restart loses nothing.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from typing import Any

import msgspec
import sqlalchemy as sql

from autograder.course.layout import Assignment, Course
from autograder.errors import AutograderError
from autograder.gradebook import grades, sent
from autograder.gradebook.database import chunks
from autograder.gradebook.release import Seen, Withheld, why_withheld
from autograder.gradebook.web_tables import classes, links, people
from autograder.web.access import student_id
from autograder.web.lti import protocol, scores
from autograder.web.lti.platforms import origin
from autograder.web.lti.scores import LmsScore
from autograder.web.site import Site, log

TICK_SECONDS = 0.5
LONGEST_PAUSE = 900  # seconds between tries; it starts at 2 and doubles
TYPED_PAUSE = 3600  # seconds between looks at whether a typed grade is still there
IDLE_PAUSE = 30  # seconds between looks for changed tests, while the gradebook does not change
SENDERS = 2  # for each platform, so that one that hangs holds up no other

_NOTES = {  # for staff, on the grades that will not go by themselves
    Withheld.OUTDATED: "Not sent: the tests have changed since it was graded. Regrade to send it.",
    Withheld.HELD: "Not sent: the score is held until staff accept it.",
    Withheld.GRADER_FAULT: "Not sent: the grader failed on it, and tries again every minute.",
    Withheld.TYPED_IN_LMS: "Not sent: another grade was entered in the LMS, and it stays.",
}

Link = sql.Row[Any]  # a row of `_links`
_links = (
    sql.select(links, *people.c["class_id", "subject", "name"], *classes.c["issuer", "client_id"])
    .select_from(links.join(people).join(classes))
    .where(~people.c.on_trial, classes.c.approved)
)
_at_rest = links.c.due_at.is_(None) | links.c.typed.is_not(None)


@dataclass
class _Outcome:
    """What a comparison or a try leaves in the link's row."""

    sent: str | None
    error: str | None = None
    due_at: float | None = None
    failures: int | None = None
    typed: float | None = None


@dataclass
class _Compared:
    """What an assignment's links were last compared with."""

    course: Course
    version: str
    revision: int | None = None
    looked_at: float = 0.0
    standings: dict[int, object] = field(default_factory=dict)  # by link


def _taken(link: Link) -> LmsScore:
    return msgspec.json.decode(link.sent, type=LmsScore) if link.sent else LmsScore()


def _stored(score: LmsScore) -> str:
    return msgspec.json.encode(score).decode()


def _untried_since(link: Link) -> sql.ColumnElement[bool]:
    """Matches this link, unless a sender has claimed it since it was read."""
    return (links.c.id == link.id) & links.c.stamp.is_not_distinct_from(link.stamp)


class Passback(threading.Thread):
    """Finds the links that are behind, and hands each to its platform's senders."""

    def __init__(self, site: Site) -> None:
        super().__init__(daemon=True)
        self.site = site
        self._compared: dict[str, _Compared] = {}
        self._senders: dict[tuple[str, str], ThreadPoolExecutor] = {}
        self._sending: dict[int, Future[None]] = {}

    def run(self) -> None:
        with self.site.book.engine.begin() as connection:  # a restart tries everything at once
            connection.execute(links.update().where(links.c.due_at.is_not(None)), {"due_at": 0})
        while not self.site.stopping.wait(TICK_SECONDS):
            try:
                if self.site.registry.platforms():  # a TA's laptop leaves sending to the server
                    assignments = {each.name: each for each in self.site.course.assignments}
                    for assignment in assignments.values():
                        self._compare(assignment)
                    self._dispatch(assignments)
            except Exception as error:
                log.error("Passback: %s", error, exc_info=not isinstance(error, AutograderError))
                self._compared.clear()
                self.site.stopping.wait(10)
        for senders in self._senders.values():
            senders.shutdown(wait=False, cancel_futures=True)

    def _compare(self, assignment: Assignment) -> None:
        """Mark as due each link whose grade has changed, and note why others are withheld."""
        book, news = self.site.book, self._news(assignment)
        version = self._compared[assignment.name].version
        changes: list[tuple[Link, _Outcome]] = []
        for grade in grades.read(book, assignment, sorted(news)):
            withheld = why_withheld(grade, version)
            score = scores.wanted(assignment, grade, withheld)
            note = _NOTES.get(withheld) if withheld else None
            for link in news[grade.student]:
                if score is not None and not _taken(link).stands_for(score):
                    changes.append((link, _Outcome(link.sent, due_at=0)))
                elif note != link.error:
                    changes.append((link, _Outcome(link.sent, note)))
        for chunk in chunks(changes):
            with book.writing(assignment):
                for link, outcome in chunk:
                    _update(self.site, assignment, _untried_since(link), asdict(outcome))

    def _news(self, assignment: Assignment) -> dict[str, list[Link]]:
        """By student, the links at rest whose grade may have changed since the last look."""
        seen, revision = self._compared.get(assignment.name), self.site.book.revision(assignment)
        if seen and seen.course is not assignment.course:
            seen = None
        if seen and seen.revision == revision and time.monotonic() < seen.looked_at + IDLE_PAUSE:
            return {}
        version = self.site.version(assignment)
        if not seen or seen.version != version:
            seen = self._compared[assignment.name] = _Compared(assignment.course, version)
        seen.looked_at = time.monotonic()
        if seen.revision == revision:
            return {}
        standings, news = self.site.standings.read(assignment), defaultdict(list)
        with self.site.book.reading() as connection:
            query = _links.where(links.c.assignment == assignment.name, _at_rest)
            for link in connection.execute(query).all():
                student = student_id(link.class_id, link.person_id)
                if standings.get(student) is not seen.standings.get(link.id):
                    seen.standings[link.id] = standings.get(student)
                    news[student].append(link)
        seen.revision = revision
        return news

    def _dispatch(self, assignments: dict[str, Assignment]) -> None:
        self._sending = {key: job for key, job in self._sending.items() if not job.done()}
        due = _links.where(links.c.due_at <= time.time(), links.c.assignment.in_(assignments))
        with self.site.book.reading() as connection:
            for link in connection.execute(due).all():
                if link.id not in self._sending:
                    school = (link.issuer, link.client_id)
                    senders = self._senders.setdefault(school, ThreadPoolExecutor(SENDERS))
                    self._sending[link.id] = senders.submit(_try, self.site, link)


def _try(site: Site, link: Link) -> None:
    """Claim a link that is due, bring the LMS up to date, and record what came of it."""
    assignment = site.course.assignment(link.assignment)
    # Moodle compares whole seconds, and refuses a timestamp that equals the last.
    stamp = max(time.time(), (link.stamp or 0) + 1)
    claim = {"stamp": stamp, "due_at": stamp + 6 * protocol.TIMEOUT, "typed": None}
    if not _update(site, assignment, _untried_since(link), claim):
        return
    try:
        outcome = _send(site, assignment, link, stamp)
    except Exception as error:  # no reply from an LMS may end the retries
        failures = (link.failures or 0) + 1
        retry = time.time() + min(2 ** min(failures, 20), LONGEST_PAUSE)
        outcome = _Outcome(link.sent, protocol.explain(error), retry, failures)
    still_ours = (links.c.id == link.id) & (links.c.stamp == stamp)
    _update(site, assignment, still_ours, asdict(outcome))


def _send(site: Site, assignment: Assignment, link: Link, stamp: float) -> _Outcome:
    tool, taken = _tool(site, link), _taken(link)
    history = sent.read(site.book, assignment, link.line_item, [link.subject])[link.subject]
    if taken.percent is not None:  # it may have left before there was a record
        history.append(sent.Sent(taken.percent))
    in_lms = tool.read_percent(link.line_item, link.subject) if link.readable else None
    typed = in_lms is not None and not sent.is_ours(in_lms, history)

    grade = grades.read_one(site.book, assignment, student_id(link.class_id, link.person_id))
    withheld = why_withheld(grade, site.version(assignment), Seen(typed=typed))
    score = scores.wanted(assignment, grade, withheld)
    note = _NOTES.get(withheld) if withheld else None
    if typed or score is None:  # whatever an earlier try did, compare again once it may go
        outcome = _Outcome(_stored(msgspec.structs.replace(taken, in_doubt=True)), note)
        if withheld is Withheld.TYPED_IN_LMS:
            outcome.typed, outcome.due_at = in_lms, time.time() + TYPED_PAUSE
        return outcome
    if score.percent is not None:
        sent.record(site.book, assignment, link.line_item, {link.subject: sent.Sent(score.percent)})
    cell = scores.LmsCell(link.line_item, link.subject, taken, bool(history), in_lms is not None)
    scores.post(tool, cell, score, stamp)
    return _Outcome(_stored(score), note)


def _tool(site: Site, link: Link) -> protocol.Tool:
    platform = site.registry.find(link.issuer, link.client_id)
    if not platform:
        raise AutograderError("This LMS is no longer registered.")
    if not link.line_item:
        raise AutograderError("The link in the LMS has no grade column, or may not set grades.")
    origin(link.line_item)
    return protocol.Tool(platform, site.keys)


def _update(site: Site, assignment: Assignment, which: Any, values: dict[str, Any]) -> int:
    """Like any write to an assignment, it makes `_compare` look again."""
    with site.book.writing(assignment) as connection:
        return connection.execute(links.update().where(which), values).rowcount


def unsent(site: Site, assignment: Assignment, class_id: int) -> Sequence[Link]:
    """The links whose grade has yet to arrive, those that failed most often first."""
    waiting = links.c.due_at.is_not(None) | links.c.error.is_not(None)
    query = _links.where(links.c.assignment == assignment.name, waiting)
    if class_id:
        query = query.where(people.c.class_id == class_id)
    with site.book.reading() as connection:
        order = links.c.failures.desc().nulls_last(), links.c.id
        return connection.execute(query.order_by(*order)).all()


def retry_now(site: Site, assignment: Assignment, class_id: int) -> None:
    paused = [
        link.id
        for link in unsent(site, assignment, class_id)
        if link.failures or link.typed is not None
    ]
    for chunk in chunks(paused):
        _update(site, assignment, links.c.id.in_(chunk), {"due_at": 0})


def overwrite(site: Site, assignment: Assignment, class_id: int, link_id: int) -> None:
    """Let ours replace the typed grade that staff were shown. One typed since then stays."""
    for link in unsent(site, assignment, class_id):
        if link.id == link_id and link.typed is not None:
            as_ours = {link.subject: sent.Sent(link.typed)}
            sent.record(site.book, assignment, link.line_item, as_ours)
            _update(site, assignment, links.c.id == link.id, {"due_at": 0})
