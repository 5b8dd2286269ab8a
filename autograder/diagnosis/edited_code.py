"""Compiles an edited function so that the sandbox can put it in the original's place."""

import ast
import marshal
from types import CodeType
from typing import Any

from autograder.course.solution import Function
from autograder.diagnosis.mutants import replaced
from autograder.diagnosis.student_code import StudentFunction
from autograder.loading.statements import UNPARSABLE

OUT_OF_STEPS = "TimeoutError"  # what a loop raises once its function has used up its steps
_COUNT_A_STEP = ast.parse(f"if (_steps_left := _steps_left - 1) < 0: raise {OUT_OF_STEPS}").body[0]


class FunctionCompiler:
    """Compiles versions of one function, whose loops count their steps.

    Many an edit makes a loop endless. A count ends it within a millisecond, and alike on every
    machine, where a time limit would cost a fresh process each time.
    """

    def __init__(self, function: StudentFunction) -> None:
        self.function = function
        self._original = {id(node) for node in ast.walk(function.node)} | {id(_COUNT_A_STEP)}

    def compile(self, version: Function, steps: int) -> bytes | None:
        """The marshalled code of a version of the function, or None if it is not valid Python."""
        owner = self.function.owner
        node: ast.stmt = _counting_steps(version, steps)
        if owner:
            node = replaced(owner, "body", [node])  # `super()` and private names need the class
        self._locate(node)
        try:
            code = self.function.source.compile(node)
        except (*UNPARSABLE, TypeError):
            return None
        if owner:
            code = _code_named(code, owner.name)
        return marshal.dumps(_code_named(code, version.name))

    def _locate(self, node: Any) -> None:
        """As `ast.fix_missing_locations`, but three times as quick: it skips unchanged parts."""
        if node._attributes and not hasattr(node, "lineno"):
            node.lineno, node.col_offset = self.function.node.lineno, 0
        for child in ast.iter_child_nodes(node):
            if id(child) not in self._original:
                self._locate(child)


def _code_named(code: CodeType, name: str) -> CodeType:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    for candidate in inner:
        if candidate.co_name == name:
            return candidate
    return _code_named(inner[-1], name)  # type parameters put a scope of their own around it


def _counting_steps(node: Any, steps: int) -> Any:
    for field in ("body", "orelse", "finalbody", "handlers"):
        block = getattr(node, field, None)
        if block:
            counted = [_counting_steps(statement, steps) for statement in block]
            if field == "body" and isinstance(node, ast.For | ast.While):
                counted.insert(0, _COUNT_A_STEP)
            elif isinstance(node, Function):
                allowance = ast.Assign([ast.Name("_steps_left", ast.Store())], ast.Constant(steps))
                counted.insert(0, allowance)
            node = replaced(node, field, counted)
    return node
