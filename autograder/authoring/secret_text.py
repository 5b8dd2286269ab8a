"""The pieces of an assignment's solutions and hidden tests by which a leak can be known."""

import ast
import io
import re
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from autograder.course.layout import Assignment, files_under
from autograder.course.solution import (
    Function,
    lines_that_make,
    reference_files,
    solution_regions,
    span,
)
from autograder.course.stubs import stub_files
from autograder.errors import AutograderError
from autograder.files.text import decode

_TELLING = 8  # names, numbers and operators: anyone might write a shorter run of them
_WHOLE = 25  # for a function's body to be known without its name
_LAYOUT = b" \t\r\n\0\\\"'`(),;#>"
_TOKEN = re.compile(r"\w+|[-+*/@%<>!&|^~]+|==")


@dataclass(frozen=True)
class Secret:
    """It has leaked if one file holds all of its parts."""

    what: str
    parts: tuple[str, ...]

    @cached_property
    def needles(self) -> list[bytes]:
        return [squeezed(part.encode("utf-8")) for part in self.parts]


def squeezed(data: bytes) -> bytes:
    """Text without its layout, also where JSON spells that with backslashes."""
    return re.sub(rb"\\+[nrt]", b"", data).translate(None, _LAYOUT)


def secrets_of(assignment: Assignment) -> Iterator[Secret]:
    """From the reference, the other solutions and the hidden tests."""
    root, folder, sources = assignment.course.root, assignment.solution_dir, {}
    is_written = assignment.reference.is_file() or (folder / assignment.name).is_dir()
    if is_written and not assignment.config.imported_from:
        sources = reference_files(assignment)
        yield from _reference_secrets(assignment, sources)
    for path in files_under(folder):
        if path.suffix == ".py" and path.relative_to(folder).as_posix() not in sources:
            code = _read(path, assignment)
            for body in map(code.body_text, code.functions):
                if _size(body) >= _WHOLE:
                    yield Secret(f"solution text, from {path.relative_to(root)}", (body,))
    for path in files_under(assignment.hidden_dir):
        if path.suffix == ".py":
            for parts in _tests(_read(path, assignment)):
                yield Secret(f"a hidden test, from {path.relative_to(root)}", parts)


class _Code:
    """A Python file, with its lines stripped of their comments."""

    def __init__(self, source: str) -> None:
        self.tree, self.lines = ast.parse(source), source.split("\n")
        for token in tokenize.generate_tokens(io.StringIO(source).readline):
            if token.type == tokenize.COMMENT:
                row, column = token.start
                self.lines[row - 1] = self.lines[row - 1][:column]
        self.functions = [n for n in ast.walk(self.tree) if isinstance(n, Function) and _body(n)]

    def body_text(self, function: Function) -> str:
        return "\n".join(self.lines[number - 1] for number in _body_span(function))


def _read(path: Path, assignment: Assignment) -> _Code:
    try:
        source = decode(path.read_bytes(), assignment.course.config.encodings)[0]
        return _Code(re.sub(r"\r\n?", "\n", source))
    except (SyntaxError, AutograderError) as error:
        raise AutograderError(f"{path} cannot be searched for leaks: {error}") from None


def _tests(code: _Code) -> Iterator[tuple[str, ...]]:
    """Each test's body and parameters, and its name too where the body is short."""
    for function in code.functions:
        if function.name.startswith("test"):
            parts = [code.body_text(function)]
            if _size(parts[0]) < _WHOLE:
                parts.append(f"def {function.name}")
            for decorator in function.decorator_list:
                text = "\n".join(code.lines[decorator.lineno - 1 : decorator.end_lineno])
                if "parametrize" in text:
                    parts.append(text)
            yield tuple(parts)


def _reference_secrets(assignment: Assignment, sources: dict[str, str]) -> Iterator[Secret]:
    regions = {file: solution_regions(source, file) for file, source in sources.items()}
    # What the stub's own code also says is public, unless it is the whole of an answer.
    stub_lines = [line for stub in stub_files(assignment).values() for line in _Code(stub).lines]
    public = squeezed("\n".join(stub_lines).encode("utf-8"))
    drawn = {name for name, question in assignment.questions.items() if question.answer == "figure"}
    for file, source in sources.items():
        code, path = _Code(source), assignment.solution_dir / file
        what = f"solution text, from {path.relative_to(assignment.course.root)}"
        places = regions[file] if any(regions.values()) else map(_body_span, code.functions)
        copied, figures = _docstrings_and_imports(code), lines_that_make(drawn, source)
        for place in places:
            rows = [code.lines[n - 1] for n in place if n not in copied]
            rows = [row for row in rows if row.strip()]
            whole = "\n".join(rows)
            if _size(whole) < _TELLING:
                pieces = [f"{head}\n{whole}" for head in _heads(code, place) if whole]
            else:
                yield Secret(what, (whole,))
                # Any two figures share lines, such as those that label the axes.
                runs = _runs(code, place, rows) if figures.isdisjoint(place) else ()
                pieces = [run for run in runs if _size(run) >= _TELLING]
            for piece in pieces:
                if squeezed(piece.encode("utf-8")) not in public:
                    yield Secret(what, (piece,))


def _docstrings_and_imports(code: _Code) -> set[int]:
    nodes = [function.body[0] for function in code.functions if ast.get_docstring(function)]
    nodes += [node for node in ast.walk(code.tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    return {number for node in nodes for number in span(node)}


def _heads(code: _Code, place: range) -> list[str]:
    """The line above an answer, and its `def`. A short answer is known only below one of them."""
    above = [line for line in code.lines[: place.start - 1] if line.strip()][-1:]
    return above + [code.lines[f.lineno - 1] for f in code.functions if place.start in span(f)]


def _runs(code: _Code, place: range, rows: list[str]) -> Iterator[str]:
    """Each value that is assigned or returned, and the shortest telling run from each row on."""
    for node in ast.walk(code.tree):
        if isinstance(node, ast.Assign | ast.Return) and node.value and node.value.lineno in place:
            yield ast.unparse(node.value)
    for start in range(len(rows)):
        for end in range(start + 1, len(rows) + 1):
            run = "\n".join(rows[start:end])
            if _size(run) >= _TELLING:
                yield run
                break


def _body(function: Function) -> list[ast.stmt]:
    """Without its docstring."""
    return function.body if ast.get_docstring(function) is None else function.body[1:]


def _body_span(function: Function) -> range:
    return range(span(_body(function)[0]).start, span(function).stop)


def _size(text: str) -> int:
    return len(_TOKEN.findall(text))
