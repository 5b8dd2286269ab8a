"""Edits of whole statements: indented, moved, left out, or of another kind."""

import ast
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from autograder.diagnosis.mutants import Change, Operators, replaced, with_one_change

_BLOCKS = ("body", "orelse", "finalbody")

Block = list[ast.stmt]
BlockOperators = Callable[[Block, int], Iterator[Change]]  # edits the block at one statement


class _Pruned(NamedTuple):
    rest: Block  # what is left of an `if`
    branch: Block


def in_every_block(node: Any, operators: BlockOperators) -> Iterator[Change]:
    """Copies of a compound statement, each with one edit in one of the blocks below it."""
    for field in (*_BLOCKS, "handlers"):
        block = getattr(node, field, [])
        for place, statement in enumerate(block):
            if field != "handlers":
                for change in operators(block, place):
                    yield Change(replaced(node, field, change.node), change.line)
            for change in in_every_block(statement, operators):
                edited = [*block[:place], change.node, *block[place + 1 :]]
                yield Change(replaced(node, field, edited), change.line)


def within(operators: Operators) -> BlockOperators:
    """Apply operators to each part of a statement, short of its nested blocks."""

    def apply(block: Block, place: int) -> Iterator[Change]:
        match block[place]:
            case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))) | ast.Raise():
                return
        for change in with_one_change(block[place], operators):
            yield Change([*block[:place], change.node, *block[place + 1 :]], change.line)

    return apply


def spliced(block: Block, place: int, statements: Block, count: int = 1) -> Change:
    """The block with these statements in place of `count` of its own."""
    edited = [*block[:place], *statements, *block[place + count :]]
    return Change(edited or [ast.Pass()], block[place].lineno)


def indentation(block: Block, place: int) -> Iterator[Change]:
    """The end of a nested block moved out of it, or the next statement moved into it."""
    statement = block[place]
    if not isinstance(statement, ast.For | ast.While | ast.If):
        return
    field = "orelse" if statement.orelse else "body"
    inner = getattr(statement, field)
    for kept in range(len(inner) - 1, 0 if field == "body" else -1, -1):
        moved = spliced(block, place, [replaced(statement, field, inner[:kept]), *inner[kept:]])
        yield Change(moved.node, inner[kept].lineno)
    if place + 1 < len(block):
        following = block[place + 1]
        moved = spliced(block, place, [replaced(statement, field, [*inner, following])], 2)
        yield Change(moved.node, following.lineno)
    if isinstance(statement, ast.For | ast.While):
        yield from _out_of_the_loop(block, place, statement)


def _out_of_the_loop(block: Block, place: int, loop: ast.For | ast.While) -> Iterator[Change]:
    """What should happen once, before or after a loop, and is inside it."""
    for number, statement in enumerate(loop.body):
        rest = [*loop.body[:number], *loop.body[number + 1 :]] or [ast.Pass()]
        moved = spliced(block, place, [statement, replaced(loop, "body", rest)])
        yield Change(moved.node, statement.lineno)
    if place:  # and the reverse: what should be set afresh in each round
        inside = replaced(loop, "body", [block[place - 1], *loop.body])
        yield spliced(block, place - 1, [inside], 2)
    pruned = _without_last_branch(loop.body[-1])
    if pruned:  # such as an `else: return False` that ends the search after one item
        shorter = replaced(loop, "body", [*loop.body[:-1], *pruned.rest] or [ast.Pass()])
        yield Change(spliced(block, place, [shorter, *pruned.branch]).node, pruned.branch[0].lineno)


def _without_last_branch(statement: ast.stmt) -> _Pruned | None:
    if not isinstance(statement, ast.If):
        return None
    if not statement.orelse:
        return _Pruned([], statement.body)
    pruned = _without_last_branch(statement.orelse[0]) if len(statement.orelse) == 1 else None
    rest, branch = pruned or _Pruned([], statement.orelse)
    return _Pruned([replaced(statement, "orelse", rest)], branch)


def whole_statements(block: Block, place: int) -> Iterator[Change]:
    """A statement left out, changed in kind, or exchanged with the next."""
    statement = block[place]
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
        return
    yield spliced(block, place, [])
    for other in _other_kinds(statement):
        yield spliced(block, place, other)
    if place + 1 < len(block):
        yield spliced(block, place, [block[place + 1], statement], 2)


def _other_kinds(statement: ast.stmt) -> Iterator[Block]:
    match statement:
        case ast.AugAssign(target, operator, value):
            yield [ast.Assign([target], value)]
            current = replaced(target, "ctx", ast.Load())
            yield [ast.Assign([target], ast.BinOp(current, operator, value))]
        case ast.Assign([ast.Name() | ast.Attribute() | ast.Subscript() as target], value):
            yield [ast.AugAssign(target, ast.Add(), value)]
            yield [ast.Expr(value)]  # items = items.append(x)
        case ast.Expr(
            ast.Call(_, [ast.Name(name), *_])  # sorted(items)
            | ast.Call(ast.Attribute(ast.Name(name)))
            | ast.BinOp(ast.Name(name)) as value
        ):
            yield [ast.Assign([ast.Name(name, ast.Store())], value)]
        case ast.Return(ast.Call(ast.Attribute(owner)) as value):
            yield [ast.Expr(value), ast.Return(owner)]  # return items.sort()
        case ast.If(test, body, orelse):
            yield body
            yield orelse
            if not orelse:
                yield [ast.While(test, body, [])]
        case ast.While(test, body):
            yield [ast.If(test, body, [])]


def last_line(statement: ast.stmt) -> int:
    """Where the last simple statement in it starts."""
    return max(node.lineno for node in ast.walk(statement) if isinstance(node, ast.stmt))
