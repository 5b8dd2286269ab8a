"""The small edits that the search tries on a student's function.

The vocabulary is fixed here, or comes from the function itself. Nothing comes from the reference.
Edits are given in rounds, from the smallest to the largest.
"""

import ast
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import Any

from autograder.course.solution import Function
from autograder.diagnosis.mix_ups import MixUps
from autograder.diagnosis.mutants import Change, replaced, slips
from autograder.diagnosis.rearrangements import rearranged
from autograder.diagnosis.statement_edits import (
    Block,
    BlockOperators,
    in_every_block,
    indentation,
    last_line,
    spliced,
    whole_statements,
    within,
)

ROUNDS = 5
_ALIKE = [
    ("append", "extend"), ("pop", "remove"), ("sort", "reverse"), ("randn", "rand"),
    ("standard_normal", "random"), ("normal", "uniform"), ("log", "log2", "log10"), ("std", "var"),
    ("mean", "median"), ("hstack", "vstack"), ("split", "array_split"), ("abs", "sign", "square"),
    ("min", "argmin"), ("max", "argmax"), ("int", "round", "float"), ("list", "tuple", "sorted"),
    ("dot", "outer", "multiply"), ("default_rng", "seed"),
    ("shuffle", "permutation"), ("keys", "values", "items"),
]  # fmt: skip
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Pow, ast.MatMult)
_AXES = ("axis=0", "axis=1", "keepdims=True")
_KEYWORDS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("sum", "mean", "max", "min", "argmax", "argmin", "norm", "any", "all"), _AXES),
    **dict.fromkeys(("concatenate", "stack", "cumsum", "median", "prod"), _AXES),
    **dict.fromkeys(("std", "var"), (*_AXES, "ddof=1")),
    **dict.fromkeys(("sort", "sorted"), ("reverse=True",)),
    **dict.fromkeys(("zeros_like", "ones_like", "empty_like", "array"), ("dtype=float",)),
    "choice": ("replace=False",),
    "vander": ("increasing=True",),
}

# In these templates `_` stands for the student's expression, and `__` for one of their variables.
_NUDGES = ("_ + 1", "_ - 1")
_SCALINGS = ("1 - _", "2 * _")
_PLAIN = (
    "-_", "_ * 2", "_ / 2", "len(_)", "list(_)", "tuple(_)", "[_]", "(_,)", "_[::-1]", "_[0]",
    "_[1]", "_[1:]", "_[:-1]", "_.copy()", "abs(_)", "sorted(_)", "not _",
)  # fmt: skip
_NUMERIC = (
    "_.copy()", "-_", "1 - _", "_ * 2", "_ / 2", "abs(_)", "_ ** 2", "_ ** 0.5", "_.T", "_[::-1]",
    "_.astype(float)", "_.reshape(-1, 1)", "_.ravel()", "_.sum()", "_.mean()", "_[1:]", "_[:-1]",
)  # fmt: skip
_WITH_A_VARIABLE = (
    "_ * __", "_ / __", "_ + __", "_ - __", "_[:__]", "_ / len(__)", "_ * len(__)", "_ / (1 - __)",
    "_ * (1 - __)",
)  # fmt: skip
_RETURNS = ("__", "len(__)", "__ + 1")
_CONSTANT_RETURNS = ("0", "False", "True", "[]")


