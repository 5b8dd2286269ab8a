"""Cuts the stub into cells, and places them in the lesson."""

import ast
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass

from autograder.course.layout import Assignment
from autograder.course.lesson import LessonCell, read_lesson
from autograder.course.outline import outline_of
from autograder.course.solution import (
    Definition,
    bound_names,
    defined_names,
    dotted_name,
    is_package,
    read_names,
    reference_source,
    solution_regions,
    span,
)
from autograder.course.solution_variables import Mentions
from autograder.course.stubs import blank_for, stub_files, stub_source
from autograder.errors import AutograderError, unknown


@dataclass(frozen=True, eq=False)
class _Paragraph:
    """Top-level statements with no blank line between them, and the comments above them."""

    text: str
    names: tuple[str, ...]
    is_answer: bool  # students have something to write in it
    stands_alone: bool  # a function, class or staff-marked answer, whose place matters little
    shows_output: bool  # it ends in an expression, which a notebook displays
    prompted: tuple[str, ...]  # the names in backticks in its comments


def lesson_cells(assignment: Assignment, source: str | None = None) -> list[LessonCell]:
    """The lesson, with `source` cut up and placed in it.

    By default that is the stub, and its written answers become Markdown cells.
    """
    lesson = read_lesson(assignment)
    if is_package(assignment):
        return _package_cells(assignment, lesson)
    stub, reference = stub_source(assignment), reference_source(assignment)
    paragraphs = list(_paragraphs(source or stub, assignment, stub, reference))
    defined = [name for paragraph in paragraphs for name in paragraph.names]
    defined += [name for each in paragraphs if each.is_answer for name in each.prompted]
    _check_names(assignment, lesson, defined)
    _refuse_rebinding(assignment, lesson, outline_of(assignment).names)
    in_markdown = set() if source else _markdown_answers(assignment, stub)
    return _place(paragraphs, lesson, in_markdown)


def _package_cells(assignment: Assignment, lesson: list[LessonCell]) -> list[LessonCell]:
    """A package's code stays in its files. The notebook holds only what staff mark."""
    outline = outline_of(assignment)
    file_of = {
        dotted_name(file, name): file
        for file, stub in stub_files(assignment).items()
        for name in bound_names(ast.parse(stub))
    }
    marked = [name for name in outline.written if name not in file_of]
    _check_names(assignment, lesson, [*file_of, *marked])
    cells = []
    for cell in lesson:
        for name in cell.names:
            if cell.kind == "answer" and name in file_of:
                turn = f"> Your turn: `{name.rpartition('.')[2]}` in `{file_of[name]}`."
                cells.append(LessonCell("markdown", turn))
        cells.append(cell)
    blanks = "\n\n".join(blank_for(assignment, [name]) for name in marked)
    paragraphs = list(_paragraphs(blanks, assignment, blanks, ""))
    return _place(paragraphs, cells, _markdown_answers(assignment, blanks))


def _paragraphs(
    source: str, assignment: Assignment, stub: str, reference: str
) -> Iterator[_Paragraph]:
    """A solution region is never cut, and a written answer is a paragraph of its own."""
    lines, regions = source.split("\n"), solution_regions(source, assignment.reference)
    marked = {name for name, q in assignment.questions.items() if q.marked_by == "staff"}
    written = {name for name in marked if assignment.questions[name].answer == "text"}
    nodes, start, group = ast.parse(source).body, 0, []
    for position, node in enumerate(nodes, 1):
        group.append(node)
        end = span(node)[-1]
        end = next((region[-1] for region in regions if end in region), end)
        if position == len(nodes):
            end = len(lines)
        else:
            following = nodes[position]
            has_gap = any(not line.strip() for line in lines[end : span(following).start - 1])
            is_written = written.intersection([*defined_names(node), *defined_names(following)])
            if following.lineno <= end or not (has_gap or is_written):
                continue
        text = "\n".join(lines[start:end]) + "\n"
        names = tuple(dict.fromkeys(name for each in group for name in bound_names(each)))
        yield _Paragraph(
            text,
            names,
            is_answer=text.strip() not in stub or text.strip() not in reference,
            stands_alone=isinstance(node, Definition) or not marked.isdisjoint(names),
            shows_output=isinstance(node, ast.Expr) and not isinstance(node.value, ast.Constant),
            prompted=tuple(re.findall(r"`(\w+)`", "".join(re.findall(r"(?m)^#.*", text)))),
        )
        start, group = end, []


