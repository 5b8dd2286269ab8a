"""Raw results, staff marks and the policy in grading.yml, put together when they are read."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import timedelta
from typing import Any, TypeVar

import sqlalchemy as sql
from msgspec.structs import replace

from autograder.course.layout import Assignment
from autograder.gradebook import attempts, enrolments, holds, schema
from autograder.gradebook.database import Gradebook, chunks
from autograder.gradebook.model import (
    Acceptance,
    Attempt,
    Enrolment,
    Grade,
    LmsStatus,
    Mark,
    mark_on,
)
from autograder.reports.text import number
from autograder.result import Question, Result, total

T = TypeVar("T", Mark, Acceptance)

STUDENTS_AT_ONCE = 100


def read(
    book: Gradebook, assignment: Assignment, students: Iterable[str] | None = None
) -> Iterator[Grade]:
    """The grades of these students, or of everyone in the gradebook, a few at a time."""
    if students is None:
        students = everyone(book, assignment)
    blank = _raw_result(assignment, None)
    for chunk in chunks(students, STUDENTS_AT_ONCE):
        work = attempts_of(book, assignment, chunk)
        teams = {student: _team(assignment, student, work[student]) for student in chunk}
        involved = set().union(*teams.values())
        known = enrolments.read(book, assignment, involved)
        marks = _rows_by_student(book, assignment, schema.marks, involved)
        accepted = _rows_by_student(book, assignment, schema.acceptances, involved)
        for student in chunk:
            team, enrolment = teams[student], known.get(student, Enrolment())
            facts = Grade(student, enrolment.identity.name, blank, False, enrolment=enrolment)
            facts.attempts = work[student]
            facts.acceptances = _of_team(accepted, team, Acceptance)
            # A team shares marks and extensions; an override is for one student.
            for mark in _of_team(marks, team, Mark):
                if mark.kind != "override" or mark.student == student:
                    facts.marks.append(mark)
            _set_dates(assignment, facts, team, known)
            yield recompute(assignment, facts)


def read_one(book: Gradebook, assignment: Assignment, student: str) -> Grade:
    """Someone the gradebook has never heard of is `missing`."""
    return next(read(book, assignment, [student]))


def everyone(book: Gradebook, assignment: Assignment) -> list[str]:
    return assignment.config.with_teammates(enrolments.enrolled(book, assignment))


def attempts_of(
    book: Gradebook, assignment: Assignment, students: Collection[str], with_results: bool = True
) -> dict[str, list[Attempt]]:
    """The attempts that can count for each student: a group in grading.yml pools its members'."""
    team_of = assignment.config.with_teammates
    found = attempts.read(book, assignment, team_of(students), with_results)
    pooled = {}
    for student in students:
        by_id = {attempt.id: attempt for member in team_of([student]) for attempt in found[member]}
        pooled[student] = [by_id[key] for key in sorted(by_id)]
    return pooled


def each_with_attempts(
    book: Gradebook, assignment: Assignment, students: Iterable[str]
) -> Iterator[tuple[str, list[Attempt]]]:
    """The same for a class of any size, without the results."""
    for chunk in chunks(students):
        yield from attempts_of(book, assignment, chunk, with_results=False).items()


def _team(assignment: Assignment, student: str, work: list[Attempt]) -> set[str]:
    named = {student}
    for attempt in work:
        named.update([attempt.student, *attempt.members])
    return set(assignment.config.with_teammates(named))


def _rows_by_student(
    book: Gradebook, assignment: Assignment, table: sql.Table, students: set[str]
) -> dict[str, list[sql.Row[Any]]]:
    query = table.select().where(
        table.c.assignment == assignment.name, table.c.student.in_(students)
    )
    found = defaultdict(list)
    with book.reading() as connection:
        for row in connection.execute(query):
            found[row.student].append(row)
    return found


def _of_team(rows: dict[str, list[sql.Row[Any]]], team: set[str], kind: type[T]) -> list[T]:
    """What staff decided about any member, oldest first."""
    theirs = sorted((row for member in team for row in rows[member]), key=lambda row: row.id)
    fields = kind.__struct_fields__
    return [kind(**{k: v for k, v in row._asdict().items() if k in fields}) for row in theirs]


def _set_dates(
    assignment: Assignment, grade: Grade, team: set[str], known: dict[str, Enrolment]
) -> None:
    """The latest that grading.yml, staff or the LMS has given to anyone in the team."""
    policy, timezone = assignment.config, assignment.course.config.timezone
    names = team | {policy.group_of.get(grade.student, grade.student)}
    names.update(attempt.origin.was for attempt in grade.attempts if attempt.origin.was)
    extensions = [policy.extensions[name] for name in names if name in policy.extensions]
    given = {mark.student: mark.until for mark in grade.marks if mark.kind == "extension"}
    extensions += [until for until in given.values() if until]
    launched = []
    for member in team & known.keys():
        status, launch = known[member].status, known[member].launch
        if status and status.deadline:
            extensions.append(status.deadline.isoformat())
        if launch and launch.due:
            launched.append(launch.due)
    grade.due = policy.deadline(timezone, due=max(launched, default=None))
    grade.deadline = policy.deadline(timezone, extensions, due=grade.due)


def recompute(assignment: Assignment, facts: Grade) -> Grade:
    """The grade that follows from the attempts, decisions, enrolment and deadline in `facts`."""
    policy, work = assignment.config, facts.attempts
    grade = _scored(assignment, facts, facts.newest)
    if policy.attempt == "best" and len(work) > 1:
        others = [attempt for attempt in reversed(work) if attempt is not grade.attempt]
        # While another attempt could still beat the best, that one is shown, as it needs staff.
        grade = max([grade, *(_scored(assignment, facts, a) for a in others)], key=_ceiling)
        grade.could_count = work
    _say_which_counts(grade, policy.attempt)
    if doubts := holds.of_enrolment(grade, bool(policy.late_penalty)):
        grade.result.holds += doubts
        grade.final = False
    _override_total(grade, assignment.max_score)
    return grade


