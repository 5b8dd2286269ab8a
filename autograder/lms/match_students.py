"""Which grade goes to whom in the LMS, and which must stay where they are."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime

from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.gradebook import grades
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Grade
from autograder.lms.download_formats import known_as
from autograder.lms.roster import Person, label, match, same_name


@dataclass
class Final:
    """The little of a Grade that is needed for the whole class at once."""

    student: str
    name: str
    score: float
    origin: dict[str, str]
    absent: bool  # a zero for handing in nothing, which staff have not looked at
    held: str  # why it must not be sent
    newest: int  # the id of the last attempt


@dataclass
class ExportReport:
    """What a command did, for the person who ran it."""

    said: list[str] = field(default_factory=list)
    untouched: dict[str, list[str]] = field(default_factory=dict)  # by reason
    failed: bool = False

    def hold(self, who: object, reason: str) -> None:
        self.untouched.setdefault(reason, []).append(str(who))

    def fail(self, who: object, reason: str) -> None:
        self.hold(who, reason)
        self.failed = True


def finals(
    book: Gradebook, assignment: Assignment, people: list[Person], lms: str, outcome: ExportReport
) -> dict[Person, Final]:
    """The grades that may be sent, in the LMS's order. The rest are noted in `outcome`."""
    sources: dict[str, dict[str, Final]] = defaultdict(dict)
    version = assignment.version()
    for grade in grades.read(book, assignment):
        sources[grade.origin.get("lms", "")][grade.student] = _final(grade, version)
    if not sources:
        raise AutograderError(f"{assignment.name} has no grades yet. Run `autograder grade` first.")

    # One person can be in the gradebook twice: missing and later not, or from two downloads.
    candidates: dict[Person, list[Final]] = defaultdict(list)
    in_doubt: set[Person] = set()
    for source, records in sources.items():
        work = {student: known_as(student, final.origin) for student, final in records.items()}
        work = {s: (name or records[s].name, ids) for s, (name, ids) in work.items()}
        matches = match(people, source, work)
        in_doubt |= matches.in_doubt
        for student, final in records.items():
            for person in matches.people.get(student, ()):
                candidates[person].append(final)
            if student not in matches.people and not final.absent:
                outcome.hold(label(student, final.name), "their work matches no one student")
        sample = [(work[s][0], p[0]) for s, p in matches.people.items() if s not in matches.groups]
        if source == "canvas" and sample and not any(same_name(*pair) for pair in sample):
            in_doubt.update(people)  # named after groups, so teammates only seem to be missing
    if not candidates and not in_doubt:
        raise AutograderError(
            f"None of the {sum(map(len, sources.values()))} students in the gradebook is among "
            f"these {len(people)}. Is this the right course and assignment?"
        )

    chosen = {}
    for person in people:
        found = candidates.get(person, [])
        best = max(
            found, key=lambda f: (not f.absent, f.origin.get("lms") == lms, f.newest), default=None
        )
        if person in in_doubt and (not best or best.absent):
            outcome.hold(person, "work under a shared name, a group's or none may be theirs")
        elif not best or best.held:
            outcome.hold(person, best.held if best else "the gradebook has nothing of theirs")
        else:
            chosen[person] = best
            if others := [f.student for f in found if not f.absent and f.score != best.score]:
                outcome.said.append(
                    f"{person} has the grade of {best.student}, not that of {', '.join(others)}."
                )
    return chosen


def not_ready(grade: Grade, version: str) -> str:
    """Why this grade must not be exported, if it must not."""
    if grade.result.status == "grader_fault":
        return "a grader fault, or not graded yet: run `autograder grade` again"
    if grade.outdated(version):
        return "the tests have changed since: run `autograder regrade`"
    if not grade.final:
        return f"staff have not marked {', '.join(grade.unmarked)}"
    if grade.penalty_unknown:
        return "late by an unknown time: use `canvas pull`, `extend` or `override`"
    return ""


def _final(grade: Grade, version: str) -> Final:
    result, held = grade.result, not_ready(grade, version)
    absent = not grade.attempts and all(mark.kind == "extension" for mark in grade.marks)
    if absent and grade.deadline and grade.deadline > datetime.now(UTC):
        held = "nothing is handed in, and their deadline has not passed"
    newest = max((attempt.id for attempt in grade.attempts), default=0)
    return Final(grade.student, grade.name, result.score or 0.0, grade.origin, absent, held, newest)


def scaled(final: Final, assignment: Assignment, maximum: float | None) -> float:
    factor = maximum / assignment.max_score if maximum and assignment.max_score else 1
    return min(round(final.score * factor, 2), maximum or float("inf"))


def scaling(assignment: Assignment, maximum: float | None) -> str:
    points = f"{assignment.max_score:g}"
    if not maximum:
        return f"No maximum is stated, so scores are not scaled: they are out of {points}."
    if maximum == assignment.max_score:
        return f"Scores are out of {points} on both sides, so they are not scaled."
    return f"Scores are scaled from {points} points to a maximum of {maximum:g}."