def _markdown_answers(assignment: Assignment, stub: str) -> set[str]:
    """The written answers, less any that code reads, since those must stay variables."""
    questions = assignment.questions.items()
    written = {name for name, q in questions if q.marked_by == "staff" and q.answer == "text"}
    for node in ast.parse(stub).body:
        if isinstance(node, Definition):
            written.discard(node.name)
        written -= read_names(node)
    return written - Mentions(assignment).tested


def _place(
    paragraphs: list[_Paragraph], lesson: list[LessonCell], in_markdown: set[str]
) -> list[LessonCell]:
    """Each paragraph goes where the lesson names it, or else stays after the one above it.

    So given code runs in the file's order. Only an answer that stands alone moves to the end.
    """
    named = _named_paragraphs(paragraphs, lesson)
    first, last = list[_Paragraph](), list[_Paragraph]()
    placed: dict[LessonCell, list[_Paragraph]] = {cell: [] for cell in lesson}
    current = first
    for paragraph in paragraphs:
        if paragraph in named:
            current = placed[named[paragraph]]
        elif paragraph.is_answer and paragraph.stands_alone:
            current = last
        current.append(paragraph)
    cells = _cells(first, named, in_markdown)
    for cell in lesson:
        cells += _cells(placed[cell], named, in_markdown) if cell.kind == "answer" else [cell]
    return cells + _cells(last, named, in_markdown)


def _named_paragraphs(
    paragraphs: list[_Paragraph], lesson: list[LessonCell]
) -> dict[_Paragraph, LessonCell]:
    """Where several set one name, each mention takes the next, and answers go before given code."""
    named: dict[_Paragraph, LessonCell] = {}
    answers_first = sorted(paragraphs, key=lambda paragraph: not paragraph.is_answer)
    for cell in (cell for cell in lesson if cell.kind == "answer"):
        for name in cell.names:
            fitting = [p for p in answers_first if name in p.names]
            fitting = fitting or [p for p in answers_first if p.is_answer and name in p.prompted]
            free = [p for p in fitting if named.get(p, cell) is cell]
            if free:
                named[free[0]] = cell
    return named


def _cells(
    paragraphs: list[_Paragraph], named: Collection[_Paragraph], in_markdown: set[str]
) -> list[LessonCell]:
    """Paragraphs that the lesson names together share a cell, and so does a run of given code."""
    cells: list[LessonCell] = []
    above = None
    for paragraph in paragraphs:
        names = paragraph.names if paragraph.is_answer else ()
        if len(names) == 1 and names[0] in in_markdown:
            cells += _written_cells(paragraph)
            above = None
            continue
        if above and _share_a_cell(above, paragraph, named):
            cell = cells.pop()
            source, names = f"{cell.source}\n{paragraph.text}", cell.names + names
        else:
            source = paragraph.text
        cells.append(LessonCell("answer", source.strip("\n"), names))
        above = paragraph
    return cells


def _share_a_cell(above: _Paragraph, below: _Paragraph, named: Collection[_Paragraph]) -> bool:
    if above in named and below in named:
        return True
    return not (above.is_answer or below.is_answer or above.shows_output)


def _written_cells(paragraph: _Paragraph) -> list[LessonCell]:
    """The comment above the variable is the prompt. The answer goes in a cell below it."""
    comments = [line for line in paragraph.text.split("\n") if line.startswith("#")]
    prompt = "\n".join(line.lstrip("#").removeprefix(" ") for line in comments)
    answer = LessonCell("written", names=paragraph.names)
    return [LessonCell("markdown", prompt), answer] if prompt else [answer]


def _check_names(assignment: Assignment, lesson: list[LessonCell], defined: list[str]) -> None:
    for cell in lesson:
        what, valid = "question", list(assignment.questions)
        if cell.kind == "answer":
            what, valid = "definition", list(dict.fromkeys(defined))
        for name in cell.names:
            if name not in valid:
                raise AutograderError(f"{_where(assignment, cell)}: {unknown(what, name, valid)}")


def _refuse_rebinding(
    assignment: Assignment, lesson: list[LessonCell], defined: Collection[str]
) -> None:
    """The check cells would see the lesson's value in place of the student's."""
    for cell in (cell for cell in lesson if cell.kind == "code"):
        with suppress(SyntaxError):  # it may use magics
            for node in ast.parse(cell.source).body:
                for name in set(defined_names(node)).intersection(defined):
                    raise AutograderError(
                        f"{_where(assignment, cell)}: this block rebinds {name}, which the "
                        "assignment defines. Give the lesson's variable another name."
                    )


def _where(assignment: Assignment, cell: LessonCell) -> str:
    return f"{assignment.solution_dir / 'lesson.md'}, line {cell.line}"
