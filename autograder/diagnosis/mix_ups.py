"""Edits for things that are easily mixed up, such as `train_errors` and `val_errors`.

Any variable could stand for any other, but most such edits only raise. Two variables that are named
or used alike are worth trying much sooner.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, product

from autograder.course.solution import Function
from autograder.diagnosis.mutants import replaced

_MOST_ALIKE = 2  # variables that are tried in the place of one
_POSITIONS = ("argmin", "argmax", "index")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]|\d+")


class MixUps:
    """What one function's own names and expressions suggest.

    `first_set` has each variable's line. `members` are the attributes and methods of `self`.
    """

    def __init__(
        self, function: Function, first_set: dict[str, int], unused: list[str], members: list[str]
    ) -> None:
        self._unused, self._members = unused, members
        self._first_set = {name: n for name, n in first_set.items() if name not in ("self", "_")}
        self._traits = _traits_of(function)
        nodes = list(ast.walk(function))
        self._parameters = [node.arg for node in function.args.args if node.arg != "self"]
        rows: list[list[ast.expr]] = [[_read(name) for name in self._parameters]]
        rows += [node.args for node in nodes if isinstance(node, ast.Call)]
        rows += [node.elts for node in nodes if isinstance(node, ast.Tuple)]
        pairs = [pair for row in rows for pair in pairwise(row) if all(map(_variable_in, pair))]
        self._pairs = list({tuple(map(ast.unparse, pair)): pair for pair in pairs}.values())
        self._indices = [name for name in self._first_set if "index" in self._traits[name]]
        given = [name for name in self._traits if not first_set.get(name)]  # or a global
        self._sequences = [name for name in given if "sequence" in self._traits[name]]
        places = [node.slice for node in nodes if isinstance(node, ast.Subscript)]
        self._places = {ast.unparse(p): p for p in places if isinstance(p, ast.Name | ast.BinOp)}

    def _alike(self, name: str, line: int, unused: bool = False) -> list[str]:
        """The variables that have most in common with this one, and a value by this line."""
        shared = {
            other: len(self._traits[name] & self._traits[other])
            for other, first_line in self._first_set.items()
            if other != name and first_line < line and name in self._first_set
        }
        others = [v for v in shared if shared[v] and (v in self._unused or not unused)]
        return sorted(others, key=lambda other: -shared[other])[:_MOST_ALIKE]

    def unused_variable(self, node: ast.AST) -> Iterator[ast.AST]:
        """`best_model` for `model`, or `X_val, y_val` for `X, y`, if they are never read."""
        line = getattr(node, "lineno", 0)
        match node:
            case ast.Name(name, ast.Load()):
                yield from map(_read, self._alike(name, line, unused=True))
            case ast.Call(_, arguments):
                for place, pair in enumerate(pairwise(arguments)):
                    choices = [self._alike(_variable_in(part), line, unused=True) for part in pair]
                    for one, other in product(*choices):
                        if one != other:
                            yield _with_pair(node, place, [_read(one), _read(other)])

    def similar_variable(self, node: ast.AST) -> Iterator[ast.AST]:
        match node:
            case ast.Name(name, ast.Load()):
                yield from map(_read, self._alike(name, getattr(node, "lineno", 0)))
            case ast.keyword(keyword, ast.Name(name)) if keyword and keyword != name:
                if name in self._parameters:  # ratio=lam
                    yield replaced(node, "arg", name)
            case ast.Attribute(ast.Name("self"), name, ast.Load()):
                for other in self._members:
                    if other != name and _words_in(name) & _words_in(other):
                        yield replaced(node, "attr", other)

    def other_arguments(self, node: ast.AST) -> Iterator[ast.AST]:
        """Two neighbours changed together, as in `X_val, y_val` for `X[:m], y[:m]`."""
        if not isinstance(node, ast.Call):
            return
        for place, pair in enumerate(pairwise(node.args)):
            if all(map(_variable_in, pair)):
                for other in self._other_pairs(pair, getattr(node, "lineno", 0)):
                    yield _with_pair(node, place, other)

    def _other_pairs(self, pair: tuple[ast.expr, ...], line: int) -> Iterator[list[ast.expr]]:
        names = [_variable_in(part) for part in pair]
        allowed = [{name, *self._alike(name, line)} for name in names]
        for other in self._pairs:
            if all(
                _variable_in(new) in choices and ast.unparse(new) != ast.unparse(old)
                for new, old, choices in zip(other, pair, allowed, strict=True)
            ):
                yield [replaced(part, "ctx", ast.Load()) for part in other]
        match pair:
            case [ast.Subscript(one, index), ast.Subscript(two, second_index)]:
                if ast.dump(index) == ast.dump(second_index):
                    yield [one, two]
                    for other_index in self.similar_variable(index):
                        yield [replaced(part, "slice", other_index) for part in pair]
                elif names[0] == names[1]:  # train_set[0], train_set[1]
                    for whole in self.similar_variable(one):
                        yield [replaced(part, "value", whole) for part in pair]

    def missing_argument(self, node: ast.AST) -> Iterator[ast.AST]:
        """A parameter that is used elsewhere, but not passed on to a function outside numpy."""
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name(name)), [_, _, *_] as arguments):
                if name not in ("np", "numpy", "range", "zip", "min", "max"):
                    passed = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
                    for parameter in self._parameters[-2:]:
                        if parameter not in passed:
                            yield replaced(node, "args", [*arguments, _read(parameter)])

    def position_for_item(self, node: ast.AST) -> Iterator[ast.AST]:
        """`degrees[i]` for an `i` that is passed on or returned."""
        field = "args" if isinstance(node, ast.Call) else "elts"
        items = getattr(node, field, [])
        for place, item in enumerate(items):
            match item:
                case ast.Name(name, ast.Load()) if name in self._indices:
                    pass
                case ast.Call(ast.Attribute(_, name)) if name in _POSITIONS:
                    pass
                case _:
                    continue
            for sequence in self._sequences:
                chosen = ast.Subscript(_read(sequence), item, ast.Load())
                yield replaced(node, field, [*items[:place], chosen, *items[place + 1 :]])

    def other_index(self, node: ast.AST) -> Iterator[ast.AST]:
        """An index that is used elsewhere in the function, as in `masks[i - 1]` for `masks[0]`."""
        match node:
            case ast.Subscript(ast.Name(), ast.Constant() | ast.Name() | ast.UnaryOp()):
                yield from (replaced(node, "slice", place) for place in self._places.values())

    def missing_offset(self, node: ast.AST) -> Iterator[ast.AST]:
        """`rows[start : start + size]` for `rows[start:size]`."""
        if isinstance(node, ast.Slice):
            for field in ("lower", "upper"):
                bound = getattr(node, field)
                for other in self._alike(getattr(bound, "id", ""), getattr(node, "lineno", 0)):
                    yield replaced(node, field, ast.BinOp(bound, ast.Add(), _read(other)))


def _read(name: str) -> ast.expr:
    return ast.Name(name, ast.Load())


def _with_pair(call: ast.Call, place: int, pair: list[ast.expr]) -> ast.Call:
    return replaced(call, "args", [*call.args[:place], *pair, *call.args[place + 2 :]])


def _words_in(name: str) -> set[str]:
    return set(_WORD.findall(name))


def _variable_in(node: ast.expr) -> str:
    """The `X` of `X` or `X[:m]`, or else nothing."""
    match node:
        case ast.Name(name) | ast.Subscript(ast.Name(name)):
            return name
    return ""


def _traits_of(function: Function) -> dict[str, set[object]]:
    """For each name: the words in it, and the ways in which it is set and used."""
    traits: dict[str, set[object]] = defaultdict(set)
    for node in ast.walk(function):
        for part, trait in _uses_in(node):
            if isinstance(part, ast.Name):
                traits[part.id].add(trait)
        match node:
            case ast.Name(name) | ast.arg(name):
                traits[name] |= {("word", word) for word in _words_in(name)}
                if name[0] in "Xy" or len(name) <= 2:  # Xv is like X, and g1 like g2
                    traits[name].add(("initial", name[0]))
    return traits


def _uses_in(node: ast.AST) -> Iterator[tuple[ast.AST | None, object]]:
    """The node's parts, each with a trait that it gets from its place there."""
    match node:
        case ast.Call(called, arguments):
            for place, argument in enumerate(arguments):
                inner = argument.value if isinstance(argument, ast.Starred) else argument
                yield inner, ("argument", ast.unparse(called), place)
            if isinstance(called, ast.Name) and called.id in ("len", "enumerate"):
                yield from ((argument, "sequence") for argument in arguments)
        case ast.Attribute(owner, name):
            yield owner, ("attribute", name)
        case ast.Subscript(whole, index):
            yield from ((whole, "sequence"), (index, "index"))
        case ast.Slice(lower, upper):
            yield from ((lower, "bound"), (upper, "bound"))
        case ast.For(target, values) | ast.comprehension(target, values):
            yield values, "sequence"
            if isinstance(target, ast.Tuple):
                yield from ((part, id(target)) for part in target.elts)
        case ast.Compare(left, _, [right]):
            yield from ((left, id(node)), (right, id(node)))
        case ast.Assign([target], value):
            yield from _uses_in_assignment(target, value, id(node))


def _uses_in_assignment(
    target: ast.expr, value: ast.expr, together: int
) -> Iterator[tuple[ast.AST, object]]:
    """`together` is the trait of the names that this one statement links."""
    match target, value:
        case ast.Tuple(parts), _:
            yield from ((part, together) for part in parts)
        case _, ast.Name():
            yield from ((target, together), (value, together))
        case _, ast.Call(called):
            yield target, ("result", ast.unparse(called))
            if isinstance(called, ast.Attribute) and called.attr in _POSITIONS:
                yield target, "index"
        case _:
            yield target, ("set to", type(value))
