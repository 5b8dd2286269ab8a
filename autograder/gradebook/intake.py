"""Storing a download: its hand-ins, and what it says about the class. And taking one back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from autograder.course.layout import Assignment
from autograder.files.submission import Submission
from autograder.gradebook import attempts, enrolments, grades, schema, student_ids
from autograder.gradebook.database import Gradebook, chunks
from autograder.gradebook.model import Enrolment, pack

_MAX_NAMED = 20


@dataclass
class Intake:
    """Whom a download concerns, and what staff should know about it."""

    students: list[str]
    warnings: list[str]


def take_in(
    book: Gradebook,
    assignment: Assignment,
    submissions: Sequence[Submission],
    listed: Mapping[str, Enrolment],
    with_roster: bool,
) -> Intake:
    """`listed` has everyone that the download or its roster names, with work or without."""
    policy, warnings = assignment.config, []
    student_ids.reconcile(book, assignment, submissions, with_roster)
    if superseded := attempts.add(book, assignment, submissions):
        warnings.append(
            "This seems to be an older download, so later work still counts for "
            f"{some(superseded)}. If it is not, `autograder discard` that later download."
        )
    enrolments.update(book, assignment, listed)
    if with_roster and not any(enrolment.unmatched_work for enrolment in listed.values()):
        # All of the work has found its owner, so nobody else's zero is in doubt either.
        others = enrolments.read(book, assignment).items()
        enrolments.update(book, assignment, {s: Enrolment() for s, e in others if e.unmatched_work})
    present = {student for s in submissions for student in (s.student, *s.members)}
    absent = sorted(listed.keys() - policy.with_teammates(present))
    if earlier := [s for s, work in grades.each_with_attempts(book, assignment, absent) if work]:
        warnings.append(f"Not in this download, so their earlier work counts: {some(earlier)}.")

    known = set(enrolments.enrolled(book, assignment)) | {s.origin.was for s in submissions}
    unknown = policy.extensions.keys() - known - policy.group_of.keys() - policy.groups.keys()
    if with_roster:
        unknown |= policy.group_of.keys() - known
    if unknown:
        warnings.append(f"In grading.yml, but not in the class: {some(sorted(unknown))}")
    return Intake(policy.with_teammates(listed), warnings)


def discard(book: Gradebook, assignment: Assignment, submissions: Sequence[Submission]) -> int:
    """Set aside the attempts that these hand-ins made, and forget students left with none."""
    count = 0
    with book.writing(assignment) as connection:
        for chunk in chunks(submissions):
            who = {student for s in chunk for student in (s.student, *s.members)}
            known = attempts.read(book, assignment, who, with_results=False)
            ids = set()
            for submission in chunk:
                key = (submission.student, pack(submission).digest, submission.submitted_at)
                own = known[submission.student]
                ids.update([a.id for a in own if (a.student, a.digest, a.submitted_at) == key][-1:])
            aside = {"assignment": f"{assignment.name}/discarded"}  # no assignment has a slash
            connection.execute(schema.attempts.update().where(schema.attempts.c.id.in_(ids)), aside)
            gone = [s for s in who if known[s] and ids.issuperset(a.id for a in known[s])]
            enrolments.forget(connection, assignment, gone)
            count += len(ids)
    return count


def some(names: Sequence[object]) -> str:
    """The first few of these, and how many more there are."""
    listed = ", ".join(map(str, names[:_MAX_NAMED]))
    return f"{listed} and {len(names) - _MAX_NAMED:,} more" if names[_MAX_NAMED:] else listed
