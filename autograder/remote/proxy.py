"""What one side holds in place of a module or an object that lives on the other side.

A test holds proxies of the student's objects, and the student's code holds proxies of the test's
functions and objects. Their own attributes begin with an underscore, to keep out of the way.
"""

import inspect
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn, Protocol

from autograder.remote.containers import Record
from autograder.remote.operations import GUARDED_METHODS
from autograder.remote.refusal import Unsupported
from autograder.remote.remote_class import ClassInfo, claimed_classes, shadow_class

_NAMED = {"builtins:module", "builtins:type", "builtins:function", "builtins:method"}
# Libraries look for many other such names, and pandas for `_typ`, to hand an object the operands
# of a computation.
_READABLE_DUNDERS = {"__name__", "__qualname__", "__annotations__", "__defaults__", "__all__"}
_READABLE_DUNDERS |= {"__sklearn_clone__", "__sklearn_tags__", "__sklearn_is_fitted__"}


class Peer(Protocol):
    """The other side, as a proxy sees it."""

    def request(
        self,
        operation: str,
        target: "Proxy",
        name: str = "",
        arguments: tuple[Any, ...] = (),
        keywords: dict[str, Any] | None = None,
    ) -> Any: ...

    def permits(self, use: str) -> bool:
        """Whether a guarded operator or method may be used."""


class ProxyType(type):
    """Makes `type(model) == Ridge` true of a proxy of a Ridge."""

    _info: ClassInfo

    def __eq__(cls, other: object) -> bool:
        if type(other) is Method:
            return other.__name__ == cls.__name__
        return other is cls or any(other is kind for kind in claimed_classes(cls._info.lineage[:1]))

    __hash__ = type.__hash__


