"""From each LMS's download to the file that it takes back, through the real commands."""

import io
import zipfile

import openpyxl
import pytest
from support import autograder, results, write

from autograder.errors import AutograderError
from autograder.files.submission import Origin, Submission
from autograder.gradebook import acceptances, attempts, enrolments, staff_decisions
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Enrolment, Identity, Mark
from autograder.gradebook.release import Withheld
from autograder.lms import feedback_upload
from autograder.lms.grade_file import export

# Each sheet has gaps for three grades: 9/10, 10/10, and someone who handed in nothing.
CANVAS = (
    "Student,ID,SIS User ID,SIS Login ID,Section,LAB 2 (77)\n"
    ",,,,,Manual Posting\n"
    "    Points Possible,,,,,100.00\n"
    '"Kim, Min",11,0012,mk1,A,{}\n'
    '"Kim, Min",12,0011,mk2,A,{}\n'
    '"Lee, Ann",13,0013,al,A,{}\n'
)
MOODLE = (
    '\ufeffIdentifier,"Full name",Status,Grade,"Maximum grade","Grade can be changed",'
    '"Last modified (grade)"\n'
    '"Participant 11",김민준,Submitted,{},"25,00",Yes,-\n'
    '"Participant 12",김민준,Submitted,{},"25,00",Yes,-\n'
    '"Participant 13","Ann Lee","No submission",{},"25,00",Yes,-\n'
)
BLACKBOARD = (
    '"Last Name"\t"First Name"\t"Username"\t"Homework [Total Pts: 1,000 Score] |664001"\r\n'
    '"김"\t"민준"\t"m_k"\t"{}"\r\n"김"\t"민준"\t"007"\t"{}"\r\n"Lee"\t"Ann"\t"al"\t"{}"\r\n'
)
BRIGHTSPACE = (
    "OrgDefinedId;Username;Last Name;First Name;"
    "HW 2: stack Points Grade <Numeric MaxPoints:5 Weight:10>;End-of-Line Indicator\r\n"
    "#001;#mk;김;민준;{};#\r\n#002;#ys;이;수;{};#\r\n#003;#al;Lee;Ann;{};#\r\n"
)
TRIPS = {
    "canvas": (
        {"kimmin_11_901_stack-1.py": 9, "kimmin_LATE_12_902_stack.py": 10},
        (CANVAS, "utf_8", ["90", "100", "0"]),
        {"kimmin_11_901_feedback.html", "kimmin_LATE_12_902_feedback.html"},
    ),
    "moodle": (
        {"김민준_11_assignsubmission_file/a.py": 9, "김민준_12_assignsubmission_file/a.py": 10},
        (MOODLE, "utf_8", ['"22,5"', "25", "0"]),
        {f"김민준_{n}_assignsubmission_file_/feedback.html" for n in (11, 12)},
    ),
    "blackboard": (
        {
            "Homework_m_k_attempt_2026-03-04-21-07-55_stack.py": 1,
            "Homework_m_k_attempt_2026-03-05-08-00-00_stack.py": 9,
            "Homework_007_attempt_2026-03-04-21-07-55_stack.py": 10,
        },
        (BLACKBOARD, "utf_16", ["900", "1000", "0"]),
        set(),
    ),
    "brightspace": (
        {
            "71-8 - 민준 김 - Mar 4, 2026 907 PM/stack.py": 1,
            "71-8 - 민준 김 - Mar 4, 2026 1007 PM/stack.py": 9,
            "72-8 - 이수 - Mar 4, 2026 907 PM/stack.py": 10,
        },
        (BRIGHTSPACE, "cp949", ["4,5", "5", "0"]),
        {
            "71-8 - 민준 김 - Mar 4, 2026 1007 PM/feedback.html",
            "72-8 - 이수 - Mar 4, 2026 907 PM/feedback.html",
        },
    ),
}


def pages(folder):
    found = {}
    for path in folder.glob("*.zip"):
        with zipfile.ZipFile(path) as pack:
            found |= {name: pack.read(name).decode() for name in pack.namelist()}
    return found


