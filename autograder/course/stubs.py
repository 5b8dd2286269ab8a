"""The files that students start from: the reference without its solutions."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from autograder.course.layout import Assignment
from autograder.course.solution import (
    Definition,
    Function,
    bound_names,
    defined_names,
    is_package,
    read_names,
    reference_files,
    reference_source,
    solution_regions,
    span,
)
from autograder.course.solution_variables import AnswerVariables, Mentions
from autograder.errors import AutograderError

WRITE_HERE = "pass  # Write your code here."
_RAISE = "raise NotImplementedError"
_PRIVATE = re.compile(r"_(?!_.*__$).*")


def stub_files(assignment: Assignment) -> dict[str, str]:
    """Each file of the reference, with its solution regions blanked.

    A reference that has no region at all keeps only its imports, constants and signatures.
    """
    sources, mentions = reference_files(assignment), Mentions(assignment)
    files = {file: _File(assignment, file, source, mentions) for file, source in sources.items()}
    has_regions = any(file.regions for file in files.values())
    return {name: file.stub(has_regions) for name, file in files.items()}


def stub_source(assignment: Assignment) -> str:
    """The stub of a reference that is one file."""
    source = reference_source(assignment)
    file = _File(assignment, assignment.reference.name, source, Mentions(assignment))
    return file.stub(bool(file.regions))


def blank_for(assignment: Assignment, names: list[str]) -> str:
    """The line on which students set these variables."""
    left, right = ", ".join(names), ", ".join("None" for _ in names)
    question = assignment.questions.get(left)
    if question is None or question.marked_by != "staff":
        return f"{left} = {right}  # Put your answer here."
    if question.answer == "figure":
        return f"{left} = None  # Put your figure here: {left}, ax = plt.subplots()"
    return f'{left} = r""  # Write your answer here. Triple quotes let it span lines.'


@dataclass(frozen=True)
class _Found:
    """A statement of a region, and the function or class that it lies in, if any."""

    statement: ast.stmt
    owner: Definition | None


def _statements_in(parent: ast.AST, region: range, owner: Definition | None) -> Iterator[_Found]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.stmt) and node.lineno in region:
            yield _Found(node, owner)
        elif isinstance(node, Definition) and not isinstance(owner, Function):
            yield from _statements_in(node, region, node)
        else:
            yield from _statements_in(node, region, owner)


class _File:
    """Makes the stub of one file of the reference."""

    def __init__(self, assignment: Assignment, file: str, source: str, mentions: Mentions) -> None:
        self.assignment, self.path = assignment, assignment.solution_dir / file
        self.source, self.lines, self.tree = source, source.split("\n"), ast.parse(source)
        self.regions = solution_regions(source, self.path)
        self.secret = {number for region in self.regions for number in region}
        self.variables = AnswerVariables(self.tree, self.lines, self.secret, mentions)
        self.staff_marked = {
            name: question.answer
            for name, question in assignment.questions.items()
            if question.marked_by == "staff"
        }

    def stub(self, has_regions: bool) -> str:
        if has_regions:
            edits = self._marking_guides() | {place: self._region(place) for place in self.regions}
        else:
            edits = self._all_but_constants() | self._marking_guides()
        lines = list(self.lines)
        for place in sorted(edits, key=lambda place: -place.start):
            lines[place.start - 1 : place.stop - 1] = [edits[place]]
        if not is_package(self.assignment):  # a package's notebook has these
            missing = [name for name in self.staff_marked if name not in bound_names(self.tree)]
            lines += [f"\n{blank_for(self.assignment, [name])}" for name in missing]
        text = re.sub(r"\n{4,}", "\n\n\n", "\n".join(lines)).strip()
        return text and f"{text}\n"

    def _marking_guides(self) -> dict[range, str]:
        """Blanks for the written answers that the author left outside a region."""
        written = {name for name, kind in self.staff_marked.items() if kind == "text"}
        edits = {}
        for node in self.tree.body:
            if node.lineno in self.secret:
                continue
            if written.intersection(defined_names(node)):
                edits[span(node)] = self._member(node)
            elif isinstance(node, ast.AugAssign) and written.intersection(bound_names(node.target)):
                edits[span(node)] = ""
        return edits

    def _all_but_constants(self) -> dict[range, str]:
        """With no regions to go by, only docstrings, imports and plain constants are given."""
        own = {node.name for node in self.tree.body if isinstance(node, Definition)}
        working, edits = self.variables.working(), {}
        for node in self.tree.body:
            if _is_import_or_text(node):
                continue
            graded = list(dict.fromkeys(filter(self.variables.is_graded, bound_names(node))))
            is_assignment = isinstance(node, ast.Assign | ast.AnnAssign)
            is_working = not working.isdisjoint(defined_names(node)) and not _is_typed_in(node)
            if isinstance(node, Definition):
                edits[self._with_closing_comments(node)] = self._member(node)
            elif graded:
                edits[span(node)] = self._variables(node, graded)
            elif is_working or not is_assignment:
                edits[span(node)] = ""
            elif _uses(node, own):
                edits[span(node)] = self._member(node)
        return edits

    def _with_closing_comments(self, node: Definition) -> range:
        """Its lines, and the indented comments after its last statement, which are solution too."""
        stop = span(node).stop
        for number, line in enumerate(self.lines[stop - 1 :], stop):
            if line.strip() and not line[0].isspace():
                break
            stop = number + 1 if line.strip() else stop
        return range(span(node).start, stop)

    def _region(self, region: range) -> str:
        found = list(_statements_in(self.tree, region, None))
        statements = [each.statement for each in found]
        covered = {number for node in statements for number in span(node)}
        code = {number for number in region if not _is_comment(self.lines[number - 1])}
        if not code <= covered <= set(region):
            raise AutograderError(
                f"{self.path}, line {region.start}: "
                "a solution region must begin and end between whole statements. Move the markers "
                "outside the statement, or set the part to be written in a variable above it."
            )
        if not found:
            return ""
        indent = self._indent(statements[0])
        if isinstance(found[0].owner, Function):
            return indent + _RAISE
        if isinstance(found[0].owner, ast.ClassDef):
            return "\n\n".join(filter(None, map(self._member, statements))) or f"{indent}pass"
        return self._top_level_region(statements, indent)

    def _top_level_region(self, statements: list[ast.stmt], indent: str) -> str:
        """Its definitions and its answer variables. The author's scratch work leaves nothing."""
        answers = self.variables.of_region(statements)
        text, has_work = "", False
        for node in statements:
            if isinstance(node, Definition):
                text += f"\n\n{self._member(node)}\n\n\n"
                continue
            has_work = has_work or not _is_import_or_text(node)
            names = [name for name in dict.fromkeys(bound_names(node)) if name in answers]
            answers.difference_update(names)
            if blank := self._variables(node, names):
                text += f"{blank}\n"
        if text.strip():
            return text.strip("\n")
        return indent + WRITE_HERE if has_work or indent else ""

    def _member(self, node: ast.stmt) -> str:
        """What is left of a statement. Private names and loose statements leave nothing."""
        if not isinstance(node, Definition):
            return self._variables(node, list(defined_names(node)))
        if _PRIVATE.fullmatch(node.name):
            return ""
        first = node.body[0]
        head = self.lines[span(node).start - 1 : span(first).start - 1]
        indent, members = self._indent(first), node.body
        if signature := self._before(first).rstrip():  # its body starts on the same line
            head.append(signature)
            indent, members = self._indent(node) + "    ", []
        while _is_comment(head[-1]):
            head.pop()
        body = []
        if ast.get_docstring(node):
            body.append(f"{indent}{ast.get_source_segment(self.source, first)}")
        if isinstance(node, Function):
            return "\n".join([*head, *body, indent + _RAISE])
        for member in members:
            is_field = isinstance(member, ast.AnnAssign)  # of a dataclass or a named tuple
            body.append(indent + ast.unparse(member) if is_field else self._member(member))
        return "\n".join([*head, "\n\n".join(filter(None, body)) or f"{indent}pass"])

    def _variables(self, node: ast.stmt, names: list[str]) -> str:
        """Blanks for these names of a statement. Those of one assignment share one line."""
        names = [name for name in names if not _PRIVATE.fullmatch(name)]
        groups = [[name] for name in names]
        if names and isinstance(node, ast.Assign) and self.staff_marked.keys().isdisjoint(names):
            groups = [names]
        return "\n".join(self._indent(node) + blank_for(self.assignment, group) for group in groups)

    def _before(self, node: ast.stmt) -> str:
        return self.lines[node.lineno - 1].encode("utf-8")[: node.col_offset].decode("utf-8")

    def _indent(self, node: ast.stmt) -> str:
        line = self.lines[node.lineno - 1]
        return line[: len(line) - len(line.lstrip())]


def _is_comment(line: str) -> bool:
    """Whether it is a comment or empty."""
    return line.strip()[:1] in ("", "#")


def _is_import_or_text(node: ast.stmt) -> bool:
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_text or isinstance(node, ast.Import | ast.ImportFrom)


def _is_typed_in(node: ast.stmt) -> bool:
    """Whether it assigns plain data, such as `[1, 2]` or `np.array([1, 2])`."""
    match node:
        case ast.Assign(_, ast.Call(ast.Attribute(_, "array" | "tensor" | "DataFrame"), [data])):
            return not read_names(data)
        case ast.AnnAssign(_, _, ast.expr() as data):
            return not read_names(data)
    return not read_names(node)


def _uses(node: ast.stmt, own: set[str]) -> bool:
    """Whether it holds a lambda, or uses one of the reference's own definitions."""
    return any(
        isinstance(part, ast.Lambda) or (isinstance(part, ast.Name) and part.id in own)
        for part in ast.walk(node)
    )
