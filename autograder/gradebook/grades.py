"""Raw results, staff marks and the policy in grading.yml, put together when they are read."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import timedelta

from msgspec.structs import replace

from autograder.course.layout import Assignment
from autograder.gradebook import attempts, schema
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Attempt, Grade, Mark, last
from autograder.reports.feedback_plan import number
from autograder.result import Question, total

_STUDENTS_AT_ONCE = 100


def read(
    book: Gradebook, assignment: Assignment, students: Iterable[str] | None = None
) -> Iterator[Grade]:
    """The grades of these students, or of everyone in the gradebook, a few at a time."""
    if students is None:
        students = everyone(book, assignment)
    for chunk in attempts.chunks(students, _STUDENTS_AT_ONCE):
        names = attempts.enrolled(book, assignment, chunk)
        work = attempts_of(book, assignment, chunk)
        teams = {student: _team(assignment, student, work[student]) for student in chunk}
        marks = _marks(book, assignment, set().union(*teams.values()))
        for student in chunk:
            history = sorted(pair for member in teams[student] for pair in marks[member])
            grade = compute(assignment, student, work[student], [mark for _, mark in history])
            grade.name = names.get(student, "")
            yield grade


def read_one(book: Gradebook, assignment: Assignment, student: str) -> Grade:
    """Someone the gradebook has never heard of is `missing`."""
    return next(read(book, assignment, [student]))


def everyone(book: Gradebook, assignment: Assignment) -> list[str]:
    return assignment.config.with_teammates(attempts.enrolled(book, assignment))


def attempts_of(
    book: Gradebook, assignment: Assignment, students: Collection[str], with_results: bool = True
) -> dict[str, list[Attempt]]:
    """The attempts that can count for each student: a group in grading.yml pools its members'."""
    team_of = assignment.config.with_teammates
    found = attempts.read(book, assignment, team_of(students), with_results)
    pooled = {s: {a.id: a for member in team_of([s]) for a in found[member]} for s in students}
    return {student: [work[key] for key in sorted(work)] for student, work in pooled.items()}


def each_with_attempts(
    book: Gradebook, assignment: Assignment, students: Iterable[str]
) -> Iterator[tuple[str, list[Attempt]]]:
    """The same for a class of any size, without the results."""
    for chunk in attempts.chunks(students):
        yield from attempts_of(book, assignment, chunk, with_results=False).items()


def _team(assignment: Assignment, student: str, work: list[Attempt]) -> set[str]:
    named = {student}.union(*([attempt.student, *attempt.members] for attempt in work))
    return set(assignment.config.with_teammates(named))


def _marks(
    book: Gradebook, assignment: Assignment, students: set[str]
) -> dict[str, list[tuple[int, Mark]]]:
    table = schema.marks
    query = table.select().where(
        table.c.assignment == assignment.name, table.c.student.in_(students)
    )
    found = defaultdict(list)
    with book.reading() as connection:
        for row in connection.execute(query):
            stored = {key: getattr(row, key) for key in Mark.__struct_fields__ if key != "attempt"}
            found[row.student].append((row.id, Mark(**stored)))
    return found


def compute(assignment: Assignment, student: str, work: list[Attempt], marks: list[Mark]) -> Grade:
    """A team shares marks and extensions; an override is for one student."""
    policy = assignment.config
    marks = [mark for mark in marks if mark.kind != "override" or mark.student == student]
    team = _team(assignment, student, work)
    team.add(policy.group_of.get(student, student))
    team.update(attempt.origin["was"] for attempt in work if "was" in attempt.origin)
    granted = [policy.extensions[name] for name in team if name in policy.extensions]
    given = {mark.student: mark.until for mark in marks if mark.kind == "extension"}
    extensions = [until for until in (*granted, *given.values()) if until]
    deadline = policy.deadline(assignment.course.config.timezone, extensions)

    def scored(attempt: Attempt | None) -> Grade:
        blank = assignment.ungraded(student, "missing", "Nothing was handed in.")
        grade = Grade(student, "", blank, True, deadline=deadline, attempt=attempt)
        grade.attempts, grade.marks = work, marks
        _score(assignment, grade)
        grade.penalty_unknown &= not extensions
        return grade

    grade = scored(last(work) if work else None)
    if policy.attempt == "best" and len(work) > 1:
        others = [scored(attempt) for attempt in work if attempt is not grade.attempt]
        grade = _best([grade, *reversed(others)])
    if len(work) > 1:
        grade.remarks.append(
            f"Attempt {grade.number} of {len(work)} counts: your {policy.attempt}."
        )
    if grade.attempt and grade.attempt.student != student:
        grade.remarks.append("This is your group's submission.")
    if len({(a.student, a.digest) for a in work if not a.submitted_at}) > 1:
        newest = {a.student: a.digest for a in work}
        if len(set(newest.values())) > 1 and grade.attempt:
            grade.result.flags.append(
                "Members of the group handed in different work, with no submission time; "
                f"{grade.attempt.student}'s counts."
            )
    _override_total(grade, assignment.max_score)
    return grade


