"""Results as text: coloured for a terminal, or plain for Gradescope."""

import shlex
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from rich import box
from rich.console import Console
from rich.text import Text

from autograder.reports.feedback_plan import (
    OVERRIDDEN,
    PROVISIONAL,
    STATES,
    STATUSES,
    CheckGroup,
    FeedbackPlan,
    plan_question,
    plan_result,
    root_cause_first,
    staff_notes,
    where,
)
from autograder.reports.text import clip, number, plural, visible
from autograder.result import Question, Result, for_student

if TYPE_CHECKING:
    from autograder.reports.class_report import ClassReport, Notices

MAX_STUDENTS = 40  # a larger class gets totals only
MAX_NOTES = 5  # of each kind
_MAX_NAMED = 3  # students in one note
_NOTE_STYLES = {"flagged": "yellow", "unreadable": "yellow", "queued": "", "grader_fault": "red"}
_DETAILED = 2  # questions whose first failure is printed in full


class _Look(NamedTuple):
    """How a question's state is shown."""

    mark: str
    ascii_mark: str  # for a legacy code page
    colour: str


class _Line(NamedTuple):
    """A line to print."""

    text: str
    style: str = ""
    indent: int = 0


_LOOKS = {
    "passed": _Look("✓", "+", "green"),
    "partial": _Look("✗", "x", "yellow"),
    "wrong": _Look("✗", "x", "red"),
    "unfinished": _Look("○", "o", "cyan"),
    "not_written": _Look("○", "o", "cyan"),
    "waiting": _Look("·", "-", "dim"),
    "unchecked": _Look("·", "-", "dim"),
    "overridden": _Look("·", "-", "blue"),
}


def print_result(
    title: str,
    result: Result,
    name: str = "",
    remarks: Sequence[str] = (),
    *,
    points: bool = True,
    console: Console | None = None,
) -> None:
    """Print all that `result` holds, hidden details too. A self-check passes `points=False`."""
    console = console or Console()
    heading = [title]
    if points:
        named = name and name != result.student
        heading.append(f"{name} ({result.student})" if named else result.student)
        if result.score is not None:
            heading.append(f"{number(result.score)} / {number(result.max_score)}")
    _say(console, "  ".join(filter(None, heading)), "bold")
    for line in _about_the_submission(result, remarks, points):
        _say(console, *line)
    if result.status == "graded":
        _print_questions(console, plan_result(result, points), points)


def _about_the_submission(result: Result, remarks: Sequence[str], points: bool) -> Iterator[_Line]:
    if result.file:
        yield _Line(f"File: {result.file}")
    for remark in remarks:
        yield _Line(remark)
    if result.holds and points:
        yield _Line(PROVISIONAL, "bold yellow")
        for hold in result.holds:
            yield _Line(hold.reason, "yellow", 2)
    for flag in staff_notes(result):
        yield _Line(f"For staff: {flag}", "yellow")
    for note in result.notes:
        yield _Line(note, "yellow", 2)
    if result.status != "graded":
        yield _Line(f"{STATUSES[result.status]}.", "bold red")
        yield _Line(result.reason)


def _print_questions(console: Console, plans: list[FeedbackPlan], points: bool) -> None:
    detailed = [plan for plan in root_cause_first(plans) if plan.evidence][:_DETAILED]
    width = max((len(plan.title) for plan in plans), default=0)
    after_a_block = True
    for plan in plans:
        look = _LOOKS[plan.state]
        mark = look.ascii_mark if console.options.ascii_only else look.mark
        heading = f"{mark} {plan.title:{width}}  {STATES[plan.state]:19}"
        if points:
            heading += f"{number(plan.question.score) or '-'} / {number(plan.question.max_score)}"
        lines = list(_explain(plan, details=1 if plan in detailed else 0))
        if after_a_block or len(lines) > 1:
            console.line()
        after_a_block = len(lines) > 1
        _say(console, heading.rstrip(), f"bold {look.colour}")
        for line in lines:
            _say(console, line.text, line.style, line.indent + 2)


def question_text(question: Question, release_details: bool = False) -> str:
    """One question's feedback as plain text that is safe to show to the student."""
    shown = for_student(Result("", "graded", None, 0, [question]), release_details)
    plan = plan_question(shown.questions[0])
    plan.causes = question.caused_by
    rows = [f"{STATES[plan.state]}."]
    for line in _explain(plan, details=2):
        rows += [" " * line.indent + row for row in visible(line.text).split("\n")]
    return "\n".join(rows)


def _explain(plan: FeedbackPlan, details: int) -> Iterator[_Line]:
    """What to say under a question's heading, with the details of that many failures."""
    question = plan.question
    yield from _about_the_mistake(plan)
    if question.answer:
        yield _Line(f"Answer: {clip(question.answer)}")
    if question.figures:
        yield _Line(f"{plural(len(question.figures), 'figure')}, which a feedback page shows.")
    if question.comment:
        yield _Line(f"Comment from staff: {question.comment}", "bold")
    if plan.unwritten:
        yield _Line(plan.unwritten)
    if question.overridden and question.checks:
        yield _Line(OVERRIDDEN)
    if plan.state == "not_written" or plan.repeats:
        return
    if question.example:
        yield _Line("An example:")
        yield _Line(question.example, "", 4)
        details = 0
    for test in plan.failed:
        yield from _about_a_test(test, test.evidence in plan.evidence[:details])


