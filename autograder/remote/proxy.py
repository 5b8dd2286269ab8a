"""What a test holds in place of a module or object that lives in another process."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from autograder.remote.client import Connection

_MAX_LENGTH = 10**7
_MAX_ITEMS = 100_000

_BINARY = ["add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor"]
# These would let an object decide a comparison, or show it the expected value. A check may use
# one on the student's objects only if it needed it on the reference's.
GUARDED = {f"__{side}{name}__" for name in _BINARY for side in ("", "r")}
GUARDED |= {f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge", "contains")}
_OPEN = ["getitem", "setitem", "delitem", "iter", "neg", "abs", "bool", "float", "int", "str"]
_OPEN += ["copy"]


class Proxy:
    __array_ufunc__ = None  # numpy must not compute with it
    _connection: "Connection"
    _handle: int
    _methods: set[str]
    _dataclass_fields: list[str]
    _class_name = ""

    def __init__(
        self,
        connection: "Connection",
        handle: int,
        class_name: str,
        methods: set[str],
        fields: list[str],
    ) -> None:
        vars(self).update(
            _connection=connection, _handle=handle, _class_name=class_name, _methods=methods
        )
        vars(self)["_dataclass_fields"] = fields

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("__", "_pytest")):
            raise AttributeError(name)
        if name in self._methods:
            return Method(self, name)
        return self._connection.request("get", self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(value, Method) and value._owner is self and value.__name__ == name:
            return  # monkeypatch's teardown; the sandbox restores it before the next check
        self._methods.discard(name)
        self._connection.request("set", self, name, (value,))

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        return self._connection.request("call", self, "", arguments, keywords)

    def __len__(self) -> int:
        length = self._connection.request("__len__", self)
        if length > _MAX_LENGTH:
            raise AssertionError(f"The object claims to hold more than {_MAX_LENGTH:,} items.")
        return length

    def __deepcopy__(self, _: object) -> Any:
        return self._connection.request("__deepcopy__", self)

    def __hash__(self) -> int:
        return self._handle

    def __repr__(self) -> str:
        if self._handle and "__repr__" in self._methods:
            return str(self._connection.request("__repr__", self))
        return f"<{self._class_name}>"


class IteratorProxy(Proxy):
    _count = 0

    def __iter__(self) -> "IteratorProxy":
        return self

    def __len__(self) -> int:
        raise TypeError("a generator has no len()")

    def __next__(self) -> Any:
        vars(self)["_count"] = self._count + 1
        if self._count > _MAX_ITEMS or self._connection.received > self._connection.memory:
            raise AssertionError("The generator went on for far too long. Does it ever end?")
        return self._connection.request("__next__", self)


class Method:
    """A function, class or method. Calling it takes one round trip."""

    def __init__(self, owner: Proxy, name: str) -> None:
        self._owner, self.__name__ = owner, name

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        return self._owner._connection.request(
            "call", self._owner, self.__name__, arguments, keywords
        )

    def _fetch(self) -> Any:
        return self._owner._connection.request("get", self._owner, self.__name__)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._fetch(), name)

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, Proxy) and value._class_name == self.__name__

    def __repr__(self) -> str:
        return self.__name__


def _forward(operation: str) -> Callable[..., Any]:
    def method(self: Proxy, *arguments: Any) -> Any:
        if operation in GUARDED and not self._connection.permits(operation):
            return NotImplemented if operation != "__contains__" else False
        return self._connection.request(operation, self, "", arguments)

    return method


for _operation in GUARDED | {f"__{name}__" for name in _OPEN}:
    setattr(Proxy, _operation, _forward(_operation))