def _best(grades: list[Grade]) -> Grade:
    """The highest score. While another attempt could still beat it, that one is shown, as it is
    the one that needs marking or grading again."""

    def ceiling(grade: Grade) -> tuple[float, bool]:
        open_points = sum(q.max_score for q in grade.result.questions if q.score is None)
        return max(0, total(grade.result.questions) + open_points - grade.penalty), grade.final

    return max(grades, key=ceiling)


def _score(assignment: Assignment, grade: Grade) -> None:
    """Fill in `grade` from its attempt."""
    attempt, raw = grade.attempt, grade.result
    if attempt:
        raw = attempt.result or assignment.ungraded("", "grader_fault", "Not graded yet.")
    grade.raw_score = raw.score
    result = grade.result = replace(raw, student=grade.student, flags=list(raw.flags))
    if grade.marks:
        result.questions = [_marked(question, grade) for question in result.questions]
    grade.final = all(question.score is not None for question in result.questions)
    if attempt and grade.deadline:
        if when := attempt.submitted_at:
            grade.late = assignment.config.lateness(when, grade.deadline)
            grade.penalty = assignment.config.penalty(when, grade.deadline, result.max_score)
        elif (late := attempt.origin.get("late")) == "yes":
            result.flags.append("Canvas marks it as late, but its zip does not say by how much.")
            grade.penalty_unknown = bool(assignment.config.late_penalty)
        elif not late:
            result.flags.append("The submission time is unknown, so lateness was not judged.")
    if result.status == "grader_fault":
        if not grade.final:
            return
        result.status, result.reason = "graded", ""  # staff have scored every question
    earned = total(result.questions)
    taken = round(min(grade.penalty, earned), 6)
    result.score = round(earned - taken, 6)
    if grade.late:
        cost = f"{number(earned)} points, less a late penalty of {number(taken)}"
        grade.remarks.append(
            f"Handed in {spell(grade.late)} late: {cost if taken else 'no penalty'}."
        )
    if grade.final:
        grade.penalty = taken


def _marked(question: Question, grade: Grade) -> Question:
    """The question with staff's decisions applied."""
    digest = grade.attempt.digest if grade.attempt else ""
    history = [mark for mark in grade.marks if mark.question == question.name]
    marks = [mark for mark in history if mark.kind == "mark" and question.marked_by_staff]
    fitting = [m for m in marks if m.digest == digest or m.answer == question.answer]
    if fitting and fitting[-1].score is not None:
        question = replace(question, score=fitting[-1].score, comment=fitting[-1].comment)
    elif marks and not fitting and question.score is None:
        grade.result.flags.append(f"The answer to {question.name} changed after it was marked.")
    if (score := _override(grade, question.name)) is not None:
        question = replace(question, score=score)
        grade.remarks.append(f"Staff set the score for {question.title or question.name}.")
    if history and question.score is not None and question.score > question.max_score:
        grade.result.flags.append(f"Staff gave {question.name} more than it is now worth.")
        question = replace(question, score=question.max_score)
    return question


def _override(grade: Grade, question: str) -> float | None:
    made = [mark for mark in grade.marks if mark.kind == "override" and mark.question == question]
    if not made or made[-1].score is None:
        return None
    if grade.attempt and made[-1].digest != grade.attempt.digest:
        grade.result.flags.append(
            f"The override of {question or 'the total'} was made on other work, and still applies."
        )
    return made[-1].score


def _override_total(grade: Grade, max_score: float) -> None:
    if (score := _override(grade, "")) is not None:
        result = grade.result
        if result.status == "grader_fault":
            result.status, result.reason = "graded", ""
        result.score, result.max_score = score, max_score
        grade.final, grade.penalty, grade.penalty_unknown = True, 0.0, False
        grade.remarks = [f"Staff set your total to {number(score)}."]


def spell(length: timedelta) -> str:
    """`2 days 3 hours`: the two largest units."""
    seconds = length.seconds
    counts = (length.days, seconds // 3600, seconds // 60 % 60, seconds % 60)
    units = zip(counts, ("day", "hour", "minute", "second"), strict=True)
    return " ".join([f"{n} {unit}{'s' * (n != 1)}" for n, unit in units if n][:2])