@pytest.mark.parametrize("lms", TRIPS)
def test_round_trip(course, answers, zipped, lms):
    files, (sheet, encoding, scores), feedback = TRIPS[lms]
    download = zipped({name: answers[score] for name, score in files.items()})
    write(course, {"in.zip": download, "r.csv": sheet.format("", "", "").encode(encoding)})
    for roster, expected in (([], [*scores[:2], ""]), (["--roster", "r.csv"], scores)):
        autograder("grade", "stack", "in.zip", "--out", "graded", "--jobs", 1, *roster, cwd=course)
        said = autograder("export", "stack", "--to", lms, "--roster=r.csv", "--out=up", cwd=course)
        filled = (course / f"up/stack-{lms}.csv").read_bytes()
        assert filled == sheet.format(*expected).encode(encoding)
        assert f"scaled from 10 points to a maximum of {scores[1]}." in said
        assert ("Ann" in said) == (not roster)
        assert set(pages(course / "up")) == feedback
    statuses = sorted(result["status"] for result in results(course / "graded").values())
    assert statuses == ["graded", "graded", "missing"]
    assert all("Doubles." in page for page in pages(course / "up").values())


def test_names_stay_text_and_a_bad_archive_costs_one_student(course, answers, zipped):
    sheet = CANVAS.replace('"Kim, Min",11', "=1+1,11").replace('"Kim, Min"', "<script>x()</script>")
    files = {
        "in/11_11_1_a.py": answers[9],
        "in/scriptxscript_12_2_a.zip": zipped({"a.py": answers[10]}),
    }
    files |= {"in/leeann_13_3_a.zip": zipped({"../a.py": answers[10]})}
    write(course, {**files, "r.csv": sheet.format("", "", "")})
    autograder("grade", "stack", "in", "--out=up", "--jobs=1", "--roster=r.csv", cwd=course)
    autograder("export", "stack", "--to=canvas", "--roster=r.csv", "--out=up", cwd=course)
    assert results(course / "up")["13"]["status"] == "unreadable"
    filled = (course / "up/stack-canvas.csv").read_text(encoding="utf-8")
    assert filled == sheet.format(90, 100, 0).replace("=1+1", "'=1+1")
    html = [path.read_text(encoding="utf-8") for path in (course / "up").rglob("*.html")]
    for group in (html, pages(course / "up").values()):
        assert "&lt;script&gt;x()" in "".join(group) and "<script>x()" not in "".join(group)


@pytest.fixture
def fill(course, configure):
    """Put {student: score of `double`, or a status} in the gradebook, and export a sheet."""

    def fill(lms, sheet, scores, column="", origin=None, assignment=None):
        assignment, origin = assignment or configure(), origin or Origin()
        with Gradebook(assignment.course) as book:
            for student, score in scores.items():
                enrolments.update(book, assignment, {student: Enrolment(Identity(lms=origin.lms))})
                if score == "missing":
                    continue
                result = assignment.ungraded(student, "grader_fault", "")
                if score != "grader_fault":
                    result.status = "graded"
                    result.questions[0].score, result.questions[1].score = score, 0
                own = {"a.py": student.encode()}
                attempts.add(book, assignment, [Submission(student, own.copy, origin=origin)])
                (attempt,) = attempts.read(book, assignment, [student])[student]
                attempts.finish(book, assignment, [(attempt, result)], assignment.version())
        write(course, {"r.csv": sheet})
        outcome = export(assignment, lms, course / "r.csv", course / "up", column)
        return (course / f"up/stack-{lms}.csv").read_text(encoding="utf-8"), outcome.untouched

    return fill


def test_faults_and_unmarked_questions_stay_untouched_and_are_listed(fill):
    scores = {"mk1": "grader_fault", "mk2": None, "al": 3, "nobody": 9}
    filled, untouched = fill("canvas", CANVAS.format("55.00", "", ""), scores)
    assert filled == CANVAS.format("55.00", "", 30)
    assert {reason[:14]: who for reason, who in untouched.items()} == {
        "a grader fault": ["Kim, Min (11)"],
        "staff have not": ["Kim, Min (12)"],
        "their work mat": ["nobody"],
    }


def test_what_staff_entered_in_the_lms_is_not_lost_to_a_zero(fill, configure):
    scores = {"0012": 9, "0011": "missing", "0013": "missing"}
    sheet = CANVAS.format("EX", "70", "")
    filled, _ = fill("canvas", sheet, scores, assignment=configure("due: 2999-01-01"))
    assert filled == sheet
    assert fill("canvas", sheet, {})[0] == CANVAS.format("EX", "70", 0)


