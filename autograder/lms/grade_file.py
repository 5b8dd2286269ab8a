"""Fill in the LMS's own grade file."""

import re
from pathlib import Path

from autograder.course.layout import Assignment
from autograder.errors import AutograderError
from autograder.files.atomic import write_atomically
from autograder.files.tables import safe_cell
from autograder.gradebook import grades, sent
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Grade
from autograder.gradebook.release import Seen, why_withheld
from autograder.gradebook.sent import Sent
from autograder.lms.feedback_upload import comment_on, pack_pages, without_ours
from autograder.lms.grade_columns import GradeColumn, grade_column, read_number, uses_decimal_comma
from autograder.lms.match_students import ExportReport, pair_up, recipient, scaled, scaling
from autograder.lms.moodle_worksheet import NUMBER, StatusReader, locked_word
from autograder.lms.roster import NAMES, Person, Roster, read_roster
from autograder.lms.times import TimeReader
from autograder.reports.text import number

_WHERE = {
    "canvas": "Grades > Export",
    "moodle": "the assignment's Download grading worksheet",
    "blackboard": "Grade Center > Work Offline > Download",
    "brightspace": "Grades > Enter Grades > Export, with Points grade",
}
_EXCUSED = ("ex", "excused", "exempt", "n/a")


def export(
    assignment: Assignment,
    lms: str,
    path: Path,
    out: Path,
    column: str = "",
    overwrite: bool = False,
) -> ExportReport:
    """Write into `out` the files to upload: `path` with our grades in it, and the feedback."""
    roster = read_roster(path, assignment.course.config.encodings, lms)
    if roster.lms != lms:
        seems = f" It looks like {roster.lms.title()}'s." if roster.lms else ""
        raise AutograderError(
            f"{path} is not {lms.title()}'s own grade file, which comes from {_WHERE[lms]}.{seems}"
        )
    target, outcome = grade_column(roster, assignment, column), ExportReport()
    sheet = out / f"{assignment.name}-{lms}{path.suffix if roster.table.records else '.csv'}"
    pack = out / f"{assignment.name}-{lms}-feedback.zip"
    with Gradebook(assignment.course) as book:
        pairing = pair_up(book, assignment, roster.people, lms, outcome)
        upload = _Upload(assignment, roster, target, sent.read(book, assignment, lms), overwrite)
        for person, grade in pairing.grades(book, assignment):
            upload.offer(person, grade, pairing.unmatched_work, outcome)
        going = {recipient(person, lms): each for person, each in upload.filled.items()}
        sent.record(book, assignment, lms, going)
        out.mkdir(parents=True, exist_ok=True)
        pages = pack_pages(book, assignment, lms, pairing, upload.filled, pack)
        write_atomically(sheet, roster.table.saved_with(upload.changes, target.kept))
    outcome.said += [*upload.summary(), f"Grades: {sheet}"]
    if pages:
        outcome.said.append(f"Feedback for {pages}: {pack}")
    elif lms == "blackboard":
        outcome.said.append("No feedback zip: Blackboard takes none.")
    else:
        outcome.said.append(f"No feedback zip: it needs work downloaded from {lms.title()}.")
    return outcome


