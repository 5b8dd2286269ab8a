"""The file that students start from: the reference without its solutions."""

import ast
import re
from collections.abc import Iterator

from autograder.course.layout import Assignment
from autograder.course.solution import (
    Definition,
    Function,
    defined_names,
    reference_files,
    solution_regions,
    span,
)
from autograder.errors import AutograderError

_RAISE = "raise NotImplementedError"


def stub_source(assignment: Assignment) -> str:
    return stub_files(assignment)[f"{assignment.name}.py"]


def stub_files(assignment: Assignment) -> dict[str, str]:
    return {file: _stub(assignment, source) for file, source in reference_files(assignment).items()}


def _stub(assignment: Assignment, source: str) -> str:
    """Each solution region is blanked. In a reference that has none, every function is."""
    tree, lines = ast.parse(source), source.split("\n")
    written = [name for name, q in assignment.questions.items() if q.marked_by == "staff"]
    blanker, edits = _Blanker(lines, written), {}
    regions = solution_regions(source, assignment.reference)
    for region in regions:
        found = list(_statements_in(tree, region))
        covered = {number for node, _ in found for number in span(node)}
        code = {n for n in region if lines[n - 1].strip()[:1] not in ("", "#")}
        if not code <= covered <= set(region):
            raise AutograderError(
                f"{assignment.reference}, line {region.start}: "
                "a solution region must begin and end between whole statements."
            )
        edits[region] = blanker.region(found)
    own = {node.name for node in tree.body if isinstance(node, Definition)}
    for node in tree.body:
        outside = not any(node.lineno in region for region in regions)
        is_answer = any(name in written for name in defined_names(node))
        if outside and (is_answer or not (regions or _is_given(node, own))):
            edits[span(node)] = blanker.statement(node)
    for place in sorted(edits, key=lambda place: -place.start):
        lines[place.start - 1 : place.stop - 1] = [edits[place]]
    defined = {name for node in tree.body for name in defined_names(node)}
    lines += [f"\n{blanker.variable(name)}" for name in written if name not in defined]
    return re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines)).strip() + "\n"


def _statements_in(
    parent: ast.AST, region: range, in_function: bool = False
) -> Iterator[tuple[ast.stmt, bool]]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.stmt) and node.lineno in region:
            yield node, in_function
        else:
            yield from _statements_in(node, region, in_function or isinstance(node, Function))


def _is_given(node: ast.stmt, own: set[str]) -> bool:
    """With no regions to go by: docstrings, imports, and constants that use no solution."""
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return not any(
            isinstance(part, ast.Lambda) or getattr(part, "id", "") in own
            for part in ast.walk(node)
        )
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_text or isinstance(node, ast.Import | ast.ImportFrom)


class _Blanker:
    def __init__(self, lines: list[str], written: list[str]) -> None:
        self.lines, self.written = lines, written

    def region(self, found: list[tuple[ast.stmt, bool]]) -> str:
        if not found:
            return ""
        first, in_function = found[0]
        indent = self._indent(first)
        if in_function:
            return indent + _RAISE
        blanks = filter(None, (self.statement(node) for node, _ in found))
        return ("\n\n" if indent else "\n\n\n").join(blanks) or (indent and f"{indent}pass")

    def statement(self, node: ast.stmt) -> str:
        """What is left of it. Private helpers, imports and loose statements leave nothing."""
        names = [name for name in defined_names(node) if not re.fullmatch(r"_(?!_.*__$).*", name)]
        if not (names and isinstance(node, Definition)):
            return "\n".join(self._indent(node) + self.variable(name) for name in names)
        first = node.body[0]
        one_line = bool(self._before(first).strip())
        indent = self._indent(node) + "    " if one_line else self._indent(first)
        head = self.lines[span(node).start - 1 : span(first).start - 1]
        head += [self._before(first).rstrip()] * one_line
        while head[-1].strip()[:1] in ("", "#"):
            head.pop()
        body = []
        if ast.get_docstring(node):
            body.append(f"{indent}{ast.get_source_segment(chr(10).join(self.lines), first)}")
        if isinstance(node, Function):
            return "\n".join([*head, *body, indent + _RAISE])
        for member in () if one_line else node.body:
            is_field = isinstance(member, ast.AnnAssign)  # of a dataclass or a named tuple
            body.append(indent + ast.unparse(member) if is_field else self.statement(member))
        return "\n".join([*head, "\n\n".join(filter(None, body)) or f"{indent}pass"])

    def variable(self, name: str) -> str:
        if name in self.written:
            return f'{name} = ""  # Write your answer here. Triple quotes let it span lines.'
        return f"{name} = None  # Put your answer here."

    def _before(self, node: ast.stmt) -> str:
        return self.lines[node.lineno - 1].encode("utf-8")[: node.col_offset].decode("utf-8")

    def _indent(self, node: ast.stmt) -> str:
        line = self.lines[node.lineno - 1]
        return line[: len(line) - len(line.lstrip())]
