"""The list of written questions, and each one's page: its rubric, and the marks so far."""

from collections import Counter
from itertools import pairwise
from typing import Any, NamedTuple

import sqlalchemy as sql
from flask import abort, g, redirect, render_template, request, url_for
from werkzeug import Response

from autograder.errors import AutograderError
from autograder.gradebook import staff_decisions
from autograder.gradebook.rubric import Item, differences
from autograder.gradebook.rubric_store import RubricVersion
from autograder.gradebook.web_tables import classes
from autograder.web.access import class_of
from autograder.web.marking.pile import Answer, Pile, pages
from autograder.web.marking.rubric_form import RubricEdits
from autograder.web.staff.frame import paged, status_of, typed_id


class AnswerRow(NamedTuple):
    """An answer in the list, with the rubric items that it was given."""

    answer: Answer
    items: list[Item]


class RubricChange(NamedTuple):
    """A line of the rubric's history."""

    version: RubricVersion
    what: str


@pages.get("/marking")
def questions() -> str:
    piles = [Pile(name) for name in staff_decisions.written(g.assignment)]
    return render_template("marking/questions.html", piles=piles)


@pages.get("/marking/<question>")
def rubric(question: str, edits: RubricEdits | None = None, refusal: str = "") -> str:
    """A question's page: its rubric, and how each answer was marked."""
    pile = Pile(question)
    titles = _classes(pile)
    store = pile.rubric(_class_asked(titles))
    versions, selections = store.history(), store.selections()
    rows = []
    for answer in pile.answers:
        if class_of(answer.student) == store.class_id:
            selection = selections.get(answer.written.mark)
            rows.append(
                AnswerRow(answer, versions[-1].rubric.chosen(selection) if selection else [])
            )
    uses = Counter(item.id for row in rows for item in row.items)
    only = request.args.get("item", type=int)
    if only is not None:
        rows = [row for row in rows if only in (item.id for item in row.items)]
    shown, paging = paged(rows)
    changes = [
        RubricChange(after, "; ".join(differences(before.rubric, after.rubric)))
        for before, after in pairwise(versions)
    ]
    return render_template(
        "marking/rubric.html",
        pile=pile,
        titles=titles,
        store=store,
        version=versions[-1],
        edits=edits or RubricEdits(),
        uses=uses,
        only=None if only is None else versions[-1].rubric.item(only),
        rows=shown,
        paging=paging,
        open_by=pile.claims.of_others(),
        changes=changes[::-1],
        refusal=refusal,
    )


def _classes(pile: Pile) -> dict[int, str]:
    """The classes whose rubrics the visitor may see here, with their titles."""
    if g.visitor.class_id:
        return {g.visitor.class_id: g.visitor.class_title}
    with g.site.book.reading() as connection:
        known = {row.id: row.title for row in connection.execute(sql.select(classes))}
    present = sorted({class_of(answer.student) for answer in pile.answers}) or [0]
    return {class_id: known.get(class_id) or "Graded from files" for class_id in present}


def _class_asked(titles: dict[int, str]) -> int:
    class_id = request.args.get("of", next(iter(titles)), type=int)
    if class_id not in titles:
        abort(404, "There is no such class here.")
    return class_id


@pages.post("/marking/<question>")
def change_rubric(question: str) -> Response | tuple[str, int]:
    pile = Pile(question)
    store = pile.rubric(_class_asked(_classes(pile)))
    edits = RubricEdits.read(seen=store.as_of(typed_id("rubric")))
    try:
        changed = store.change(edits.apply, g.visitor.name).marks
    except AutograderError as error:
        return rubric(question, edits, str(error)), status_of(error)
    place: dict[str, Any] = {
        "question": question,
        "of": store.class_id,
        "answer": request.args.get("answer"),
    }
    return redirect(url_for(".rubric", **place, changed=changed), 303)
