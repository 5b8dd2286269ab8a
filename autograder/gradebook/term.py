"""The term at a glance: one row for each person, with their score in every assignment."""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from autograder.course.layout import Assignment
from autograder.files.tables import fold, safe_cell
from autograder.gradebook import enrolments, grades
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Enrolment, Identity, State
from autograder.reports.text import number, visible


@dataclass(frozen=True)
class Score:
    """One person's grade in one assignment."""

    points: float | None  # provisional unless the state is `final`
    state: State
    missing: bool


@dataclass(eq=False)
class TermRow:
    """One person, with their score in each assignment."""

    student: str  # an id that holds all term; empty if they have none
    name: str
    ids: dict[str, str] = field(default_factory=dict)  # theirs in the gradebook, by assignment
    scores: dict[str, Score] = field(default_factory=dict)  # by assignment; `table` fills it in

    @property
    def total(self) -> float:
        """The sum of their final scores."""
        return sum(s.points or 0.0 for s in self.scores.values() if s.state == "final")


def people(
    book: Gradebook,
    assignments: Sequence[Assignment],
    include: Callable[[str], bool] = lambda student: True,
) -> list[TermRow]:
    """Everyone in these assignments whose id passes `include`, by name. It reads no results."""
    rows = _Rows()
    for assignment in assignments:
        known = enrolments.read(book, assignment)
        students = filter(include, assignment.config.with_teammates(known))
        rows.add(assignment.name, {s: known.get(s, Enrolment()).identity for s in students})
    return sorted(rows.rows, key=lambda row: (fold(row.name or row.student), row.student))


class _Rows:
    """Joins each assignment's class to the people met so far: by any lasting id, else by name."""

    def __init__(self) -> None:
        self.rows: list[TermRow] = []
        self._by_id: dict[str, set[TermRow]] = defaultdict(set)
        self._by_name: dict[str, set[TermRow]] = defaultdict(set)
        self._kinds: dict[TermRow, set[str]] = defaultdict(set)  # of the ids that each is known by

    def add(self, assignment: str, students: dict[str, Identity]) -> None:
        """Give each of one assignment's students a row: that of a known person, or a new one."""
        ids = {student: _lasting_ids(student, who) for student, who in students.items()}
        names = {student: _name_key(who.name) for student, who in students.items()}
        id_uses = Counter(text.casefold() for own in ids.values() for text in own)
        name_uses = Counter(names.values())
        unplaced = []
        for student in students:
            keys = [text.casefold() for text in ids[student] if id_uses[text.casefold()] == 1]
            found = set().union(*(self._by_id[key] for key in keys))
            if not self._join(found, assignment, student):
                unplaced.append(student)
        for student in unplaced:
            found = set()
            if names[student] and name_uses[names[student]] == 1:
                found = self._by_name[names[student]]
            # A namesake whose id is of the same kind, and differs, is somebody else.
            kinds = _kinds(ids[student], students[student])
            differs = any(kinds & self._kinds[row] for row in found)
            if differs or not self._join(found, assignment, student):
                self.rows.append(TermRow("", "", {assignment: student}))
        for row in self.rows:
            if assignment in row.ids:
                student = row.ids[assignment]
                self._learn(row, students[student], ids[student])

    def _join(self, found: set[TermRow], assignment: str, student: str) -> bool:
        if len(found) != 1:
            return False
        (row,) = found
        return row.ids.setdefault(assignment, student) == student

    def _learn(self, row: TermRow, who: Identity, ids: list[str]) -> None:
        row.student = row.student or next(iter(ids), "")
        row.name = row.name or who.name
        self._by_name[_name_key(who.name)].add(row)
        self._kinds[row] |= _kinds(ids, who)
        for text in ids:
            self._by_id[text.casefold()].add(row)


def _lasting_ids(student: str, who: Identity) -> list[str]:
    """Moodle's participant numbers, and Canvas's anonymous ids, differ for each assignment."""
    if who.lms == "moodle" or (who.lms == "canvas" and student.startswith("anon_")):
        return list(who.ids)
    return list(dict.fromkeys([student, *who.ids]))


def _kinds(ids: list[str], who: Identity) -> set[str]:
    return {"address" if "@" in text else f"{who.lms} id" for text in ids}


def _name_key(name: str) -> str:
    """The same for `Okafor, Mira` and `Mira Okafor`."""
    return " ".join(sorted(filter(None, map(fold, name.replace(",", " ").split()))))


def table(
    book: Gradebook,
    assignments: Sequence[Assignment],
    include: Callable[[str], bool] = lambda student: True,
) -> list[TermRow]:
    """`people`, with their scores."""
    rows = people(book, assignments, include)
    for assignment in assignments:
        row_of = {row.ids[assignment.name]: row for row in rows if assignment.name in row.ids}
        for grade in grades.read(book, assignment, row_of):
            score = Score(grade.result.score, grade.state, grade.absent)
            row_of[grade.student].scores[assignment.name] = score
    return rows


def as_csv(assignments: Sequence[Assignment], rows: Iterable[TermRow]) -> bytes:
    """The table as a file. A score that is not final is left out, and named in the last column."""
    names = [assignment.name for assignment in assignments]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["student", "name", *names, "total", "not_final"])
    for row in rows:
        final = {name: s.points or 0.0 for name, s in row.scores.items() if s.state == "final"}
        waiting = [name for name in row.scores if name not in final]
        who = [safe_cell(visible(row.student)), safe_cell(visible(row.name))]
        scores = [number(final.get(name), 6) for name in names]
        writer.writerow([*who, *scores, number(row.total, 6), " ".join(waiting)])
    return text.getvalue().encode("utf-8-sig")  # Excel needs the byte-order mark
