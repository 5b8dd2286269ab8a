"""Makes one of the test's objects forward every use to its copy in the sandbox.

`student.fit(model)` changes the sandbox's copy of `model`. Copying those changes back would fill a
trusted library object with attributes that the student chose, such as the path of a cache to
unpickle. So the test's object takes on a subclass that has no behaviour of its own.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from autograder.remote.operations import SPECIAL_METHODS
from autograder.remote.proxy import Proxy

_copies: dict[int, Proxy] = {}  # by the id of the object that forwards
_BY_IDENTITY = {"__hash__", "__eq__", "__ne__"}


class Forwarding:
    """Where an object forwards to, as a place that can be edited. None is nowhere."""

    def __init__(self, target: Any) -> None:
        self.key = id(target), "__class__"
        self._target = target

    def read(self) -> Proxy | None:
        return _copies.get(id(self._target))

    def write(self, copy: Proxy | None) -> None:
        target, real = self._target, self._target.__class__
        if copy is None:
            object.__setattr__(target, "__class__", real)
            _copies.pop(id(target), None)
        else:
            object.__setattr__(target, "__class__", _forwarding_class(real))
            _copies[id(target)] = copy

    def holds(self, copy: Proxy | None) -> bool:
        return self.read() is copy


def copy_of(value: object) -> Proxy | None:
    """The proxy to which this object forwards, if it does."""
    return _copies.get(id(value))


@lru_cache(maxsize=256)
def _forwarding_class(real: type) -> type:
    def read(self: object, name: str) -> Any:
        return real if name == "__class__" else getattr(_copies[id(self)], name)

    def lacks(self: object, name: str) -> Any:
        raise AttributeError(f"{real.__name__!r} object has no attribute {name!r}")

    members: dict[str, Any] = {"__slots__": (), "__getattribute__": read, "__getattr__": lacks}
    members |= {"__module__": real.__module__, "__qualname__": real.__qualname__}
    for name in (SPECIAL_METHODS - _BY_IDENTITY) | {"__setattr__", "__delattr__"}:
        if any(name in vars(base) for base in real.__mro__[:-1]) or name.endswith("attr__"):
            members[name] = _forward(name)
    return type(real)(real.__name__, (real,), members)


def _forward(name: str) -> Callable[..., Any]:
    def method(self: object, /, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        return getattr(_copies[id(self)], name)(*arguments, **keywords)

    return method
