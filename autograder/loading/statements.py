"""Compiles Python into top-level statements, each of which can run, and fail, alone."""

import __future__

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from types import CodeType

from autograder.loading.names import GlobalNames, global_names

# What `compile` raises for text that is not a program, or is too deep or too large for it.
UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError)
LAZY_ANNOTATIONS = __future__.annotations.compiler_flag


@dataclass(eq=False)
class Statement:
    """One top-level statement of a script or cell."""

    node: ast.stmt
    code: CodeType
    lines: list[str]  # of its whole script or cell
    repaired: bool = False  # part of it did not parse, and raises SyntaxError when called

    @property
    def label(self) -> str:
        return self.code.co_filename

    @property
    def span(self) -> range:
        """Its line numbers, with its decorators."""
        parts = [self.node, *getattr(self.node, "decorator_list", ())]
        first = min(part.lineno for part in parts)
        return range(first, (self.node.end_lineno or first) + 1)

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines[self.span.start - 1 : self.span.stop - 1])

    @cached_property
    def names(self) -> GlobalNames:
        return global_names(self.code)


@dataclass
class Unparsed:
    """Lines that are not Python, or not this version's."""

    line: int  # where Python saw the error
    message: str
    text: str


@dataclass(eq=False)
class Source:
    """A script, or one code cell of a notebook."""

    file: str
    cell: int | None  # counted from 1; None for a script
    text: str
    statements: list[Statement] = field(default_factory=list)
    unparsed: list[Unparsed] = field(default_factory=list)
    written_files: list["WrittenFile"] = field(default_factory=list)
    is_handouts: bool = False  # one of the handout's own check or figure cells, unchanged
    uses_ipython: bool = False  # it was written in IPython's syntax
    flags: int = 0  # for `compile`: the `__future__` imports so far, and top-level `await`

    @property
    def label(self) -> str:
        """What tracebacks call it."""
        if self.cell is None:
            return self.file
        return f"{self.file}, cell {self.cell}"

    def add(self, nodes: list[ast.stmt], repaired: bool = False) -> None:
        """Compile these statements, and add all of them or, if one cannot be compiled, none."""
        lines = self.text.split("\n")
        self.statements += [
            Statement(node, self.compile(node), lines, repaired) for node in self._separate(nodes)
        ]

    def compile(self, node: ast.stmt, more_flags: int = 0) -> CodeType:
        flags = self.flags | more_flags
        code = compile(ast.Module([node], []), self.label, "exec", flags, dont_inherit=True)
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            self.flags |= code.co_flags & LAZY_ANNOTATIONS
        return code

    def _separate(self, nodes: list[ast.stmt]) -> Iterator[ast.stmt]:
        """Give each imported name a statement, and open a notebook's `__main__` blocks."""
        for node in nodes:
            if isinstance(node, ast.Import):
                for name in node.names:
                    yield ast.copy_location(ast.Import([name]), node)
            elif isinstance(node, ast.ImportFrom):
                for name in node.names:
                    yield ast.copy_location(ast.ImportFrom(node.module, [name], node.level), node)
            elif self.cell is not None and (block := main_block(node)):
                yield from self._separate(block)
            elif not isinstance(node, ast.Pass):
                yield node


@dataclass
class WrittenFile:
    """What a `%%writefile` cell writes."""

    name: str
    text: str
    append: bool


def main_block(node: ast.stmt) -> list[ast.stmt]:
    """The body of `if __name__ == "__main__":`, or nothing if the statement is another."""
    match node:
        case ast.If(
            ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])
            | ast.Compare(ast.Constant("__main__"), [ast.Eq()], [ast.Name("__name__")]),
            body,
        ):
            return body
    return []


def is_star_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.ImportFrom) and node.names[0].name == "*"
