"""Which grade in the gradebook is whose in the LMS, and what an export did."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.files.submission import Origin
from autograder.gradebook import grades
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Grade, Identity, label
from autograder.lms.matching import match, named_after_a_group
from autograder.lms.roster import Person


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


@dataclass
class GradeSummary:
    """The little of a Grade that is needed for the whole class at once."""

    student: str
    identity: Identity  # named as the download named their work
    origin: Origin
    score: float | None
    absent: bool
    newest: int  # the id of the last attempt

    @classmethod
    def of(cls, grade: Grade) -> "GradeSummary":
        identity, newest = grade.enrolment.identity, grade.newest
        if newest and newest.student == grade.student and not newest.origin.group:
            identity = replace(identity, name=newest.origin.label or identity.name)
        last_id = max((attempt.id for attempt in grade.attempts), default=0)
        return cls(grade.student, identity, grade.origin, grade.result.score, grade.absent, last_id)


@dataclass
class Pairing:
    """Each person in the LMS's list, with their record in the gradebook."""

    records: dict[Person, GradeSummary] = field(default_factory=dict)
    unmatched_work: bool = False  # some work is nobody's, or may be more students' than we know

    def grades(self, book: Gradebook, assignment: Assignment) -> Iterator[tuple[Person, Grade]]:
        students = [record.student for record in self.records.values()]
        return zip(self.records, grades.read(book, assignment, students), strict=True)


def pair_up(
    book: Gradebook, assignment: Assignment, people: list[Person], lms: str, outcome: ExportReport
) -> Pairing:
    """Find the record of each of these people. Who has none is noted in `outcome`."""
    sources: dict[str, dict[str, GradeSummary]] = defaultdict(dict)
    for record in map(GradeSummary.of, grades.read(book, assignment)):
        sources[record.identity.lms][record.student] = record
    if not sources:
        raise AutograderError(f"{assignment.name} has no grades yet. Run `autograder grade` first.")

    # One person can be in the gradebook twice: missing and later not, or from two downloads.
    pairing = Pairing()
    candidates: dict[Person, list[GradeSummary]] = defaultdict(list)
    in_doubt: set[Person] = set()
    for source, records in sources.items():
        matches = match(people, source, {s: record.identity for s, record in records.items()})
        in_doubt |= matches.in_doubt
        for student, record in records.items():
            owners = matches.people.get(student, [])
            for person in owners:
                candidates[person].append(record)
            if not owners and not record.absent:
                outcome.hold(label(student, record.identity.name), "their work matches nobody")
                pairing.unmatched_work = True
            elif lms == "canvas" and named_after_a_group(
                student, record.origin, matches, assignment
            ):
                pairing.unmatched_work = True
    if not candidates and not in_doubt:
        raise AutograderError(
            f"None of the {sum(map(len, sources.values()))} students in the gradebook is among "
            f"these {len(people)}. Is this the right course and assignment?"
        )
    for person in people:
        if best := _choose(person, candidates[person], person in in_doubt, lms, outcome):
            pairing.records[person] = best
    return pairing


def _choose(
    person: Person, records: list[GradeSummary], in_doubt: bool, lms: str, outcome: ExportReport
) -> GradeSummary | None:
    """Work before none, this LMS's before another's, and then the newest."""
    best = max(records, key=lambda r: (not r.absent, r.origin.lms == lms, r.newest), default=None)
    if in_doubt and (not best or best.absent):
        outcome.hold(person, "work under a shared name, a group's or none may be theirs")
        return None
    if not best:
        outcome.hold(person, "the gradebook has nothing of theirs")
        return None
    if others := [r.student for r in records if not r.absent and r.score != best.score]:
        outcome.said.append(
            f"{person} has the grade of {best.student}, not that of {', '.join(others)}."
        )
    return best


def recipient(person: Person, lms: str) -> str:
    """The id under which we record what was sent to them."""
    own = person.ids.get("username" if lms in ("blackboard", "brightspace") else lms)
    return own or next(iter(person.ids.values()), person.name)


def scaled(grade: Grade, assignment: Assignment, maximum: float | None) -> float:
    """The score on the LMS's scale, to the two decimals that it shows."""
    score = grade.result.score or 0.0
    if not maximum or not assignment.max_score:
        return round(score, 2)
    return min(round(score * maximum / assignment.max_score, 2), maximum)


def scaling(assignment: Assignment, maximum: float | None) -> str:
    points = f"{assignment.max_score:g}"
    if not maximum:
        return f"No maximum is stated, so scores are not scaled: they are out of {points}."
    if maximum == assignment.max_score:
        return f"Scores are out of {points} on both sides, so they are not scaled."
    return f"Scores are scaled from {points} points to a maximum of {maximum:g}."
