"""From lesson.md and the stub to a notebook's cells."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from autograder.course.layout import Assignment
from autograder.course.outline import defined_names, solution_regions
from autograder.course.stubs import span, stub_source
from autograder.errors import AutograderError, unknown
from autograder.files.text import decode

_PART = re.compile(
    r"^(?P<fence>```+|~~~+) *(?P<language>\w*).*\n(?P<code>(?s:.*?))^(?P=fence)[ \t]*$"
    r"|^ *<!-- *(?P<kind>stub|check) *:(?P<names>.*?)--> *$",
    re.MULTILINE | re.IGNORECASE,
)


@dataclass(frozen=True)
class LessonCell:
    """`answer` cells hold the student's file, and `code` cells the lesson's experiments."""

    kind: Literal["markdown", "code", "answer", "check"]
    source: str = ""
    names: tuple[str, ...] = ()  # what an answer cell defines, or a check cell's questions


def lesson_cells(assignment: Assignment, source: str | None = None) -> list[LessonCell]:
    """The lesson, with `source` cut up and placed in it. By default that is the stub."""
    stub = stub_source(assignment)
    parts = list(_parts(stub if source is None else source, assignment))
    blanks = [
        p
        for p in _parts(stub, assignment)
        if re.search("NotImplementedError|your answer", p.source)
    ]
    defined = list(dict.fromkeys(name for part in parts for name in part.names))
    lesson = list(_read(assignment, defined))
    placed = {name for cell in lesson if cell.kind == "answer" for name in cell.names}
    to_write = {name for part in blanks for name in part.names}
    start = next((n for n, part in enumerate(parts) if to_write.intersection(part.names)), 0)

    def take(wanted: list[LessonCell]) -> list[LessonCell]:
        parts[:] = [part for part in parts if part not in wanted]
        text = "".join(part.source for part in wanted).strip("\n")
        return (
            [LessonCell("answer", text, tuple(n for p in wanted for n in p.names))] if text else []
        )

    cells = take([part for part in parts[:start] if placed.isdisjoint(part.names)])
    for cell in lesson:
        named = [part for part in parts if set(cell.names).intersection(part.names)]
        cells += take(named) if cell.kind == "answer" else [cell]
    return cells + [cell for part in list(parts) for cell in take([part])]


def _parts(source: str, assignment: Assignment) -> Iterator[LessonCell]:
    """Each top-level statement with the comments above it. A solution region is never cut."""
    lines, regions = source.split("\n"), solution_regions(source, assignment.reference)
    nodes, start, names = ast.parse(source).body, 0, list[str]()
    for node, following in zip(nodes, [*nodes[1:], None], strict=True):
        names += defined_names(node)
        end = max(place[-1] for place in [span(node), *(r for r in regions if span(node)[-1] in r)])
        if following is None or following.lineno > end:
            end = end if following else len(lines)
            yield LessonCell("answer", "\n".join(lines[start:end]) + "\n", tuple(names))
            start, names = end, []


def _read(assignment: Assignment, defined: list[str]) -> Iterator[LessonCell]:
    path = assignment.solution_dir / "lesson.md"
    if not path.is_file():
        return
    text = decode(path.read_bytes(), assignment.course.config.encodings)[0]
    text, start = re.sub(r"\r\n?", "\n", text), 0
    for found in _PART.finditer(text):
        if found["fence"] and found["language"].lower() != "python":
            continue
        if prose := text[start : found.start()].strip("\n"):
            yield LessonCell("markdown", prose)
        start, line = found.end(), text.count("\n", 0, found.start()) + 1
        if found["fence"]:
            _refuse_rebinding(found["code"], defined, f"{path}, line {line}")
            yield LessonCell("code", found["code"].strip("\n"))
            continue
        names, is_stub = (
            tuple(re.findall(r"[^,\s]+", found["names"])),
            found["kind"].lower() == "stub",
        )
        what, valid = ("definition", defined) if is_stub else ("question", assignment.questions)
        for name in set(names).difference(valid):
            raise AutograderError(f"{path}, line {line}: {unknown(what, name, valid)}")
        yield LessonCell("answer" if is_stub else "check", "", names)
    if prose := text[start:].strip("\n"):
        yield LessonCell("markdown", prose)


def _refuse_rebinding(code: str, defined: list[str], where: str) -> None:
    """The last definition wins, so the lesson's would be graded in place of the student's."""
    try:
        nodes = ast.parse(code).body
    except SyntaxError:  # it may use magics
        return
    for name in {name for node in nodes for name in defined_names(node)}.intersection(defined):
        raise AutograderError(f"{where}: this block rebinds {name}, which the assignment defines.")
