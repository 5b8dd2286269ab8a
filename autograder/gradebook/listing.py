"""The gradebook as lines of text, for staff."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime

from rich.cells import cell_len

from autograder.course.layout import Assignment
from autograder.course.policy import zone
from autograder.gradebook import attempts, regrade_changes, term
from autograder.gradebook.database import Gradebook
from autograder.gradebook.grades import spell
from autograder.gradebook.model import Grade, Mark
from autograder.reports.text import number
from autograder.result import Result


def table(assignment: Assignment, grades: Iterable[Grade]) -> Iterator[str]:
    """One line a student."""
    version = assignment.version()
    rows = [["student", "name", "status", "tests", "penalty", "score", "attempt", "notes"]]
    for grade in grades:
        scores = (grade.raw_score, grade.penalty or None, grade.result.score)
        place = f"{grade.number} of {len(grade.attempts)}" if grade.attempt else "-"
        shown = [number(score) or "-" for score in scores]
        notes = " ".join(_notes(grade, version))
        rows.append([grade.student, grade.name, grade.result.status, *shown, place, notes])
    if len(rows) == 1:
        yield f"The gradebook has nothing for {assignment.name} yet."
    else:
        yield from _aligned(rows)


def _notes(grade: Grade, version: str) -> Iterator[str]:
    if grade.late:
        yield f"{spell(grade.late)} late."
    if grade.state == "held":
        for hold in grade.result.holds:
            yield f"Held ({hold.cause}): {hold.reason}"
    elif grade.state == "to_mark":
        yield f"Not final: mark {', '.join(grade.unmarked)}."
    elif not grade.final:
        yield f"Not final: {grade.result.reason}"
    if grade.outdated(version):
        yield "Needs a regrade."
    yield from grade.result.flags


def term_table(assignments: Sequence[Assignment], people: Sequence[term.TermRow]) -> Iterator[str]:
    """One line a person, and a column for each assignment."""
    if not people:
        yield "The gradebook has nothing yet. Run `autograder grade` first."
        return
    rows = [["student", "name", *(assignment.name for assignment in assignments), "total"]]
    for person in people:
        scores = [_term_cell(person.scores.get(assignment.name)) for assignment in assignments]
        rows.append([person.student or "-", person.name, *scores, number(person.total)])
    rows.append(["out of", "", *(number(assignment.max_score) for assignment in assignments)])
    rows[-1].append(number(sum(assignment.max_score for assignment in assignments)))
    yield from _aligned(rows)
    if any(score.state != "final" for person in people for score in person.scores.values()):
        yield "* Not final, and not in the total. `autograder results ASSIGNMENT` says why."


def _term_cell(score: term.Score | None) -> str:
    if not score:
        return "-"
    if score.state != "final":
        return f"{number(score.points)}*"
    return "missing" if score.missing else number(score.points)


def _aligned(rows: list[list[str]]) -> Iterator[str]:
    """Padded here, as a rich Table takes seconds for a large class."""
    rows = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [min(40, max(map(cell_len, column))) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, widths, strict=True)
        yield "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in cells).rstrip()


def replaced(grade: Grade, made: Iterable[Mark]) -> Iterator[str]:
    """The decisions in force that these would undo: a sheet may predate a colleague's work."""
    new = {mark.subject: mark for mark in made}
    for old in grade.in_force:
        mark = new.get(old.subject, old)
        if (mark.score, mark.until, mark.comment) != (old.score, old.until, old.comment):
            yield f"For {grade.student}, this replaces: {_decision(old, f'by {old.made_by}')}"


def _decision(mark: Mark, made: str) -> str:
    subject = "" if mark.kind == "extension" else f" of {mark.question or 'the total'}"
    value = mark.until or number(mark.score) or "withdrawn"
    comment = f" ({mark.comment})" if mark.comment else ""
    return f"{mark.kind.capitalize()}{subject}, {made}: {value}{comment}"


def history(book: Gradebook, assignment: Assignment, grade: Grade) -> Iterator[str]:
    """Every attempt with each of its results, then everything that staff decided."""
    clock = zone(assignment.course.config.timezone)

    def when(moment: datetime) -> str:
        return f"{moment.astimezone(clock):%Y-%m-%d %H:%M:%S %Z}"

    if grade.deadline:
        yield f"Deadline: {when(grade.deadline)}"
    for place, attempt in enumerate(grade.attempts, 1):
        time = when(attempt.submitted_at) if attempt.submitted_at else "at an unknown time"
        counts = " (counts)" if attempt is grade.attempt else ""
        yield f"Attempt {place}{counts}: handed in by {attempt.student}, {time}"
        before: Result | None = None
        for graded_at, version, result in attempts.history(book, attempt):
            score = number(result.score) if result.status == "graded" else result.status
            unconfined = ", no sandbox" if result.isolation == "none" else ""
            yield f"  {when(graded_at)}  tests {version}{unconfined}: {score}"
            if before:
                yield from (f"    {line}" for line in regrade_changes.differences(before, result))
            before = result
    for mark in grade.marks:
        made = when(datetime.fromtimestamp(mark.made_at, UTC))
        yield _decision(mark, f"{made} by {mark.made_by}")
    for acceptance in grade.acceptances:
        made = when(datetime.fromtimestamp(acceptance.made_at, UTC))
        yield f"Accepted in spite of {acceptance.cause}, {made} by {acceptance.made_by}"
