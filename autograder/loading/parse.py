"""Split a script or notebook into compiled top-level statements, whatever does not parse."""

import __future__

import ast
import json
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from types import CodeType

from autograder.errors import AutograderError
from autograder.files.text import decode

MAX_CODE = 2_000_000  # characters of code in one file; a notebook's outputs do not count
_MAX_JOINED = 200  # unindented lines inside one string or bracket, in a file that does not parse
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError)

_PYTHON_CELL = re.compile(r"\s*%%(time|capture|prun|python3?)\b")
_WRITEFILE = re.compile(r"\s*%%(?:writefile|file) +(\S+\.py) *\n")
_MAGIC = re.compile(r"^([ \t]*)(?:%time +(.*)|(?:[\w, ]+= *)?(?:%+[a-zA-Z]|![^=]).*)$")
_RUN = re.compile(r"%run +(?:-i +)?(?:\./)?(\w+)\.py\b")
_CONTINUES = re.compile(r"(else|elif|except|finally)\b|[)\]}#]")
_HEADER = re.compile(r"^([ \t]*)(?:async +)?(def|class) +([^\W\d]\w*)", re.MULTILINE)


@dataclass(eq=False)
class Statement:
    node: ast.stmt
    code: CodeType
    lines: list[str]  # of its script or cell
    repaired: bool = False  # part of it did not parse, and raises SyntaxError when called
    in_main: bool = False  # under `if __name__ == "__main__":`

    @property
    def where(self) -> str:
        line = self.node.lineno
        return f"{self.code.co_filename}, line {line} (`{self.lines[line - 1].strip()[:60]}`)"

    @property
    def text(self) -> str:
        first = min(n.lineno for n in [self.node, *getattr(self.node, "decorator_list", ())])
        return "\n".join(self.lines[first - 1 : self.node.end_lineno])


@dataclass
class Parsed:
    statements: list[Statement] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)  # magics and shell lines
    written_files: dict[str, bytes] = field(default_factory=dict)  # from %%writefile


def code_cells(name: str, data: bytes, encodings: Sequence[str]) -> dict[str, str]:
    """The file's code by label: one entry for a script, one for each code cell of a notebook."""
    if data.startswith((b"%PDF", b"PK\x03\x04", b"{\\rtf")):
        raise AutograderError("it is a PDF or a word processor's document, not Python code")
    text = decode(data, encodings)[0]
    if not text.strip():
        raise AutograderError("it is empty")
    cells = {name: text}
    if re.match(r'\s*\{\s*"(cells|metadata|nbformat)"', text) or (
        name.lower().endswith(".ipynb") and (text.lstrip()[0] in "{<" or not _HEADER.search(text))
    ):
        try:
            notebook = json.loads(text, strict=False)
            notebook = notebook.get("worksheets", [notebook])[0]  # format 3, which also has "input"
            cells = {
                f"{name}, cell {number}": "".join(cell.get("source") or cell.get("input") or "")
                for number, cell in enumerate(notebook["cells"], 1)
                if cell.get("cell_type", "code") == "code"
            }
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            raise AutograderError(
                "it is not a valid notebook (its JSON is damaged or cut short); "
                "open it in Jupyter and save it again"
            ) from None
    if sum(map(len, cells.values())) > MAX_CODE:
        raise AutograderError(f"it holds more than {MAX_CODE:,} characters of code")
    return {
        label: re.sub(r"\r\n?", "\n", code.lstrip("\ufeff"))
        .encode("utf-8", "replace")
        .decode("utf-8")
        for label, code in cells.items()
    }


def parse(cells: dict[str, str]) -> Parsed:
    parsed = Parsed()
    with warnings.catch_warnings(action="ignore"):
        for label, source in cells.items():
            if target := _WRITEFILE.match(source):
                parsed.written_files[target[1]] = source[target.end() :].encode("utf-8")
            elif source.lstrip().startswith("%%") and not _PYTHON_CELL.match(source):
                parsed.skipped.append(f"{label} (`{source.split()[0][:60]}`)")
            else:
                lines = source.split("\n")
                try:
                    parsed.statements += _compile(source, label, lines)
                except _UNPARSABLE:
                    _salvage(textwrap.dedent(source).split("\n"), label, parsed)
    return parsed


def _compile(source: str, label: str, lines: list[str], offset: int = 0) -> list[Statement]:
    tree = ast.parse(source, label)
    if offset:
        ast.increment_lineno(tree, offset)
    # Annotations are never evaluated, so a missing type cannot stop a definition.
    flags = __future__.annotations.compiler_flag
    return [
        Statement(node, compile(ast.Module([node], []), label, "exec", flags), lines, False, main)
        for node, main in _flatten(tree.body, False)
    ]


