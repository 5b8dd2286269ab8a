"""Who moved in a regrade, and why."""

from collections import Counter
from collections.abc import Container, Iterator

from msgspec.structs import replace

from autograder.course.layout import Assignment
from autograder.gradebook import attempts, grades
from autograder.gradebook.database import Gradebook
from autograder.gradebook.model import Attempt, Grade, label
from autograder.reports.text import number
from autograder.result import Question, Result


def describe(
    book: Gradebook, assignment: Assignment, grade: Grade, regraded: Container[int] | None = None
) -> str:
    """How the latest grading of these attempts (default: all) changed the grade, if it did."""

    def earlier(attempt: Attempt) -> Attempt:
        if regraded is not None and attempt.id not in regraded:
            return attempt
        history = attempts.history(book, attempt)
        return replace(attempt, result=history[-2][-1]) if len(history) > 1 else attempt

    work = [earlier(attempt) for attempt in grade.attempts]
    if work == grade.attempts:
        return ""
    before = grades.recompute(assignment, replace(grade, attempts=work))
    if before.number != grade.number:
        reasons = [f"attempt {grade.number} now counts in place of attempt {before.number}"]
    elif before.attempt and before.attempt.result and grade.attempt and grade.attempt.result:
        reasons = list(differences(before.attempt.result, grade.attempt.result))
    else:
        reasons = []
    if before.held != grade.held:
        reasons.append(f"now held: {' '.join(grade.held)}" if grade.held else "no longer held")
    if not reasons:
        return ""
    old, new = _score(before.result.score), _score(grade.result.score)
    heading = f"{label(grade.student, grade.name)}: " + (
        f"stays at {new}" if old == new else f"{old} -> {new}"
    )
    return "\n    ".join([heading, *reasons])


def differences(old: Result, new: Result) -> Iterator[str]:
    """A line for each question whose raw score differs."""
    if old.status != new.status:
        yield f"{old.status} -> {new.status}: {new.reason or old.reason}"
        return
    before = {question.name: question for question in old.questions}
    for question in new.questions:
        if (was := before.pop(question.name, None)) is None:
            yield f"{question.name}: new, scores {_score(question.score)}"
        elif was.score != question.score:
            why = "; ".join(_causes(was, question)) or "the checks' share of the points changed"
            yield f"{question.name} {_score(was.score)} -> {_score(question.score)}: {why}"
    for name in before:
        yield f"{name}: removed"


def _causes(old: Question, new: Question) -> Iterator[str]:
    if old.max_score != new.max_score:
        yield f"now worth {number(new.max_score)}, not {number(old.max_score)}"
    before = {check.id: check for check in old.checks if not check.public}
    after = {check.id: check for check in new.checks if not check.public}
    removed = Counter(check.title for key, check in before.items() if key not in after)
    causes: Counter[str] = Counter()
    for key, check in after.items():
        passed, title = check.verdict == "passed", f'"{check.title}"'
        verb = "passes" if passed else "fails"
        if key in before:
            if (before[key].verdict == "passed") != passed:
                causes[f"now {verb} {title}"] += 1
        elif removed[check.title]:  # a case's id changes with its parameters
            removed[check.title] -= 1
            causes[f"{verb} the changed {title}"] += 1
        else:
            causes[f"{verb} the new {title}"] += 1
    causes.update(f'"{title}" was removed' for title in removed.elements())
    for cause, cases in causes.items():
        yield cause if cases == 1 else f"{cause} ({cases} cases)"


def _score(score: float | None) -> str:
    return number(score) or "no score"
