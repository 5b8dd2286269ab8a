"""Finds one's way in a student's code: what a question runs, and the text of a line."""

import ast
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from autograder.course.solution import Definition, Function
from autograder.loading.blanks import is_stub
from autograder.loading.loader import Loaded
from autograder.loading.statements import Source, Statement
from autograder.result import LookAt, Question

_AROUND = 15  # lines shown on each side of a marked one
_MAX_WIDTH = 300
_MAX_CODE = 6000


@dataclass(eq=False)
class StudentFunction:
    """A top-level function, or a method of a top-level class."""

    node: Function
    owner: ast.ClassDef | None
    source: Source

    @property
    def name(self) -> str:
        return f"{self.owner.name}.{self.node.name}" if self.owner else self.node.name

    @cached_property
    def mentions(self) -> set[str]:
        """The names and attributes in it."""
        nodes = list(ast.walk(self.node))
        names = {node.id for node in nodes if isinstance(node, ast.Name)}
        return names | {node.attr for node in nodes if isinstance(node, ast.Attribute)}


def statements_behind(loaded: Loaded, names: Iterable[str]) -> dict[Statement, Source]:
    """The top-level statements that define these names or what they use, in their order."""
    sources = {statement: source for source in loaded.sources for statement in source.statements}
    defining: dict[str, list[Statement]] = {}
    for statement in sources:
        if not any(is_stub(statement, blanks) for blanks in loaded.program.blanks.values()):
            for name in _set_by(statement):
                defining.setdefault(name, []).append(statement)
    waiting = [part for name in names for part in name.split(".")]
    needed: set[Statement] = set()
    while waiting:
        for statement in defining.pop(waiting.pop(), []):
            needed.add(statement)
            waiting += statement.names.reads
            if isinstance(statement.node, ast.ImportFrom):
                waiting += [alias.name for alias in statement.node.names]
    return {statement: source for statement, source in sources.items() if statement in needed}


def _set_by(statement: Statement) -> set[str]:
    match statement.node:
        case ast.Assign([ast.Attribute(ast.Name(name)) | ast.Subscript(ast.Name(name))]):
            return {name}
    return statement.names.binds


def functions_behind(loaded: Loaded, names: list[str]) -> list[StudentFunction]:
    """The functions that run when a check uses these names: first those that it calls itself."""
    latest: dict[tuple[str, str], StudentFunction] = {}
    for statement, source in statements_behind(loaded, names).items():
        node, found = statement.node, []
        if isinstance(node, ast.ClassDef):
            found = [StudentFunction(f, node, source) for f in node.body if isinstance(f, Function)]
        elif isinstance(node, Function):
            found = [StudentFunction(node, None, source)]
        latest |= {(source.file, function.name): function for function in found}
    called = {name.rpartition(".")[2] for name in names}
    reached = [function for function in latest.values() if function.node.name in called]
    reached += [f for f in latest.values() if f.node.name.startswith("__") and f not in reached]
    for function in reached:
        reached += [
            other
            for other in latest.values()
            if other.node.name in function.mentions and other not in reached
        ]
    return reached


def text_of(loaded: Loaded, names: list[str]) -> str:
    """The definitions of these names. Of a class whose own methods are named, only those."""
    names = list(dict.fromkeys(names))
    owners = {name: name.rpartition(".")[0] for name in names}
    in_part = {owners[name] for name in names if name in loaded.definitions}
    # `Swish.apply` and `layer.eval` are a library's, and run the class's other methods.
    whole = [n if n in loaded.definitions or owners[n] in in_part else owners[n] for n in names]
    shown = [f"{name}.__init__" if name in in_part else name for name in dict.fromkeys(whole)]
    texts = [loaded.definitions[name] for name in shown if name in loaded.definitions]
    return "\n\n".join(map(textwrap.dedent, texts))[:_MAX_CODE]


def source_with_line(loaded: Loaded, label: str, line: int) -> Source | None:
    """The student's script or cell that has this line. A traceback is only their code's claim."""
    for source in loaded.sources:
        if source.label == label and any(line in part.span for part in source.statements):
            return source
    return None


def point_to(question: Question, source: Source, line: int) -> None:
    """Name a line in the question's feedback, and show the code around it."""
    lines = [text[:_MAX_WIDTH] for text in source.text.split("\n")]
    question.look_at = [LookAt(source.file, source.cell, line, lines[line - 1].strip())]
    around = _definition_around(source, line)
    place = around.index(line)
    shown = around[max(place - _AROUND, 0) : place + _AROUND + 1]
    question.code = textwrap.dedent("\n".join(lines[number - 1] for number in shown))
    question.marked_line = shown.index(line) + 1


def _definition_around(source: Source, line: int) -> list[int]:
    """The line numbers of the function or statement that holds a line, without a docstring."""
    statement = next(part for part in source.statements if line in part.span)
    node, span = statement.node, statement.span
    if isinstance(node, ast.ClassDef):
        for member in node.body:
            if line in _span(member):
                node, span = member, _span(member)
    if isinstance(node, Definition) and ast.get_docstring(node):
        docstring = _span(node.body[0])
        if line not in docstring:
            return [number for number in span if number not in docstring]
    return list(span)


def _span(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)