def _flatten(nodes: list[ast.stmt], main: bool) -> Iterator[tuple[ast.stmt, bool]]:
    """One import for each name, so that each can fail alone; the main guard is opened."""
    for node in nodes:
        match node:
            case ast.Import(names):
                yield from ((ast.copy_location(ast.Import([n]), node), main) for n in names)
            case ast.ImportFrom(module, names, level):
                single = (ast.ImportFrom(module, [n], level) for n in names)
                yield from ((ast.copy_location(one, node), main) for one in single)
            case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()]), body, orelse):
                yield from _flatten(body, True)
                yield from _flatten(orelse, main)
            case ast.Pass() | ast.Expr(ast.Constant()):
                pass
            case _:
                yield node, main


def _salvage(lines: list[str], label: str, parsed: Parsed) -> None:
    """Keep each statement that parses, and each method that parses in a class that does not."""
    code = list(lines)
    for number, line in enumerate(lines):
        if line.startswith("%pylab"):
            code[number] = "from numpy import *; import numpy as np, matplotlib.pyplot as plt"
        elif script := _RUN.match(line):
            code[number] = f"from {script[1]} import *"
        elif magic := _MAGIC.match(line):
            code[number] = magic[1] + (magic[2] or "pass")
            if not magic[2] and "autograder" not in line:
                parsed.skipped.append(f"{label}, line {number + 1} (`{line.strip()[:60]}`)")

    for start, end, error in _blocks(code, range(len(code)), ""):
        block, problems = code[start:end], [(start, error)] if error else []
        header = _HEADER.search("\n".join(block))
        if error and header and not header[1]:
            block, problems = _repair(code, start, end, header, error)
        elif isinstance(error, IndentationError) and error.msg == "unexpected indent":
            block = _realigned(block, (error.lineno or 1) - 1)
        for line_number, problem in problems:
            parsed.problems.append(f"{label}, {_describe(problem, line_number)}")
        try:
            statements = _compile("\n".join(block), label, lines, start)
        except _UNPARSABLE:
            continue
        for statement in statements:
            statement.repaired = bool(error)
        parsed.statements += statements


def _realigned(block: list[str], stray: int) -> list[str]:
    """Move the lines from `stray` on to the margin, or else drop them and keep those above."""
    moved = block[:stray] + textwrap.dedent("\n".join(block[stray:])).split("\n")
    try:
        compile("\n".join(moved), "", "exec")
    except _UNPARSABLE:
        return block[:stray]
    return moved


def _blocks(
    lines: list[str], span: range, indent: str
) -> Iterator[tuple[int, int, Exception | None]]:
    """Cut `span` into the statements that begin at `indent`, each with its error if it has one."""
    starts, decorated = [span.start], False
    for number in span:
        line = lines[number]
        rest = line[len(indent) :] if line.startswith(indent) else ""
        if rest[:1].strip() and not _CONTINUES.match(rest):
            if number > span.start and not decorated:
                starts.append(number)
            decorated = rest.startswith("@")
    starts.append(span.stop)

    def error_in(first: int, last: int) -> Exception | None:
        source = "\n".join(lines[starts[first] : starts[last]])
        try:
            compile(f"if 1:\n{source}\n{indent}pass" if indent else source, "", "exec")
        except _UNPARSABLE as error:
            if indent and isinstance(error, SyntaxError) and error.lineno:
                error.lineno -= 1
            return error
        return None

    first, budget = 0, 10 * _MAX_JOINED
    while first < len(starts) - 1:
        last = first + 1
        error = longer = error_in(first, last)
        for end in range(first + 2, min(first + _MAX_JOINED, len(starts))):
            if not budget or not re.search("triple-quoted|never closed|EOF", str(longer)):
                break
            budget -= 1
            if not (longer := error_in(first, end)):
                last, error = end, None
        yield starts[first], starts[last], error
        first = last


def _repair(
    lines: list[str], start: int, end: int, header: re.Match[str], error: Exception
) -> tuple[list[str], list[tuple[int, Exception]]]:
    """Replace what does not parse by a function that raises the SyntaxError when called."""

    def raiser(indent: str, name: str, problem: Exception, first: int, last: int) -> list[str]:
        """It spans the lines that it replaces, so that feedback quotes them all."""
        inside = "\n" * "\n".join(lines[first:last]).rstrip().count("\n")
        error = f"SyntaxError({_describe(problem, first)!r}{inside})"
        return f"{indent}def {name}(*_, **__): raise {error}".split("\n")

    methods = [(n, m) for n in range(start, end) if (m := _HEADER.match(lines[n])) and m[1]]
    if header[2] == "def" or not methods:
        return raiser("", header[3], error, start, end), [(start, error)]
    (body, first_method), block, problems = methods[0], lines[start:end], []
    indent = first_method[1]
    for first, last, problem in _blocks(lines, range(body, end), indent):
        if problem:
            method = _HEADER.search("\n".join(lines[first:last]))
            new = raiser(indent, method[3], problem, first, last) if method else [f"{indent}pass"]
            block[first - start : last - start] = new + [""] * (last - first - len(new))
            problems.append((first, problem))
    return block, problems or [(start, error)]


def _describe(error: Exception, offset: int) -> str:
    line = offset + (getattr(error, "lineno", None) or 1)
    message = re.sub(r" (\(detected at|on) line \d+\)?", "", getattr(error, "msg", "too complex"))
    return f"line {line} does not parse: {message}"
