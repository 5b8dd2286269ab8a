"""One student's feedback as HTML: a page to hand out, a part of a web page, a notebook's output."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from markupsafe import Markup

from autograder.reports.feedback_plan import plan_result, root_cause_first
from autograder.reports.pages import document, render, style
from autograder.result import Question, Result, for_student

ShowAnswer = Callable[[Question], Markup]


class Titled(Protocol):
    """All that feedback needs of an assignment: `title` and `config.release_details`."""

    @property
    def title(self) -> str: ...
    @property
    def config(self) -> Any: ...


def feedback_page(
    assignment: Titled, result: Result, name: str = "", remarks: Sequence[str] = ()
) -> str:
    """Self-contained and safe to hand to the student. `remarks` tell of, say, a late penalty."""
    body = feedback_body(assignment, result, name, remarks)
    return document(f"{assignment.title}: feedback for {name or result.student}", body)


def feedback_body(
    assignment: Titled,
    result: Result,
    name: str = "",
    remarks: Sequence[str] = (),
    *,
    staff: bool = False,
    searching: bool = False,
    show_answer: ShowAnswer | None = None,
) -> Markup:
    """To place inside an element of class `ag`. Only `staff` see what hidden checks found.

    `searching` says that the search for faulty lines is under way, so the page may yet change.
    `show_answer` draws a written answer and its figures, in place of the plain Markdown.
    """
    if not staff:
        result = for_student(result, assignment.config.release_details)
    if searching and result.search_due:
        remarks = [*remarks, "Your code is still being searched for a line to point to."]
    return _body(assignment.title, result, name, remarks, points=True, show_answer=show_answer)


def notebook_fragment(result: Result) -> str:
    """A self-check as a cell's output. It takes the notebook's colours and leaves them alone."""
    body = _body("", for_student(result), "", (), points=False)
    return f'{style()}<div class="ag ag-cell tex2jax_ignore mathjax_ignore">{body}</div>'


def _body(
    title: str,
    result: Result,
    name: str,
    remarks: Sequence[str],
    points: bool,
    show_answer: ShowAnswer | None = None,
) -> Markup:
    items = plan_result(result, points) if result.status == "graded" else []
    cards = root_cause_first(items)
    to_fix = [item for item in cards if item.needs_work]
    # What failed to load is the likely cause of an error or of a function that is not there.
    verdicts = {test.failed[0].verdict for item in to_fix for test in item.failed}
    return render(
        "feedback.html",
        title=title,
        result=result,
        name=name,
        remarks=remarks,
        points=points,
        show_answer=show_answer,
        items=items,
        cards=cards,
        start=to_fix[0] if points and len(to_fix) > 1 else None,
        waiting=sum(item.question.max_score for item in items if item.state == "waiting"),
        open_notes=not points or not verdicts.isdisjoint({"error", "not_written"}),
    )
