"""Pull submissions from Canvas, and post grades and feedback. Either can be run again."""

import hashlib
import re
import shutil
import time
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec import Struct

from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.files.archive import MAX_BYTES, Node
from autograder.files.folder import MAX_DATA_BYTES, may_hold_code
from autograder.gradebook import grades
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Grade
from autograder.lms.canvas_api import PAUSES, Canvas, Refused, Uncertain
from autograder.lms.download_formats import PULLED, Pulled, restore_names
from autograder.lms.match_students import ExportReport, Final, finals, scaled, scaling
from autograder.lms.roster import Person
from autograder.reports.feedback import feedback_page
from autograder.reports.feedback_plan import number
from autograder.result import for_student

_MARKER = "Autograder feedback"


class _Assignment(Struct):
    id: int
    name: str
    points_possible: float | None = None
    grading_type: str = "points"


class _User(Struct):
    name: str = ""
    sis_user_id: str | None = None
    login_id: str | None = None


class _Attachment(Struct):
    id: int
    display_name: str
    size: int
    url: str = ""


class _Comment(Struct):
    id: int
    author_id: int | None = None
    comment: str | None = None


class _Attempt(Struct, kw_only=True):
    attempt: int | None = None
    submitted_at: datetime | None = None
    attachments: list[_Attachment] = []


class _Submission(_Attempt):
    user_id: int
    user: _User = msgspec.field(default_factory=_User)
    submission_history: list[_Attempt] = []
    submission_comments: list[_Comment] = []
    entered_score: float | None = None  # before Canvas's own late penalty
    score: float | None = None
    grade_matches_current_submission: bool | None = True
    excused: bool | None = None
    late: bool | None = None

    @property
    def entered(self) -> float | None:
        return self.score if self.entered_score is None else self.entered_score

    @property
    def our_comment(self) -> str:
        """The latest that `post` left."""
        staff = [c for c in self.submission_comments if c.author_id != self.user_id]
        texts = [str(c.comment) for c in sorted(staff, key=lambda c: c.id, reverse=True)]
        return next((text for text in texts if text.startswith(_MARKER)), "")

    @property
    def graded_by_hand(self) -> bool:
        """Our comment states the grade that went with it. Our zero for missing work has none."""
        if self.entered is None:
            return False
        if self.our_comment:
            return not self.our_comment.startswith(_heading(self.entered))
        for_this_work = self.submitted_at and self.grade_matches_current_submission is not False
        return bool(self.entered or for_this_work)

    def person(self) -> Person:
        ids = {"canvas": self.user_id, "sis": self.user.sis_user_id, "username": self.user.login_id}
        return Person(0, [], self.user.name, {k: str(v) for k, v in ids.items() if v}, "")


def _heading(score: float) -> str:
    return f"{_MARKER} for a grade of {number(score)} ("


def pull(address: str, out: Path, dry_run: bool) -> ExportReport:
    canvas, outcome = Canvas(address), ExportReport()
    about = canvas.get("", _Assignment)
    submissions = list(canvas.submissions(_Submission, "submission_history", "user"))
    if not dry_run:
        out.mkdir(parents=True, exist_ok=True)
        (out / PULLED).write_bytes(b"")  # so that `grade` refuses a pull that was cut short
    entries: list[Pulled] = []
    for submission in submissions:
        person, student = submission.person(), str(submission.user_id)
        history = [*submission.submission_history, submission]
        attempts = {a.attempt or 0: a for a in history if a.submitted_at}
        origin = {
            "address": canvas.address,
            "attempt": str(submission.attempt or 0),
            f"ids {student}": "\t".join(list(person.ids.values())[1:]),
        }
        own = []
        try:
            for count, attempt in sorted(attempts.items()):
                folder = out / f"{student}-{about.id}-{count}"
                if not (dry_run or folder.exists()):
                    _fetch(canvas, attempt.attachments, folder)
                when = str(attempt.submitted_at)
                own.append(Pulled(student, person.name, origin, folder.name, when))
            entries += own or [Pulled(student, person.name, origin)]
        except (Refused, Uncertain) as error:
            outcome.fail(person, f"left out, as {error}; pull again")
    if not dry_run:
        (out / PULLED).write_bytes(msgspec.json.format(msgspec.json.encode(entries)))
    work = [entry.student for entry in entries if entry.folder]
    outcome.said.append(
        f"{'Would pull' if dry_run else 'Pulled'} {about.name!r} into {out}: {len(work)} attempts "
        f"by {len(set(work))} students, and {len(entries) - len(work)} who handed in nothing."
    )
    return outcome


