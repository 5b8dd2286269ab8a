"""Points collected tests at freshly imported modules, which is far quicker than collecting again.

pytest keeps three things from a suite's modules: test functions, fixture functions and parameters.
Each is found by where it stands in its module, and is replaced by what stands there in the new one.
A suite from which pytest keeps anything more cannot be rebound.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from types import FunctionType, ModuleType, NoneType
from typing import Any

import numpy as np
import pytest

from autograder.checks import fixtures
from autograder.checks.check import parameters_of
from autograder.checks.pytest_private import (
    argument_names,
    fixture_function,
    fixtures_of,
    row_values,
)

Place = tuple[str | int, ...]  # a module's name, a global's, and for a parameter its position
Modules = Mapping[str, ModuleType]
_CONSTANTS = (NoneType, bool, int, float, complex, str, bytes, range)
_LEAD_TO_PYTEST = {"request", "pytestconfig"}  # whose objects a suite could then change


class CannotRebind(Exception):
    """The suite must be collected anew for each student."""


class Rebinding:
    def __init__(self, items: list[pytest.Function], modules: Modules) -> None:
        self._places = {id(value): place for place, value in _contents(modules)}
        self._slots: list[tuple[Place, Callable[[Any], None]]] = []
        for item in items:
            self._add_test(item)
        for fixture in {fixture for item in items for fixture in fixtures_of(item)}:
            self._add_fixture(fixture)

    def _add_test(self, item: pytest.Function) -> None:
        if item.cls or _LEAD_TO_PYTEST.intersection(argument_names(item)):
            raise CannotRebind
        self._add(item.obj, partial(setattr, item, "obj"))
        parameters = parameters_of(item)
        for name, value in parameters.items():
            if not _is_constant(value):
                self._add(value, partial(parameters.__setitem__, name))

    def _add_fixture(self, fixture: pytest.FixtureDef[Any]) -> None:
        home = fixture.func.__module__
        if home == fixtures.__name__ or (home.startswith("_pytest.") and not fixture.baseid):
            return
        if _LEAD_TO_PYTEST.intersection(fixture.argnames):
            raise CannotRebind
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
                for number, mark in enumerate(vars(value).get("pytestmark", ())):
                    yield from _parameters((module_name, name, number), mark)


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
