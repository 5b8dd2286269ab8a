import csv
from datetime import datetime

import openpyxl
import pytest

from autograder.errors import AutograderError
from autograder.gradebook import sheets, staff_decisions


@pytest.fixture
def take(lab):
    lab.configure(due="2027-03-04 17:00", late_penalty="50%")
    lab.hand_in("0042", 5, "2027-03-06 12:00", essay="=1+1\n둘", name="김민준")
    lab.hand_in("-bob", 5, essay="b", name="Kim", members=("cy",))
    lab.hand_in("dee", 5, name="Kim")

    def take(kind, content):
        path = lab.root / "sheet"
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        made = sheets.read(lab.book, lab.assignment, kind, path)
        return staff_decisions.add(lab.book, lab.assignment, made, "ta")

    return take


def test_the_answer_sheet_goes_out_and_comes_back(lab, take):
    path = lab.root / "answers.csv"
    assert sheets.write_answers(lab.book, lab.assignment, path) == 2
    with pytest.raises(AutograderError, match="may hold marks"):
        sheets.write_answers(lab.book, lab.assignment, path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, bob, kim = csv.reader(file)
    assert (bob[0], kim[4]) == ("'-bob", "'=1+1\n둘")
    lab.hand_in("0042", 5, essay="rewritten while the sheet was out")
    with (lab.root / "sheet").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, [*bob[:-2], "1", "Why?"], [*kim[:-2], "2", ""]])
    assert [take("mark", None), take("mark", None)] == [2, 0]
    assert [lab.score(student) for student in ("-bob", "cy", "0042")] == [6, 6, None]


@pytest.mark.parametrize(
    "content",
    [
        "student,question,score,comment\n0042,essay,1.5,좋아요\n",
        "Lab marks\n\nStudent;Question;Score;Comment\n\n42;Essay;1,5;좋아요\n;;;\n".encode("cp949"),
        "name\tmark\tfeedback\r\n김민준\t1.50\t좋아요\r\ndee\t\t\r\n".encode("utf-16"),
        "student,essay,comment\n0042,1.5,좋아요\n",
    ],
)
def test_sheets_as_people_save_them(lab, take, content):
    assert take("mark", content) == 1
    essay = lab.grade("0042").result.questions[1]
    assert (essay.score, essay.comment) == (1.5, "좋아요")


def test_overrides_and_extensions(lab, take):
    assert take("override", "student,question,score,reason\ndee,,9,appeal\n42,essay,1,oral") == 2
    assert (lab.score("dee"), lab.score("0042")) == (9, 1)
    book = openpyxl.Workbook()
    book.active.append(["Student", "Until"])
    book.active.append([42, datetime(2027, 3, 6)])
    book.save(lab.root / "sheet")
    assert take("extension", None) == 1
    assert lab.score("0042") == 6


@pytest.mark.parametrize(
    ("kind", "content", "message"),
    [
        ("mark", "student,score\ncy,1\nzed,1", "row 3: there is no student 'zed'"),
        ("mark", "student,score\ncy,1\nKim,1", "row 3: 'Kim' could be -bob or dee"),
        ("mark", "student,score\ncy,1\n,1", "row 3: there is no student ''"),
        ("mark", "student,score\ncy,1\ncy,2", "row 3: row 2 says otherwise"),
        ("mark", "student,score\ncy,1\ndee,1/2", "row 3: expected a score"),
        ("mark", "student,score\ncy,1\ndee,1,5", "row 3: it has more cells"),
        ("mark", "student,score,comment\ncy,1,\ndee,,Nice", "row 3: it has a comment"),
        ("mark", "student,result\ncy,1", "needs a column named `score`"),
        ("override", "student,part,score,reason\ncy,code,1,x", "name the column of questions"),
        ("extension", "student,until\ncy,1 day\ndee,04/05/2027", "row 3: .* more than one day"),
    ],
)
def test_a_bad_sheet_changes_nothing(lab, take, kind, content, message):
    with pytest.raises(AutograderError, match=message):
        take(kind, content)
    assert lab.grade("cy").marks == []
