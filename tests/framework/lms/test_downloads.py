"""Each layout, zipped and unpacked, with and without a roster."""

import subprocess
from datetime import datetime
from itertools import count
from unicodedata import normalize

import pytest
from support import write

from autograder.errors import AutograderError
from autograder.lms.downloads import find_submissions
from autograder.lms.times import TimeReader

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Lab 2 (77)
    Points Possible,,,,,10.00
"Kim, Min",11,12,mk1,A,
"Kim, Min",12,11,mk2,A,
"Lee, Ann",13,0013,al,A,
"Student, Test",14,,f00,A,
"""
WORKSHEET = """\
Identifier,Full name,Status,Group,Grade,Maximum grade,Last modified (submission)
Participant 37,Mira Okafor,Submitted,Blue,,10.00,"Wednesday, 4 March 2026, 9:07 PM"
Participant 38,Ann Lee,Submitted,Team_Red,,10.00,"Thursday, 5 March 2026, 12:05 AM"
Participant 39,Bo Ek,Submitted,Team_Red,,10.00,"Thursday, 5 March 2026, 12:05 AM"
"""


@pytest.fixture(params=["folder", "zip", "wrapped"])
def find(request, tmp_path, configure, zipped):
    numbers = count()

    def find(files, roster=None, assignment=None):
        folder = tmp_path / str(next(numbers))
        if request.param == "folder":
            path = write(folder / "in", files)
        else:
            if request.param == "wrapped":
                files = {f"in/{name}": data for name, data in files.items()} | {"__MACOSX/x": ""}
            path = write(folder, {"in.zip": zipped(files)}) / "in.zip"
        if roster:
            roster = write(folder, {"roster.csv": roster}) / "roster.csv"
        return find_submissions(path, assignment or configure(), roster)

    return find


def work(download):
    return [(s.student, sorted(s.read())) for s in download.submissions]


def missing(download):
    return [(student, download.enrolments[student].identity.name) for student in download.missing]


def times(download):
    return [s.submitted_at and s.submitted_at.isoformat() for s in download.submissions]


def test_a_plain_folder(find, zipped):
    names = ["a.b.py", "a.b.ipynb", "Bo Ek/src/x.py", "c.pdf", normalize("NFD", "김민준.py")]
    download = find(dict.fromkeys(names, "") | {"d.zip": zipped({"stack.py": ""})})
    assert download.kind == "folder"
    assert work(download) == [
        ("Bo Ek", ["src/x.py"]),
        ("a.b", ["a.b.ipynb", "a.b.py"]),
        ("c", ["c.pdf"]),
        ("d", ["stack.py"]),
        ("김민준", ["김민준.py"]),
    ]
    assert times(download) == [None] * 5


def test_one_student(tmp_path, configure, zipped):
    files = {"stack.py": "", "helper.py": ""}
    write(tmp_path, {"al.zip": zipped(files), "al.py": "", "in/al/x.py": "", "in/al/y.py": ""})
    write(tmp_path, {"in.zip": zipped({f"al/{name}": "" for name in files})})
    (tmp_path / "empty/al").mkdir(parents=True)
    for path in ("al.zip", "al.py", "in", "in.zip", "empty"):
        found = find_submissions(tmp_path / path, configure())
        assert [student for student, _ in work(found)] == ["al"], path


def test_numbers_in_plain_names_are_not_canvas_ids(find, zipped):
    otter = zipped({"stack.ipynb": "", ".OTTER_LOG": "a pickle", "__zip_filename__": ""})
    stamps = ["stack_2026_10_14T21_07_55_123456", "stack_2026_10_15T09_00_00_000001"]
    download = find({f"{stamp}.zip": otter for stamp in stamps})
    assert work(download) == [(stamp, ["__zip_filename__", "stack.ipynb"]) for stamp in stamps]
    assert len(find({"al_101_2_stack.py": "", "bo_101_2_stack.py": ""}).submissions) == 2


def test_one_bad_path_costs_one_student(tmp_path, configure, zipped):
    write(tmp_path, {"a.zip": zipped({"al/../../x.py": "", "bo/stack.py": ""})})
    al, bo = find_submissions(tmp_path / "a.zip", configure()).submissions
    assert bo.read() == {"stack.py": b""}
    with pytest.raises(AutograderError, match="leaves its folder"):
        al.read()
    write(tmp_path, {"b.zip": zipped({"../x.py": "", "bo/stack.py": ""})})
    with pytest.raises(AutograderError, match="leaves its folder"):
        find_submissions(tmp_path / "b.zip", configure())


def test_canvas(find):
    files = ["kimmin_11_901_stack-1.py", "kimmin_11_902_2026_1_notes.pdf", "notes.txt"]
    files += ["kimmin_LATE_12_903_stack.ipynb", "이수_99_text.html", "emailed.py"]
    for roster in (None, CANVAS):
        download = find(dict.fromkeys(files, ""), roster)
        assert work(download) == [
            ("11", ["2026_1_notes.pdf", "stack.py"]),
            ("12", ["stack.ipynb"]),
            ("99", ["text.html"]),
            ("emailed", ["emailed.py"]),
        ]
        assert "Canvas marks 1 as late" in download.warnings[0]
    assert missing(download) == [("13", "Lee, Ann")]
    assert download.unmatched == ["emailed.py", "notes.txt", "이수 (99)"]


@pytest.mark.parametrize(
    "files, users",
    [
        (["team_1_101_9001_x.py", "team_2_102_9002_x.py"], ["101", "102"]),
        (
            ["team_1_LATE_101_9001_x.py", "lab_2027_102_9002_x.py", "al_7_9003_x.py"],
            ["7", "102", "101"],
        ),
        (["al_4821_9001_20270001_x.py", "bo_4822_9002_20270002_x.py"], ["4821", "4822"]),
        (["al_11_9001_2_x.py", "bo_12_9002_x.py"], ["11", "12"]),
    ],
)
def test_numbers_in_a_canvas_group_s_or_file_s_name_are_not_the_user(find, files, users):
    assert [student for student, _ in work(find(dict.fromkeys(files, "")))] == users


def test_files_that_canvas_renamed_get_their_names_back(find):
    uuid = "0b9f3c1e-6a52-4d07-9c1b-2f8e7d6a5b43"
    names = [f"helpers-{uuid}.py", "data-3.csv", "part-1.txt", "part-2.txt", "iris-2024.csv"]
    download = find({f"al_101_{n}_{name}": "" for n, name in enumerate(names, 9001)})
    assert work(download) == [("101", sorted(["helpers.py", "data.csv", *names[1:]]))]


def test_anonymous_work_makes_nobody_missing(find):
    download = find({"LATE_anon_aB3x9_901_stack.py": "", "anon_12345_902_stack.py": ""}, CANVAS)
    assert [student for student, _ in work(download)] == ["anon_aB3x9", "anon_12345"]
    assert missing(download) == []


def test_an_lms_number_is_not_taken_for_a_student_number(find):
    download = find({"okaformira_2_901_stack.py": ""}, "id,name\n1,Mira Okafor\n2,Ann Lee\n")
    assert [(s.student, s.name) for s in download.submissions] == [("2", "Mira Okafor")]
    assert missing(download) == [("2 (row 3)", "Ann Lee")]


@pytest.mark.parametrize(
    "name",
    [
        "Mira Okafor_37_assignsubmission_file_stack.py",
        "Mira Okafor_37_assignsubmission_file_/stack.py",
        "Mira Okafor_37_assignsubmission_file/stack.py",
        ". Okafor_37_assignsubmission_file/stack.py",
        "Teilnehmer_in_37_assignsubmission_file/stack.py",
        "Blue-Mira Okafor_37_assignsubmission_file_/stack.py",
    ],
)
def test_moodle(find, name):
    files = {name: "", name.split("_file")[0] + "_onlinetext/onlinetext.html": ""}
    for roster in (None, WORKSHEET.replace(",Group,", ",Marker,")):
        download = find(files, roster)
        assert work(download) == [("37", ["onlinetext.html", "stack.py"])]
    assert times(download) == ["2026-03-04T21:07:00+09:00"]
    assert missing(download) == [("38", "Ann Lee"), ("39", "Bo Ek")]


def test_an_older_moodle_gives_each_member_a_copy(find):
    stems = ["Team Red-Ann Lee_38", "Renamed since_37"]
    download = find({f"{stem}_assignsubmission_file_/a.py": "" for stem in stems}, WORKSHEET)
    assert (download.enrolments["38"].identity.name, download.unmatched) == (
        "Ann Lee",
        ["Renamed since (37)"],
    )


def test_a_moodle_group_is_not_the_participant_with_its_number(find):
    download = find({"Team Red_37_assignsubmission_file/stack.py": ""}, WORKSHEET)
    assert [(s.student, s.members) for s in download.submissions] == [("38", ("39",))]
    assert missing(download) == [("37", "Mira Okafor")]
    alone = find({"Blue_38_assignsubmission_file/stack.py": ""}, WORKSHEET)
    assert work(alone) == [("37", ["stack.py"])]


def test_blackboard(find):
    first, second, third = (f"Lab_2_m_ok_attempt_2026-03-0{n}-21-07-55" for n in (4, 5, 6))
    receipt = "Name: Mira (M.) Okafor (m_ok)\r\nAssignment: Lab_2\r\n\r\nFiles:\r\n"
    receipt += f"\tOriginal filename: my stack.py\r\n\tFilename: {second}_my20stack.py\r\n"
    files = {f"{second}.txt": receipt, f"{second}_my20stack.py": "", f"{first}_stack.py": ""}
    files |= {f"{third}_report.pdf": "", "Lab_2_m_al_attempt_2026-03-04-01-00-00.txt": ""}
    download = find(files)
    assert work(download) == [("m_al", []), ("m_ok", ["stack.py"]), ("m_ok", ["my stack.py"])]
    assert download.submissions[2].name == "Mira (M.) Okafor"
    assert times(download)[1:] == ["2026-03-04T21:07:55+09:00", "2026-03-05T21:07:55+09:00"]


@pytest.mark.parametrize("joint", ["/", " - "])
def test_brightspace_orders_attempts_even_without_a_zone(find, configure, joint):
    stems = [
        f"20417-88 - Mira Okafor-Ek - {t}" for t in ("Mar 4, 2026 120 PM", "Apr 1, 2026 1207 AM")
    ]
    files = {f"{stems[0]}{joint}old.py": "", f"{stems[1]}{joint}a - b.py": "", "index.html": ""}
    download = find(files)
    assert times(download) == ["2026-03-04T13:20:00+09:00", "2026-04-01T00:07:00+09:00"]
    download = find(
        files, None, configure(config="seed: 1\nassignments: {stack: {questions: {q: 1}}}")
    )
    assert work(download) == [("20417", ["old.py"]), ("20417", ["a - b.py"])]
    assert (times(download), download.unmatched) == ([None, None], [])
    assert "timezone" in download.warnings[0]


def test_a_shared_name_is_never_guessed(find):
    roster = "OrgDefinedId,Username,Last Name,First Name\n#1,#a,Kim,Min\n#2,#b,Kim,Min\n#3,#c,Ek,Bo"
    download = find({"7-88 - Min Kim - Mar 4, 2026 907 PM/stack.py": ""}, roster)
    assert (download.unmatched, missing(download)) == (["Min Kim (7)"], [("3", "Bo Ek")])
    download = find({"7-88 - b Min Kim - Mar 4, 2026 907 PM/stack.py": ""}, roster)
    assert (download.unmatched, missing(download)) == ([], [("1", "Min Kim"), ("3", "Bo Ek")])


def test_a_namesake_with_another_id_is_someone_else(find):
    stem = "Lab_mk9_attempt_2026-03-04-21-07-55"
    files = {f"{stem}.txt": "Name: Min Kim (mk9)\n", f"{stem}_a.py": ""}
    download = find(files, "Username,Name\nmk1,Min Kim\n")
    assert (download.unmatched, missing(download)) == (["Min Kim (mk9)"], [("mk1", "Min Kim")])


def test_gradescope(find):
    metadata = """\
