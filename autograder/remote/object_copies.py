"""A library's objects that a test passes in, such as an estimator, a layer or a pair of axes.

They go as pickles, which is safe in that direction only. Nothing comes back as a pickle: when the
code changes its copy, the test's object forwards to that copy for the rest of the check.
"""

import enum
import io
import operator
import pickle
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from autograder.remote import pandas_codec
from autograder.remote.codec import Parts
from autograder.remote.edits import Attribute, Change
from autograder.remote.forwarding import Forwarding
from autograder.remote.names import is_library
from autograder.remote.proxy import is_proxy
from autograder.remote.torch_codec import is_tensor_class
from autograder.sandbox.wire import WireError

_SIMPLE = frozenset({type(None), bool, int, float, str, bytes, tuple, list, dict, set, frozenset})
# A test reads these after the call, or they hold its own functions and secrets.
_STAY_HERE = (SimpleNamespace, io.IOBase, Iterator, ModuleType, PurePath)
_NOT_FOLLOWED = (
    type,
    FunctionType,
    partial,
    enum.Enum,
    random.Random,
    np.ufunc,
    np.ndarray,
    dict,
    list,
)
_MAX_DEPTH = 4  # of the containers among an object's attributes


def can_copy(value: Any) -> bool:
    """Whether the value is a library's, with no code of the test's own in it."""
    kind = type(value)
    if kind is FunctionType:
        home = value.__globals__.get("__name__")  # `functools.wraps` cannot disguise this
        return is_library(home) and is_library(value.__module__) and "<" not in value.__qualname__
    if issubclass(kind, type):
        return is_library(value.__module__) and "<" not in value.__qualname__
    if kind is MethodType or kind is BuiltinFunctionType:
        owner = value.__self__
        if owner is None or type(owner) is ModuleType:
            return is_library(value.__module__)
        return can_copy(owner) and (_is_followed(owner) or isinstance(owner, type))
    if issubclass(kind, partial):
        return can_copy(value.func)
    if kind.__module__.startswith("_cython"):  # a compiled function
        return is_library(getattr(value, "__module__", None))
    if kind is object or issubclass(kind, _STAY_HERE) or is_tensor_class(kind):
        return False
    return is_library(kind.__module__)


def _is_followed(value: Any) -> bool:
    """Whether the object has attributes that both sides watch for changes."""
    kind = type(value)
    if not kind.__dictoffset__ or issubclass(kind, _NOT_FOLLOWED):
        return False
    return not hasattr(value, "__qualname__")  # a function of any kind goes by its name


def _attributes(value: Any) -> dict[str, Any]:
    return object.__getattribute__(value, "__dict__")


def _flattened(value: Any, into: list[Any], depth: int = 0) -> list[Any]:
    """The value, and all that it holds in plain containers."""
    into.append(value)
    kind = type(value)
    if kind is np.ndarray:
        into.append(bytearray(value.tobytes()))
    elif depth < _MAX_DEPTH and issubclass(kind, (dict, list, set, tuple)):
        for item in (*value, *value.values()) if issubclass(kind, dict) else value:
            _flattened(item, into, depth + 1)
    return into


def _same(now: list[Any], was: list[Any]) -> bool:
    if len(now) != len(was):
        return False
    if all(map(operator.is_, now, was)):
        return True
    return all(
        one is other or (type(one) is type(other) is bytearray and one == other)
        for one, other in zip(now, was, strict=True)
    )


@dataclass(slots=True)
class _Followed:
    """An object, and its attributes when the two sides last agreed on them."""

    value: Any
    was: dict[str, list[Any]]

    @classmethod
    def of(cls, value: Any) -> "_Followed":
        return cls(value, {name: _flattened(item, []) for name, item in _attributes(value).items()})

    def take_changes(self) -> list[str]:
        """The attributes that have changed."""
        was, self.was = self.was, _Followed.of(self.value).was
        return [
            name for name in was | self.was if not _same(self.was.get(name, []), was.get(name, []))
        ]


