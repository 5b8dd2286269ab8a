"""Moodle's worksheet in several languages, its groups, drafts and typed answers."""

import html
from dataclasses import replace
from datetime import datetime

import pytest
from lms import samples
from lms.samples import LANGUAGES, Student, code, moodle_folder, worksheet
from support import write

from autograder.gradebook import acceptances, staff_decisions
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Mark

ENGLISH = LANGUAGES["en"]
THURSDAY, FRIDAY = datetime(2026, 10, 8, 10, 0), datetime(2026, 10, 9, 23, 59)


class Moodle:
    """One assignment there, and its gradebook here."""

    def __init__(self, assignment, zipped):
        self.assignment, self.zipped = assignment, zipped
        self.sheet = assignment.course.root / "sheet.csv"

    def grade(self, students, sheet=None, files=None, with_sheet=True):
        if files is None:
            present = [student for student in students if student.score is not None]
            files = {f"{moodle_folder(s.name, s.number)}/a.py": code(s.score) for s in present}
        self.sheet.write_bytes(sheet or worksheet(students, ENGLISH))
        folder = write(self.sheet.parent, {"in.zip": self.zipped(files)})
        return samples.grade(self.assignment, folder / "in.zip", self.sheet if with_sheet else None)

    def rows(self, students=None, **options):
        if students:
            self.sheet.write_bytes(worksheet(students, ENGLISH))
        return samples.uploaded(self.assignment, "moodle", self.sheet, **options)

    def cells(self, students=None, **options):
        return [row[-7] for row in self.rows(students, **options)]


@pytest.fixture
def moodle(configure, zipped):
    return Moodle(configure("due: 2026-10-05 23:59", "late_penalty: 10% per day"), zipped)


@pytest.mark.parametrize("language", LANGUAGES)
def test_dates_drafts_and_locks_in_any_language(moodle, language):
    students = [
        Student(1, "On Time", 10),
        Student(2, "Three Days", 10, THURSDAY),
        Student(3, "Has Extension", 10, THURSDAY, extension=FRIDAY),
        Student(4, "Own Date", 10, THURSDAY, due=FRIDAY),
        Student(5, "Past Extension", 10, datetime(2026, 10, 8, 22, 0), extension=THURSDAY),
        Student(6, "Never Came"),
        Student(7, "Still Draft", 10, draft=True),
        Student(8, "Is Locked", 10, locked=True),
    ]
    graded = moodle.grade(students, worksheet(students, LANGUAGES[language]))
    assert moodle.cells() == ["20", "14", "20", "20", "18", "0", "", ""]
    assert (graded["7"].result.score, graded["7"].state) == (10, "held")
    assert graded["1"].enrolment.identity.ids == ("s1@example.edu",)


def test_a_decimal_mark_in_arabic_script(moodle):
    students = [Student(1, "Ann Lee", 9), Student(2, "Bo Ek", 9, cell="12\u06d450")]
    moodle.grade(students, worksheet(students, replace(LANGUAGES["fr"], maximum="20\u06d400")))
    assert moodle.cells() == ["18", "12\u06d450"]


def test_an_extension_that_is_still_running_leaves_the_cell_alone(moodle):
    students = [Student(1, "Ann Lee", 9), Student(2, "Bo Ek", extension=FRIDAY)]
    running = worksheet(students, ENGLISH).replace(b"9 October 2026", b"9 October 2099")
    moodle.grade(students)
    assert moodle.cells() == ["18", "0"]
    moodle.sheet.write_bytes(running)  # granted since the grading
    assert moodle.cells() == ["18", ""]
    moodle.grade(students, running)
    assert moodle.cells() == ["18", ""]


def test_only_the_row_that_cannot_be_read_is_held(moodle):
    students = [Student(n, f"Name {n}", 10, datetime(2026, 10, 5 + n, 9)) for n in (0, 1, 2)]
    sheet = worksheet(students, LANGUAGES["fr"]).replace(b"7 octobre", b"7 brumaire")
    graded = moodle.grade(students, sheet)
    assert moodle.cells() == ["20", "18", ""]
    assert "brumaire" in graded["2"].held[0]


def test_late_work_graded_without_the_worksheet_does_not_leave_unpenalised(moodle):
    students = [Student(1, "Ann Lee", 10), Student(2, "Bo Ek", 10, THURSDAY)]
    moodle.grade(students, with_sheet=False)
    assert moodle.cells() == ["20", ""]


