"""Downloads and grade files as each LMS writes them, and a class graded without a judge."""

import csv
import html
import io
import re
from dataclasses import dataclass
from datetime import datetime

from autograder.gradebook import attempts, grades, intake, stale
from autograder.gradebook.database import Gradebook
from autograder.lms.downloads import find_submissions
from autograder.lms.grade_file import export
from autograder.result import Question, Result

DUE = datetime(2026, 10, 5, 23, 59)  # a Monday


@dataclass
class Language:
    """How one of Moodle's language packs words a worksheet. Its dates are for October 2026."""

    heading: str  # stands in for each of them
    participant: str
    statuses: tuple[str, str, str]  # submitted, none and draft
    extension: str
    yes_no: tuple[str, str]
    weekdays: str  # from Monday
    date: str
    maximum: str = "20,00"

    def time(self, time):
        weekday = self.weekdays.split()[time.weekday()]
        return self.date.format(w=weekday, d=time.day, t=time, h=time.hour % 12 or 12)


LANGUAGES = {
    "en": Language(
        "",
        "Participant ",
        ("Submitted for grading", "No submission", "Draft (not submitted)"),
        "Extension granted until: {}",
        ("Yes", "No"),
        "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
        "{w}, {d} October 2026, {h}:{t:%M %p}",
        "20.00",
    ),
    "fr": Language(
        "Colonne",
        "Participant",
        ("Remis pour évaluation", "Pas de travail remis", "Brouillon (non remis)"),
        "Prolongation accordée jusqu’au\xa0: {}",
        ("Oui", "Non"),
        "lundi mardi mercredi jeudi vendredi samedi dimanche",
        "{w} {d} octobre 2026, {t:%H:%M}",
    ),
    "ko": Language(
        "열",
        "참가자",
        ("채점을 위해 제출되었습니다.", "제출물이 없습니다", "초안(제출 되지 않았음)"),
        "{} 까지 연장되었습니다.",
        ("예", "아니오"),
        "월요일 화요일 수요일 목요일 금요일 토요일 일요일",
        "{w}, {d} 10월 2026, {h}:{t:%M %p}",
        "20.00",
    ),
    "zh": Language(
        "列",
        "学员",
        ("已提交请评分", "没有作业", "草稿（未提交）"),
        "延期到：{}",
        ("是的", "否"),
        "星期一 星期二 星期三 星期四 星期五 星期六 星期日",
        "2026年10月{t:%d}日 {w} {t:%H:%M}",
        "20",
    ),
}


@dataclass
class Student:
    number: int
    name: str
    score: int | None = None  # of 10; None if they handed in nothing
    time: datetime = datetime(2026, 10, 5, 12, 5)
    group: str = ""
    extension: datetime | None = None
    due: datetime = DUE
    draft: bool = False
    locked: bool = False
    cell: str = ""
    comment: str = ""


def as_csv(rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode()


def worksheet(students, language, dates=True, workflow=False):
    """Moodle's, with the columns that these settings and the students' groups bring."""
    rows = []
    for student in students:
        submitted, none, draft = language.statuses
        status = none if student.score is None else (draft if student.draft else submitted)
        if student.extension:
            status += " - " + language.extension.format(language.time(student.extension))
        row = {"Identifier": f"{language.participant}{student.number}", "Full name": student.name}
        row |= {"Email address": f"s{student.number}@example.edu", "Status": f"{status} -  - "}
        if dates:
            row |= {"Allow submissions from": "", "Due date": language.time(student.due)}
            row["Cut-off date"] = ""
        if student.group:
            row["Group"] = student.group
        row |= {"Grade": student.cell, "Maximum grade": language.maximum}
        if workflow:
            row["Marking workflow state"] = "..."
        row["Grade can be changed"] = language.yes_no[student.locked]
        handed_in = student.score is not None
        row["Last modified (submission)"] = language.time(student.time) if handed_in else "-"
        row |= {"Online text": "", "Last modified (grade)": "-"}
        rows.append(row | {"Feedback comments": student.comment})
    header = list(rows[0])
    if language.heading:
        header = [f"{language.heading} {letter}" for letter in "abcdefghijklmnopq"[: len(header)]]
    return as_csv([header, *(row.values() for row in rows)])


def moodle_folder(name, number, group=False):
    name = (html.escape(name, quote=False) if group else name).replace("_", " ")
    return re.sub(r"""[&<>"`|':\\/]""", "", f"{name}_{number}") + "_assignsubmission_file"


def code(score):
    return f"def earns():\n    return {score}\n"


def grade(assignment, download, roster=None):
    """As `autograder grade`, except that a script earns what `code` wrote in it."""
    found = find_submissions(download, assignment, roster)
    version = assignment.version()
    with Gradebook(assignment.course) as book:
        taken = intake.take_in(book, assignment, found.submissions, found.enrolments, bool(roster))
        graded = []
        for attempt in stale.find(book, assignment, taken.students, version, True):
            scripts = [v for k, v in attempts.files(book, attempt).items() if k.endswith(".py")]
            result = assignment.ungraded(attempt.student, "unreadable", "There is no code.")
            if scripts:
                score = float(re.search(rb"return (\d+)", scripts[0])[1])
                diagnosis = "Is x < 0?" if score < 9 else None
                questions = [Question("double", min(score, 9), 9, diagnosis)]
                questions.append(Question("negate", max(0, score - 9), 1))
                result = Result(attempt.student, "graded", score, 10, questions)
            graded.append((attempt, result))
        attempts.finish(book, assignment, graded, version)
        return {each.student: each for each in grades.read(book, assignment)}


def uploaded(assignment, lms, sheet, **options):
    """The rows of the file that `export` makes of this one, without the header."""
    export(assignment, lms, sheet, sheet.parent / "up", **options)
    text = (sheet.parent / f"up/{assignment.name}-{lms}.csv").read_text(encoding="utf-8")
    return list(csv.reader(io.StringIO(text)))[1:]
