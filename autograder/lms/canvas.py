"""Pull submissions from Canvas, and post grades and feedback. Either can be run again."""

import hashlib
import re
import shutil
import time
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.files.archive import MAX_BYTES, Node
from autograder.files.atomic import write_atomically
from autograder.files.folder import MAX_DATA_BYTES, may_hold_code
from autograder.files.submission import Origin
from autograder.gradebook import sent
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Grade
from autograder.gradebook.release import Seen, why_withheld
from autograder.gradebook.sent import Sent
from autograder.lms.canvas_api import PAUSES, Canvas, CanvasRefused, Uncertain
from autograder.lms.download_formats import PULLED, Pulled
from autograder.lms.match_students import ExportReport, pair_up, recipient, scaled, scaling
from autograder.lms.roster import Person
from autograder.reports.feedback import feedback_page
from autograder.reports.text import number
from autograder.result import for_student

_MARKER = "Autograder feedback"


class _Assignment(Struct):
    """An assignment, as Canvas's API gives it."""

    id: int
    name: str
    points_possible: float | None = None
    grading_type: str = "points"


class _User(Struct):
    """A student, as Canvas's API gives them."""

    name: str = ""
    sis_user_id: str | None = None
    login_id: str | None = None


class _Attachment(Struct):
    """A file that was handed in to Canvas."""

    id: int
    display_name: str
    size: int
    url: str = ""


class _Comment(Struct):
    """A comment on a submission in Canvas."""

    id: int
    author_id: int | None = None
    comment: str | None = None


class _Attempt(Struct, kw_only=True):
    """One hand-in in a Canvas submission's history."""

    attempt: int | None = None
    submitted_at: datetime | None = None
    attachments: list[_Attachment] = []
    submission_type: str | None = None
    body: str | None = None  # a text entry, as HTML
    url: str | None = None


class _Submission(_Attempt):
    """Canvas's record of one student: their latest attempt, its history and its grade."""

    user_id: int
    user: _User = msgspec.field(default_factory=_User)
    submission_history: list[_Attempt] = []
    submission_comments: list[_Comment] = []
    entered_score: float | None = None  # before Canvas's own late penalty
    score: float | None = None
    grade_matches_current_submission: bool | None = True
    excused: bool | None = None
    late: bool | None = None
    cached_due_date: datetime | None = None  # the student's own

    @property
    def entered(self) -> float | None:
        return self.score if self.entered_score is None else self.entered_score

    @property
    def our_comment(self) -> str:
        """The latest that `post` left."""
        staff = [c for c in self.submission_comments if c.author_id != self.user_id]
        texts = [str(c.comment) for c in sorted(staff, key=lambda c: c.id, reverse=True)]
        return next((text for text in texts if text.startswith(_MARKER)), "")

    def graded_by_hand(self, ours: list[Sent]) -> bool:
        """Whether Canvas has a grade other than these, and than the one that our comment states."""
        if self.entered is None or sent.is_ours(self.entered, ours):
            return False
        if self.our_comment:  # a colleague may have posted from another gradebook
            return not self.our_comment.startswith(_heading(self.entered))
        # Canvas's policy for missing work leaves a zero that nobody typed.
        for_this_work = self.submitted_at and self.grade_matches_current_submission is not False
        return bool(self.entered or for_this_work)

    def has_news(self, grade: Grade) -> bool:
        """Whether Canvas has work, or a later deadline, that the grade does not reflect."""
        if grade.absent and self.submitted_at:
            return True
        if grade.origin.attempt is not None and (self.attempt or 0) > grade.origin.attempt:
            return True
        uploads = [attachment.id for attachment in self.attachments]
        if uploads and grade.origin.upload and min(uploads) > int(grade.origin.upload):
            return True  # handed in again since the zip was downloaded
        due = self.cached_due_date
        if due and grade.absent:
            return due > datetime.now(UTC)
        return bool(due and grade.deadline and grade.penalty and due > grade.deadline)

    def person(self) -> Person:
        ids = {"canvas": self.user_id, "sis": self.user.sis_user_id, "username": self.user.login_id}
        return Person(0, [], self.user.name, {k: str(v) for k, v in ids.items() if v}, "")


def _heading(score: float) -> str:
    return f"{_MARKER} for a grade of {number(score)} ("


def pull(address: str, out: Path, dry_run: bool) -> ExportReport:
    """Fetch the attempts that `out` lacks, and list all of them there with their times."""
    canvas, outcome = Canvas(address), ExportReport()
    about = canvas.get("", _Assignment)
    submissions = list(canvas.submissions(_Submission, "submission_history", "user"))
    deducts = any(each.late for each in submissions) and canvas.deducts_for_lateness()
    if not dry_run:
        out.mkdir(parents=True, exist_ok=True)
        (out / PULLED).write_bytes(b"")  # so that `grade` refuses a pull that was cut short
    entries: list[Pulled] = []
    for submission in submissions:
        person, student = submission.person(), str(submission.user_id)
        origin = Origin(
            address=canvas.address,
            attempt=submission.attempt or 0,
            lms_deducts=deducts and bool(submission.late),
        )
        ids = tuple(text for role, text in person.ids.items() if role != "canvas")
        listed = Pulled(student, person.name, origin, ids, submission.cached_due_date)
        history = [*submission.submission_history, submission]
        attempts = {each.attempt or 0: each for each in history if each.submitted_at}
        own = []
        try:
            for count, attempt in sorted(attempts.items()):
                folder = out / f"{student}-{about.id}-{count}"
                if not (dry_run or folder.exists()):
                    _fetch(canvas, attempt, folder)
                own.append(replace(listed, folder=folder.name, time=str(attempt.submitted_at)))
            entries += own or [listed]
        except (CanvasRefused, Uncertain) as error:
            outcome.fail(person, f"left out, as {error}; pull again")
    if not dry_run:
        write_atomically(out / PULLED, msgspec.json.format(msgspec.json.encode(entries)))
    work = [entry.student for entry in entries if entry.folder]
    outcome.said.append(
        f"{'Would pull' if dry_run else 'Pulled'} {about.name!r} into {out}: {len(work)} attempts "
        f"by {len(set(work))} students, and {len(entries) - len(work)} who handed in nothing."
    )
    return outcome


