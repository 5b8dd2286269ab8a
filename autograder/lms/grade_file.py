"""Fill in the LMS's own grade file, and pack feedback the way that it takes it back."""

import re
from collections import Counter
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from autograder.course.layout import Assignment
from autograder.errors import AutograderError, unknown
from autograder.files.tables import Table, fold, safe_cell
from autograder.gradebook import grades
from autograder.gradebook.database import Gradebook
from autograder.lms.match_students import ExportReport, Final, finals, scaled, scaling
from autograder.lms.roster import NAMES, Person, Roster, read_roster
from autograder.reports.feedback import feedback_page
from autograder.reports.feedback_plan import number

_WHERE = {
    "canvas": "Grades > Export",
    "moodle": "the assignment's Download grading worksheet",
    "blackboard": "Grade Center > Work Offline > Download",
    "brightspace": "Grades > Enter Grades > Export, with Points grade",
}
_HEADINGS = {  # of a column that takes a grade
    "canvas": r"(?P<title>.+?) ?\(\d+\)",
    "blackboard": r"(?!(weighted )?total \[)(?P<title>.+?) ?"
    r"(\[[^]:]*: *(up to )?(?P<max>\d[\d.,]*) *(?P<shown>[^]]*)\] ?)?\| ?\w+",
    "brightspace": r"(?P<title>.+) points grade( ?<(.*?maxpoints: ?(?P<max>\d[\d.,]*))?.*>)?",
}
_NUMBER = re.compile(r"\d[\d.,]*")
# Canvas gives a feedback file the name of the student's own, such as dropout.py.
_RENAMED = "<!-- This is your feedback, as a web page. Rename it feedback.html and open it. -->\n"


def export(
    assignment: Assignment, lms: str, path: Path, out: Path, column: str = ""
) -> ExportReport:
    roster = read_roster(path, assignment.course.config.encodings, lms)
    if roster.lms != lms:
        seems = f" It looks like {roster.lms.title()}'s." if roster.lms else ""
        raise AutograderError(
            f"{path} is not {lms.title()}'s own grade file, which comes from {_WHERE[lms]}.{seems}"
        )
    table, outcome = roster.table, ExportReport()
    target, maximum = (_worksheet if lms == "moodle" else _column)(roster, assignment, column)
    comma = _decimal_comma(table)
    locked = table.column("Grade can be changed")
    changes = _formulas_as_text(roster)
    with Gradebook(assignment.course) as book:
        filled = {}
        for person, final in finals(book, assignment, roster.people, lms, outcome).items():
            now = person.cells[target].casefold()
            if now in ("ex", "excused", "exempt") or (locked and person.cells[locked] == "No"):
                outcome.hold(person, "excused or locked in the LMS")
            elif final.absent and now.strip("-0.,"):
                outcome.hold(person, "missing here, but the LMS has something for them")
            else:
                score = scaled(final, assignment, maximum)
                text = number(score)
                if _NUMBER.fullmatch(now) and _number(now) != score:
                    outcome.said.append(f"{person} had {now} in the LMS, and gets {text}.")
                changes.setdefault(person.row, {})[target] = (
                    text.replace(".", ",") if comma else text
                )
                filled[person] = final
        out.mkdir(parents=True, exist_ok=True)
        sheet = out / f"{assignment.name}-{lms}{path.suffix if table.records else '.csv'}"
        sheet.write_bytes(table.saved_with(changes))
        pack = out / f"{assignment.name}-{lms}-feedback.zip"
        pages = _pack_feedback(book, assignment, lms, filled, pack)
    zeros = sum(final.absent for final in filled.values())
    outcome.said += [
        f"Filled {len(filled)} of {len(roster.people)} rows of {table.header[target]!r}"
        + (f", {zeros} with a zero for missing work." if zeros else "."),
        scaling(assignment, maximum),
        f"Grades: {sheet}",
        f"Feedback for {pages}: {pack}" if pages else f"No feedback zip: {_no_feedback(lms)}.",
    ]
    if table.header_at:
        outcome.said.append("The rows above the header were kept; delete them before uploading.")
    return outcome


def _no_feedback(lms: str) -> str:
    if lms == "blackboard":
        return "Blackboard takes none"
    return f"it needs work that was downloaded from {lms.title()}"


