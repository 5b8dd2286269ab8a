"""Reads lesson.md as cells: text, code, and the places for answers and checks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote

from autograder.course.layout import Assignment
from autograder.files.text import decode

_DIRECTIVE = re.compile(r"(?i)\s*<!--\s*(?P<kind>stub|answer|check)\s*:(?P<names>.*?)-->\s*")
_IMAGE = re.compile(r"!\[[^\]]*\]\(([^\s):]+)[\s)]")  # an address has a colon
_PYTHON = re.compile(r"(?i)\s*python\b")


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
    text = decode(path.read_bytes(), assignment.course.config.encodings)[0]
    lines = re.split(r"\r\n?|\n", text)
    cells, done = [], 0
    for cell, end in _other_than_text(lines):
        cells += [*_text(lines[done : cell.line - 1]), cell]
        done = end
    return cells + _text(lines[done:])


def images_in(lesson: list[LessonCell]) -> list[str]:
    """The paths of the image files that the lesson's text shows."""
    text = "\n".join(cell.source for cell in lesson if cell.kind == "markdown")
    return [unquote(path) for path in dict.fromkeys(_IMAGE.findall(text))]


def _text(lines: list[str]) -> list[LessonCell]:
    text = "\n".join(lines).strip("\n")
    return [LessonCell("markdown", text)] if text.strip() else []


def _other_than_text(lines: list[str]) -> Iterator[tuple[LessonCell, int]]:
    """Each Python block and each directive, with the number of its last line."""
    from markdown_it import MarkdownIt

    # Only the blocks are needed, and parsing the text inside them takes most of the time.
    for token in MarkdownIt().disable("inline").parse("\n".join(lines)):
        start, end = token.map or (0, 0)
        if token.type == "fence" and not token.level and _PYTHON.match(token.info):
            yield LessonCell("code", token.content.strip("\n"), line=start + 1), end
        elif token.type == "html_block":
            for number, line in enumerate(lines[start:end], start + 1):
                if found := _DIRECTIVE.fullmatch(line):
                    names = tuple(re.findall(r"[^,\s]+", found["names"]))
                    is_check = found["kind"].lower() == "check"
                    yield LessonCell("check" if is_check else "answer", "", names, number), number