def _fetch(canvas: Canvas, attachments: list[_Attachment], folder: Path) -> None:
    """An attempt's folder appears whole or not at all."""
    partial = folder.with_name(f".{folder.name}")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    unsafe = r'^\.+|[\0-\x1f/\\:*?"<>|]+'
    files = [Node(re.sub(unsafe, "_", a.display_name[-60:])) for a in attachments]
    restore_names(files)
    for file, attachment in zip(files, attachments, strict=True):
        path = partial / file.name
        path = partial / f"{attachment.id}_{file.name}" if path.exists() else path
        if attachment.size <= (MAX_BYTES if may_hold_code(file) else MAX_DATA_BYTES):
            canvas.download(attachment.url, path, attachment.size)
    partial.rename(folder)


def post(
    assignment: Assignment, address: str, dry_run: bool, overwrite: bool = False
) -> ExportReport:
    canvas, outcome = Canvas(address), ExportReport()
    about = canvas.get("", _Assignment)
    if about.grading_type not in ("points", "percent", "letter_grade"):
        raise AutograderError(f"{about.name!r} takes no points; change its Display Grade as.")
    state = {s.person(): s for s in canvas.submissions(_Submission, "submission_comments", "user")}
    changed = same = 0
    with Gradebook(assignment.course) as book:
        chosen = finals(book, assignment, list(state), "canvas", outcome)
        pulled = {final.origin.get("address") for final in chosen.values()} - {None}
        if pulled and canvas.address not in pulled:
            raise AutograderError(
                f"{assignment.name} was pulled from {pulled.pop()}, not from there."
            )
        for person, final in chosen.items():
            score = scaled(final, assignment, about.points_possible)
            if reason := _reason_to_wait(final, score, state[person], overwrite):
                outcome.hold(person, reason)
                continue
            grade = grades.read_one(book, assignment, final.student)
            try:
                did = _post_one(canvas, assignment, grade, score, state[person], dry_run)
            except (Refused, Uncertain) as error:
                outcome.fail(person, f"{error}; post again")
                continue
            changed, same = changed + bool(did), same + (not did)
            if did and dry_run:
                outcome.said.append(f"{person}: {did}")
    outcome.said += [
        f"{'Would post' if dry_run else 'Posted'} {changed} to {about.name!r}; "
        f"{same} were up to date.",
        scaling(assignment, about.points_possible),
    ]
    return outcome


def _reason_to_wait(final: Final, score: float, now: _Submission, overwrite: bool) -> str:
    if now.excused:
        return "excused in Canvas"
    if final.absent and now.submitted_at:
        return "missing here, but Canvas has work of theirs"
    if (now.attempt or 0) > int(final.origin.get("attempt", now.attempt or 0)):
        return "handed in again since the pull; pull and grade again"
    if now.graded_by_hand and now.entered != score and not overwrite:
        return "another grade was entered in Canvas; --overwrite replaces it"
    return ""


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
        if needs_comment := bool(worth_saying) and now.our_comment != comment:
            form["comment[text_comment]"] = comment
        if not form:
            break
        did = f"{number(now.entered) or 'no grade'} -> {number(score)}"
        did += ", feedback" * needs_comment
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