def test_grades_from_other_tests_are_not_exported(fill, configure, course):
    blank = CANVAS.format("", "", "")
    assert fill("canvas", blank, {"11": 9})[0] == CANVAS.format(90, "", "")
    config = (course / "grading.yml").read_text(encoding="utf-8").replace("double: 9", "double: 19")
    filled, untouched = fill("canvas", blank, {}, assignment=configure(config=config))
    assert filled == blank and any("autograder regrade" in reason for reason in untouched)


def test_canvas_s_late_mark_holds_back_only_the_grades_that_need_a_penalty(
    course, configure, answers
):
    def exported(*options):
        said = autograder(
            "export", "stack", "--to=canvas", "--roster=r.csv", "--out=up", *options, cwd=course
        )
        return (course / "up/stack-canvas.csv").read_text(encoding="utf-8"), said.splitlines()

    configure("due: 2026-03-04", "late_penalty: 20%")
    names = ("kimmin_11_1", "kimmin_LATE_12_2", "leeann_LATE_13_3")
    write(course, {f"in/{name}_a.py": answers[9] for name in names})
    write(course, {"r.csv": CANVAS.format("55.00", "", "")})
    autograder("grade", "stack", "in", "--out=up", "--roster=r.csv", cwd=course)
    assert [bool(result["flags"]) for result in results(course / "up").values()] == [0, 1, 1]
    autograder("extend", "stack", "AL", "2 days", cwd=course)  # by her login
    assert exported()[0] == CANVAS.format("55.00", "", 90)
    filled, said = exported("--overwrite")
    assert filled == CANVAS.format(90, "", 90)
    assert "Kim, Min (11) had 55.00 in the LMS, and gets 90." in said
    assert said[-1].startswith("1 left untouched: late by an unknown time")
    autograder("override", "stack", 12, 7, "--reason", "A day late", cwd=course)
    assert exported("--overwrite")[0] == CANVAS.format(90, 70, 90)


def test_a_moodle_group_keeps_its_work_and_marks_when_the_worksheet_comes(course, answers):
    def grade(*roster, status=0):
        return autograder("grade", "stack", "in", "--out=up", *roster, cwd=course, status=status)

    sheet = "Identifier,Full name,Status,Group,Grade\n"
    people = {37: "Mira,x,Green", 38: "Ann,x,Red", 39: "Bo,x,Red", 40: "Cy,x,Blue"}
    write(course, {"r.csv": sheet + "".join(f"Participant {n},{p},\n" for n, p in people.items())})
    write(course, {"in/Red_37_assignsubmission_file/a.py": answers[9]})
    write(course, {"in/Blue_38_assignsubmission_file/a.py": answers[1]})
    grade()
    autograder("override", "stack", 37, 8, "--reason", "Copied a line", cwd=course)
    assert "Every result was up to date" in grade("--roster=r.csv")
    scores = {student: result["score"] for student, result in results(course / "up").items()}
    assert scores == {"37": 0, "38": 8, "39": 8, "40": 1}
    assert "--roster, as before" in grade(status=1)


def test_a_missing_brightspace_student_who_submits_is_one_student(course, configure, answers):
    def grade():
        said = autograder("grade", "stack", "in", "--out=up", "--roster=r.csv", cwd=course)
        assert "not in the class" not in said

    configure("due: 2026-03-04", "late_penalty: 20%", "extensions: {'002': 2 days}")
    write(course, {"in/71-8 - 민준 김 - Mar 4, 2026 907 PM/a.py": answers[9]})
    write(course, {"r.csv": BRIGHTSPACE.format("", "", "")})
    grade()
    autograder("extend", "stack", "Ann Lee", "2 days", cwd=course)
    for name in ("72-8 - 이수", "73-8 - Ann Lee"):
        write(course, {f"in/{name} - Mar 5, 2026 907 PM/a.py": answers[10]})
    grade()
    autograder("regrade", "stack", "--out=up", cwd=course)
    scores = {student: result["score"] for student, result in results(course / "up").items()}
    assert scores == {"71": 9, "72": 10, "73": 10}


def test_teammates_in_a_canvas_group_get_no_zero(fill):
    origin = Origin("canvas", "teamred")
    filled, _ = fill("canvas", CANVAS.format("", "", ""), {"11": 9, "12": "missing"}, "", origin)
    assert filled == CANVAS.format(90, "", "")