class Editor:
    """Gives the edits of one function. `fields` and `methods` are its class's, if it has one."""

    def __init__(
        self, function: Function, fields: list[str], numeric: bool, methods: Sequence[str] = ()
    ) -> None:
        self.function, self.fields = function, fields
        self.templates = (*_NUDGES, *(_NUMERIC if numeric else _PLAIN))
        nodes = list(ast.walk(function))
        names = [node for node in nodes if isinstance(node, ast.Name)]
        parameters = [node.arg for node in nodes if isinstance(node, ast.arg)]
        self.first_set = dict.fromkeys(parameters, 0)  # the line of each variable
        for name in names:
            if isinstance(name.ctx, ast.Store):
                line = getattr(name, "lineno", 0)
                self.first_set[name.id] = min(line, self.first_set.get(name.id, line))
        self.variables = [name for name in self.first_set if name not in ("self", "_")]
        read = {name.id for name in names if isinstance(name.ctx, ast.Load)}
        self.unused = [name for name in self.variables if name not in read]
        # To unpack more than is needed, or to ignore a loop's counter, is no sign of a slip.
        counters = [node.target for node in nodes if isinstance(node, ast.For | ast.comprehension)]
        unpacked = [part for node in nodes if isinstance(node, ast.Tuple) for part in node.elts]
        spare = {name.id for name in counters + unpacked if isinstance(name, ast.Name)}
        self.forgotten = [name for name in self.unused if name not in spare]
        self.mix_ups = MixUps(function, self.first_set, self.unused, [*fields, *methods])
        self.inputs = {*parameters, *(f"self.{field}" for field in fields)}
        returns = [node.value for node in nodes if isinstance(node, ast.Return) and node.value]
        self.returned = {ast.unparse(value) for value in returns}
        self.values = [_parsed(name) for name in self.variables]
        self.values += [_parsed(f"self.{field}") for field in fields]
        # What is called, indexed or has an attribute taken is seldom the value that is off.
        self._inner = {id(node.func) for node in nodes if isinstance(node, ast.Call)}
        self._inner |= {id(n.value) for n in nodes if isinstance(n, ast.Attribute | ast.Subscript)}
        docstring = ast.get_docstring(function, clean=False)
        texts = [n.value for n in nodes if isinstance(n, ast.Constant) and type(n.value) is str]
        self.texts = [text for text in dict.fromkeys(texts) if text != docstring]

    def edits(self, round_number: int) -> Iterator[Change]:
        """Copies of the function, each with one edit of this round's size."""
        mix_ups = self.mix_ups
        rounds: list[list[BlockOperators]] = [
            [
                *map(within, (mix_ups.unused_variable, self._forgotten, self._one_symbol)),
                indentation,
                self._missing_return,
            ],
            [
                *map(within, (mix_ups.other_arguments, mix_ups.missing_argument)),
                *map(within, (mix_ups.position_for_item, mix_ups.missing_offset)),
                *map(within, (mix_ups.similar_variable, self._off_by_one, rearranged)),
                whole_statements,
            ],
            [
                *map(within, (self._step_at_either_end, mix_ups.other_index, self._one_more_step)),
                within(self._another_name),
                self._early_return,
            ],
            [within(self._another_operator), within(self._with_a_variable)],
            [within(self._wrapped), within(self._another_value)],
        ]
        if round_number in range(ROUNDS):
            for operators in rounds[round_number]:
                yield from in_every_block(self.function, operators)

    def _forgotten(self, node: ast.AST) -> Iterator[ast.AST]:
        """A use for a variable that has none, a copy of an argument, or a missing keyword."""
        line = getattr(node, "lineno", 0)
        unused = [_parsed(name) for name in self.forgotten if self.first_set[name] <= line]
        if isinstance(node, ast.Assign | ast.Return) and node.value:  # a factor or term, never used
            for value, template in product(unused, ("_ * __", "_ / __", "_ + __")):
                if self.first_set[ast.unparse(value)] < line:
                    yield replaced(node, "value", _filled(template, node.value, value))
        match node:
            case ast.Constant(int() | float() | None):
                yield from unused
            case ast.Name(name, ast.Load()) if name in self.variables:
                yield from unused
            case ast.Assign(_, ast.Name() | ast.Attribute() as value):
                yield replaced(node, "value", _filled("_.copy()", value))
            case ast.Expr(ast.Compare(ast.Name() | ast.Subscript() as target, [ast.Eq()], [value])):
                yield ast.Assign([replaced(target, "ctx", ast.Store())], value)
            case ast.Call(_, arguments, keywords):
                for keyword in _KEYWORDS.get(_called_name(node), ()):
                    added = _parsed(f"_({keyword})").keywords  # type: ignore[attr-defined]
                    yield replaced(node, "keywords", [*keywords, *added])
                for value in unused:
                    yield replaced(node, "args", [*arguments, value])
                    added = ast.keyword(ast.unparse(value), value)
                    yield replaced(node, "keywords", [*keywords, added])

    def _one_symbol(self, node: ast.AST) -> Iterator[ast.AST]:
        if not isinstance(node, ast.stmt | ast.BinOp):
            yield from slips(node)
        match node:
            case ast.BoolOp(_, [ast.Compare(_, _, [_]) as first, ast.Constant() as second]):
                compared = replaced(first, "comparators", [second])  # x == "a" or "b"
                yield replaced(node, "values", [first, compared])
            case ast.Break():
                yield ast.Continue()
            case ast.Continue():
                yield ast.Break()
            case ast.Constant(0 | 1 as value) if type(value) is int:
                yield ast.Constant(-1)
            case ast.Constant(str(value)) if value in self.texts:
                yield from (ast.Constant(text) for text in self.texts if text != value)
            case ast.Name(name, ast.Load()):
                yield from (ast.Name(other, ast.Load()) for other in _alike(name))
            case ast.Attribute(owner, name, ast.Load()):
                yield from (ast.Attribute(owner, other, ast.Load()) for other in _alike(name))

    def _off_by_one(self, node: ast.AST) -> Iterator[ast.AST]:
        match node:
            case ast.Slice() | ast.Subscript() | ast.Compare() | ast.Call(ast.Name("range")):
                yield from _in_each_operand(node, _NUDGES)

    def _step_at_either_end(self, node: ast.AST) -> Iterator[ast.AST]:
        """A step added to what the function returns, or to a number that it is given."""
        match node:
            case ast.Return(ast.Tuple()) | ast.Assign(_, ast.Tuple()):
                pass
            case ast.Return(ast.expr()) | ast.Assign() if self._is_a_result(node):
                for template in self.templates:
                    yield replaced(node, "value", _filled(template, node.value))
            case ast.Name() | ast.Attribute() if self._is_a_value(node):
                if ast.unparse(node) in self.inputs:
                    yield from (_filled(template, node) for template in _SCALINGS)

    def _one_more_step(self, node: ast.AST) -> Iterator[ast.AST]:
        """A step added to any other statement's value."""
        match node:
            case ast.Return(ast.Tuple() as value) | ast.Assign(_, ast.Tuple() as value):
                for changed in _in_each_operand(value, _NUDGES):
                    yield replaced(node, "value", changed)
            case ast.Assign() | ast.AugAssign() if not self._is_a_result(node):
                for template in (*_NUDGES, "-_"):
                    yield replaced(node, "value", _filled(template, node.value))
            case ast.For():
                for template in ("_.copy()", "_[::-1]", "_[1:]", "_[:-1]", "range(len(_))"):
                    yield replaced(node, "iter", _filled(template, node.iter))
            case ast.If() | ast.While() | ast.IfExp():
                yield replaced(node, "test", _filled("not _", node.test))
            case ast.Constant(float()):  # a default value, written in place of the setting
                yield from (value for value in self.values if ast.unparse(value) in self.inputs)

    def _is_a_result(self, statement: ast.stmt) -> bool:
        """Whether it gives what the function returns."""
        targets = getattr(statement, "targets", [])
        return isinstance(statement, ast.Return) or any(
            ast.unparse(target) in self.returned for target in targets
        )

    def _another_name(self, node: ast.AST) -> Iterator[ast.AST]:
        match node:
            case ast.Name(name, context) if name in self.variables:
                line = getattr(node, "lineno", 0)
                others = [v for v in self.variables if v != name and self.first_set[v] <= line]
                yield from (ast.Name(other, context) for other in others)
            case ast.Attribute(ast.Name("self") as owner, name, context) if name in self.fields:
                others = [other for other in self.fields if other != name]
                yield from (ast.Attribute(owner, other, context) for other in others)

    def _another_operator(self, node: ast.AST) -> Iterator[ast.AST]:
        for family in (_ORDERINGS, _ARITHMETIC):
            if isinstance(node, family):
                yield from (kind() for kind in family if not isinstance(node, kind))

    def _another_value(self, node: ast.AST) -> Iterator[ast.AST]:
        match node:
            case ast.Name(name, ast.Load()) if name in self.variables:
                for variable in self.variables:
                    yield _filled("_[__]", node, _parsed(variable))
                    yield _filled("_[:__]", node, _parsed(variable))
                    yield _filled("_ + __", node, _parsed(variable))
            case ast.Constant(int() | float() | None):
                yield from self.values
                yield from (_filled("len(_)", value) for value in self.values)

    def _is_a_value(self, node: ast.AST) -> bool:
        if id(node) in self._inner or not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            return False
        return isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.BinOp)

    def _wrapped(self, node: ast.AST) -> Iterator[ast.AST]:
        if self._is_a_value(node):
            for template in self.templates:
                yield _filled(template, node)

    def _with_a_variable(self, node: ast.AST) -> Iterator[ast.AST]:
        if isinstance(node, ast.Return | ast.Assign) and node.value and self._is_a_result(node):
            for value in self.values:
                for template in _WITH_A_VARIABLE:
                    yield replaced(node, "value", _filled(template, node.value, value))

    def _returns(self) -> Iterator[ast.stmt]:
        for template in _RETURNS:
            for value in self.values:
                yield ast.Return(_filled(template, value, value))
        for constant in _CONSTANT_RETURNS:
            yield ast.Return(_parsed(constant))

    def _missing_return(self, block: Block, place: int) -> Iterator[Change]:
        statement = block[place]
        match statement:
            case ast.Expr(ast.Call(ast.Name("print"), [*_, value]) | value):
                if not isinstance(value, ast.Constant):
                    yield spliced(block, place, [ast.Return(value)])
            case ast.Return(None):
                for added in self._returns():
                    yield spliced(block, place, [added])
        is_last = block is self.function.body and statement is block[-1]
        if is_last and not isinstance(statement, ast.Return):
            for added in self._returns():
                yield Change([*block, added], last_line(statement))

    def _early_return(self, block: Block, place: int) -> Iterator[Change]:
        """Another value returned, or a loop left as soon as something is found."""
        statement = block[place]
        if isinstance(statement, ast.Return):
            for added in self._returns():
                yield spliced(block, place, [added])
        elif statement is block[-1] and block is not self.function.body:
            yield spliced(block, place, [statement, ast.Break()])


