"""What a running IPython kernel has defined, as a notebook that the grader's loader can read."""

import ast
import inspect
import json
from collections import defaultdict
from typing import Any

from autograder.course.outline import Definition, Function
from autograder.course.stubs import span
from autograder.loading.parse import Statement, parse


def live_notebook(history: list[str], namespace: dict[str, Any]) -> bytes:
    """Every cell that was run, in order, less the definitions that the kernel does not hold."""
    cells = {str(number): source.split("\n") for number, source in enumerate(history)}
    definitions = defaultdict(list)
    for statement in parse({label: "\n".join(lines) for label, lines in cells.items()}).statements:
        if isinstance(statement.node, Definition):
            definitions[statement.node.name].append(statement)
    for name, statements in definitions.items():
        for statement in _dead(statements, namespace[name]) if name in namespace else statements:
            if statement.node.col_offset == 0 and not statement.repaired:
                for number in span(statement.node):
                    cells[statement.code.co_filename][number - 1] = ""
    kept = [{"cell_type": "code", "source": "\n".join(lines)} for lines in cells.values()]
    return json.dumps({"cells": kept}).encode()


def _dead(statements: list[Statement], value: Any) -> list[Statement]:
    """Those after the one that made `value` never ran: their cell failed first."""
    held = _functions(value)
    for position, statement in reversed(list(enumerate(statements))):
        found = {ast.dump(n) for n in ast.walk(statement.node) if isinstance(n, Function)}
        if held and held <= found:
            # The loader prefers an earlier answer to a stub, but the kernel does not.
            is_stub = "NotImplementedError" in statement.text or "return" not in statement.text
            return statements[position + 1 :] + statements[:position] * is_stub
    return []


def _functions(value: Any) -> set[str]:
    """The syntax of a function, or of a class's methods, where the kernel remembers it."""
    found = set()
    for member in vars(value).values() if isinstance(value, type) else [value]:
        try:
            if inspect.isfunction(inspect.unwrap(member)):
                source = inspect.getsource(member)
                tree = ast.parse(f"if 1:\n{source}" if source[0].isspace() else source)
                found.add(ast.dump(next(n for n in ast.walk(tree) if isinstance(n, Function))))
        except (OSError, TypeError, ValueError, SyntaxError, StopIteration):
            continue
    return found
