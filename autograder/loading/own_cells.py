"""Leaves out the handout's own check and figure cells, where no answer can depend on them."""

import ast
from collections.abc import Collection

from autograder.course.solution import Definition
from autograder.loading.code_file import CodeFile
from autograder.loading.statements import Source, Statement

_CHECKERS = {
    "autograder": ("check", "check_saved"),
    "bridge": ("install", "check", "score"),  # in a bundle for nbgrader
    "grader": ("check", "check_all", "export"),  # in one for otter
}


def statements_to_run(file: CodeFile) -> dict[Source, list[Statement]]:
    """All of the student's statements, and those of the handout's own that theirs make use of."""
    to_run = {
        source: [s for s in source.statements if not _calls_the_checker(s.node)]
        for source in file.sources
    }
    own = [source for source in file.sources if source.is_handouts]
    if not own:
        return to_run
    theirs = [s for source in file.sources if not source.is_handouts for s in to_run[source]]
    needed = _needed(own, _read_before_bound(theirs))
    for source in own:
        to_run[source] = [statement for statement in to_run[source] if statement in needed]
    return to_run


def _read_before_bound(statements: list[Statement]) -> set[str]:
    """The names that these statements count on others to define."""
    bound: set[str] = set()
    read_early: set[str] = set()
    read_when_called: set[str] = set()
    for statement in statements:
        if isinstance(statement.node, Definition):
            read_when_called |= statement.names.reads
        else:
            read_early |= statement.names.reads - bound
        bound |= statement.names.binds
    return read_early | (read_when_called - bound)


def _needed(own: list[Source], names: Collection[str]) -> set[Statement]:
    """For each name, the import that binds it or else every whole cell that does."""
    needed: set[Statement] = set()
    wanted = list(names)
    for name in wanted:
        for source in own:
            binders = [s for s in source.statements if name in s.names.binds]
            if all(isinstance(s.node, ast.Import | ast.ImportFrom) for s in binders):
                needed.update(binders)
            else:
                needed.update(source.statements)
                wanted += _read_before_bound(source.statements).difference(wanted)
    return needed


def _calls_the_checker(node: ast.stmt) -> bool:
    """Whether it only sets up or calls a self-check, wherever the student put it."""
    match node:
        case ast.ImportFrom("handout", [ast.alias("bridge")]) | ast.Import([ast.alias("otter")]):
            return True
        case ast.Import([ast.alias("autograder.selfcheck.unfinished")]):
            return True
        case ast.Expr(ast.Call(ast.Attribute(ast.Attribute(_, "unfinished"), "carry_on"))):
            return True
        case ast.Assign(_, ast.Call(ast.Attribute(ast.Name("otter"), "Notebook"))):
            return True
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(owner), method))):
            return method in _CHECKERS.get(owner, ())
    return False
