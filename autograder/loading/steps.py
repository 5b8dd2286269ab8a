"""Turns a file's statements into the steps that the sandbox runs."""

import ast
import builtins
import marshal
from collections import defaultdict
from collections.abc import Iterator

from autograder.course.solution import Definition, Function, defined_names
from autograder.loading.blanks import is_stub
from autograder.loading.program import SHOW, Blanks, Cell, Kind, ModuleCode, Step, Uses
from autograder.loading.statements import LAZY_ANNOTATIONS, Source, Statement, main_block

_Import = ast.Import | ast.ImportFrom


def module_code(to_run: dict[Source, list[Statement]], blanks: Blanks) -> ModuleCode:
    """Compile these statements of each script or cell."""
    everything = [statement for statements in to_run.values() for statement in statements]
    reused = _reused_names(everything)
    code = ModuleCode([])
    for source, statements in to_run.items():
        steps = [_step(source, statement, blanks, reused) for statement in statements]
        code.cells.append(Cell(source.label, steps))
        block = Source(source.file, source.cell, source.text, flags=source.flags)
        for statement in statements:
            if nodes := main_block(statement.node):
                block.add(nodes)
        if block.statements:
            code.main_block += [_step(block, s, blanks, reused) for s in block.statements]
            code.main_block_defines = _left_to_the_main_block(everything, block, blanks)
    if reused:
        functions = [s for s in everything if isinstance(s.node, Definition)]
        code.reused = {name: [] for name in reused} | _uses(functions, reused)
    return code


def _step(source: Source, statement: Statement, blanks: Blanks, reused: set[str]) -> Step:
    node, code = statement.node, statement.code
    ends_a_cell = source.cell is not None and statement is source.statements[-1]
    if ends_a_cell and isinstance(node, ast.Expr):
        code = source.compile(_shown(node))
    step = Step(marshal.dumps(code), _kind(statement), node.lineno)
    if is_stub(statement, blanks):
        step.stub_of = list(defined_names(node))
    if isinstance(node, Definition):
        if statement.repaired:
            step.repair_of = node.name
        if _has_annotations(node):
            step.with_lazy_annotations = marshal.dumps(source.compile(node, LAZY_ANNOTATIONS))
    else:
        if "import" in statement.text:
            step.imports = list(_imported_names(node))
        if statement.text.startswith("%pylab"):
            step.imports = ["*"]
        if reused:
            step.uses = _uses([statement], reused)
    return step


def _shown(node: ast.Expr) -> ast.stmt:
    show = ast.copy_location(ast.Name(SHOW, ast.Load()), node)
    call = ast.copy_location(ast.Call(show, [node.value], []), node)
    return ast.copy_location(ast.Expr(call), node)


def _kind(statement: Statement) -> Kind:
    node = statement.node
    if isinstance(node, _Import) or statement.text.startswith(("%pylab", "%run")):
        return "import"
    if isinstance(node, Definition):
        return "definition"
    if isinstance(node, ast.Assign | ast.AnnAssign) and "(" not in statement.text:
        return "definition"  # a constant, as it calls nothing
    return "statement"


def _imported_names(node: ast.AST) -> Iterator[str]:
    """What the statement's imports bind, also inside `try` or `if`."""
    if isinstance(node, _Import):
        for alias in node.names:
            yield alias.asname or alias.name.partition(".")[0]
    elif not isinstance(node, Definition | ast.expr):
        for child in ast.iter_child_nodes(node):
            yield from _imported_names(child)


def _has_annotations(node: ast.stmt) -> bool:
    if isinstance(node, ast.ClassDef):
        return any(map(_has_annotations, node.body))
    if isinstance(node, Function):
        arguments = node.args.posonlyargs + node.args.args + node.args.kwonlyargs
        return bool(node.returns) or any(argument.annotation for argument in arguments)
    return isinstance(node, ast.AnnAssign)


def _reused_names(statements: list[Statement]) -> set[str]:
    """The built-ins and imports that are later used as variables, as in `sum = 0`."""
    imported: set[str] = set()
    reused: set[str] = set()
    for statement in statements:
        if isinstance(statement.node, _Import):
            imported |= statement.names.binds
        elif not isinstance(statement.node, Definition):
            bound = statement.names.binds
            reused |= {name for name in bound if name in imported or name in vars(builtins)}
    return reused - {"__doc__", "_"}


def _uses(statements: list[Statement], names: set[str]) -> Uses:
    """What these statements ask of each of the names."""
    uses: dict[str, set[str]] = defaultdict(set)
    for statement in statements:
        read = names & statement.names.reads
        for parent in ast.walk(statement.node) if read else ():
            for node in ast.iter_child_nodes(parent):
                if isinstance(node, ast.Name) and node.id in read:
                    uses[node.id].add(_use(parent, node))
    return {name: sorted(found) for name, found in uses.items()}


def _use(parent: ast.AST, name: ast.Name) -> str:
    if isinstance(parent, ast.Attribute):
        return parent.attr
    if isinstance(parent, ast.Call) and parent.func is name:
        return "__call__"
    return ""


def _left_to_the_main_block(
    everything: list[Statement], block: Source, blanks: Blanks
) -> list[str]:
    """The names that the answers use, directly or not, and that the block may define."""
    outside = [statement for statement in everything if not main_block(statement.node)]
    used = {*blanks.functions, *blanks.variables}
    while True:
        reads = [s.names.reads for s in outside if not used.isdisjoint(s.names.binds)]
        if used.issuperset(set().union(*reads)):
            break
        used.update(*reads)
    defined = set().union(*(statement.names.binds for statement in block.statements))
    defined.update(*(statement.names.binds_when_called for statement in everything))
    if any("*" in _imported_names(statement.node) for statement in block.statements):
        defined = used
    return sorted(used & defined)