def _fetch(canvas: Canvas, attempt: _Attempt, folder: Path) -> None:
    """An attempt's folder appears whole or not at all."""
    partial = folder.with_name(f".{folder.name}")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    if attempt.submission_type in ("online_text_entry", "online_url"):
        (partial / "text.html").write_text(attempt.body or attempt.url or "", encoding="utf-8")
    for attachment in attempt.attachments:
        short = attachment.display_name.encode()[-200:].decode(errors="ignore")
        name = re.sub(r'^\.+|[\0-\x1f/\\:*?"<>|]+', "_", short)
        path = partial / name
        if path.exists():
            path = partial / f"{attachment.id}_{name}"
        if attachment.size <= (MAX_BYTES if may_hold_code(Node(name)) else MAX_DATA_BYTES):
            canvas.download(attachment.url, path, attachment.size)
    partial.rename(folder)


def post(
    assignment: Assignment, address: str, dry_run: bool, overwrite: bool = False
) -> ExportReport:
    """Send each grade that may leave, with its feedback page, unless Canvas has both already."""
    canvas, outcome, version = Canvas(address), ExportReport(), assignment.version()
    about = canvas.get("", _Assignment)
    if about.grading_type not in ("points", "percent", "letter_grade"):
        raise AutograderError(f"{about.name!r} takes no points; change its Display Grade as.")
    state = {s.person(): s for s in canvas.submissions(_Submission, "submission_comments", "user")}
    changed = same = 0
    with Gradebook(assignment.course) as book:
        pairing = pair_up(book, assignment, list(state), "canvas", outcome)
        pulled = {record.origin.address for record in pairing.records.values()} - {""}
        if pulled and canvas.address not in pulled:
            raise AutograderError(
                f"{assignment.name} was pulled from {pulled.pop()}, not from there."
            )
        history = sent.read(book, assignment, "canvas")
        for person, grade in pairing.grades(book, assignment):
            now, user = state[person], recipient(person, "canvas")
            going = Sent(scaled(grade, assignment, about.points_possible))
            seen = Seen(
                locked=bool(now.excused),
                news=now.has_news(grade),
                unmatched_work=pairing.unmatched_work,
                typed=now.graded_by_hand([going, *history[user]]) and not overwrite,
            )
            if withheld := why_withheld(grade, version, seen):
                outcome.hold(person, withheld.value)
                continue
            if not dry_run and going not in history[user]:
                sent.record(book, assignment, "canvas", {user: going})
            try:
                did = _post_one(canvas, assignment, grade, going.score, now, dry_run)
            except (CanvasRefused, Uncertain) as error:
                outcome.fail(person, f"{error}; post again")
                continue
            changed += bool(did)
            same += not did
            if did and dry_run:
                outcome.said.append(f"{person}: {did}")
    outcome.said += [
        f"{'Would post' if dry_run else 'Posted'} {changed} to {about.name!r}; "
        f"{same} were up to date.",
        scaling(assignment, about.points_possible),
    ]
    return outcome


def _post_one(
    canvas: Canvas,
    assignment: Assignment,
    grade: Grade,
    score: float,
    now: _Submission,
    dry_run: bool,
) -> str:
    """Send what Canvas lacks, and say what that was. A comment's code tells what it holds."""
    shown = for_student(grade.result, assignment.config.release_details)
    code = hashlib.sha256(msgspec.json.encode((shown, grade.remarks))).hexdigest()[:8]
    comment, path, did = f"{_heading(score)}{code})", f"/submissions/{now.user_id}", ""
    for pause in (*PAUSES, 0):
        form: dict[str, object] = {}
        if now.entered != score or now.grade_matches_current_submission is False:
            form["submission[posted_grade]"] = number(score)
        if now.late and assignment.config.late_penalty:  # or Canvas's policy would charge it again
            form["submission[late_policy_status]"] = "none"
        worth_saying = grade.attempts or score or now.our_comment
        needs_comment = bool(worth_saying) and now.our_comment != comment
        if needs_comment:
            form["comment[text_comment]"] = comment
        if not form:
            break
        did = f"{number(now.entered) or 'no grade'} -> {number(score)}"
        if needs_comment:
            did += ", feedback"
        if dry_run:
            break
        if needs_comment:
            page = feedback_page(assignment, grade.result, grade.name, grade.remarks).encode()
            form["comment[file_ids][]"] = canvas.upload(
                f"{path}/comments/files", "feedback.html", page
            )
            form["comment[attempt]"] = now.attempt  # students see comments by attempt
        try:
            canvas.put(path, form)
            break
        except Uncertain:
            if not pause:
                raise
            time.sleep(pause)
            now = canvas.get(path, _Submission, ("submission_comments",))
    return did
