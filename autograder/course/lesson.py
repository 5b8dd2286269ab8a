"""Reads lesson.md as cells: text, code, and the places for answers and checks."""

import re
from dataclasses import dataclass
from typing import Literal

from autograder.course.layout import Assignment
from autograder.files.text import decode

_DIRECTIVE = re.compile(r" *<!-- *(stub|check|answer) *:(.*?)--> *", re.IGNORECASE)


@dataclass(frozen=True)
class LessonCell:
    """One cell of the handout's notebook.

    An `answer` cell holds part of the student's file, a `code` cell one of the lesson's
    experiments, a `check` cell a self-check, and a `written` cell an answer in Markdown.
    """

    kind: Literal["markdown", "code", "answer", "check", "written"]
    source: str = ""
    names: tuple[str, ...] = ()  # what an answer cell defines, or the questions of the others
    line: int = 0  # in lesson.md


def read_lesson(assignment: Assignment) -> list[LessonCell]:
    """The lesson's cells, in order. Its answer cells are still empty."""
    path = assignment.solution_dir / "lesson.md"
    if not path.is_file():
        return []
    from markdown_it import MarkdownIt

    text = decode(path.read_bytes(), assignment.course.config.encodings)[0]
    lines = re.split(r"\r\n?|\n", text)
    cells, done = [], 0

    def add_text(end: int) -> None:
        prose = "\n".join(lines[done:end]).strip("\n")
        if prose.strip():
            cells.append(LessonCell("markdown", prose))

    # Only the blocks are needed, and parsing the text inside them takes most of the time.
    for token in MarkdownIt().disable("inline").parse(text):
        if token.level or not token.map:
            continue
        start, end = token.map
        directive = _DIRECTIVE.fullmatch(lines[start])
        if token.type == "fence" and re.match(r"\s*python\b", token.info, re.IGNORECASE):
            cell = LessonCell("code", token.content.strip("\n"), line=start + 1)
        elif token.type == "html_block" and directive:
            cell = _placeholder(directive, start + 1)
        else:
            continue
        add_text(start)
        cells.append(cell)
        done = end
    add_text(len(lines))
    return cells


def _placeholder(directive: re.Match[str], line: int) -> LessonCell:
    names = tuple(re.findall(r"[^,\s]+", directive[2]))
    match directive[1].lower():
        case "stub":
            return LessonCell("answer", "", names, line)
        case "answer":
            return LessonCell("written", "", names, line)
        case _:
            return LessonCell("check", "", names, line)