class _Upload:
    """The grade file, as it is being filled in."""

    def __init__(
        self,
        assignment: Assignment,
        roster: Roster,
        column: GradeColumn,
        history: dict[str, list[Sent]],
        overwrite: bool,
    ) -> None:
        self.assignment, self.roster, self.column = assignment, roster, column
        self.history, self.overwrite = history, overwrite
        self.version = assignment.version()
        self.comma = uses_decimal_comma(roster.table)
        self.changes = _formulas_as_text(roster)
        self.filled: dict[Person, Sent] = {}
        self.zeros = self.penalised = 0
        self.statuses, self.locked_word = None, None
        if sheet := roster.worksheet:
            self.statuses = StatusReader(sheet, assignment.course.config.timezone, TimeReader())
            self.locked_word = locked_word(sheet, [person.cells for person in roster.people])

    def offer(self, person: Person, grade: Grade, unmatched: bool, outcome: ExportReport) -> None:
        """Fill in their row, or note why it stays as it is."""
        score = scaled(grade, self.assignment, self.column.maximum)
        now = person.cells[self.column.index]
        history = self.history[recipient(person, self.roster.lms)]
        typed = _is_typed(now, self.roster.lms, [Sent(score), *history])
        seen = Seen(
            locked=self._is_locked(person),
            news=self._has_news(person, grade),
            unmatched_work=unmatched,
            deducts=self.roster.lms == "canvas" and grade.origin.lms_deducts,
            typed=typed and not self.overwrite,
        )
        if withheld := why_withheld(grade, self.version, seen):
            outcome.hold(person, withheld.value)
            return
        if _is_typed(now, self.roster.lms, [Sent(score)]):
            outcome.said.append(f"{person} had {now} in the LMS, and gets {number(score)}.")
        row = self.changes.setdefault(person.row, {})
        row[self.column.index] = number(score).replace(".", "," if self.comma else ".")
        comment = ""
        if self.roster.worksheet and (at := self.roster.worksheet.comment) is not None:
            comment = comment_on(grade)
            row[at] = f"{without_ours(person.cells[at], history)} {comment}".lstrip()
        self.filled[person] = Sent(score, comment)
        self.zeros += grade.absent
        self.penalised += grade.penalty > 0

    def _is_locked(self, person: Person) -> bool:
        sheet = self.roster.worksheet
        if sheet and sheet.changeable is not None:
            return person.cells[sheet.changeable] == self.locked_word
        return person.cells[self.column.index].casefold() in _EXCUSED

    def _has_news(self, person: Person, grade: Grade) -> bool:
        """Whether the row shows work or dates that were not there, or not given, at grading."""
        if not self.statuses:  # Blackboard writes `Needs Grading` or `In Progress`
            now = person.cells[self.column.index]
            return grade.absent and self.roster.lms == "blackboard" and now[:1].isalpha()
        status, known = self.statuses.read(person.cells), grade.enrolment.status
        if status == known:
            return False
        if known and status.modified != known.modified:
            return not grade.total_overridden
        fresh = grades.with_status(self.assignment, grade, status)
        return fresh.result.score != grade.result.score or bool(why_withheld(fresh, self.version))

    def summary(self) -> list[str]:
        roster = self.roster
        heading = roster.table.header[self.column.index]
        zeros = f", {self.zeros} with a zero for missing work" if self.zeros else ""
        lines = [
            f"Filled {len(self.filled)} of {len(roster.people)} rows of {heading!r}{zeros}.",
            scaling(self.assignment, self.column.maximum),
        ]
        if roster.lms == "canvas" and self.penalised:
            lines.append("Late penalties are included, so Canvas's own late policy must be off.")
        if roster.worksheet and not roster.worksheet.english:
            lines.append(
                "Unless a worksheet is in English, Moodle skips rows that already have a grade. "
                'Tick "Allow updating records that have been modified more recently".'
            )
        if roster.table.header_at:
            lines.append("The rows above the header were kept; delete them before uploading.")
        return lines


def _is_typed(cell: str, lms: str, ours: list[Sent]) -> bool:
    """Whether the cell holds a grade other than these."""
    found = re.search(f"-?{NUMBER.pattern}", cell)
    if not found:  # a letter grade, unless it is Blackboard's word for work that waits
        return lms != "blackboard" and bool(cell.strip("-"))
    score = read_number(found[0])
    return score is None or not sent.is_ours(score, ours)


def _formulas_as_text(roster: Roster) -> dict[int, dict[int, str]]:
    """Cells that students fill in, and that no LMS reads back, in case a spreadsheet opens this."""
    theirs = {roster.columns.get(role) for role in NAMES}
    if roster.worksheet:
        theirs.add(roster.worksheet.online_text)
    changes: dict[int, dict[int, str]] = {}
    for row, cells in roster.table.rows():
        for column, cell in enumerate(cells):
            if column in theirs and len(cell) > 1 and safe_cell(cell) != cell:
                changes.setdefault(row, {})[column] = safe_cell(cell)
    return changes