def test_a_canvas_group_graded_with_a_plain_roster_reaches_each_member(course, answers):
    roster = "id,name,team\n0011,Min Kim,Red\n0013,Ann Lee,Red\n"
    write(course, {"in/red_13_9_a.py": answers[9], "teams.csv": roster})
    write(course, {"r.csv": CANVAS.format("", "", "")})
    autograder("grade", "stack", "in", "--out=up", "--jobs=1", "--roster=teams.csv", cwd=course)
    autograder("export", "stack", "--to=canvas", "--roster=r.csv", "--out=up", cwd=course)
    assert (course / "up/stack-canvas.csv").read_text(encoding="utf-8") == CANVAS.format("", 90, 90)
    assert list(pages(course / "up")) == ["red_13_9_feedback.html"]


def test_a_moodle_group_in_a_translated_worksheet(fill, course):
    sheet = (
        "ID,Vollständiger Name,Status,Gruppe,Bewertung,Bestwertung,Zuletzt geändert (Bewertung)\n"
        'Teilnehmer/in37,Mira Okafor,x,Blau,,"20,00",-\n'
        'Teilnehmer/in38,Ann Lee,x,Rot,{0},"20,00",-\nTeilnehmer/in39,Bo Ek,x,Rot,{0},"20,00",-\n'
    )
    origin = Origin("moodle", "Rot", prefix="Rot_37_assignsubmission_file_/")
    assert fill("moodle", sheet.format(""), {"37": 9}, "", origin)[0] == sheet.format(18)
    assert list(pages(course / "up")) == ["Rot_37_assignsubmission_file_/feedback.html"]
    filled, untouched = fill("moodle", sheet.format(""), {"38": 4, "39": 4}, "", Origin("moodle"))
    assert filled == sheet.format(8)  # graded again, under the members
    assert list(untouched) == ["the gradebook has nothing of theirs"]


def test_choosing_the_column(fill):
    sheet = "Student,ID,Section,{} (1),{} (2)\nAnn,5,A,{},{}\n"
    with pytest.raises(AutograderError, match=r"--column. Choices: 'A \(1\)', 'B \(2\)'"):
        fill("canvas", sheet.format("A", "B", "", ""), {"5": 9})
    assert fill("canvas", sheet.format("A", "B", "", ""), {}, "b")[0].endswith("(2)\nAnn,5,A,9\n")
    assert fill("canvas", sheet.format("Lab 2 quiz", "lab2", "", ""), {})[0].endswith(
        "(2)\nAnn,5,A,9\n"
    )
    assert fill("canvas", sheet.format("Lab 20", "A: Lab 2", "", ""), {})[0].endswith(
        "(2)\nAnn,5,A,9\n"
    )
    for column, cause in (("", "--column"), ("ID", "unknown column"), ("x", "unknown column")):
        with pytest.raises(AutograderError, match=cause):
            fill("canvas", "Student,ID,Section,Other (1)\nAnn,5,A,\n", {}, column)


@pytest.mark.parametrize(
    "lms, sheet, uploaded",
    [
        (
            "canvas",
            "Student,ID,SIS Login ID,Section,Team,Quiz (5),Lab 2 (7),Current Score\n"
            "Points Possible,,,,,5,20,(read only)\nAnn,5,al,A,Red,4,,80\n",
            "Student,ID,SIS Login ID,Section,Lab 2 (7)\nPoints Possible,,,,20\nAnn,5,al,A,18\n",
        ),
        (
            "blackboard",
            "Last Name,Username,Availability,Total [Total Pts: up to 9] |1,Lab 2 [Total Pts: 20] |2,"
            "Feedback to Learner,Quiz [Total Pts: 5] |3\nLee,al,Yes,4,Needs Grading,Hi,4\n",
            "Last Name,Username,Availability,Lab 2 [Total Pts: 20] |2\nLee,al,Yes,18\n",
        ),
        (
            "brightspace",
            "Username,Quiz Points Grade,Lab 2 Points Grade,Note Text Grade,End-of-Line Indicator\n"
            "#al,4,,Hi,#\n",
            "Username,Lab 2 Points Grade,End-of-Line Indicator\n#al,9,#\n",
        ),
    ],
    ids=["canvas", "blackboard", "brightspace"],
)
def test_no_other_grade_goes_back_to_undo_later_marks(fill, lms, sheet, uploaded):
    assert fill(lms, sheet, {"al": 9})[0] == uploaded


