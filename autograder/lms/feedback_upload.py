"""Feedback in the forms that an LMS takes in bulk: a zip of pages, and Moodle's comment."""

import html
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from autograder.course.layout import Assignment
from autograder.files.atomic import replacing
from autograder.gradebook import grades
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Grade
from autograder.gradebook.sent import Sent
from autograder.lms.match_students import GradeSummary, Pairing
from autograder.lms.roster import Person
from autograder.reports.feedback import feedback_page
from autograder.reports.text import number, visible
from autograder.result import for_student

# Canvas gives a feedback file the name of the student's own, such as dropout.py.
_RENAMED = "<!-- This is your feedback, as a web page. Rename it feedback.html and open it. -->\n"


def comment_on(grade: Grade) -> str:
    """The score of each question, with its diagnosis, on one line. Moodle shows it as HTML."""
    result = for_student(grade.result)
    parts = [f"Autograder: {number(result.score)}/{number(result.max_score)}.", result.reason]
    if result.status == "graded":
        for question in result.questions:
            if question.score is not None:
                points = f"{number(question.score)}/{number(question.max_score)}"
                said = f"{question.diagnosis or ''} {question.comment}".strip()
                parts.append(f"| {question.title or question.name}: {points}. {said}")
    if grade.remarks:
        parts += ["|", *grade.remarks]
    return _one_line(visible(" ".join(parts))).replace("&", "&amp;").replace("<", "&lt;")


def without_ours(cell: str, history: Iterable[Sent]) -> str:
    """A teacher's own part of a comment. Moodle's download has ours without the escapes."""
    for sent in sorted(history, key=lambda sent: -len(sent.comment)):
        for spelling in (sent.comment, html.unescape(sent.comment)):
            if spelling:
                cell = re.sub(r"\s+".join(map(re.escape, spelling.split())), "", cell)
    return cell.strip()


def _one_line(text: str) -> str:
    return " ".join(text.split())


def pack_pages(
    book: Gradebook,
    assignment: Assignment,
    lms: str,
    pairing: Pairing,
    filled: Iterable[Person],
    path: Path,
) -> int:
    """Zip a page for each of the `filled` whose work the LMS can attach one to; say how many."""
    prefixes = {person: _prefix(person, record, lms) for person, record in pairing.records.items()}
    wanted = {pairing.records[p].student: prefixes[p] for p in filled if prefixes[p]}
    if not wanted:
        path.unlink(missing_ok=True)
        return 0
    sharing, packed = Counter(prefixes.values()), set()
    with replacing(path) as draft, ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as pack:
        for grade in grades.read(book, assignment, wanted):
            prefix = wanted[grade.student]
            team = sharing[prefix] > 1  # they all get this page, so it must be nobody's own
            if prefix in packed or (team and any(m.kind == "override" for m in grade.marks)):
                continue
            packed.add(prefix)
            name = "your group" if team else grade.name
            page = feedback_page(assignment, grade.result, name, grade.remarks)
            pack.writestr(f"{prefix}feedback.html", _RENAMED + page if lms == "canvas" else page)
    return len(packed)


def _prefix(person: Person, record: GradeSummary, lms: str) -> str:
    """How the name of their page must start; empty if the LMS would take none."""
    if record.origin.lms == lms and record.origin.prefix:
        return record.origin.prefix
    if lms == "moodle" and record.newest:
        name = re.sub(r"[\W_]+", " ", person.name).strip() or "Participant"
        return f"{name}_{person.ids[lms]}_assignsubmission_file_/"
    return ""
