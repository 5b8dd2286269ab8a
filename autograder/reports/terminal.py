"""Results as text: coloured for a terminal, or plain for Gradescope."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.text import Text

from autograder.reports.feedback_plan import (
    SHARED_PROCESS,
    STATES,
    STATUSES,
    FeedbackPlan,
    clip,
    number,
    outline,
    outlines,
    root_cause_first,
    visible,
)
from autograder.result import Question, Result, for_student

if TYPE_CHECKING:
    from autograder.reports.class_report import ClassReport

MAX_STUDENTS = 40  # a larger class gets totals only
MAX_NOTES = 5  # of each kind

_LOOKS = {  # mark, its stand-in under a legacy code page, colour
    "passed": ("✓", "+", "green"),
    "partial": ("✗", "x", "yellow"),
    "wrong": ("✗", "x", "red"),
    "unfinished": ("○", "o", "cyan"),
    "not_written": ("○", "o", "cyan"),
    "waiting": ("·", "-", "dim"),
    "unchecked": ("·", "-", "dim"),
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
    heading = [title, name or result.student] if points else [title]
    if points and result.score is not None:
        heading.append(f"{number(result.score)} / {number(result.max_score)}")
    _say(console, "  ".join(filter(None, heading)), "bold")
    for line in filter(None, [result.file and f"File: {result.file}", *remarks]):
        _say(console, line)
    for flag in result.flags:
        _say(console, f"For staff: {flag}", "yellow")
    for note in result.notes:
        _say(console, note, "yellow", 2)
    if result.status != "graded":
        _say(console, f"{STATUSES[result.status]}.", "bold red")
        _say(console, result.reason)
        return

    items = outlines(result, points)
    detailed = [item for item in root_cause_first(items) if item.evidence][:2]
    width = max((len(item.title) for item in items), default=0)
    spaced = True
    for item in items:
        mark, plain, colour = _LOOKS[item.state]
        line = f"{plain if console.options.ascii_only else mark} {item.title:{width}}  "
        line += f"{STATES[item.state]:19}"
        if points:
            line += f"{number(item.question.score) or '-'} / {number(item.question.max_score)}"
        lines = list(_explain(item, details=int(item in detailed)))
        if spaced or lines[1:]:
            console.line()
        spaced = bool(lines[1:])
        _say(console, line.rstrip(), f"bold {colour}")
        for text, style, indent in lines:
            _say(console, text, style, indent + 2)
    if result.shared_process and points:
        _say(console, f"\n{SHARED_PROCESS}", "dim")


def question_text(question: Question, release_details: bool = False) -> str:
    """One question's feedback as plain text that is safe to show to the student."""
    shown = for_student(Result("", "graded", None, 0, [question]), release_details)
    item = outline(shown.questions[0])
    item.causes = question.caused_by
    lines = [(f"{STATES[item.state]}.", "", 0), *_explain(item, 2)]
    return "\n".join(
        " " * indent + row for text, _, indent in lines for row in visible(text).split("\n")
    )


def _explain(item: FeedbackPlan, details: int) -> Iterator[tuple[str, str, int]]:
    """Text, style and indent for each thing to say under a question's heading."""
    question = item.question
    if question.diagnosis:
        yield question.diagnosis, "bold", 0
    if question.follow_through:
        yield question.follow_through, "", 0
    elif item.causes:
        yield f"This builds on {' and '.join(item.causes)}, so start there.", "", 0
    if question.answer:
        yield f"Answer: {clip(question.answer)}", "", 0
    if question.comment:
        yield f"Comment from staff: {question.comment}", "bold", 0
    if item.unwritten:
        yield item.unwritten, "", 0
    for test in item.failed if item.state != "not_written" else ():
        yield f"- {test.title} ({test.outcome})", "", 0
        if test.example and test.example in item.evidence[:details]:
            yield clip(test.example.detail, 24), "", 4
            if test.example.printed:
                yield "Your code printed:", "dim", 2
                yield clip(test.example.printed, 10), "dim", 4
        elif test.example and test.example.verdict == "error" and test.example.detail:
            yield clip(test.example.detail).splitlines()[-1], "", 4  # the exception itself
        if test.hint:
            yield f"Hint: {test.hint}", "cyan", 2


def print_summary(report: "ClassReport", console: Console | None = None) -> None:
    """What `grade` ends with: a small class student by student, any class question by question."""
    console = console or Console()
    total, tallies = report.statuses.total(), list(report.questions.values())
    if 0 < total <= MAX_STUDENTS:
        names = list(report.questions)
        if sum(len(name) + 2 for name in names) + 45 > console.width:
            names = []
        rows = [
            [who.id, status, number(score) or "-", *(number(s) or "-" for s in parts[: len(names)])]
            for who, status, score, parts in report.rows
        ]
        _table(console, ["student", "status"], ["score", *names], rows)
    if report.scores:
        rows = [
            [tally.title, f"{number(tally.mean) or '-'} / {number(tally.max_score)}"]
            + [f"{tally.counts[kind]:,}" for kind in ("full", "part", "zero", "blank", "waiting")]
            for tally in tallies
        ]
        figures = ["mean", "full marks", "some", "none", "not written", "to mark"]
        if not any(tally.counts["waiting"] for tally in tallies):
            figures, rows = figures[:-1], [row[:-1] for row in rows]
        _table(console, ["question"], figures, rows)

    for kind, style in (("flagged", "yellow"), ("unreadable", "yellow"), ("grader_fault", "red")):
        more = report.attention_counts[kind]
        for text, notice in list(report.attention[kind].items())[:MAX_NOTES]:
            who = ", ".join(student.id for student in notice.members[:3])
            others = f" and {notice.size - 3:,} more" if notice.size > 3 else ""
            _say(console, f"{who}{others} ({kind}): {text}", style)
            more -= notice.size
        if more:
            _say(console, f"... and {more:,} more ({kind}): see report.html", style)
    counts = ", ".join(f"{count:,} {status}" for status, count in report.statuses.most_common())
    line = f"{total:,} student{'s' * (total != 1)}{': ' * bool(total)}{counts}."
    if averages := report.averages():
        line += f" Mean {number(averages['mean'])}, median {number(averages['median'])}"
        line += f", out of {number(report.assignment.max_score)}."
    _say(console, line, "bold")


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