def with_status(assignment: Assignment, grade: Grade, status: LmsStatus) -> Grade:
    """The grade as it would be, had its download come with this word from the LMS."""
    facts = replace(grade, enrolment=replace(grade.enrolment, status=status))
    if grade.deadline and status.deadline:
        timezone, until = assignment.course.config.timezone, status.deadline.isoformat()
        facts.deadline = assignment.config.deadline(timezone, [until], due=grade.deadline)
    if grade.newest and not grade.newest.submitted_at and status.modified:
        dated = replace(grade.newest, submitted_at=status.modified)
        facts.attempts = [dated if each.id == dated.id else each for each in grade.attempts]
    return recompute(assignment, facts)


def _say_which_counts(grade: Grade, rule: str) -> None:
    work = grade.attempts
    if not grade.attempt:
        return
    if len(work) > 1:
        grade.remarks.append(f"Attempt {grade.number} of {len(work)} counts: your {rule}.")
    if grade.attempt.student != grade.student:
        grade.remarks.append("This is your group's submission.")
    undated = {(a.student, a.digest) for a in work if not a.submitted_at}
    newest_of_each = {a.student: a.digest for a in work}
    if len(undated) > 1 and len(set(newest_of_each.values())) > 1:
        grade.result.flags.append(
            "Members of the group handed in different work, with no submission time; "
            f"{grade.attempt.student}'s counts."
        )


def _ceiling(grade: Grade) -> tuple[float, bool]:
    """The most that this attempt could come to once it is graded, marked and released."""
    result = grade.result
    in_doubt: set[str] = set()
    for hold in result.holds:
        in_doubt.update(hold.questions or [question.name for question in result.questions])
    most = 0.0
    for question in result.questions:
        if question.score is None or question.name in in_doubt:
            most += question.max_score
        else:
            most += question.score
    return max(0, round(most - grade.penalty, 6)), grade.final


def _raw_result(assignment: Assignment, attempt: Attempt | None) -> Result:
    if not attempt:
        return assignment.ungraded("", "missing", "Nothing was handed in.")
    if attempt.result:
        return attempt.result
    unscored = assignment.ungraded("", "grader_fault", "The stored result is damaged.")
    if attempt.graded_at is None:
        return replace(unscored, status="queued", reason="Not graded yet.")
    return unscored


def _scored(assignment: Assignment, facts: Grade, attempt: Attempt | None) -> Grade:
    """The grade if this attempt counts."""
    raw = _raw_result(assignment, attempt)
    standing = holds.of_attempt(facts, attempt) if attempt else []
    result = replace(raw, student=facts.student, flags=list(raw.flags), holds=standing)
    grade = replace(facts, result=result, raw_score=raw.score, attempt=attempt, remarks=[])
    grade.could_count = [attempt] if attempt else []
    if grade.marks:
        result.questions = [_marked(question, grade) for question in result.questions]
    complete = all(question.score is not None for question in result.questions)
    grade.final = complete and not standing
    _judge_lateness(assignment, grade)
    if raw.score is None:
        if not complete:
            return grade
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
    return grade


def _judge_lateness(assignment: Assignment, grade: Grade) -> None:
    policy, attempt = assignment.config, grade.attempt
    grade.late, grade.penalty, grade.penalty_unknown = timedelta(), 0.0, False
    if not attempt or not grade.deadline:
        return
    if attempt.submitted_at:
        grade.late = policy.lateness(attempt.submitted_at, grade.deadline)
        grade.penalty = policy.penalty(attempt.submitted_at, grade.deadline, grade.result.max_score)
    elif attempt.origin.late:
        grade.result.flags.append("Canvas marks it as late, but its zip does not say by how much.")
        grade.penalty_unknown = bool(policy.late_penalty) and grade.deadline == grade.due
    elif attempt.origin.late is None:
        grade.result.flags.append("The submission time is unknown, so lateness was not judged.")


def _marked(question: Question, grade: Grade) -> Question:
    """The question with staff's decisions applied."""
    digest = grade.attempt.digest if grade.attempt else ""
    history = [mark for mark in grade.marks if mark.question == question.name]
    was_marked = question.marked_by_staff and any(mark.kind == "mark" for mark in history)
    fitting = mark_on(history, digest, question) if was_marked else None
    if fitting and fitting.score is not None:
        question = replace(question, score=fitting.score, comment=fitting.comment)
    elif was_marked and not fitting and question.score is None:
        grade.result.flags.append(f"The answer to {question.name} changed after it was marked.")
    if (score := _override(grade, question.name)) is not None:
        question = replace(question, score=score, overridden=True)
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
        if result.score is None:
            result.status, result.reason = "graded", ""
        result.score, result.max_score, result.holds = score, max_score, []
        grade.final, grade.penalty, grade.penalty_unknown = True, 0.0, False
        grade.remarks = [f"Staff set your total to {number(score)}."]


def spell(length: timedelta) -> str:
    """`2 days 3 hours`: the two largest units."""
    seconds = length.seconds
    counts = (length.days, seconds // 3600, seconds // 60 % 60, seconds % 60)
    units = zip(counts, ("day", "hour", "minute", "second"), strict=True)
    words = [f"1 {unit}" if count == 1 else f"{count} {unit}s" for count, unit in units if count]
    return " ".join(words[:2])
