"""A spy runs in the test's process, but the library function that it watches runs in the sandbox.

Here, `np.load` on arguments that the student chose could read a hidden test.
"""

import random
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from io import IOBase
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from autograder.remote.edits import Attribute
from autograder.remote.names import is_library
from autograder.remote.object_copies import can_copy
from autograder.remote.proxy import Proxy

_MAX_DEPTH = 2  # of functions that hold functions


def is_mock(value: object) -> bool:
    mock = sys.modules.get("unittest.mock")
    return mock is not None and issubclass(type(value), mock.NonCallableMock)


def wrapped_by(mock: Any) -> Any:
    return mock._mock_wraps


def spy_on(original: Any, name: str, replacement: Any, module: Proxy) -> Any:
    """A patch's replacement, whose calls to the original go back to the sandbox."""
    places = [place for place in _places_in(replacement) if place.read() is original]
    if not (places and callable(original)):
        return replacement

    def original_there(*arguments: Any, **keywords: Any) -> Any:
        return module._connection.request("call_library", module, name, arguments, keywords)

    def spy(*arguments: Any, **keywords: Any) -> Any:
        with _pointing(dict.fromkeys(places, original_there)):
            return replacement(*arguments, **keywords)

    return spy if type(replacement) is FunctionType else partial(spy)  # only a function binds


def call_mock(mock: Any, module: Proxy, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    """Call a mock for the sandbox. A library's function that it wraps runs there."""

    def there(*function_and_arguments: Any, **keywords: Any) -> Any:
        return module._connection.request("call_copy", module, "", function_and_arguments, keywords)

    redirected: dict[Attribute, Any] = {}
    for place in _settings_of(mock):
        held = place.read()
        if not callable(held) or (issubclass(type(held), type) and issubclass(held, BaseException)):
            continue
        if can_copy(held):
            redirected[place] = partial(there, held)
        elif not _is_harmless(held):
            raise AttributeError(f"{held.__name__} cannot be used from the sandbox")
    with _pointing(redirected):
        return mock(*arguments, **keywords)


def _is_harmless(function: Any) -> bool:
    """False for the methods of a library's object that has no copy, such as `Path.unlink`."""
    if type(function) not in (MethodType, type(len)) and "cython" not in type(function).__name__:
        return True
    owner = type(getattr(function, "__self__", None))
    plain = (list, dict, set, deque, type, IOBase, type(None))
    generators = (random.Random, np.random.Generator, np.random.RandomState)
    return issubclass(owner, plain + generators) or not is_library(owner.__module__)


class _Entry(Attribute):
    """An entry of a dict."""

    def read(self) -> Any:
        return self._target[self._name]

    def write(self, state: Any) -> None:
        self._target[self._name] = state


class _Default(Attribute):
    """A function's default for one of its positional parameters."""

    def __init__(self, function: FunctionType, position: int) -> None:
        super().__init__(function, "__defaults__")
        self._position = position

    def read(self) -> Any:
        return super().read()[self._position]

    def write(self, state: Any) -> None:
        defaults = list(super().read())
        defaults[self._position] = state
        super().write(tuple(defaults))


def _settings_of(mock: Any) -> list[Attribute]:
    return [Attribute(mock, "side_effect"), Attribute(mock, "_mock_wraps")]


def _places_in(spy: Any, depth: int = 0) -> Iterator[Attribute]:
    """Where a spy may keep the original: in a variable, an attribute, or a mock's settings."""
    places: list[Attribute] = []
    if type(spy) is MethodType:
        spy = spy.__self__
    if type(spy) is FunctionType:
        places += _variables_of(spy)
        spy = vars(spy).get("mock")  # made by autospec
    if is_mock(spy):
        places += _settings_of(spy)
    elif type(spy).__dictoffset__ and not issubclass(type(spy), type):
        places += [_Entry(vars(spy), name) for name in vars(spy)]
    for place in places:
        yield place
        held = place.read()
        if type(held) is FunctionType and not can_copy(held) and depth < _MAX_DEPTH:
            yield from _places_in(held, depth + 1)


def _variables_of(function: FunctionType) -> list[Attribute]:
    places = [Attribute(cell, "cell_contents") for cell in _filled(function.__closure__)]
    used = function.__globals__.keys() & set(function.__code__.co_names)
    places += [_Entry(function.__globals__, name) for name in used]
    keyword_defaults = function.__kwdefaults__ or {}
    places += [_Entry(keyword_defaults, name) for name in keyword_defaults]
    return places + [_Default(function, n) for n in range(len(function.__defaults__ or ()))]


def _filled(cells: Any) -> Iterator[Any]:
    for cell in cells or ():
        try:
            cell.cell_contents  # noqa: B018
        except ValueError:
            continue
        yield cell


@contextmanager
def _pointing(functions: dict[Attribute, Callable[..., Any]]) -> Iterator[None]:
    with ExitStack() as stack:
        for place, function in functions.items():
            stack.callback(place.write, place.read())
            place.write(function)
        yield