def _column(roster: Roster, assignment: Assignment, asked: str) -> tuple[int, float | None]:
    """The assignment's column, and its maximum."""
    table = roster.table
    pattern = re.compile(_HEADINGS[roster.lms], re.IGNORECASE)
    parsed = {i: m for i, heading in enumerate(table.header) if (m := pattern.fullmatch(heading))}
    titles = {i: m["title"] for i, m in parsed.items()}

    def words(text: str) -> str:
        return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])

    def named(*names: str) -> list[int]:
        same = [i for i, h in enumerate(table.header) if fold(titles.get(i, h)) in map(fold, names)]
        return same or [i for i, t in titles.items() if any(words(n) in words(t) for n in names)]

    if asked:
        found = [i for i, heading in enumerate(table.header) if fold(heading) == fold(asked)]
        found = found or named(asked)
    else:
        others = [other for other in assignment.course.assignments if other.name != assignment.name]
        theirs = {fold(name) for other in others for name in (other.name, other.title)}
        free = [i for i in titles if fold(titles[i]) not in theirs]
        found = named(assignment.name, assignment.title)
        found = [i for i in found if i in free or i not in titles] or free * (len(titles) == 1)
    if len(found) != 1 or found[0] in roster.columns.values():
        choices = [table.header[i] for i in (found if len(found) > 1 else titles)]
        if asked and len(found) < 2:
            raise AutograderError(f"{table.path}: {unknown('column', asked, choices)}")
        raise AutograderError(
            f"Say which column of {table.path} is for {assignment.name}, with --column. Choices: "
            + (", ".join(map(repr, choices)) or "none; create the assignment and export again")
        )
    target = found[0]
    if roster.lms == "canvas":  # Points Possible, in any language, is the row without a student
        notes = (cells[target] for _, cells in table.rows() if not cells[roster.columns["canvas"]])
        return target, next((_number(cell) for cell in notes if re.search(r"\d|^#", cell)), None)
    parts = parsed[target].groupdict("") if target in parsed else {}
    if fold(parts.get("shown", "")) in ("percentage", "letter", "text", "completeincomplete"):
        raise AutograderError(
            f"{table.header[target]!r} does not hold points. Set its Primary Display to Score, "
            "and download it again."
        )
    stated = re.sub(r",(?=\d{3}$)", "", parts.get("max", ""))  # Total Pts: 1,000
    return target, _number(stated) if stated else None


def _worksheet(roster: Roster, assignment: Assignment, asked: str) -> tuple[int, float | None]:
    """Moodle's maximum follows its grade, in every language, and is the same on each row."""
    table, people = roster.table, roster.people
    if table.column("Scale") is not None:
        raise AutograderError(
            f"{table.path} is for a scale. Set the grade type to Point in Moodle."
        )
    constant = [
        column
        for column, cell in enumerate(people[0].cells[: len(table.header)])
        if column and _NUMBER.fullmatch(cell) and all(p.cells[column] == cell for p in people)
    ]
    target, most = table.column(asked or "Grade"), table.column("Maximum grade")
    if most is None and table.column("Grade") is None and constant:
        most = constant[-1]
        target = target if asked else most - 1
    if target is None:
        raise AutograderError(f"{table.path}: {unknown('column', asked or 'Grade', table.header)}")
    if most is not None and most not in constant:
        raise AutograderError(f"{table.path}: {table.header[most]!r} is not one number throughout.")
    return target, None if most is None else _number(people[0].cells[most])


def _number(text: str) -> float:
    """A maximum. Its last comma or dot is the decimal mark."""
    try:
        return float(re.sub(r"\s|[.,](?=.*[.,])", "", text).replace(",", "."))
    except ValueError:
        raise AutograderError(f"The grade file gives {text!r} as the maximum score.") from None


def _decimal_comma(table: Table) -> bool:
    marks = Counter(
        found[1]
        for row in table.cells[: table.header_at + 100]
        for cell in row
        if (found := re.fullmatch(r" *\d+([.,])\d+", cell))
    )
    return marks[","] > marks["."] if marks else table.separator == ";"


def _formulas_as_text(roster: Roster) -> dict[int, dict[int, str]]:
    """Cells that students fill in, and that no LMS reads back, in case a spreadsheet opens this."""
    theirs = [roster.columns.get(role) for role in NAMES] + [roster.table.column("Online text")]
    changes: dict[int, dict[int, str]] = {}
    for row, cells in roster.table.rows():
        for column in theirs:
            if column is not None and len(cell := cells[column]) > 1 and safe_cell(cell) != cell:
                changes.setdefault(row, {})[column] = safe_cell(cell)
    return changes


def _pack_feedback(
    book: Gradebook, assignment: Assignment, lms: str, filled: dict[Person, Final], path: Path
) -> int:
    prefixes = {}
    for person, final in filled.items():
        if final.origin.get("lms") == lms and "prefix" in final.origin:
            prefixes[final.student] = final.origin["prefix"]
        elif lms == "moodle" and final.newest:
            name = re.sub(r"[\W_]+", " ", person.name).strip() or "Participant"
            prefixes[final.student] = f"{name}_{person.ids[lms]}_assignsubmission_file_/"
    path.unlink(missing_ok=True)
    if not prefixes:
        return 0
    sharing, packed = Counter(prefixes.values()), set()
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as pack:
        for grade in grades.read(book, assignment, prefixes):
            prefix = prefixes[grade.student]
            team = sharing[prefix] > 1  # they all get this page, so it must be nobody's own
            if prefix in packed or (team and any(m.kind == "override" for m in grade.marks)):
                continue
            packed.add(prefix)
            name = "your group" if team else grade.name
            page = feedback_page(assignment, grade.result, name, grade.remarks)
            pack.writestr(f"{prefix}feedback.html", _RENAMED * (lms == "canvas") + page)
    return len(packed)
