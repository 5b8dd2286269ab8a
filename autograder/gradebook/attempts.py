"""Storing attempts with their files and results, and reading them back."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sql
from msgspec.structs import replace

from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.files.submission import Files, Origin, Submission
from autograder.gradebook import enrolments, repeats, schema
from autograder.gradebook.database import ROWS_AT_ONCE, Gradebook, chunks
from autograder.gradebook.model import Attempt, Packed, last, pack
from autograder.gradebook.schema import attempts, members, results
from autograder.result import Result

RETRY_SECONDS = 60  # after a grader fault
_BATCH_BYTES = 8_000_000

_older = results.alias()
_newest = sql.select(sql.func.max(_older.c.id)).where(_older.c.attempt_id == attempts.c.id)
_with_result = attempts.outerjoin(results, results.c.id == _newest.scalar_subquery())
# Each attempt, with all of its newest result except the data.
DESCRIBED = sql.select(
    attempts, results.c.version, results.c.sandboxed, results.c.status, results.c.graded_at
).select_from(_with_result)
_with_data = DESCRIBED.add_columns(results.c.data)
_origin_decoder = msgspec.json.Decoder(Origin)
_result_decoder = msgspec.json.Decoder(Result)

_KEEP_FILES = sql.text("INSERT INTO files VALUES (:digest, :data) ON CONFLICT DO NOTHING")


def add(
    book: Gradebook, assignment: Assignment, submissions: Iterable[Submission], queue: bool = False
) -> list[str]:
    """Store the hand-ins that are new, durably. With `queue`, they wait in grading_queue.py.

    Each student's must be together, oldest first. Returns the students whose hand-in was taken
    for an earlier attempt seen again, so that later work still counts.
    """
    given = added = 0
    doubtful: list[_Doubt] = []
    for batch in _batches(submissions):
        given += len(batch)
        added += _add(book, assignment, batch, queue, doubtful)
    superseded = []
    for doubt in doubtful:
        if repeats.went_back(doubt.submission, doubt.earlier, doubt.latest, given == 1, added > 0):
            with book.writing(assignment) as connection:
                _insert(connection, assignment, [pack(doubt.submission)], queue)
        else:
            superseded.append(doubt.submission.student)
    return superseded


@dataclass
class _Doubt:
    """A hand-in with the files of an earlier attempt than the student's latest."""

    submission: Submission
    earlier: Attempt
    latest: Attempt


def _batches(submissions: Iterable[Submission]) -> Iterator[list[Packed]]:
    batch: list[Packed] = []
    size = 0
    for submission in submissions:
        full = len(batch) >= ROWS_AT_ONCE or size > _BATCH_BYTES
        if full and submission.student != batch[-1].submission.student:
            yield batch
            batch, size = [], 0
        batch.append(pack(submission))
        size += len(batch[-1].data)
    if batch:
        yield batch


def _add(
    book: Gradebook,
    assignment: Assignment,
    batch: list[Packed],
    queue: bool,
    doubtful: list[_Doubt],
) -> int:
    """Store those that are certainly new, and return how many they are."""
    newest = {packed.submission.student: packed.submission for packed in batch}
    names = {member: "" for packed in batch for member in packed.submission.members}
    names |= {student: submission.name for student, submission in newest.items()}
    with book.writing(assignment) as connection:
        enrolments.enrol(book, assignment, names)
        known = read(book, assignment, newest, with_results=False)
        new = []
        for packed in batch:
            submission, student = packed.submission, packed.submission.student
            own = [attempt for attempt in known[student] if attempt.student == student]
            same = repeats.stored_as(own, submission, packed.digest)
            if not same:
                new.append(packed)
                date, origin = submission.submitted_at, submission.origin
                known[student].append(Attempt(0, student, packed.digest, date, origin=origin))
            elif (
                same is last(own)
                or submission is not newest[student]
                or repeats.same_moment(same, submission)
            ):
                _refresh(connection, same, submission)
            else:
                doubtful.append(_Doubt(submission, same, last(own)))
        if new:
            _insert(connection, assignment, new, queue)
    return len(new)


