"""What a student wrote for each question that staff mark, wherever in the notebook they put it."""

from collections import defaultdict

from autograder.interop.notebook_tests.align import Pair
from autograder.interop.notebook_tests.choose_notebook import Work, Written
from autograder.interop.notebook_tests.suite import Released, ReleasedCell

OTTER_BEGIN, OTTER_END = "<!-- BEGIN QUESTION -->", "<!-- END QUESTION -->"
_ELSEWHERE = "[Nothing is written in its place. The student wrote this elsewhere.]"

Answers = dict[str, str | None]  # by question; None if it was certainly left blank


def nbgrader_answers(pairs: list[Pair], cells: list[ReleasedCell]) -> Answers:
    """Each answer cell's text, with that of the cells that the student added next to it."""
    released = Released(cells)
    added = [p.own for p in pairs if p.own and not p.author and p.own.text not in released]
    beside = _beside_answers(pairs, set(added))
    answers: Answers = {}
    for place, (cell, own) in enumerate(pairs):
        if cell and cell.kind == "task":
            answers[cell.question] = _joined(_below_task(pairs[place + 1 :], released))
        elif cell and cell.kind == "answer" and cell.question:
            found = beside[place] + ([own] if own and not pairs[place].untouched else [])
            answers[cell.question] = _joined(found) or _elsewhere(added)
    return answers


def _beside_answers(pairs: list[Pair], added: set[Written]) -> dict[int, list[Written]]:
    """For the place of each answer cell, the added cells that belong to it.

    Those below it do, up to the author's next cell. So do those above it that follow its prompt.
    """
    beside: dict[int, list[Written]] = defaultdict(list)
    waiting: list[Written] = []
    current = None
    for place, (cell, own) in enumerate(pairs):
        if own in added:
            (waiting if current is None else beside[current]).append(own)
        elif cell and cell.kind == "answer":
            beside[place], waiting, current = waiting, [], place
        elif cell or (own and own.text.strip()):
            waiting, current = [], None
    return beside


def _below_task(pairs: list[Pair], released: Released) -> list[Written]:
    """A task has no cell for its answer, so take what follows, up to the next question."""
    found = []
    for cell, own in pairs:
        if cell and cell.question:
            break
        if own and own.text not in released:
            found.append(own)
    return found


def otter_answers(work: Work, handout: list[ReleasedCell]) -> Answers:
    """What stands between the comments with which otter brackets each such question."""
    waiting = [cell for cell in handout if cell.kind == "task"]
    if not waiting:
        return {}
    released = Released(handout)
    found: dict[str, list[Written]] = {cell.question: [] for cell in waiting}
    outside: list[Written] = []
    current = outside
    for own in work.cells:
        if own.prose and OTTER_END in own.text:
            current = outside
        task = next((cell for cell in waiting if own.prose and cell.opens(own.text)), None)
        if task:
            waiting.remove(task)
            current = found[task.question]
        if own.text not in released:
            current.append(own)
    answers: Answers = {question: _joined(cells) for question, cells in found.items()}
    for task in waiting:  # its prompt is gone
        answers[task.question] = _elsewhere(outside) or ""
    return answers


def _elsewhere(cells: list[Written]) -> str | None:
    if not cells:
        return None
    return "\n\n".join([_ELSEWHERE, *(f"[cell {own.number}]\n{own.text}" for own in cells)])


def _joined(cells: list[Written]) -> str:
    in_order = sorted(cells, key=lambda own: own.number)
    return "\n\n".join(own.text.strip("\n") for own in in_order)
