"""What one side is told about the class of an object that stays on the other side."""

from functools import lru_cache
from types import FunctionType
from typing import Any, NoReturn

import msgspec
from msgspec import Struct

from autograder.remote.codec import library_of
from autograder.remote.names import is_library, lineage_of, loaded_class
from autograder.remote.operations import SPECIAL_METHODS
from autograder.remote.torch_codec import is_tensor_class
from autograder.sandbox.wire import WireError

_MAX_BYTES = 100_000
_COMPILED_BASES = ("list", "dict", "set", "type", "Generator", "RandomState")


class ClassInfo(Struct, array_like=True, frozen=True):
    """A class, as its own side describes it. From the sandbox, all of it is only a claim."""

    name: str
    lineage: tuple[str, ...] = ()  # see names.py
    methods: frozenset[str] = frozenset()  # the public ones that are written in Python
    special_methods: frozenset[str] = frozenset()
    dataclass_fields: tuple[str, ...] = ()
    from_library: bool = False  # such as a Ridge, but not a function or a generator

    def encode(self) -> bytes:
        return _encode(self)


_encode = msgspec.msgpack.Encoder(order="deterministic").encode
_decode = msgspec.msgpack.Decoder(ClassInfo).decode


def decode_class(data: bytes) -> ClassInfo:
    if len(data) > _MAX_BYTES:
        raise WireError("an oversized class")
    return _decode(data)


def describe_class(kind: type) -> ClassInfo:
    members: dict[str, Any] = {}
    for base in kind.__mro__[-2::-1]:
        members.update(vars(base))
    methods = [
        name for name, member in members.items() if type(member) is FunctionType and name[0] != "_"
    ]
    special = {name for name in SPECIAL_METHODS.intersection(members) if members[name] is not None}
    if type(members.get("__repr__")) is not FunctionType and "__str__" not in special:
        special.discard("__repr__")  # it would show only an address
    return ClassInfo(
        kind.__name__,
        tuple(lineage_of(kind)),
        frozenset(methods),
        frozenset(special),
        tuple(members.get("__dataclass_fields__", ())),
        kind.__module__ != "builtins" and is_library(kind.__module__),
    )


def claimed_classes(lineage: Any) -> tuple[type, ...]:
    """Those classes in the lineage that this process has, and that a handle may pass for.

    A number, an array or a frame would have crossed as a value, so a handle never is one.
    """
    found = (loaded_class(name) for name in lineage[:32])
    return tuple(dict.fromkeys(kind for kind in found if kind and _may_be_claimed(kind)))


def _may_be_claimed(kind: type) -> bool:
    if kind is object or library_of(kind) or is_tensor_class(kind):
        return False
    if kind.__module__ == "builtins":
        return kind.__name__ in _COMPILED_BASES
    return not issubclass(kind, (str, tuple, frozenset, BaseException))


class _Inert:
    """Comes first among a shadow's bases, so that no code of the real classes runs for it."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        pass

    def __new__(cls, *_: object, **__: object) -> NoReturn:
        raise TypeError(f"{cls.__name__} lives in the sandbox, so it cannot be made here")


class _ShadowType(type):
    """The metaclass of shadows. It lists real classes as ancestors, but derives from none."""

    def mro(cls) -> list[type]:
        return [cls, _Inert, *vars(cls)["_ancestors"], object]

    def __eq__(cls, other: object) -> bool:
        return other is cls or (
            other in vars(cls)["_ancestors"][:1] and other.__name__ == cls.__name__  # type: ignore[attr-defined]
        )

    __hash__ = type.__hash__


@lru_cache(maxsize=256)
def shadow_class(name: str, ancestors: tuple[type, ...]) -> type:
    """A class that `isinstance` takes for a subclass of the ancestors, and that has no instances.

    The real class would not do: library code such as `x.__class__(**params)` would then run a
    constructor that the sandbox chose, on arguments that the sandbox chose.
    """
    compiled = [
        kind for kind in ancestors if kind.__name__ in _COMPILED_BASES and _is_compiled(kind)
    ]
    usable = [kind for kind in ancestors if not _is_compiled(kind) or kind in compiled[:1]]
    try:
        return _ShadowType(name, (_Inert, *compiled[:1]), {"_ancestors": tuple(usable)})
    except TypeError:  # an ancestor has slots, or derives from a compiled class
        fitting = tuple(kind for kind in usable if _fits(kind))
        return _ShadowType(name, (_Inert,), {"_ancestors": fitting})


def _is_compiled(kind: type) -> bool:
    return kind.__module__ == "builtins" or kind.__module__.startswith("numpy.random.")


def _fits(kind: type) -> bool:
    try:
        _ShadowType("Trial", (_Inert,), {"_ancestors": (kind,)})
    except TypeError:
        return False
    return True