def _insert(
    connection: sql.Connection, assignment: Assignment, new: list[Packed], queue: bool
) -> None:
    now = time.time()
    blobs = {packed.digest: packed.data for packed in new}
    # In one order for everybody, so that two writers cannot deadlock.
    connection.execute(_KEEP_FILES, [{"digest": key, "data": blobs[key]} for key in sorted(blobs)])
    rows = []
    for packed in new:
        submission, date = packed.submission, packed.submission.submitted_at
        rows.append(
            {
                "assignment": assignment.name,
                "student": submission.student,
                "digest": packed.digest,
                "problem": packed.problem,
                "submitted_at": date.timestamp() if date else None,
                "received_at": now,
                "members": _json(submission.members),
                "origin": _json(submission.origin),
                "queued_for": now if queue else None,
            }
        )
    before = connection.scalar(sql.select(sql.func.max(attempts.c.id))) or 0
    connection.execute(attempts.insert(), rows)
    shared = sql.select(attempts.c.id, attempts.c.members).where(
        attempts.c.id > before, attempts.c.assignment == assignment.name, attempts.c.members != "[]"
    )
    for attempt_id, team in connection.execute(shared).all():
        _share(connection, attempt_id, msgspec.json.decode(team))


def _refresh(connection: sql.Connection, attempt: Attempt, submission: Submission) -> None:
    """A later download, or a roster, may say more about an attempt that is already here."""
    origin = replace(attempt.origin, **msgspec.to_builtins(submission.origin))  # what it does say
    team = list(submission.members) or attempt.members
    date = submission.submitted_at or attempt.submitted_at
    changed = replace(attempt, members=team, origin=origin, submitted_at=date) != attempt
    if attempt.id and changed:
        attempt.submitted_at, attempt.origin = date, origin
        moment = date.timestamp() if date else None
        _rewrite(connection, attempt.id, team, origin=_json(origin), submitted_at=moment)


def reassign(connection: sql.Connection, attempt_id: int, to: Submission) -> None:
    """Make an attempt that of the students who handed in `to`."""
    _rewrite(connection, attempt_id, [*to.members], student=to.student, origin=_json(to.origin))


def _rewrite(connection: sql.Connection, attempt_id: int, team: list[str], **more: object) -> None:
    connection.execute(attempts.update().filter_by(id=attempt_id), {"members": _json(team), **more})
    connection.execute(members.delete().filter_by(attempt_id=attempt_id))
    _share(connection, attempt_id, team)


def _share(connection: sql.Connection, attempt_id: int, team: list[str]) -> None:
    if team:
        rows = [{"student": student, "attempt_id": attempt_id} for student in set(team)]
        connection.execute(members.insert(), rows)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def read(
    book: Gradebook, assignment: Assignment, who: Collection[str], with_results: bool = True
) -> dict[str, list[Attempt]]:
    """What each of these students handed in or is a member of, in the order received."""
    query = _with_data if with_results else DESCRIBED
    shared = sql.select(members.c.attempt_id).where(members.c.student.in_(list(who)))
    own = (attempts.c.assignment == assignment.name, attempts.c.student.in_(list(who)))
    with book.reading() as connection:
        rows = [*connection.execute(query.where(*own))]
        rows += connection.execute(query.where(attempts.c.id.in_(shared)))
    by_id = {row.id: row for row in rows if row.assignment == assignment.name}
    found = defaultdict(list)
    for _, row in sorted(by_id.items()):
        attempt = _attempt_with_result(row) if with_results else from_row(row)
        for student in {attempt.student, *attempt.members}:
            found[student].append(attempt)
    return found


def from_row(row: sql.Row[Any]) -> Attempt:
    """The attempt in a row of DESCRIBED, without its result."""
    return Attempt(
        row.id,
        row.student,
        row.digest,
        None if row.submitted_at is None else datetime.fromtimestamp(row.submitted_at, UTC),
        msgspec.json.decode(row.members),
        _origin_decoder.decode(row.origin),
        row.problem,
        version="" if row.status in (None, "grader_fault") else row.version,
        sandboxed=bool(row.sandboxed),
        graded_at=row.graded_at,
    )


