"""Points collected tests at freshly imported modules, which is far quicker than collecting again.

pytest keeps three things from a suite's modules: tests, fixture functions and parameters.
Each is found by where it stands in its module, and is replaced by what stands there in the new one.
A suite from which pytest keeps anything more cannot be rebound.
"""

import ast
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from types import FunctionType, ModuleType, NoneType
from typing import Any

import numpy as np
import pytest

from autograder.checks import fixtures
from autograder.checks.check import parameters_of
from autograder.checks.pytest_private import (
    fixture_function,
    fixtures_of,
    replace_class,
    row_values,
)

Place = tuple[str | int, ...]  # a module's name, a global's, and for a parameter its position
Modules = Mapping[str, ModuleType]
_CONSTANTS = (NoneType, bool, int, float, complex, str, bytes, range)


class CannotRebind(Exception):
    """The suite must be collected anew for each student."""


def reaches_into_pytest(tree: ast.Module) -> bool:
    """Whether a module gets hold of pytest's own objects, on which it could then leave state."""
    harmless = set()
    for node in ast.walk(tree):  # which comes to `request.param` before `request`
        match node:
            case ast.Attribute(ast.Name("request") as request, "param" | "addfinalizer"):
                harmless.add(request)
            case ast.Name("request" | "pytestconfig") if node not in harmless:
                return True
    return False


class Rebinding:
    """Points one collection's tests and fixtures at a fresh import of their modules.

    Make it just after the collection. Both methods may raise CannotRebind.
    """

    def __init__(self, items: list[pytest.Function], modules: Modules) -> None:
        self._places = {id(value): place for place, value in _contents(modules)}
        self._slots: list[tuple[Place, Callable[[Any], None]]] = []
        for item in items:
            self._add_test(item)
        for fixture in {fixture for item in items for fixture in fixtures_of(item)}:
            self._add_fixture(fixture)

    def _add_test(self, item: pytest.Function) -> None:
        if type(item) is not pytest.Function:
            raise CannotRebind
        if item.cls:
            self._add(item.cls, partial(replace_class, item))
        else:
            self._add(item.obj, partial(setattr, item, "obj"))
        parameters = parameters_of(item)
        for name, value in parameters.items():
            if not _is_constant(value):
                self._add(value, partial(parameters.__setitem__, name))

    def _add_fixture(self, fixture: pytest.FixtureDef[Any]) -> None:
        home = fixture.func.__module__
        if home == fixtures.__name__ or (home.startswith("_pytest.") and not fixture.baseid):
            return
        self._add(fixture.func, partial(setattr, fixture, "func"))

    def _add(self, value: object, replace: Callable[[Any], None]) -> None:
        if id(value) not in self._places:
            raise CannotRebind
        self._slots.append((self._places[id(value)], replace))

    def apply(self, modules: Modules) -> None:
        contents = dict(_contents(modules))
        for place, replace in self._slots:
            if place not in contents:
                raise CannotRebind
            replace(contents[place])


def _contents(modules: Modules) -> Iterator[tuple[Place, object]]:
    """Every global of these modules, and every value that a `parametrize` mark gives."""
    for module_name, module in modules.items():
        for name, value in vars(module).items():
            yield (module_name, name), fixture_function(value)
            if type(value) is FunctionType:
                yield from _marked((module_name, name), value)
            elif type(value) is type and value.__module__ == module_name:
                yield from _marked((module_name, name), value)
                for method_name, method in vars(value).items():
                    if type(method) is FunctionType:
                        yield from _marked((module_name, name, method_name), method)


def _marked(place: Place, test: object) -> Iterator[tuple[Place, object]]:
    marks = vars(test).get("pytestmark")
    for number, mark in enumerate(marks if isinstance(marks, list) else ()):
        yield from _parameters((*place, number), mark)


def _parameters(place: Place, mark: pytest.Mark) -> Iterator[tuple[Place, object]]:
    if mark.name != "parametrize" or len(mark.args) < 2 or type(mark.args[1]) not in (list, tuple):
        return
    for number, row in enumerate(map(row_values, mark.args[1])):
        yield (*place, number), row
        if isinstance(row, list | tuple):
            for column, value in enumerate(row):
                yield (*place, number, column), value


def _is_constant(value: Any) -> bool:
    """Whether nothing can change it, so that the old one serves as well as a new."""
    if type(value) in (tuple, frozenset):
        return all(map(_is_constant, value))
    return type(value) in _CONSTANTS or isinstance(value, np.number | np.bool_)
