"""Edits that add nothing to an expression: they reorder its parts, or leave one out."""

import ast
from collections.abc import Iterator
from itertools import combinations

from autograder.diagnosis.mutants import replaced, slips


def rearranged(node: ast.AST) -> Iterator[ast.AST]:
    """The same parts in another order or grouping, or with one of them left out."""
    match node:
        case ast.BinOp(left, operator, right):
            yield from slips(node)
            yield ast.BinOp(right, operator, left)
            if isinstance(left, ast.BinOp):  # brackets, as in 1 / 2 * m
                yield ast.BinOp(left.left, left.op, ast.BinOp(left.right, operator, right))
                if isinstance(last := left.right, ast.BinOp):  # as in w - rate * a + b
                    grouped = replaced(last, "right", ast.BinOp(last.right, operator, right))
                    yield replaced(left, "right", grouped)
            yield from _applied_before_the_call(left, operator, right)
            if isinstance(right, ast.BinOp):
                yield ast.BinOp(ast.BinOp(left, operator, right.left), right.op, right.right)
        case ast.BoolOp(_, values):
            yield from values
        case ast.Tuple(items) | ast.List(items):
            yield from (replaced(node, "elts", order) for order in _reorderings(items))
        case ast.Call():
            yield from _other_calls(node)
        case ast.Slice(lower, upper, step):
            yield ast.Slice(upper, lower, step)
        case ast.Subscript(whole, index, ast.Load()):
            yield whole
            if not isinstance(index, ast.Slice | ast.Tuple | ast.Constant):
                yield index


def _other_calls(call: ast.Call) -> Iterator[ast.AST]:
    yield from (replaced(call, "args", order) for order in _reorderings(call.args))
    yield from call.args[:1]
    match call:
        case ast.Call(ast.Name("min" | "max") | ast.Attribute(_, "min" | "max"), [values]):
            yield ast.Subscript(values, ast.Constant(-1), ast.Load())
    if isinstance(call.func, ast.Attribute):
        yield call.func.value
    if call.args:
        yield replaced(call, "args", call.args[:-1])
    for keyword in call.keywords:
        yield replaced(call, "keywords", [other for other in call.keywords if other is not keyword])


def _applied_before_the_call(
    call: ast.expr, operator: ast.operator, operand: ast.expr
) -> Iterator[ast.AST]:
    """`sum(x ** 2)` for `sum(x) ** 2`."""
    match call:
        case ast.Call(_, [first, *rest]):
            yield replaced(call, "args", [ast.BinOp(first, operator, operand), *rest])
        case ast.Call(ast.Attribute(owner) as method, []):
            inner = ast.BinOp(owner, operator, operand)
            yield replaced(call, "func", replaced(method, "value", inner))


def _reorderings(items: list[ast.expr]) -> Iterator[list[ast.expr]]:
    if not 2 <= len(items) <= 6:
        return
    for first, second in combinations(range(len(items)), 2):
        order = list(items)
        order[first], order[second] = order[second], order[first]
        yield order
    if len(items) > 2:
        yield [*items[1:], items[0]]
        yield [items[-1], *items[:-1]]
