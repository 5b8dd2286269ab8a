"""Which column of an LMS's grade file takes the assignment's grade, and which go back with it."""

import re
from collections import Counter
from dataclasses import dataclass

from autograder.course.layout import Assignment
from autograder.errors import AutograderError, unknown
from autograder.files.tables import Table, fold
from autograder.lms.moodle_worksheet import DECIMAL_MARKS, NUMBER, Worksheet
from autograder.lms.roster import Roster

_HEADINGS = {  # of a column that takes a grade
    "canvas": r"(?P<title>.+?) ?\(\d+\)",
    "blackboard": r"(?!(weighted )?total \[)(?P<title>.+?) ?"
    r"(\[[^]:]*: *(up to )?(?P<max>\d[\d.,]*) *(?P<shown>[^]]*)\] ?)?\| ?\w+",
    "brightspace": r"(?P<title>.+) points grade( ?<(.*?maxpoints: ?(?P<max>\d[\d.,]*))?.*>)?",
}
_CANVAS_IDENTITY = {"student", "lastname", "firstname", "id", "section", "rootaccount"}
_CANVAS_IDENTITY |= {"sisuserid", "sisloginid", "integrationid"}


@dataclass(frozen=True)
class GradeColumn:
    """The column to fill."""

    index: int
    maximum: float | None  # None if the file states none
    kept: list[int] | None  # the columns to upload; None for all


def grade_column(roster: Roster, assignment: Assignment, asked: str) -> GradeColumn:
    """`asked` is the heading or title that staff named, if any."""
    if roster.worksheet:
        return _in_worksheet(roster, roster.worksheet, asked)
    pattern = re.compile(_HEADINGS[roster.lms], re.IGNORECASE)
    matches = {at: pattern.fullmatch(heading) for at, heading in enumerate(roster.table.header)}
    parsed = {at: match.groupdict("") for at, match in matches.items() if match}
    index = _choose(roster, assignment, asked, {at: parts["title"] for at, parts in parsed.items()})
    kept = sorted({index, *_identity_columns(roster, min([index, *parsed]))})
    if roster.lms == "canvas":
        return GradeColumn(index, _points_possible(roster, index), kept)
    return GradeColumn(index, _stated(roster.table.header[index], parsed.get(index, {})), kept)


def _choose(roster: Roster, assignment: Assignment, asked: str, titles: dict[int, str]) -> int:
    table = roster.table
    if asked:
        found = [at for at, heading in enumerate(table.header) if fold(heading) == fold(asked)]
        found = found or _named(table, titles, [asked])
    else:
        others = [other for other in assignment.course.assignments if other.name != assignment.name]
        theirs = {fold(name) for other in others for name in (other.name, other.title)}
        taken = {at for at, title in titles.items() if fold(title) in theirs}
        named = _named(table, titles, [assignment.name, assignment.title])
        found = [at for at in named if at not in taken]
        if not found and len(titles) == 1 and not taken:
            found = list(titles)
    if len(found) == 1 and found[0] not in roster.columns.values():
        return found[0]
    choices = [table.header[at] for at in (found if len(found) > 1 else titles)]
    if asked and len(found) < 2:
        raise AutograderError(f"{table.path}: {unknown('column', asked, choices)}")
    raise AutograderError(
        f"Say which column of {table.path} is for {assignment.name}, with --column. Choices: "
        + (", ".join(map(repr, choices)) or "none; create the assignment and export again")
    )


def _named(table: Table, titles: dict[int, str], names: list[str]) -> list[int]:
    """The columns with one of these titles, or else those whose title contains one."""

    def words(text: str) -> str:
        return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])

    folded = {fold(name) for name in names}
    same = [at for at, text in enumerate(table.header) if fold(titles.get(at, text)) in folded]
    return same or [at for at, t in titles.items() if any(words(n) in words(t) for n in names)]


def _identity_columns(roster: Roster, first_grade: int) -> set[int]:
    """All that an importer needs besides the grade.

    It takes any other cell, even an empty one, as a change, and so would undo marks that were
    entered since the download.
    """
    table = roster.table
    columns = {column for role, column in roster.columns.items() if role != "group"}
    if roster.lms == "canvas":  # notes and other custom columns lie between these and the grades
        return {at for at, heading in enumerate(table.header) if fold(heading) in _CANVAS_IDENTITY}
    if roster.lms == "brightspace":
        end = table.column("End-of-Line Indicator")
        return columns if end is None else columns | {end}
    return columns | {at for at in range(first_grade) if "|" not in table.header[at]}


def _points_possible(roster: Roster, index: int) -> float | None:
    """In any language, that is the row without a student."""
    for _, cells in roster.table.rows():
        if not cells[roster.columns["canvas"]] and re.search(r"\d|^#", cells[index]):
            return _maximum(cells[index])
    return None


def _stated(heading: str, parts: dict[str, str]) -> float | None:
    if fold(parts.get("shown", "")) in ("percentage", "letter", "text", "completeincomplete"):
        raise AutograderError(
            f"{heading!r} does not hold points. Set its Primary Display to Score, "
            "and download it again."
        )
    stated = re.sub(r",(?=\d{3}$)", "", parts.get("max", ""))  # Total Pts: 1,000
    return _maximum(stated) if stated else None


def _in_worksheet(roster: Roster, sheet: Worksheet, asked: str) -> GradeColumn:
    table = roster.table
    if table.column("Scale") is not None:
        raise AutograderError(
            f"{table.path} is for a scale. Set the grade type to Point in Moodle."
        )
    index = table.column(asked) if asked else sheet.grade
    if index is None:
        raise AutograderError(f"{table.path}: {unknown('column', asked or 'Grade', table.header)}")
    if sheet.maximum is None:
        return GradeColumn(index, None, None)
    maxima = {person.cells[sheet.maximum] for person in roster.people}
    if len(maxima) > 1 or not NUMBER.fullmatch(min(maxima)):
        heading = table.header[sheet.maximum]
        raise AutograderError(f"{table.path}: {heading!r} is not one number throughout.")
    return GradeColumn(index, _maximum(min(maxima)), None)


def _maximum(text: str) -> float:
    maximum = read_number(text)
    if maximum is None:
        raise AutograderError(f"The grade file gives {text!r} as the maximum score.")
    return maximum


def read_number(text: str) -> float | None:
    """A number whose last comma or dot is its decimal mark."""
    dotted = re.sub(f"[{DECIMAL_MARKS}]", ".", text)
    try:
        return float(re.sub(r"\s|\.(?=.*\.)", "", dotted))
    except ValueError:
        return None


def uses_decimal_comma(table: Table) -> bool:
    marks: Counter[str] = Counter()
    for row in table.cells[: table.header_at + 100]:
        for cell in row:
            if found := re.fullmatch(r" *\d+([.,])\d+", cell):
                marks[found[1]] += 1
    return marks[","] > marks["."] if marks else table.separator == ";"
