"""Makes a class of proxies for each class on the other side, with the same special methods."""

from collections.abc import Callable
from functools import lru_cache
from types import MethodType
from typing import Any

from autograder.remote.operations import GUARDED_OPERATORS, SPECIAL_METHODS
from autograder.remote.proxy import Peer, Proxy, ProxyType, is_proxy
from autograder.remote.remote_class import ClassInfo, decode_class

_MAX_LENGTH = 10**7
_MAX_ITEMS = 100_000


def _call(self: Proxy, /, *arguments: Any, **keywords: Any) -> Any:
    __tracebackhide__ = True
    return self._connection.request("call", self, "", arguments, keywords)


def _length(self: Proxy) -> int:
    length = self._connection.request("__len__", self)
    if length > _MAX_LENGTH:
        raise AssertionError(f"The object claims to hold more than {_MAX_LENGTH:,} items.")
    return length


def _next(self: Proxy) -> Any:
    object.__setattr__(self, "_yielded", self._yielded + 1)
    if self._yielded > _MAX_ITEMS:
        raise AssertionError("The generator went on for far too long. Does it ever end?")
    return self._connection.request("__next__", self)


def _array(self: Proxy, dtype: Any = None, copy: object = None) -> Any:
    array = self._connection.request("__array__", self)
    return array if dtype is None else array.astype(dtype)


def _exit(self: Proxy, kind: object, error: BaseException | None, traceback: object) -> bool:
    """The object may not swallow a failed assertion, nor anything that the reference let pass."""
    swallows = self._connection.request("__exit__", self, "", (error,)) is True
    if not swallows or not isinstance(error, Exception) or isinstance(error, AssertionError):
        return False
    return self._connection.permits(f"swallowing {type(error).__name__}")


def _forwarding(operation: str) -> Callable[..., Any]:
    def method(self: Proxy, *arguments: Any) -> Any:
        __tracebackhide__ = True
        return self._connection.request(operation, self, "", arguments)

    return method


def _guarded(operation: str) -> Callable[..., Any]:
    def method(self: Proxy, other: Any) -> Any:
        __tracebackhide__ = True
        operand = "handle" if is_proxy(other) else "value"
        if self._connection.permits(f"{operation} {operand}"):
            return self._connection.request(operation, self, "", (other,))
        if operation == "__contains__":
            return any(item is other or item == other for item in self)  # type: ignore[attr-defined]
        return NotImplemented

    return method


def _bind(self: Proxy, instance: object, owner: object = None) -> Any:
    """A function that is put on a class becomes a method."""
    return self if instance is None else MethodType(self, instance)  # type: ignore[arg-type]


def _read_docstring(self: Proxy) -> Any:
    return self._connection.request("get", self, "__doc__")


_WRITTEN_OUT = {
    "__call__": _call,
    "__len__": _length,
    "__next__": _next,
    "__array__": _array,
    "__exit__": _exit,
}


@lru_cache(maxsize=512)
def proxy_class(encoded_info: bytes) -> type[Proxy]:
    """The class for proxies of objects whose own class is described so. It has the same name."""
    info = decode_class(encoded_info)
    name = info.name[:100] if info.name.isidentifier() else "object"
    members: dict[str, Any] = {"__slots__": (), "_info": info, "_class_name": name}
    members |= {"__hash__": Proxy.__hash__, "__doc__": property(_read_docstring)}
    for operation in info.special_methods & SPECIAL_METHODS:
        if operation in GUARDED_OPERATORS:
            members[operation] = _guarded(operation)
        else:
            members[operation] = _WRITTEN_OUT.get(operation) or _forwarding(operation)
    if "__next__" in members:
        members["__iter__"] = lambda self: self
    if info.lineage == ("builtins:function",):
        members["__get__"] = _bind
    return ProxyType(name, (Proxy,), members)  # type: ignore[return-value]


def module_proxy(connection: Peer, functions: frozenset[str]) -> Proxy:
    """The student's module, whose handle is always 0."""
    return proxy_class(_MODULE)(connection, 0, functions)


_MODULE = ClassInfo("module", ("builtins:module",)).encode()
