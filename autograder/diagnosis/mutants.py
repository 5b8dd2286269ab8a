"""Small automatic changes to code.

The audit makes them in the reference, since a strict suite notices each that changes behaviour.
The search for a faulty line makes them, and more, in a student's code.
"""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from autograder.course.solution import Definition, solution_regions

_OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub], ast.Sub: [ast.Add], ast.Mult: [ast.Div], ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Mult], ast.Pow: [ast.Mult], ast.Mod: [ast.FloorDiv], ast.MatMult: [ast.Mult],
    ast.And: [ast.Or], ast.Or: [ast.And], ast.BitAnd: [ast.BitOr], ast.BitOr: [ast.BitAnd],
    ast.Lt: [ast.LtE, ast.Gt], ast.LtE: [ast.Lt, ast.GtE], ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE], ast.Eq: [ast.NotEq], ast.NotEq: [ast.Eq], ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is], ast.In: [ast.NotIn], ast.NotIn: [ast.In],
}  # fmt: skip
_PAIRS = [("sum", "mean"), ("min", "max"), ("argmin", "argmax"), ("minimum", "maximum")]
_PAIRS += [("zeros", "ones"), ("zeros_like", "ones_like"), ("any", "all"), ("floor", "ceil")]
_SWAPS = dict(_PAIRS) | {second: first for first, second in _PAIRS}
_SWAPS |= {"rand": "randn", "random": "standard_normal", "permutation": "arange"}
_DROPPED = {"abs", "sign", "sqrt", "square", "exp", "log", "tanh", "sorted", "reversed", "copy"}
_NOT_IN_THE_ANSWER = {"n_jobs", "num_workers", "verbose", "stacklevel"}  # keyword arguments

Node = TypeVar("Node", bound=ast.AST)
Operators = Callable[[ast.AST], Iterable[ast.AST]]  # gives the replacements for one node


class Change(NamedTuple):
    node: Any  # a copy of what was given, with the change made
    line: int  # where the change is


@dataclass(frozen=True)
class Mutant:
    """The reference with one statement changed."""

    source: str
    function: str
    line: int
    before: str
    after: str

    @property
    def key(self) -> str:
        """How equivalent.yml names it."""
        change = f"without {self.before}" if self.after == "pass" else self.after
        return f"{self.function}: {change}"


def mutants_of(source: str) -> list[Mutant]:
    """Changes within the solution regions, or within every function if there are none."""
    regions = solution_regions(source, "the reference")
    tree, found = ast.parse(source), dict[str, Mutant]()
    for function, block, position in list(_statements(tree, "")):
        statement = block[position]
        in_a_region = any(statement.lineno in region for region in regions)
        if not in_a_region and (regions or not function):
            continue
        before = _heading(statement)
        for change in with_one_change(statement, slips):
            block[position] = change.node
            after = _heading(change.node)
            mutant = Mutant(ast.unparse(tree), function, statement.lineno, before, after)
            found.setdefault(mutant.source, mutant)
        block[position] = statement
    return [mutant for mutant in found.values() if mutant.before != mutant.after]


def _heading(statement: ast.stmt) -> str:
    return ast.unparse(statement).partition("\n")[0]


def _statements(node: ast.AST, name: str) -> Iterator[tuple[str, list[ast.stmt], int]]:
    if isinstance(node, Definition):
        name = f"{name}.{node.name}".lstrip(".")
    for field in ("body", "orelse", "finalbody"):
        block = getattr(node, field, [])
        for position, statement in enumerate(block):
            if not isinstance(statement, Definition):
                yield name, block, position
            yield from _statements(statement, name)


def with_one_change(node: ast.AST, operators: Operators, line: int = 0) -> Iterator[Change]:
    """Copies of the node, each with one change in it or below it, but not in a nested block."""
    if isinstance(node, ast.keyword) and node.arg in _NOT_IN_THE_ANSWER:
        return
    line = getattr(node, "lineno", line)
    for replacement in operators(node):
        yield Change(replacement, line)
    for field, value in ast.iter_fields(node):
        children = value if isinstance(value, list) else [value]
        for position, child in enumerate(children):
            if not isinstance(child, ast.AST) or isinstance(child, ast.stmt | ast.excepthandler):
                continue
            for change in with_one_change(child, operators, line):
                if isinstance(value, list):
                    siblings = [*value[:position], change.node, *value[position + 1 :]]
                    yield Change(replaced(node, field, siblings), change.line)
                else:
                    yield Change(replaced(node, field, change.node), change.line)


def replaced(node: Node, field: str, value: object) -> Node:
    """A shallow copy of the node, with another value in one field."""
    twin = type(node).__new__(type(node))
    vars(twin).update(vars(node), **{field: value})
    return twin


def slips(node: ast.AST) -> Iterator[ast.AST]:
    """What might stand in this node's place: another operator, constant or function, or less."""
    for operator in _OPERATORS.get(type(node), ()):
        yield operator()
    yield from _other_values(node)
    yield from _omissions(node)


def _other_values(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value)):
            yield from (ast.Constant(value + step) for step in (1, -1) if value + step >= 0)
        case ast.Constant(float(value)):
            yield ast.Constant(value * 2 or 1.0)
        case ast.Attribute(owner, name, ast.Load()) if name in _SWAPS:
            yield ast.Attribute(owner, _SWAPS[name], ast.Load())
        case ast.Name("min" | "max" | "any" | "all" as name, ast.Load()):
            yield ast.Name(_SWAPS[name], ast.Load())


def _omissions(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.UnaryOp(ast.USub() | ast.Not() | ast.Invert(), operand):
            yield operand
        case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.Div(), right):
            yield from (side for side in (left, right) if not isinstance(side, ast.Constant))
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), [argument]) if name in _DROPPED:
            yield argument
        case ast.Call(ast.Attribute(owner, name), []) if name in _DROPPED:
            yield owner
        case ast.Attribute(owner, "T") | ast.Subscript(owner, ast.Slice(), ast.Load()):
            yield owner
        case (
            ast.AugAssign() | ast.Expr(ast.Call()) | ast.Assign([ast.Attribute() | ast.Subscript()])
        ):
            yield ast.Pass()
