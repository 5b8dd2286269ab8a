"""Seeded classes with odd names, groups, extensions and stray files, through each LMS's files."""

import random
import re
from datetime import timedelta

import pytest
from lms import samples
from lms.samples import DUE, LANGUAGES, Student, as_csv, code, moodle_folder, worksheet
from support import write

FIRST = ["Alex", "Seán", "민준", "José", "Tex_2", "Anna Maria", "Zoë", "=Max", "O'", "李"]
LAST = ["Kim", "O'Brien", "김", "van der Berg", "Núñez-Ek", "Online_Text", "Groß", "Jr.", "3rd"]
GROUPS = ["Q&A", "Team_1", "Team_2", "Team 12", "1", "2조", "A/B", "AB", "C++", "C#", "R&D_7", "🙂"]


def draw(rng, with_groups):
    """A class. Teammates have the same work, time and extension."""
    numbers, groups, students = rng.sample(range(1, 400), 10), rng.sample(GROUPS, 4), []
    work = {}
    for number in numbers:
        group = rng.choice(groups) if with_groups else ""
        drawn = {
            "score": rng.choice([None, 0, 3, 7, 10, 10]),
            "time": DUE + timedelta(hours=rng.choice([-30, -1, -1, 5, 40])),
            "extension": rng.choice([None, None, None, DUE + timedelta(days=1)]),
        }
        name = f"{rng.choice(FIRST)} {rng.choice(LAST)}"
        cell = rng.choice(["", "", "", "", "", "", "13.50"])
        shared = work.setdefault(group or number, drawn)
        students.append(Student(number, name, group=group, cell=cell, **shared))
    return students


def hand_ins(students):
    """One student for each piece of work."""
    return {s.group or s.number: s for s in students if s.score is not None}.values()


def moodle(rng, students):
    files = {}
    for n, s in enumerate(hand_ins(students)):
        folder = moodle_folder(s.group, n + 1, True) if s.group else moodle_folder(s.name, s.number)
        files[f"{folder}/a.py"] = code(s.score)
    language = rng.choice(list(LANGUAGES.values()))
    sheet = worksheet(students, language, dates=rng.random() < 0.5, workflow=rng.random() < 0.3)
    return files, sheet, -8 if b"..." in sheet else -7


def canvas(rng, students):
    def sortable(student):
        return ", ".join(reversed(student.name.split(" ", 1)))

    for s in students:  # the zip has no times, so staff extend only those whom it will cover
        s.extension = s.extension if s.extension and s.time < s.extension else None
    files = {}
    for n, s in enumerate(hand_ins(students)):
        name = re.sub(r"\W", "", re.sub(r"_(\d+)_", r"\1", s.group or sortable(s)).lower())
        late = "_LATE" if s.time > DUE else ""
        file = rng.choice(["a.py", "a-1.py", "20270001_a.py", "2_a.py"])
        files[f"{name}{late}_{s.number + 4000}_{900_000 + n}_{file}"] = code(s.score)
    rows = [["Student", "ID", "Section", "Lab 2 (7)"], ["Points Possible", "", "", "20"]]
    return files, as_csv(rows + [[sortable(s), s.number + 4000, "A", s.cell] for s in students]), -1


def blackboard(rng, students):
    files = {}
    for s in hand_ins(students):
        stem = f"Lab_2_u_{s.number}_attempt_{s.time:%Y-%m-%d-%H-%M-%S}"
        files |= {f"{stem}.txt": f"Name: {s.name} (u_{s.number})\n", f"{stem}_a.py": code(s.score)}
    rows = [["Last Name", "First Name", "Username", "Lab 2 [Total Pts: 20 Score] |1"]]
    rows += [[*s.name.split(" ", 1)[::-1], f"u_{s.number}", s.cell] for s in students]
    return files, as_csv(rows), -1


def brightspace(rng, students):
    files = {}
    for s in hand_ins(students):
        time = f"Oct {s.time.day}, 2026 {s.time.hour % 12 or 12}{s.time:%M %p}"
        files[f"{s.number + 7000}-88 - {s.name} - {time}/a.py"] = code(s.score)
    heading = "Lab 2 Points Grade <Numeric MaxPoints:20>"
    rows = [["Username", "Last Name", "First Name", heading, "End-of-Line Indicator"]]
    rows += [[f"#u_{s.number}", *s.name.split(" ", 1)[::-1], s.cell, "#"] for s in students]
    return files, as_csv(rows), -2


def earned(student):
    late = student.time - (student.extension or DUE)
    days = max(0, late.days + 1)
    return max(0, (student.score or 0) - days) * 2


@pytest.mark.parametrize("write_up", [moodle, canvas, blackboard, brightspace])
def test_each_exported_cell_is_right_or_untouched(write_up, configure, course, zipped, tmp_path):
    lms, filled, fillable = write_up.__name__, 0, 0
    for seed in range(20):
        rng = random.Random(seed)
        students = draw(rng, lms in ("moodle", "canvas") and rng.random() < 0.5)
        files, sheet, column = write_up(rng, students)
        stray = rng.choice([None, None, "emailed.py"]) if len(files) > 2 else None
        if stray:  # it is the work of one of those who seem to be missing
            files[stray] = code(10)
        extended = [s.number for s in students if s.extension and lms != "moodle"]
        ids = [str(n + 4000) if lms == "canvas" else f"u_{n}" for n in extended]
        extensions = ", ".join(f"{student}: 1 day" for student in ids)
        policy = ("due: 2026-10-05 23:59", "late_penalty: 10% per day")
        assignment = configure(*policy, f"extensions: {{{extensions}}}")
        (course / "gradebook.db").unlink(missing_ok=True)
        write(tmp_path, {"in.zip": zipped(files), "sheet.csv": sheet})
        samples.grade(assignment, tmp_path / "in.zip", tmp_path / "sheet.csv")
        rows = samples.uploaded(assignment, lms, tmp_path / "sheet.csv")[-len(students) :]
        for student, row in zip(students, rows, strict=True):
            allowed = {student.cell}
            if not student.cell and not (stray and not earned(student)):
                allowed.add(str(earned(student)))
            assert row[column] in allowed, (seed, student, sorted(files))
            fillable += len(allowed) - 1
            filled += row[column] != student.cell
    # Canvas's zip names one member of a group, and has no times.
    assert filled > fillable * (0.35 if lms == "canvas" else 0.75)
