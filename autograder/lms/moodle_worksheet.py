"""Moodle's grading worksheet, in any language.

Moodle translates every heading and status, but always puts the columns in this order. Those in
brackets depend on the assignment's settings.

    identifier, [full name, e-mail and other ids], status, [opens, due, cut-off], [group], [marker],
    grade, maximum, [workflow state], can be changed, [time of the work, [online text]],
    time of the grade, [comment]
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from autograder.course.policy import zone
from autograder.files.tables import Table, fold
from autograder.gradebook.model import LmsStatus
from autograder.lms.times import TimeReader

PARTICIPANT = re.compile(r"(?P<word>\D{2,})(?P<number>\d+)")
DECIMAL_MARKS = ".,\u066b\u06d4"  # the last two are Arabic script's
NUMBER = re.compile(rf"\d[\d{DECIMAL_MARKS}]*")
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
# The language packs word a draft like `Draft (not submitted)`, and no other status has brackets.
_UNSUBMITTED = re.compile(r"[(（]|^Draft|^Reopened")
_NO = {"no", "nein", "non", "não", "nee", "nej", "nie", "ne", "nu", "ez", "όχι", "нет", "ні", "否"}
_NO |= {"hayır", "아니오", "아니요", "いいえ", "لا"}
_ENGLISH = {
    "identifier": "Identifier",
    "name": "Full name",
    "status": "Status",
    "due": "Due date",
    "group": "Group",
    "grade": "Grade",
    "maximum": "Maximum grade",
    "changeable": "Grade can be changed",
    "modified": "Last modified (submission)",
    "online_text": "Online text",
    "comment": "Feedback comments",
}


@dataclass(frozen=True)
class Worksheet:
    """Which column holds what."""

    english: bool
    identifier: int
    grade: int | None
    maximum: int | None = None
    name: int | None = None
    email: int | None = None
    status: int | None = None
    due: int | None = None
    group: int | None = None
    changeable: int | None = None
    modified: int | None = None
    online_text: int | None = None
    comment: int | None = None


def recognise(table: Table, expected: bool) -> Worksheet | None:
    """Its columns, if the table is a worksheet. One that is `expected` may lack the times."""
    rows = [cells for _, cells in table.rows()]
    english = _by_headings(table, rows)
    if english and english.modified is not None:
        return english
    rows = [cells for cells in rows if PARTICIPANT.fullmatch(cells[0])]
    columns = [[cells[at] for cells in rows] for at in range(len(table.header))]
    found = _by_structure(columns) if rows else None
    if found and found.modified is not None:
        return found  # a language pack may leave a few of the headings in English
    return english or (found if expected else None)


def _by_headings(table: Table, rows: list[list[str]]) -> Worksheet | None:
    named = {role: table.column(heading) for role, heading in _ENGLISH.items()}
    identifier = named.pop("identifier")
    if identifier is None or (named["grade"] is None and named["status"] is None):
        return None
    if not any(PARTICIPANT.fullmatch(cells[identifier]) for cells in rows[:3]):
        return None
    return Worksheet(True, identifier, **named)


def _by_structure(columns: list[list[str]]) -> Worksheet | None:
    stamps = [at for at, cells in enumerate(columns) if _mostly(cells, _is_stamp)]
    maxima = [
        at
        for at in range(3, stamps[-1] if stamps else len(columns))
        if len(set(columns[at])) == 1
        and NUMBER.fullmatch(columns[at][0])
        and _mostly(columns[at - 1], lambda cell: not cell or NUMBER.fullmatch(cell))
    ]
    if not maxima:
        return None
    sheet = Worksheet(False, 0, grade=maxima[-1] - 1, maximum=maxima[-1])
    sheet = _with_columns_before(sheet, columns[: maxima[-1] - 1])
    later = [at for at in stamps if at > maxima[-1]]
    if later and later[0] - 1 > maxima[-1]:
        sheet = replace(sheet, changeable=later[0] - 1)
    if len(later) > 1:
        online_text = later[0] + 1 if later[1] > later[0] + 1 else None
        sheet = replace(sheet, modified=later[0], online_text=online_text)
    if later and later[:2][-1] + 1 < len(columns):
        sheet = replace(sheet, comment=later[:2][-1] + 1)
    return sheet


def _with_columns_before(sheet: Worksheet, columns: list[list[str]]) -> Worksheet:
    """Add those that come before the grade."""

    address = re.compile(r"\S+@\S+").fullmatch
    email = next((at for at, cells in enumerate(columns) if _mostly(cells, address)), None)
    status = _status_column(columns, after=email or 0)
    rest = list(range(status + 1, len(columns)))
    dates = [cell for at in rest[:3] for cell in columns[at]]
    due = None
    if len(rest) >= 3 and _mostly(dates, lambda cell: not cell or _is_stamp(cell)):
        due, rest = rest[1], rest[3:]
    group = rest[0] if rest and all(columns[rest[0]]) else None  # a marker's cell may be empty
    name = 1 if status > 1 else None
    return replace(sheet, name=name, email=email, status=status, due=due, group=group)


def _status_column(columns: list[list[str]], after: int) -> int:
    """Moodle joins the parts of a status with dashes, and 4.5 leaves some at the end too."""
    full = [at for at in range(after + 1, len(columns)) if all(columns[at])]
    for clue in (" -$", " - "):
        for at in full:
            if any(re.search(clue, cell) for cell in columns[at]):
                return at
    return next((at for at in full if at > 1), 1)


def _mostly(cells: Sequence[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(1 for cell in cells if test(cell)) >= len(cells)


def _is_stamp(cell: str) -> bool:
    """Whether it looks like a time, or like the dash that stands for none."""
    return cell == "-" or bool(
        len(cell) < 80 and " - " not in cell and _YEAR.search(cell) and len(cell.split()) > 1
    )


def locked_word(sheet: Worksheet, rows: Sequence[list[str]]) -> str | None:
    """How this worksheet says that a grade cannot be changed: a known `No`, or the rarer answer."""
    if sheet.changeable is None:
        return None
    answers = Counter(cells[sheet.changeable] for cells in rows).most_common()
    for answer, _ in answers:
        if fold(answer) in _NO:
            return answer
    return answers[1][0] if len(answers) == 2 and answers[0][1] > answers[1][1] else None


class StatusReader:
    """Reads what a row says about a student's work and deadline."""

    def __init__(self, sheet: Worksheet, timezone: str | None, times: TimeReader) -> None:
        self.sheet, self.timezone, self.times = sheet, timezone, times

    def modified(self, cells: list[str]) -> str:
        """The time of the work, as Moodle spells it."""
        return _cell(cells, self.sheet.modified).strip("-")

    def read(self, cells: list[str]) -> LmsStatus:
        """What one row of the worksheet says."""
        text, *details = re.split(r"\s+-(?:\s+|$)", _cell(cells, self.sheet.status))
        modified, due = self.modified(cells), _cell(cells, self.sheet.due).strip("-")
        times = {spelled: self.times.read(spelled) for spelled in (modified, due) if spelled}
        # Of the things that a status can say, only an extension has a date.
        times |= {part: self.times.find(part) for part in details if _YEAR.search(part)}
        unread = [spelled for spelled, time in times.items() if time is None]
        if modified and not self.timezone:
            unread.append(f"{modified}, in no stated time zone")
        zoned = {spelled: self._zoned(time) for spelled, time in times.items() if time}
        deadlines = [time for spelled, time in zoned.items() if spelled != modified]
        if due == modified and due in zoned:
            deadlines.append(zoned[due])
        return LmsStatus(
            text=text,
            has_work=None if self.sheet.modified is None else bool(modified),
            unsubmitted=bool(_UNSUBMITTED.search(text)),
            modified=zoned.get(modified) if self.timezone else None,
            deadline=max(deadlines, default=None),
            unread=unread[0] if unread else "",
        )

    def _zoned(self, time: datetime) -> datetime:
        return time if time.tzinfo else time.replace(tzinfo=zone(self.timezone))


def _cell(cells: list[str], column: int | None) -> str:
    return "" if column is None else cells[column]
