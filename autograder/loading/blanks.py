"""Tells an untouched stub from an answer, by the handout's own syntax tree."""

import ast
import copy
from functools import lru_cache

from autograder.course.outline import Outline
from autograder.course.solution import Definition, Function, defined_names, dotted_name
from autograder.loading.program import Blanks
from autograder.loading.statements import Statement


def syntax(node: ast.stmt) -> str:
    """Equal for statements that differ only in layout, comments and docstrings."""
    return ast.dump(_without_docstrings(node))


def _without_docstrings(node: ast.stmt) -> ast.stmt:
    if not isinstance(node, Definition):
        return node
    stripped = copy.copy(node)
    stripped.body = [_without_docstrings(part) for part in node.body if not _is_text(part)]
    return stripped


def _is_text(node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Constant(str())):
            return True
    return False


def _is_placeholder(node: ast.stmt) -> bool:
    """Whether it is `name = None` or the like, also for several names at once."""
    if not isinstance(node, ast.Assign | ast.AnnAssign):
        return False
    values = node.value.elts if isinstance(node.value, ast.Tuple) else [node.value]
    return all(isinstance(v, ast.Constant) and v.value in (None, "", ...) for v in values)


def _has_blank(node: ast.stmt, text: str) -> bool:
    if isinstance(node, Definition):
        return "NotImplementedError" in text or "= None" in text
    return _is_placeholder(node)


def blanks_of(outline: Outline) -> dict[str, Blanks]:
    """The blanks of each module that students edit."""
    return {module_of(file): _blanks_in(source) for file, source in outline.stubs.items()}


def module_of(file: str) -> str:
    """A stub's module, below the package: `models.fc` for `nets/models/fc.py`."""
    return dotted_name(file, "").rstrip(".")


@lru_cache(maxsize=256)
def _blanks_in(stub: str) -> Blanks:
    blanks, lines = Blanks(), stub.split("\n")
    for node in ast.parse(stub).body:
        is_blank = _has_blank(node, "\n".join(lines[node.lineno - 1 : node.end_lineno]))
        if is_blank:
            blanks.stubs.append(syntax(node))
            blanks.unwritten += defined_names(node)
        else:
            blanks.given |= dict.fromkeys(defined_names(node), syntax(node))
        if isinstance(node, Definition):
            blanks.functions.append(node.name)
        elif is_blank:
            blanks.variables += defined_names(node)
    return blanks


def is_stub(statement: Statement, blanks: Blanks) -> bool:
    """Whether the statement is one of the handout's blanks, untouched."""
    node = statement.node
    if isinstance(node, Definition) and node.name not in blanks.functions:
        return False
    return _has_blank(node, statement.text) and syntax(node) in blanks.stubs


def is_empty(function: Function) -> bool:
    """Whether the function holds nothing but a docstring, `pass`, `...` or one `raise`."""
    for node in function.body:
        match node:
            case ast.Pass() | ast.Expr(ast.Constant()):
                continue
            case ast.Raise(ast.Name(name) | ast.Call(ast.Name(name))):
                return name == "NotImplementedError"
        return False
    return True