def _about_the_mistake(plan: FeedbackPlan) -> Iterator[_Line]:
    for diagnosis in plan.diagnoses:
        yield _Line(diagnosis.message, "bold")
    if plan.told_under:
        yield _Line(f"The mistake under {' and '.join(plan.told_under)} shows here too.")
    elif plan.question.follow_through:
        yield _Line(plan.question.follow_through)
    elif plan.causes:
        yield _Line(f"This builds on {' and '.join(plan.causes)}, so start there.")
    if plan.look_at and not plan.repeats:
        yield _Line(f"Look at {where(plan.look_at)}:")
        yield _Line(clip(plan.look_at.text.strip()), "bold", 4)


def _about_a_test(test: CheckGroup, in_full: bool) -> Iterator[_Line]:
    yield _Line(f"- {test.title} ({test.outcome})")
    check = test.evidence
    if check and in_full:
        yield _Line(clip(check.detail, 24), "", 4)
        if check.printed:
            yield _Line("Your code printed:", "dim", 2)
            yield _Line(clip(check.printed, 10), "dim", 4)
    elif check and check.verdict == "error" and check.detail:
        yield _Line(clip(check.detail).splitlines()[-1], "", 4)  # the exception itself
    if test.hint:
        yield _Line(f"Hint: {test.hint}", "cyan", 2)


def print_summary(report: "ClassReport", console: Console | None = None) -> None:
    """What `grade` ends with: a small class student by student, any class question by question."""
    console = console or Console()
    total = report.statuses.total()
    if 0 < total <= MAX_STUDENTS:
        _print_students(console, report)
    if report.scores:
        _print_tallies(console, report)
    for kind, style in _NOTE_STYLES.items():
        for note in _notes(report.attention[kind], f" ({kind})"):
            _say(console, note, style)
    _print_holds(console, report)

    line = plural(total, "student")
    counts = [f"{count:,} {status}" for status, count in report.statuses.most_common()]
    if counts:
        line += f": {', '.join(counts)}"
    if report.held_count:
        line += f"; {report.held_count:,} held"
    line += "."
    averages = report.averages()
    if averages:
        line += f" Mean {number(averages['mean'])}, median {number(averages['median'])}"
        line += f", out of {number(report.assignment.max_score)}."
    _say(console, line, "bold")


def _print_students(console: Console, report: "ClassReport") -> None:
    names = list(report.questions)
    if sum(len(name) + 2 for name in names) + 45 > console.width:
        names = []
    rows = []
    for row in report.rows:
        scores = [row.score, *row.scores[: len(names)]]
        rows.append([row.student.label, row.status, *(number(score) or "-" for score in scores)])
    _table(console, ["student", "status"], ["score", *names], rows)


def _print_tallies(console: Console, report: "ClassReport") -> None:
    tallies = report.questions.values()
    columns = {"full": "full marks", "part": "some", "zero": "none", "blank": "not written"}
    if any(tally.counts["waiting"] for tally in tallies):
        columns["waiting"] = "to mark"
    rows = []
    for tally in tallies:
        mean = f"{number(tally.mean) or '-'} / {number(tally.max_score)}"
        rows.append([tally.title, mean, *(f"{tally.counts[kind]:,}" for kind in columns)])
    _table(console, ["question"], ["mean", *columns.values()], rows)


def _print_holds(console: Console, report: "ClassReport") -> None:
    from autograder.reports.class_report import CAUSES

    for cause, notices in report.held.items():
        _say(console, f"Held, {plural(notices.count, 'student')}: {CAUSES[cause]}.", "bold yellow")
        for note in _notes(notices):
            _say(console, note, "yellow", 2)
        command = f"autograder accept {shlex.quote(report.assignment.name)} --cause {cause}"
        _say(console, f"Remove the cause and regrade, or let the scores stand: {command}", "", 2)


def _notes(notices: "Notices", label: str = "") -> Iterator[str]:
    """The first few notices, each with the first few of its students."""
    untold = notices.count
    for text, notice in list(notices.by_text.items())[:MAX_NOTES]:
        who = ", ".join(student.label for student in notice.members[:_MAX_NAMED])
        if notice.size > _MAX_NAMED:
            who += f" and {notice.size - _MAX_NAMED:,} more"
        yield f"{who}{label}: {text}"
        untold -= notice.size
    if untold:
        yield f"... and {untold:,} more{label}: see report.html"


def _table(console: Console, words: list[str], figures: list[str], rows: list[list[str]]) -> None:
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in words:
        table.add_column(_text(console, header), overflow="fold")
    for header in figures:
        table.add_column(_text(console, header), overflow="fold", justify="right")
    for row in rows:
        table.add_row(*(_text(console, cell) for cell in row))
    console.print(table)
    console.line()


def _say(console: Console, text: str, style: str = "", indent: int = 0) -> None:
    """Wrap for a terminal only, so that a pipe or a log gets whole lines."""
    whole = _text(console, text, style)
    width = max(console.width - indent, 20)
    for line in whole.wrap(console, width) if console.is_terminal else whole.split():
        line.rstrip()
        console.print(Text(" " * indent) + line, soft_wrap=True)


def _text(console: Console, text: str, style: str = "") -> Text:
    """Never read as markup or as an escape code, and printable in any code page."""
    encoded = visible(text).encode(console.encoding, "backslashreplace")
    return Text(encoded.decode(console.encoding), style, overflow="fold")
