"""The global names that one test can come to use, as far as its suite's source shows."""

import ast
import linecache
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from types import ModuleType

import pytest

from autograder.checks.pytest_private import fixtures_of
from autograder.course.solution import bound_names

_RUN_BY_NAME = ("setup_module", "setup_function", "setUpModule", "pytestmark")


def reachable_names(item: pytest.Function, modules: Iterable[ModuleType]) -> set[str]:
    """Those in the test, its class and its fixtures, and in whatever those name in `modules`."""
    files = filter(None, (vars(module).get("__file__") for module in modules))
    tables = [_mentions("".join(linecache.getlines(file))) for file in files]
    names = {item.originalname, *_RUN_BY_NAME}
    names.update(node.name for node in item.listchain() if isinstance(node, pytest.Class))
    names.update(fixture.func.__name__ for fixture in fixtures_of(item))
    waiting = list(names)
    for name in waiting:
        for table in tables:
            waiting += table.get(name, set()) - names
            names.update(table.get(name, ()))
    return names


@lru_cache(maxsize=64)
def _mentions(source: str) -> dict[str, set[str]]:
    """For each global of a file, the names and attributes in the statements that make it."""
    table: dict[str, set[str]] = defaultdict(set)
    for statement in ast.parse(source).body:
        nodes = list(ast.walk(statement))
        used = {node.id for node in nodes if isinstance(node, ast.Name)}
        used |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        for name in bound_names(statement):
            table[name] |= used
        for node in nodes:
            if isinstance(node, ast.alias) and node.asname:
                table[node.asname].add(node.name)
    return table
