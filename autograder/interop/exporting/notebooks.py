"""The lesson as nbgrader's source notebook and as otter's master notebook.

Their test cells hold no test: they call bundled/bridge.py, which asks our engine.
"""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

import yaml
from nbformat import NotebookNode, v4

from autograder.authoring.lesson import lesson_cells
from autograder.authoring.pages import heading
from autograder.course.layout import Assignment
from autograder.course.lesson import LessonCell
from autograder.interop.exporting.regions import BEGIN, END, RAISE, marked_source
from autograder.result import Question, Result
from autograder.selfcheck.run import HIDDEN

_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
_NEW_CELL = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell, "raw": v4.new_raw_cell}
_SET_UP = "# Run this first.\nfrom handout import bridge\n\nbridge.install()"
_STAFF = "Staff mark your answer in `{}`."
_NBGRADER_TEST = """\
from handout import bridge

bridge.check({question!r})
### BEGIN HIDDEN TESTS
bridge.score({assignment!r}, {question!r})
### END HIDDEN TESTS"""
_OTTER_CASE = '''\
""" # BEGIN TEST CONFIG
{config}""" # END TEST CONFIG
def {name}():
    from handout import bridge

    bridge.{call}'''


def cell_id(question: str) -> str:
    """The question's name, in the characters that both tools accept."""
    return re.sub(r"[^A-Za-z0-9_]", lambda found: f"-{ord(found[0]):x}-", question)


def for_nbgrader(assignment: Assignment) -> bytes:
    """The source notebook, for `nbgrader generate_assignment`."""

    def role(entry: NotebookNode, grade_id: str, **flags: Any) -> NotebookNode:
        plain = {"grade": False, "solution": False, "locked": True, "task": False}
        entry["metadata"]["nbgrader"] = plain | flags | {"grade_id": grade_id, "schema_version": 3}
        return entry

    entries = [_title(assignment), role(_entry("code", _SET_UP), "set-up")]
    for cell in _lesson(assignment):
        if cell.kind == "check":
            name = cell.names[0]
            question = assignment.questions[name]
            if question.marked_by == "staff":
                entry, flags = _entry("markdown", _STAFF.format(name)), {"task": True}
            else:
                source = _NBGRADER_TEST.format(assignment=assignment.name, question=name)
                entry, flags = _entry("code", source), {"grade": True}
            entries.append(role(entry, cell_id(name), points=question.points, **flags))
        elif BEGIN in cell.source and cell.kind == "answer":
            entry = _entry("code", cell.source)
            entries.append(role(entry, f"answer-{len(entries)}", solution=True, locked=False))
        else:
            entries.append(_plain(cell, "skip-execution"))
    return _notebook(entries)


def for_otter(assignment: Assignment, reference: Result, settings: dict[str, Any]) -> bytes:
    """The master notebook, for `otter assign`. `reference` gives each hidden check's weight."""
    settings = settings | {
        "generate": True,
        "tests": {"files": True, "ok_format": False},
        "export_cell": {"pdf": False},
        "strip_solutions_from_all_cells": True,
    }
    entries = [_entry("raw", f"# ASSIGNMENT CONFIG\n{yaml.safe_dump(settings)}")]
    entries += [_title(assignment), _entry("code", _SET_UP)]
    questions = {question.name: question for question in reference.questions}
    for cell in _lesson(assignment):
        if cell.kind == "check":
            entries += _otter_question(assignment, questions[cell.names[0]])
        elif cell.kind == "answer":
            entries.append(_entry("code", _otter_regions(cell.source)))
        else:
            entries.append(_plain(cell, "otter_ignore"))
    return _notebook(entries)


def _otter_question(assignment: Assignment, question: Question) -> Iterator[NotebookNode]:
    name, points, manual = question.name, question.max_score, question.marked_by_staff
    config = {"name": cell_id(name), "points": points, "manual": manual}
    yield _entry("raw", f"# BEGIN QUESTION\n{yaml.safe_dump(config)}")
    if manual:
        yield _entry("markdown", _STAFF.format(name))
    else:
        # The public case gets the points that are left: all for a student, and none in grading.
        public: dict[str, Any] = {"hidden": False}
        cases = [("public", public, f"check({name!r}, {assignment.name!r})")]
        weights = [check.weight for check in question.checks if not check.public]
        for number, share in enumerate(shares(points, weights)):
            call = f"hidden({assignment.name!r}, {name!r}, {number})"
            cases.append((f"hidden_{number}", {"hidden": True, "points": share}, call))
        yield _entry("raw", "# BEGIN TESTS")
        for function, case, call in cases:
            source = _OTTER_CASE.format(config=yaml.safe_dump(case), name=function, call=call)
            yield _entry("code", source)
        yield _entry("raw", "# END TESTS")
    yield _entry("raw", "# END QUESTION")


def shares(points: float, weights: list[float]) -> list[float]:
    """The points by weight, as floats that add up exactly: otter refuses a sum that is over."""
    *sums, whole = accumulate(weights)
    cuts = [min(points, round(points * part / whole * 2**30) / 2**30) for part in sums]
    return [end - start for start, end in pairwise([0.0, *cuts, points])]


def _otter_regions(source: str) -> str:
    """Otter's own blank is `...`, which would pass for an answer that returns None."""
    prompt = rf'\n\1""" # BEGIN PROMPT\n\1{RAISE}\n\1"""; # END PROMPT'
    source = re.sub(rf"(?m)^([ \t]+){END}$", rf"\1{END}{prompt}", source)
    return source.replace(BEGIN, "# BEGIN SOLUTION NO PROMPT").replace(END, "# END SOLUTION")


def _lesson(assignment: Assignment) -> Iterator[LessonCell]:
    """With one check cell for each question: where the lesson last checks it, or at the end."""
    cells = lesson_cells(assignment, marked_source(assignment))
    places = {
        name: n for n, cell in enumerate(cells) if cell.kind == "check" for name in cell.names
    }
    for position, cell in enumerate([*cells, LessonCell("check")]):
        if cell.kind != "check":
            yield cell
        for name in assignment.questions:
            if places.get(name, len(cells)) == position:
                yield LessonCell("check", "", (name,))


def _title(assignment: Assignment) -> NotebookNode:
    return _entry("markdown", f"{heading(assignment)}\n\nTest cells run public checks. {HIDDEN}")


def _plain(cell: LessonCell, skip_tag: str) -> NotebookNode:
    """The lesson's figures and experiments are not run in grading."""
    entry = _entry("markdown" if cell.kind == "markdown" else "code", cell.source)
    if cell.kind == "code":
        entry.metadata.tags = [skip_tag]
    return entry


def _entry(kind: str, source: str) -> NotebookNode:
    return _NEW_CELL[kind](source.rstrip("\n"))


def _notebook(entries: list[NotebookNode]) -> bytes:
    for position, entry in enumerate(entries):
        entry.id = f"cell-{position}"  # so that each build gives the same bytes
    notebook = v4.new_notebook(cells=entries, metadata={"kernelspec": _KERNEL})
    return f"{v4.writes(notebook)}\n".encode()