class Proxy(metaclass=ProxyType):
    """Stands for an object on the other side, and passes every use of it there.

    proxy_classes.py makes a subclass for each class, with the special methods that it has.
    """

    __slots__ = (
        "__weakref__",
        "_connection",
        "_handle",
        "_yielded",
        "_members",
        "_methods",
        "_path",
    )
    __array_ufunc__ = None  # numpy must not compute with it

    _info = ClassInfo("object")
    _class_name = "object"
    _connection: Peer
    _handle: int
    _methods: frozenset[str]  # the names that can be called without being read first
    _members: dict[str, Any]  # Methods handed out, and attributes that the owner declined to set
    _path: str | None  # how a module, class or function is reached, as in "layers.affine"
    _yielded: int  # how many items an iterator has given

    def __init__(self, connection: Peer, handle: int, methods: frozenset[str]) -> None:
        _set(self, "_connection", connection)
        _set(self, "_handle", handle)
        _set(self, "_methods", methods)
        _set(self, "_members", {})
        _set(self, "_yielded", 0)
        _set(self, "_path", None if handle else "")

    def __getattr__(self, name: str) -> Any:
        __tracebackhide__ = True
        if name in self._members:
            return self._members[name]
        if name == "_typ" or (name.startswith(("__", "_pytest")) and name not in _READABLE_DUNDERS):
            raise AttributeError(name)
        if name in GUARDED_METHODS and self._handle and not self._connection.permits(name):
            raise AttributeError(f"a {self._class_name} is not the kind of value that has {name}")
        if name in self._methods:
            method = self._members[name] = Method(self, name)
            return method
        return self._connection.request("get", self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        self._forget(name)
        if self._connection.request("set", self, name, (value,)) is False:
            self._members[name] = value

    def __delattr__(self, name: str) -> None:
        self._forget(name)
        self._connection.request("delete", self, name)

    def _forget(self, name: str) -> None:
        """Whoever holds the function of this name must go on holding that one, as a spy does."""
        member = self._members.pop(name, None)
        if type(member) is Method:
            member._fetch()
        _set(self, "_methods", self._methods - {name})

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """What `isinstance` goes by."""
        ancestors = claimed_classes(self._info.lineage)
        return shadow_class(self._class_name, ancestors) if ancestors else type(self)

    @property
    def __bases__(self) -> tuple[type, ...]:
        """What `issubclass` goes by."""
        if not _is_class(self):
            raise AttributeError("__bases__")
        return (*claimed_classes(self._connection.request("lineage", self)), object)

    @property
    def __dict__(self) -> Any:  # type: ignore[override]
        if is_module(self):
            return _ModuleNames(self)
        return self._connection.request("get", self, "__dict__")

    @property
    def __signature__(self) -> inspect.Signature:
        parameters = []
        for name, kind, *default in self._connection.request("signature", self):
            given = {"default": default[0]} if default else {}
            parameters.append(inspect.Parameter(name, kind, **given))
        return inspect.Signature(parameters)

    def __instancecheck__(self, value: Any) -> bool:
        if type(value) is Record:
            return value._name == self.__name__
        return _is_from(value, self) and self._ask_whether("is_class_of", value)

    def __subclasscheck__(self, kind: Any) -> bool:
        return _is_from(kind, self) and self._ask_whether("is_base_of", kind)

    def _ask_whether(self, operation: str, value: Any) -> bool:
        return self._connection.request(operation, self, "", (value,)) is True

    def __dir__(self) -> Any:
        return self._connection.request("__dir__", self)

    def __copy__(self) -> Any:
        return self._connection.request("__copy__", self)

    def __deepcopy__(self, _: object) -> Any:
        return self._connection.request("__deepcopy__", self)

    def __reduce_ex__(self, _: object) -> NoReturn:
        raise TypeError(
            f"this {self._class_name} lives in another process, so it cannot be pickled"
        )

    def __hash__(self) -> int:
        return self._handle

    def __repr__(self) -> str:
        return f"<{self._class_name}>"


_set = object.__setattr__


def is_proxy(value: object) -> bool:
    return type(type(value)) is ProxyType


def is_module(value: Any) -> bool:
    return is_proxy(value) and "builtins:module" in value._info.lineage


def name_after(value: Any, path: str) -> None:
    """Note where a module, class or function was found, for messages and follow-through."""
    if is_proxy(value) and value._path is None and not _NAMED.isdisjoint(value._info.lineage):
        _set(value, "_path", path)


def _is_class(proxy: Proxy) -> bool:
    return "builtins:type" in proxy._info.lineage


def _is_from(value: Any, proxy: Proxy) -> bool:
    """Whether the value lives in the same process as the proxy's object."""
    owner = value._owner if type(value) is Method else value
    return is_proxy(owner) and owner._connection is proxy._connection


class _ModuleNames(Mapping[str, Any]):
    """`vars(student)`, which reads a value only when it is asked for."""

    def __init__(self, module: Proxy) -> None:
        self._module = module

    def __getitem__(self, name: str) -> Any:
        try:
            return getattr(self._module, name)
        except AttributeError:
            raise KeyError(name) from None

    def __iter__(self) -> Iterator[str]:
        return (name for name in dir(self._module) if not name.startswith("__"))

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Method:
    """A function, class or method, known by its name, so that calling it takes one round trip.

    Any other use fetches a proxy of the thing itself.
    """

    __slots__ = ("__name__", "__weakref__", "_fetched", "_owner")
    __name__: str
    _owner: Proxy
    _fetched: Any

    def __init__(self, owner: Proxy, name: str) -> None:
        _set(self, "_owner", owner)
        _set(self, "__name__", name)
        _set(self, "_fetched", None)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        owner, name = self._owner, self.__name__
        if self._fetched is not None and owner._members.get(name) is not self:
            return self._fetched(*arguments, **keywords)  # the name means something else now
        return owner._connection.request("call", owner, name, arguments, keywords)

    def _fetch(self) -> Any:
        if self._fetched is None:
            owner = self._owner
            _set(self, "_fetched", owner._connection.request("get", owner, self.__name__))
        return self._fetched

    def __getattribute__(self, name: str) -> Any:
        if name in ("__doc__", "__dict__"):
            return getattr(self._fetch(), name)
        return object.__getattribute__(self, name)

    def __getattr__(self, name: str) -> Any:
        unknown_dunder = name.startswith("__") and name not in _READABLE_DUNDERS
        if name.startswith("_pytest") or (unknown_dunder and not hasattr(Proxy, name)):
            raise AttributeError(name)
        return getattr(self._fetch(), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._fetch(), name, value)

    def __delattr__(self, name: str) -> None:
        delattr(self._fetch(), name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        fetched = self._fetch()
        return fetched.__class__ if is_proxy(fetched) else Method

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, self._fetch())

    def __subclasscheck__(self, kind: Any) -> bool:
        return issubclass(kind, self._fetch())

    def __eq__(self, other: object) -> bool:
        return other is self or self._fetch() == other

    def __hash__(self) -> int:
        return hash(self.__name__)

    def __mro_entries__(self, _: object) -> NoReturn:
        raise Unsupported(
            f"{self.__name__} lives in the sandbox, so a test cannot derive a class from it. "
            "Define the subclass inside a function that `in_sandbox` runs."
        )

    def __getitem__(self, key: Any) -> Any:  # of an Enum
        return self._fetch()[key]

    def __iter__(self) -> Any:
        return iter(self._fetch())

    def __repr__(self) -> str:
        return self.__name__


def ask_gradient(module: Proxy, *arguments: Any) -> Any:
    """See tensor_graphs.py."""
    return module._connection.request("gradient", module, "", arguments)