---
submission_1:
  :submitters:
  - {":name": Mira Okafor, ":sid": '007', ":email": mo@example.edu}
  - :name: Ann Lee
    :sid:
    :email: al@example.edu
  :created_at: 2026-03-04 21:07:55.123456000 Z
  :results: {score: 1}
...
submission_2:
  :submitters: [{":name": Bo, ":sid": 010, ":email": bo@example.edu}]
  :created_at: 2026-03-04 21:07:55.000000000 -08:00
"""
    files = {"submission_metadata.yml": metadata, "submission_1/a.py": "", "submission_2/b.py": ""}
    download = find(
        files, "Email\n" + "".join(f"{x}@example.edu\n" for x in ("mo", "AL", "bo", "z"))
    )
    assert work(download) == [("007", ["a.py"]), ("010", ["b.py"])]
    assert download.submissions[0].members == ("al@example.edu",)
    assert times(download) == ["2026-03-04T21:07:55.123456+00:00", "2026-03-04T21:07:55-08:00"]
    assert (missing(download), download.unmatched) == ([("z@example.edu", "")], [])


def test_nbgrader(find):
    files = {"al/stack/a.ipynb": "", "al/stack/timestamp.txt": "2026-03-04 21:07:55.1 UTC"}
    files |= {"al/ps2/b.ipynb": "", "bo/ps2/b.ipynb": ""}
    download = find({f"submitted/{n}": text for n, text in files.items()} | {"source/x": ""})
    assert (work(download), missing(download)) == ([("al", ["a.ipynb"])], [("bo", "")])
    assert times(download) == ["2026-03-04T21:07:55.100000+00:00"]
    with pytest.raises(AutograderError, match="Valid choices: ps2"):
        find({"submitted/bo/ps2/b.ipynb": "", "source/x": ""})


def test_git_clones_have_no_trusted_time(tmp_path, configure):
    clones = write(tmp_path / "lab-2-submissions", {f"lab-2-{s}/a.py": "" for s in ("al", "b-o")})
    for clone in clones.iterdir():
        subprocess.run(["git", "init", "-q", clone], check=True)
    write(tmp_path, {"r.csv": "identifier,github_username\nAnn,AL\nBo,b-o\nCy,cy\n"})
    download = find_submissions(clones, configure("due: 2026-03-04"), tmp_path / "r.csv")
    assert work(download) == [("al", ["a.py"]), ("b-o", ["a.py"])]
    assert (times(download), [student for student, _ in missing(download)]) == ([None] * 2, ["cy"])
    assert "date of a commit" in download.warnings[0]


@pytest.mark.parametrize(
    "roster",
    [
        "ID,Name\n007,김민준\n010,이수\n011,이수\n",
        "수강생 명단\r\n\r\n학번;성명\r\n007;김민준\r\n;\r\n010;이수\r\n011;이수\r\n".encode(
            "cp949"
        ),
        "NAME\tStudent_ID\n김민준\t7\n이수\t10\n이수\t011\n".encode("utf_16"),
        '\ufeffstudent,name\n="007",김민준\n\'010,이수\n011,이수\n011,이수\n',
    ],
    ids=["plain", "cp949", "zeros lost", "zeros guarded"],
)
def test_rosters_as_spreadsheets_save_them(find, roster):
    download = find(dict.fromkeys(["007.py", "0010_lab2.py", "stray.py"], ""), roster)
    names = [(s.student, s.name) for s in download.submissions]
    assert names == [("0010_lab2", "이수"), ("007", "김민준"), ("stray", "")]
    assert (missing(download), download.unmatched) == ([("011", "이수")], ["stray"])


@pytest.mark.parametrize(
    "roster, cause",
    [("a,b\n1,2", "no column that says who"), ("id\n", "no students"), ("id\n2.03E+11", "row 2")],
)
def test_a_roster_that_cannot_be_used(find, roster, cause):
    with pytest.raises(AutograderError, match=cause):
        find({"al.py": "", "bo.py": ""}, roster)


def test_a_canvas_roster_whose_ids_are_not_numbers(find):
    roster = "Student,ID,Section,Lab (1)\nPoints Possible,,,10\nAl,a1,A,\nBo,b2,A,\n"
    assert missing(find({"a1.py": "", "c3.py": ""}, roster)) == [("b2", "Bo")]


def test_times_in_other_languages_and_ambiguous_ones():
    spellings = ["mardi 4 août 2026, 21:07", "4 August, 2026 907 p.m.", "2026년 8월 4일 오후 9:07"]
    assert {TimeReader().read(text) for text in spellings} == {datetime(2026, 8, 4, 21, 7)}
    for text in ("04/08/2026 21:07", "Aug 4, 2026", "2026-08-04 21:07:00 XST", "Aug 40, 2026 907"):
        assert TimeReader().read(text) is None