@pytest.mark.parametrize("language", ["en", "ko"])
def test_groups_whose_names_moodle_changes(moodle, language):
    names = ["Q&A", "O'Neil_lab 1/2", "1", "C++", "C#", "C", "🚀", ".NET", "a<b", "Team", "R&amp;D"]
    students = [Student(n, f"Name {n}", n, group=name) for n, name in enumerate(names)]
    students += [Student(20, "Second Member", 0, group="Q&A"), Student(21, "Id Le", group="Idle")]
    files = {}
    for student in students[:11]:  # each group's number is some other participant's
        folder = moodle_folder(html.unescape(student.group), 10 - student.number, group=True)
        files[f"{folder}/a.py"] = code(student.score)
    moodle.grade(students, worksheet(students, LANGUAGES[language]), files)
    assert moodle.cells() == [*map(str, range(0, 22, 2)), "0", "0"]


def test_groups_that_moodle_spells_alike_are_not_guessed(moodle):
    students = [Student(n, f"Name {n}", 9, group=g) for n, g in enumerate(["A/B", "AB", "C"], 1)]
    files = {f"{moodle_folder(s.group, s.number, True)}/a.py": code(s.number) for s in students}
    moodle.grade(students, files=files)
    assert moodle.cells() == ["", "", "6"]


def test_work_that_was_removed_or_reopened_waits_for_staff(moodle):
    ann, bo, cy = (Student(n, name, 9) for n, name in enumerate(["Ann Lee", "Bo Ek", "Cy Dahl"]))
    moodle.grade([ann, bo, cy])
    later = [ann, replace(bo, score=None), replace(cy, time=THURSDAY)]
    graded = moodle.grade([ann], worksheet(later, ENGLISH))
    causes = [[hold.cause for hold in grade.result.holds] for grade in graded.values()]
    assert (causes, moodle.cells()) == ([[], ["not_submitted"], ["not_downloaded"]], ["18", "", ""])
    with Gradebook(moodle.assignment.course) as book:
        acceptances.accept(book, moodle.assignment, "ta", ["1", "2"])
    assert moodle.cells() == ["18", "18", "18"]


def test_pasted_code_is_graded_and_other_typed_answers_are_held(moodle):
    pages = [
        f"<p>Here:</p><pre>{html.escape(code(9))}</pre><p>Thanks!</p>",
        "<p>def earns():<br>&nbsp; &nbsp; return 8</p>",
        "<p>def earns():</p><p>return 3</p>",  # the editor ate the indentation
        "<p>It is on my web page.</p>",
        "<p>See my file.</p>",
    ]
    students = [Student(n, f"Name {n}", 7) for n in range(5)]
    files = {f"{moodle_folder('Name 4', 4)}/a.py": code(7)}
    for n, page in enumerate(pages):
        files[f"Name {n}_{n}_assignsubmission_onlinetext/onlinetext.html"] = page
    moodle.grade(students, files=files)
    assert moodle.cells() == ["18", "16", "", "", "14"]


def test_the_comment_keeps_the_teachers_and_replaces_our_own(moodle):
    ann, bo = Student(1, "Ann Lee", 4, comment="Good oral."), Student(2, "Bo Ek", 4)
    moodle.grade([ann, bo])
    ours = "Autograder: 4/10. | double: 4/9. Is x &lt; 0? | negate: 0/1."
    assert [row[-1] for row in moodle.rows()] == [f"Good oral. {ours}", ours]
    with Gradebook(moodle.assignment.course) as book:
        marks = [Mark("override", student, "double", 6, "Appeal") for student in "12"]
        staff_decisions.add(book, moodle.assignment, marks, "ta")
    ann = replace(ann, cell="8.00", comment=f"Good oral. {html.unescape(ours)}   See me.")
    bo = replace(bo, cell="15.00", comment="Typed.")
    first, second = moodle.rows([ann, bo])
    assert (first[-7], second[-7], second[-1]) == ("12", "15.00", "Typed.")
    assert " ".join(first[-1].split()).startswith("Good oral. See me. Autograder: 6/10.")
    assert moodle.cells(overwrite=True) == ["12", "12"]
