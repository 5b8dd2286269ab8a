"""Keeps what parses in code that does not: each statement, and each method of a class."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from autograder.loading.statements import UNPARSABLE, Unparsed

HEADER = re.compile(
    r"^(?P<indent>[ \t]*)(?:async +)?(?P<keyword>def|class) +(?P<name>[^\W\d]\w*)", re.MULTILINE
)
_CONTINUES = re.compile(r"(else|elif|except|finally)\b|[)\]}#]")
_STILL_OPEN = re.compile("triple-quoted|never closed|EOF")
_MAX_JOINED = 200  # unindented lines inside one string or bracket
_MAX_JOINS = 2000  # tries at that, in one file


@dataclass
class Piece:
    """Code that may now parse, and what was wrong with the lines that it stands for."""

    start: int  # the index of its first line
    lines: list[str]
    unparsed: list[Unparsed] = field(default_factory=list)


@dataclass
class _Block:
    """The lines of one statement."""

    start: int
    end: int
    error: Exception | None


def pieces(code: str, flags: int) -> Iterator[Piece]:
    """Cut the code into statements. A broken function becomes one that raises SyntaxError."""
    lines = textwrap.dedent(code).split("\n")
    for block in _blocks(lines, range(len(lines)), "", flags):
        own = lines[block.start : block.end]
        if block.error is None:
            yield Piece(block.start, own)
            continue
        header = HEADER.search("\n".join(own))
        if header and not header["indent"]:
            yield _repair_definition(lines, block, header, flags)
            continue
        if isinstance(block.error, IndentationError) and block.error.msg == "unexpected indent":
            own = _without_stray_indent(own, (block.error.lineno or 1) - 1, flags)
        yield Piece(block.start, own, [_unparsed(lines, block)])


def _error_in(lines: list[str], indent: str, flags: int) -> Exception | None:
    """Why these lines, which begin at `indent`, do not compile; None if they do."""
    source = "\n".join(lines)
    if indent:
        source = f"if 1:\n{source}\n{indent}pass"
    try:
        compile(source, "", "exec", flags, dont_inherit=True)
    except UNPARSABLE as error:
        if indent and isinstance(error, SyntaxError) and error.lineno:
            error.lineno -= 1
        return error
    return None


def _starts(lines: list[str], span: range, indent: str) -> list[int]:
    """Where a statement seems to begin at `indent`, followed by the end of the span."""
    starts, decorated = [span.start], False
    for number in span:
        if not lines[number].startswith(indent):
            continue
        rest = lines[number][len(indent) :]
        if rest[:1].strip() and not _CONTINUES.match(rest):
            if number > span.start and not decorated:
                starts.append(number)
            decorated = rest.startswith("@")
    return [*starts, span.stop]


def _blocks(lines: list[str], span: range, indent: str, flags: int) -> Iterator[_Block]:
    """The statements that begin at `indent`. A string or bracket may go on at the margin."""
    starts = _starts(lines, span, indent)
    covered, joins_left = span.start, _MAX_JOINS
    for place, (start, end) in enumerate(pairwise(starts)):
        if start < covered:
            continue
        block = _Block(start, end, _error_in(lines[start:end], indent, flags))
        error = block.error
        for later_end in starts[place + 2 : place + _MAX_JOINED]:
            if not joins_left or not _STILL_OPEN.search(str(error)):
                break
            joins_left -= 1
            error = _error_in(lines[start:later_end], indent, flags)
            if error is None:
                block = _Block(start, later_end, None)
        covered = block.end
        yield block


def _without_stray_indent(lines: list[str], stray: int, flags: int) -> list[str]:
    """Move the lines from `stray` on to the margin, or else drop them and keep those above."""
    moved = lines[:stray] + textwrap.dedent("\n".join(lines[stray:])).split("\n")
    if _error_in(moved, "", flags):
        return lines[:stray]
    return moved


def _repair_definition(lines: list[str], block: _Block, header: re.Match[str], flags: int) -> Piece:
    methods = [
        (number, method["indent"])
        for number in range(block.start, block.end)
        if (method := HEADER.match(lines[number])) and method["indent"]
    ]
    if header["keyword"] == "def" or not methods:
        problem = _unparsed(lines, block)
        return Piece(block.start, _raiser("", header["name"], block.start, problem), [problem])
    first_method, indent = methods[0]
    piece = Piece(block.start, lines[block.start : block.end])
    for member in _blocks(lines, range(first_method, block.end), indent, flags):
        if member.error is None:
            continue
        problem = _unparsed(lines, member)
        new = [f"{indent}pass"]
        if method := HEADER.search(problem.text):
            new = _raiser(indent, method["name"], member.start, problem)
        new += [""] * (member.end - member.start - len(new))
        piece.lines[member.start - block.start : member.end - block.start] = new
        piece.unparsed.append(problem)
    if not piece.unparsed:
        piece.unparsed.append(_unparsed(lines, block))
    return piece


def _raiser(indent: str, name: str, start: int, problem: Unparsed) -> list[str]:
    """A function that raises the error, on its line. It spans the lines that it replaces, from
    the index `start`, so that feedback quotes them all."""
    message = f"line {problem.line} does not parse: {problem.message}"
    length = problem.text.count("\n")
    above = min(problem.line - 1 - start, length)
    gap = "\n" * above + (f"{indent}    " if above else " ")
    padding = "\n" * (length - above)
    return f"{indent}def {name}(*_, **__):{gap}raise SyntaxError({message!r}{padding})".split("\n")


def _unparsed(lines: list[str], block: _Block) -> Unparsed:
    line = block.start + (getattr(block.error, "lineno", None) or 1)
    message = getattr(block.error, "msg", None) or "it is too complex, or is not text"
    message = re.sub(r" (\(detected at|on) line \d+\)?", "", message)  # counted within the block
    return Unparsed(line, message, "\n".join(lines[block.start : block.end]).rstrip())