def _in_each_operand(node: ast.AST, templates: tuple[str, ...]) -> Iterator[ast.AST]:
    """Copies of the node, each with one template around one of its operands."""
    for field in ("lower", "upper", "slice", "left", "comparators", "args", "elts"):
        value = getattr(node, field, None)
        operands = value if isinstance(value, list) else [value]
        for place, operand in enumerate(operands):
            if operand is None or isinstance(operand, ast.Slice | ast.Constant | ast.Starred):
                continue
            for template in templates:
                filled = _filled(template, operand)
                if isinstance(value, list):
                    yield replaced(node, field, [*value[:place], filled, *value[place + 1 :]])
                else:
                    yield replaced(node, field, filled)


def _filled(template: str, value: Any, variable: ast.expr | None = None) -> ast.expr:
    """The template's expression, with `value` for `_` and `variable` for `__`."""

    def fill(node: Any) -> Any:
        if isinstance(node, ast.Name):
            return {"_": value, "__": variable}.get(node.id, node)
        if isinstance(node, list):
            return [fill(item) for item in node]
        if isinstance(node, ast.expr):
            return type(node)(**{field: fill(part) for field, part in ast.iter_fields(node)})
        return node

    return fill(_parsed(template))  # type: ignore[no-any-return]


@cache
def _parsed(expression: str) -> ast.expr:
    return ast.parse(expression, mode="eval").body


def _alike(name: str) -> list[str]:
    return [other for group in _ALIKE if name in group for other in group if other != name]


def _called_name(call: ast.Call) -> str:
    match call.func:
        case ast.Name(name) | ast.Attribute(_, name):
            return name
    return ""