class _Pickler(pickle.Pickler):
    """Leaves out what must cross in another way, and lists the objects to follow."""

    def __init__(self, file: io.BytesIO, is_known: Callable[[int], bool]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._is_known = is_known
        self.left_out: list[Any] = []
        self.followed: list[Any] = []
        self._seen: set[int] = set()

    def persistent_id(self, value: Any) -> int | None:
        if type(value) in _SIMPLE or id(value) in self._seen:
            return None
        if self._is_known(id(value)) or pandas_codec.covers(type(value)) or not can_copy(value):
            self.left_out.append(value)
            return len(self.left_out) - 1
        if _is_followed(value):
            self._seen.add(id(value))
            self.followed.append(value)
        return None


class Originals:
    """The judge's end: the test's objects of which one sandbox has a copy."""

    def __init__(self, change: Change, unpack_handle: Callable[[Parts], Any]) -> None:
        self._change = change
        self._unpack_handle = unpack_handle
        self._followed: dict[int, _Followed] = {}
        self._numbers: dict[int, int] = {}
        self._others: list[Any] = []  # such as random generators, which are copied as they are
        self._count = 0
        self.unsent: list[int] = []  # numbered for a frame that has not left yet

    def take_apart(self, value: Any) -> Parts | None:
        """The parts from which the sandbox makes its copy, or None if the value must stay here."""
        if id(value) in self._numbers:
            return "copy", self._numbers[id(value)]
        if not can_copy(value):
            return None
        parts = self._pickle(value)
        if parts is None:
            return None
        return "pickle", None if _is_followed(value) else self._number_of_other(value), *parts

    def _number_of_other(self, value: Any) -> int:
        for number, other in enumerate(self._others):
            if other is value:
                return number
        self._others.append(value)
        return len(self._others) - 1

    def _pickle(self, value: Any) -> Parts | None:
        file = io.BytesIO()
        pickler = _Pickler(file, self._numbers.__contains__)
        try:
            pickler.dump((value, pickler.followed))  # the list is complete when its turn comes
        except Exception:
            return None
        first = self._count
        for item in pickler.followed:
            self._numbers[id(item)] = self._count
            self._followed[self._count] = _Followed.of(item)
            self.unsent.append(self._count)
            self._count += 1
        return first, np.frombuffer(file.getbuffer(), np.uint8), pickler.left_out

    def drop(self, numbers: list[int]) -> None:
        for number in numbers:
            del self._numbers[id(self._followed.pop(number).value)]

    def original(self, number: int) -> Any:
        return self._followed[number].value

    def changes(self) -> list[Parts]:
        """The new state of each object that the test has changed."""
        changes = []
        for number, followed in list(self._followed.items()):
            if followed.take_changes() and not Forwarding(followed.value).read():
                state = self._pickle(followed.value.__getstate__())
                if state is not None:
                    changes.append((number, *state))
        return changes

    def hear(self, changes: Any) -> None:
        for number, kind, detail in changes:
            followed = self._followed[number]
            if kind == "switches":
                self._set_switches(followed.value, detail)
                followed.take_changes()
            elif is_proxy(copy := self._unpack_handle(detail)):
                self._change(Forwarding(followed.value), copy)

    def _set_switches(self, value: Any, switches: dict[str, Any]) -> None:
        for name, state in switches.items():
            if not (type(state) is bool and type(_attributes(value).get(name)) is bool):
                raise WireError("a malformed change to an argument")
            self._change(_Switch(value, name), state)


class _Switch(Attribute):
    """An attribute that is True or False, such as a layer's `training`."""

    def read(self) -> Any:
        return _attributes(self._target).get(self._name)

    def write(self, state: Any) -> None:
        _attributes(self._target)[self._name] = state


class _Unpickler(pickle.Unpickler):
    """Puts back what _Pickler left out."""

    def __init__(self, data: np.ndarray, left_out: list[Any]) -> None:
        super().__init__(io.BytesIO(data))  # type: ignore[arg-type]
        self._left_out = left_out

    def persistent_load(self, index: int) -> Any:
        return self._left_out[index]


class Copies:
    """The sandbox's copies of the test's objects."""

    def __init__(self, pack_handle: Callable[[Any], Parts]) -> None:
        self._pack_handle = pack_handle
        self._copies: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}
        self._followed: dict[int, _Followed] = {}  # those to which the test's does not forward yet
        self._others: dict[tuple[int, bytes], Any] = {}

    def number_of(self, value: Any) -> int | None:
        return self._numbers.get(id(value))

    def copy(self, number: int) -> Any:
        return self._copies[number]

    def unpickle(self, other: int | None, first: int, data: np.ndarray, left_out: list[Any]) -> Any:
        """A generator that is passed twice in the same state is one copy, whose draws go on."""
        if other is None:
            return self._load(first, data, left_out)
        key = other, data.tobytes()
        if key not in self._others:
            self._others[key] = self._load(first, data, left_out)
        return self._others[key]

    def _load(self, first: int, data: np.ndarray, left_out: list[Any]) -> Any:
        value, followed = _Unpickler(data, left_out).load()
        for number, item in enumerate(followed, first):
            self._copies[number] = item
            self._numbers[id(item)] = number
            if _is_followed(item):
                self._followed[number] = _Followed.of(item)
        return value

    def hear(self, changes: Any) -> None:
        for number, *pickled in changes:
            copy, state = self._copies[number], self._load(*pickled)
            if hasattr(copy, "__setstate__"):
                copy.__setstate__(state)
            else:
                _attributes(copy).clear()
                _attributes(copy).update(state or {})
            if number in self._followed:
                self._followed[number].take_changes()

    def changes(self) -> list[Parts]:
        changes: list[Parts] = []
        for number, followed in list(self._followed.items()):
            was = followed.was
            now = {name: _attributes(followed.value).get(name) for name in followed.take_changes()}
            if not now:
                continue
            if all(type(now[name]) is type(was.get(name, [None])[0]) is bool for name in now):
                changes.append((number, "switches", now))
            else:
                changes.append((number, "copy", self._pack_handle(followed.value)))
                del self._followed[number]
        return changes