def test_our_own_grade_is_replaced_and_a_typed_one_stays(fill, configure):
    assignment, students = configure(), ("mk1", "mk2", "al")
    fill("canvas", CANVAS.format("", "", ""), dict.fromkeys(students, 5))
    with Gradebook(assignment.course) as book:
        marks = [Mark("override", student, score=8, comment="Appeal") for student in students]
        staff_decisions.add(book, assignment, marks, "ta")
    filled, untouched = fill("canvas", CANVAS.format("50.00", "65.00", "B+"), {})
    assert filled == CANVAS.format(80, "65.00", "B+")
    assert untouched == {Withheld.TYPED_IN_LMS.value: ["Kim, Min (12)", "Lee, Ann (13)"]}


def test_no_zero_leaves_beside_unmatched_work_until_staff_accept_it(fill, configure):
    blank, assignment = CANVAS.format("", "", ""), configure()
    filled, _ = fill("canvas", blank, {"mk1": 9, "mk2": 0, "al": "missing", "dropped": 9})
    assert filled == CANVAS.format(90, "", "")
    with Gradebook(assignment.course) as book:
        assert acceptances.accept(book, assignment, "ta", cause="unmatched_work") == ["al", "mk2"]
    assert fill("canvas", blank, {})[0] == CANVAS.format(90, 0, 0)


def test_an_export_that_is_cut_short_leaves_the_last_one_whole(fill, course, monkeypatch):
    def cut(*_):
        raise KeyboardInterrupt

    origin = Origin("canvas", "kimmin", prefix="kimmin_11_1_")
    fill("canvas", CANVAS.format("", "", ""), {"11": 9}, "", origin)
    before = {path: path.read_bytes() for path in (course / "up").iterdir()}
    monkeypatch.setattr(feedback_upload, "feedback_page", cut)
    with pytest.raises(KeyboardInterrupt):
        fill("canvas", CANVAS.format("", "", ""), {})
    assert len(before) == 2
    assert {path: path.read_bytes() for path in (course / "up").iterdir()} == before


def test_a_workbook_comes_back_as_csv(fill):
    book = openpyxl.Workbook()
    for row in (["Username", "Lab 2 [Total Pts: 20] |1"], ["007"]):
        book.active.append(row)
    book.save(data := io.BytesIO())
    assert fill("blackboard", data.getvalue(), {"007": 9})[0].endswith("|1\n007,18\n")


@pytest.mark.parametrize(
    "lms, sheet, scores, cause",
    [
        ("canvas", CANVAS, {}, "no grades yet"),
        ("canvas", CANVAS, {"zed": 9}, "right course"),
        ("canvas", CANVAS.replace("100.00", "#REF!"), {}, "as the maximum"),
        ("moodle", CANVAS, {}, "looks like Canvas's"),
        ("moodle", MOODLE.replace("Maximum grade", "Scale"), {}, "for a scale"),
        ("blackboard", BLACKBOARD.replace("0 Score", "0 Letter"), {}, "Primary Display"),
    ],
    ids=list("abcdef"),
)
def test_a_wrong_file_is_refused(fill, lms, sheet, scores, cause):
    with pytest.raises(AutograderError, match=cause):
        fill(lms, sheet, scores)


def test_brightspace_namesakes_wait_for_a_roster_that_tells_them_apart(course, answers):
    sheet = BRIGHTSPACE.replace("이;수", "김;민준")
    files = {f"in/{n}-8 - 민준 김 - Mar 4, 2026 907 PM/a.py": answers[n] for n in (9, 10)}
    write(course, {**files, "ids.csv": "Brightspace ID,Username\n9,mk\n10,ys\n"})
    write(course, {"r.csv": sheet.format("", "", "")})
    for roster, scores in (("r.csv", ["", "", ""]), ("ids.csv", ["4,5", 5, 0])):
        autograder("grade", "stack", "in", "--out=up", "--jobs=1", "--roster", roster, cwd=course)
        autograder("export", "stack", "--to=brightspace", "--roster=r.csv", "--out=up", cwd=course)
        assert (course / "up/stack-brightspace.csv").read_bytes() == sheet.format(*scores).encode()