def _attempt_with_result(row: sql.Row[Any]) -> Attempt:
    attempt = from_row(row)
    attempt.result = _decode_result(row.data)
    if not attempt.result:
        attempt.version = ""  # so that it is graded again
    return attempt


def _decode_result(data: bytes | None) -> Result | None:
    """None if there is none, or if it is damaged."""
    try:
        return _result_decoder.decode(data) if data else None
    except (msgspec.DecodeError, UnicodeError, TypeError):
        return None


def files(book: Gradebook, attempt: Attempt) -> Files:
    return next(files_of_each(book, [attempt]))


def files_of_each(book: Gradebook, wanted: Iterable[Attempt]) -> Iterator[Files]:
    """Small submissions are fetched many at once, and large ones singly."""
    digest, data = schema.files.c.digest, schema.files.c.data
    small = sql.select(digest, data).where(sql.func.length(data) < _BATCH_BYTES // 100)
    for chunk in chunks((attempt.digest for attempt in wanted), 100):
        with book.reading() as connection:
            found = {row[0]: row[1] for row in connection.execute(small.where(digest.in_(chunk)))}
        for key in chunk:
            if not (packed := found.get(key)):
                with book.reading() as connection:
                    packed = connection.execute(sql.select(data).where(digest == key)).scalar_one()
            stored = msgspec.msgpack.decode(packed).items()
            yield {path.decode("utf-8", "surrogatepass"): content for path, content in stored}


def unpack(book: Gradebook, attempt: Attempt, folder: Path) -> None:
    """Write the attempt's files into a folder that does not exist yet."""
    if folder.exists():
        raise AutograderError(f"{folder} exists already. Name a new folder.")
    for name, content in files(book, attempt).items():
        path = (folder / name).resolve()
        if not path.is_relative_to(folder.resolve()):
            raise AutograderError(f"The file name {name!r} leads out of {folder}.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def history(book: Gradebook, attempt: Attempt) -> list[tuple[datetime, str, Result]]:
    """When it was graded, by which version of the tests, and with what result; oldest first."""
    query = results.select().where(results.c.attempt_id == attempt.id).order_by(results.c.id)
    with book.reading() as connection:
        rows = connection.execute(query).all()
    return [
        (datetime.fromtimestamp(row.graded_at, UTC), row.version, result)
        for row in rows
        if (result := _decode_result(row.data))
    ]


def finish(
    book: Gradebook,
    assignment: Assignment,
    graded: Sequence[tuple[Attempt, Result]],
    version: str,
    sandbox: bool = True,
    force: bool = False,
) -> None:
    """Record raw results, unless someone else just has. A queued fault stays queued."""
    now = time.time()
    chosen = attempts.c.id.in_([attempt.id for attempt, _ in graded])
    with book.writing(assignment) as connection:
        stored = connection.execute(_with_data.where(chosen)).all()
        done = {row.id for row in stored if _attempt_with_result(row).up_to_date(version, sandbox)}
        common = {"version": version, "sandboxed": sandbox, "graded_at": now}
        rows = [
            {"attempt_id": a.id, "status": r.status, "data": msgspec.json.encode(r), **common}
            for a, r in graded
            if force or a.id not in done
        ]
        if rows:
            connection.execute(results.insert(), rows)
        faults = {row["attempt_id"] for row in rows if row["status"] == "grader_fault"}
        for row in stored:
            if row.queued_for is not None:
                again_at = now + RETRY_SECONDS if row.id in faults else None
                connection.execute(attempts.update().filter_by(id=row.id), {"queued_for": again_at})


def amend(
    book: Gradebook, assignment: Assignment, amended: Sequence[tuple[Attempt, Result]]
) -> None:
    """Put these in the place of the results that the attempts were read with.

    It is for adding feedback, not for changing a score. A result stored since then is left alone.
    """
    with book.writing(assignment) as connection:
        for attempt, result in amended:
            row = results.update().filter_by(attempt_id=attempt.id, graded_at=attempt.graded_at)
            connection.execute(row, {"data": msgspec.json.encode(result)})
