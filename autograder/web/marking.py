"""Marking written answers, one after another. Addresses name an attempt, never a student."""

import ast
from itertools import takewhile

import sqlalchemy as sql
from flask import Blueprint, abort, g, redirect, render_template, request, url_for
from werkzeug import Response

from autograder.errors import AutograderError
from autograder.files.text import decode
from autograder.gradebook import schema, staff_decisions
from autograder.gradebook.model import Grade, Mark
from autograder.web.staff import decide, grade_of, roll

pages = Blueprint("marking", __name__)

COMMENT_KEYS = "abcdefghi"


def _pile(question: str) -> dict[int, bool]:
    """{attempt: whether it still needs a mark}, in the order received. A group has one attempt."""
    if question not in staff_decisions.written(g.assignment):
        abort(404, "This assignment has no such written question.")
    ready = (line for line in roll().values() if line.state in ("graded", "to_mark"))
    pile: dict[int, bool] = {}
    for line in sorted(ready, key=lambda line: line.attempt):
        pile[line.attempt] = pile.get(line.attempt, False) or question in line.unmarked
    return pile


def _find(attempt_id: int) -> tuple[Grade, int]:
    """Whose attempt it is, and its number. They may have sent another since."""
    query = sql.select(schema.attempts.c.student).filter_by(assignment=g.assignment.name)
    with g.site.book.reading() as connection:
        grade = grade_of(connection.scalar(query.filter_by(id=attempt_id)) or "")
    return grade, [attempt.id for attempt in grade.attempts].index(attempt_id) + 1


def _comments(question: str) -> list[sql.Row]:
    """The class's most used comments and their scores, oldest first so that keys stay put."""
    table = schema.marks
    pair, first = table.c["comment", "score"], sql.func.min(table.c.id).label("first")
    query = sql.select(*pair, first).where(
        table.c.comment != "",
        table.c.score.is_not(None),
        table.c.student.startswith(g.visitor.prefix),
    )
    query = query.filter_by(assignment=g.assignment.name, kind="mark", question=question)
    uses = sql.func.count(table.c.student.distinct())
    query = query.group_by(*pair).order_by(uses.desc(), first.desc()).limit(len(COMMENT_KEYS))
    with g.site.book.reading() as connection:
        return sorted(connection.execute(query), key=lambda row: row.first)


def _guide(question: str) -> tuple[str, str]:
    """From the reference: the prompt, which is the comment above the answer, and that answer."""
    try:
        source = decode(g.assignment.reference.read_bytes())[0]
        statements = ast.parse(source).body
    except (AutograderError, OSError, SyntaxError):  # an imported assignment has no reference
        return "", ""
    for statement in statements:
        match statement:
            case ast.Assign([ast.Name(name)], ast.Constant(str(text))) | ast.AnnAssign(
                ast.Name(name), _, ast.Constant(str(text))
            ) if name == question:
                above = reversed(source.split("\n")[: statement.lineno - 1])
                comment = [*takewhile(lambda line: line.startswith("#"), above)][::-1]
                prompt = (line[1:].strip() for line in comment if not line.startswith("###"))
                return " ".join(prompt), text.strip()
    return "", ""


@pages.get("/marking")
def questions() -> str:
    return render_template(
        "questions.html",
        piles={name: _pile(name) for name in staff_decisions.written(g.assignment)},
    )


@pages.get("/marking/<question>/<int(max=2147483647):attempt_id>")
def answer(question: str, attempt_id: int, refusal: str = "") -> str:
    pile = _pile(question)
    grade, number = _find(attempt_id)
    result = grade.result if number == grade.number else grade.attempts[number - 1].result
    found = [q for q in result.questions if q.name == question] if result else []
    return render_template(
        "marking.html",
        question=found[0] if found else abort(404, "This attempt has no answer to mark yet."),
        guide=_guide(question),
        grade=grade,
        superseded=number != grade.number,
        total=len(pile),
        marked=sum(not waiting for waiting in pile.values()),
        position=sum(each <= attempt_id for each in pile),
        previous=max((each for each in pile if each < attempt_id), default=None),
        next=min((each for each in pile if each > attempt_id), default=None),
        comments=list(zip(COMMENT_KEYS, _comments(question), strict=False)),
        refusal=refusal,
    )


@pages.post("/marking/<question>/<int(max=2147483647):attempt_id>")
def mark(question: str, attempt_id: int) -> Response | tuple[str, int]:
    waiting = [each for each, open_ in _pile(question).items() if open_ and each != attempt_id]
    grade, number = _find(attempt_id)
    comment = request.form.get("comment", "").replace("\r\n", "\n").strip()
    try:
        score = staff_decisions.parse_score(request.form.get("score", ""))
        decide(Mark("mark", grade.student, question, score, comment, attempt=number))
    except AutograderError as error:
        return answer(question, attempt_id, str(error)), 400
    if not waiting:
        return redirect(url_for(".questions"), 303)
    following = next((each for each in waiting if each > attempt_id), waiting[0])
    names = request.args.get("names")
    return redirect(url_for(".answer", question=question, attempt_id=following, names=names), 303)
