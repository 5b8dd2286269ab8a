"""The page on which one answer is marked."""

from typing import Any, NamedTuple

from flask import abort, g, redirect, render_template, request, url_for
from werkzeug import Response

from autograder.errors import AutograderError
from autograder.gradebook import staff_decisions
from autograder.gradebook.model import Grade, Mark
from autograder.gradebook.rubric import signed
from autograder.gradebook.rubric_store import AsOf, RubricStore, TypedMark
from autograder.reports.text import number
from autograder.web.access import class_of
from autograder.web.display.markdown import Markdown
from autograder.web.display.work import WorkDisplay
from autograder.web.marking.guide import guide_to
from autograder.web.marking.pile import Pile, pages
from autograder.web.marking.rubric_form import TypedItem
from autograder.web.staff.frame import status_of, typed, typed_id
from autograder.web.staff.submission import history
from autograder.web.tickets import digest

_ANSWER = "/marking/<question>/<int(max=2147483647):attempt_id>"

pages.add_app_template_filter(signed)


class MarkForm(NamedTuple):
    """What the form holds."""

    items: tuple[int, ...] = ()
    score: str = ""
    comment: str = ""
    new: TypedItem = TypedItem()  # to add to the rubric


@pages.app_template_global()
def answer_link(question: str, attempt_id: int, **changes: Any) -> str:
    """An answer's address. Names, and the notebook, stay shown or hidden as they are now."""
    kept: dict[str, Any] = {key: request.args.get(key) for key in ("names", "notebook")}
    return url_for("marking.answer", question=question, attempt_id=attempt_id, **kept | changes)


@pages.get(_ANSWER)
def answer(question: str, attempt_id: int) -> Response | str:
    """The page for marking one answer.

    With `go`, it leads on from this answer to one that no other marker has open.
    """
    pile, go = Pile(question), request.args.get("go")
    if go == "unmarked":
        return _on_to(pile, pile.take_unmarked(attempt_id))
    if go in ("next", "previous"):
        return _on_to(pile, pile.take_neighbour(attempt_id, forwards=go == "next"))
    return _page(pile, attempt_id)


def _on_to(pile: Pile, attempt_id: int | None, saved: int | None = None) -> Response:
    if attempt_id is None:
        pile.claims.release()
        return redirect(url_for(".questions", question=pile.question, saved=saved), 303)
    return redirect(answer_link(pile.question, attempt_id, saved=saved), 303)


def _page(pile: Pile, attempt_id: int, entry: MarkForm | None = None, **notices: str) -> str:
    grade, number = pile.find(attempt_id)
    attempt = grade.attempts[number - 1]
    question = staff_decisions.question_in(attempt, pile.question)
    if question is None:
        abort(404, "This attempt has no answer to mark yet.")
    pile.claims.hold(attempt_id)
    store = pile.rubric(class_of(grade.student))
    mark = staff_decisions.present_mark(grade, attempt, pile.question)
    # A form that comes back still speaks for what its marker had seen when they filled it in.
    seen = typed_id("seen") if entry else staff_decisions.newest_decision(grade)
    guide, markdown = guide_to(g.assignment, pile.question), Markdown()
    return render_template(
        "marking/answer.html",
        pile=pile,
        grade=grade,
        attempt=attempt,
        number=number,
        question=question,
        work=WorkDisplay(g.site.book, g.site.course, attempt),
        prompt=markdown.render(guide.prompt),
        reference=markdown.render(guide.answer),
        mark=mark if mark and mark.score is not None else None,
        override=staff_decisions.override_of(grade, pile.question),
        history=[line for line in history(grade) if line.mark.question == pile.question],
        store=store,
        version=store.current(),
        seen=seen,
        unseen=mark if mark and mark.id > seen else None,
        entry=entry or _as_stored(store, mark),
        unsaved=entry is not None,
        draft_key=digest("draft", f"{g.visitor.identity} {request.path} {attempt.digest}"),
        also_open=pile.claims.of_others().get(attempt_id, ""),
        **notices,
    )


def _as_stored(store: RubricStore, mark: Mark | None) -> MarkForm:
    """The form that would give this mark again. Its score is empty where the items give it."""
    if mark is None:
        return MarkForm()
    selection = store.selections(mark.id).get(mark.id)
    if selection is None:
        return MarkForm(score=number(mark.score, 6), comment=mark.comment)
    score = number(mark.score, 6) if selection.adjustment else ""
    return MarkForm(selection.items, score, selection.comment)


def _as_typed() -> MarkForm:
    items = tuple(request.form.getlist("item", type=int))
    return MarkForm(items, typed("score"), typed("comment"), TypedItem.read("new"))


@pages.post(_ANSWER)
def mark(question: str, attempt_id: int) -> Response | tuple[str, int]:
    """Save the mark, or add an item to the rubric. A refusal shows all that was typed again."""
    pile, entry = Pile(question), _as_typed()
    grade, number = pile.find(attempt_id)
    store = pile.rubric(class_of(grade.student))
    seen = AsOf(typed_id("replace") or typed_id("seen"), typed_id("rubric"))
    try:
        if "add" in request.form:
            entry, added = _add_item(store, entry)
            return _page(pile, attempt_id, entry, added=added), 200
        _save(store, grade, number, entry, seen)
    except AutograderError as error:
        return _page(pile, attempt_id, entry, refusal=str(error)), status_of(error)
    if request.args.get("back"):
        pile.claims.release()
        return redirect(url_for("staff.submission", id=grade.student, saved="mark"), 303)
    return _on_to(pile, pile.take_unmarked(attempt_id), saved=attempt_id)


def _add_item(store: RubricStore, entry: MarkForm) -> tuple[MarkForm, str]:
    """The form with the new item ticked, and that item."""
    item = store.change(entry.new.added_to, g.visitor.name).rubric.items[-1]
    return MarkForm((*entry.items, item.id), "", entry.comment), str(item)


def _save(store: RubricStore, grade: Grade, number: int, entry: MarkForm, seen: AsOf) -> None:
    if any(entry.new):
        raise AutograderError("a new rubric item is typed in. Add it, or clear it, first")
    score = staff_decisions.parse_score(entry.score) if entry.score else None
    sent = TypedMark(entry.items, score, entry.comment)
    store.mark(grade.student, number, sent, g.visitor.name, seen)


@pages.post(f"{_ANSWER}/open")
def still_open(question: str, attempt_id: int) -> dict[str, str]:
    """The page calls this while it is open, to keep its claim and to hear of another's."""
    pile = Pile(question)
    pile.find(attempt_id)
    pile.claims.hold(attempt_id)
    return {"also_open": pile.claims.of_others().get(attempt_id, "")}


@pages.get(f"{_ANSWER}/student")
def student(question: str, attempt_id: int) -> Response:
    """Leads to the student's page, so that no link on the answer's page has to name them."""
    grade, number = Pile(question).find(attempt_id)
    return redirect(url_for("staff.submission", id=grade.student, attempt=number), 303)
