"""What the other side's own kinds of tuple and dict become on this side."""

from collections.abc import Iterable
from typing import Any

from autograder.remote.operations import GUARDED_METHODS
from autograder.sandbox.wire import WireError

_MAX_COLLISIONS = 1000


class Record(tuple[Any, ...]):
    """A named tuple from the other side."""

    _name = ""
    _fields: tuple[str, ...] = ()

    @classmethod
    def of(cls, items: Any, name: str, fields: Any) -> "Record":
        record = cls(items)
        record._name = name
        record._fields = tuple(map(str, fields))
        return record

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._fields:
            raise AttributeError(name)
        return as_attribute(name, self[self._fields.index(name)])

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._asdict().items())
        return f"{self._name}({fields})"

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=False))

    def _replace(self, **changes: Any) -> "Record":
        return Record.of((self._asdict() | changes).values(), self._name, self._fields)


class Bunch(dict[Any, Any]):
    """A subclass of dict from the other side, such as scipy's OptimizeResult."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self:
            raise AttributeError(name)
        return as_attribute(name, self[name])


def as_attribute(name: str, item: Any) -> Any:
    """An item may be read as an attribute, unless it would pass for a method such as `equals`."""
    if name in GUARDED_METHODS and callable(item):
        raise AttributeError(f"this is not the kind of value that has {name}")
    return item


def fields_of(value: tuple[Any, ...]) -> tuple[Any, ...]:
    """A named tuple's name and fields. What `torch.max` returns is one too."""
    if type(value) is tuple:
        return ()
    fields = getattr(value, "_fields", None) or getattr(value, "__match_args__", None)
    if not fields:
        return ()
    name = value._name if isinstance(value, Record) else type(value).__name__
    return name, [str(field) for field in fields]


def distinct_keys(keys: list[Any]) -> list[Any]:
    """These keys, unless so many share a hash that a dict of them would take hours to build."""
    if len(keys) - len(set(map(hash, keys))) > _MAX_COLLISIONS + len(keys) // 100:
        raise WireError("keys chosen to collide")
    return keys


def repeats_in(items: Iterable[Any]) -> list[tuple[int, int]]:
    """Each place that holds the same object as an earlier one, as in `[[0] * n] * n`."""
    first: dict[int, int] = {}
    repeats = []
    for place, item in enumerate(items):
        # Whether two equal numbers or texts are one object is chance, and a recording must repeat.
        if type(item).__hash__ is None and first.setdefault(id(item), place) != place:
            repeats.append((place, first[id(item)]))
    return repeats


def with_repeats(items: list[Any], packed: list[Any], repeats: Any) -> list[Any]:
    """A repeat is sent in full, so that a few bytes cannot stand for a vast nest of lists."""
    for place, earlier in repeats:
        if packed[place] == packed[earlier]:
            items[place] = items[earlier]
    return items
