"""The closed set of values that cross the boundary as data.

None, booleans, floats, text, bytes and small integers stand for themselves. The rest are lists
that begin with a tag. Subclasses arrive as their plain base, so no method of theirs comes along.

This file has the built-in containers and plain arrays. Each library has a codec of its own, which
takes a value apart into simpler ones, and puts it together again.
"""

import math
import sys
from collections.abc import Callable, Mapping
from functools import lru_cache
from types import MappingProxyType
from typing import Any, Protocol

import numpy as np

from autograder.remote import numpy_codec, pandas_codec, scipy_codec, stdlib_codec, torch_codec
from autograder.remote.containers import (
    Bunch,
    Record,
    distinct_keys,
    fields_of,
    repeats_in,
    with_repeats,
)
from autograder.remote.numpy_codec import plain_dtype, raw
from autograder.sandbox.wire import WireError

MAX_DEPTH = 64
_MAX_EMPTY = 2**20  # the product of an empty array's other sides
_MAX_LISTED = 2_000_000
_MAX_IN_RANGES = 20_000_000  # a few bytes must not stand for gigabytes
_LONG = 64  # longer lists of numbers travel as raw bytes

_PLAIN = frozenset({type(None), bool, float, bytes})
_AS_SENT = _PLAIN | {int, str}
_NUMBERS = {float: "f8", int: "i8", bool: "?", np.float64: "f8", np.int64: "i8"}

Parts = tuple[Any, ...]


class Codec(Protocol):
    """What a library's codec file provides."""

    def covers(self, kind: type) -> bool: ...
    def take_apart(self, value: Any) -> Parts | None: ...
    def put_together(self, parts: Any) -> Any: ...


# In the order in which they are asked: a pandas Timestamp is a datetime too.
_CODECS: dict[str, Codec] = {
    "pandas": pandas_codec,
    "numpy": numpy_codec,
    "scipy": scipy_codec,
    "torch": torch_codec,
    "stdlib": stdlib_codec,
}


@lru_cache(maxsize=1024)
def library_of(kind: type) -> str:
    """The name of the codec for this class, if there is one."""
    return next((name for name, codec in _CODECS.items() if codec.covers(kind)), "")


class Packer:
    """Packs the values of one frame. `other` takes apart whatever is not data."""

    __slots__ = ("arguments", "buffers", "mutables", "other")

    def __init__(self, other: Callable[[Any], Parts]) -> None:
        self.other = other
        self.arguments: dict[int, int] = {}  # the numbers of the other side's values, by their id
        self.buffers: list[Any] = []
        self.mutables: list[Any] = []  # in the order in which Unpacker lists their copies

    def pack(self, value: Any, depth: int = 0) -> Any:
        """The value as plain data. The bytes of its arrays go to `buffers`."""
        kind: type = type(value)  # never isinstance, which believes what a proxy says of its class
        if kind in _PLAIN or (kind is int and -(2**63) <= value < 2**63):
            return value
        if kind is np.ndarray and value.dtype.kind not in "OVT":
            self.buffers.append(raw(value))
            self.mutables.append(value)
            origin = self._origin(value) if self.arguments else ()
            packed = ["array", value.dtype.str, value.shape, value.flags.writeable, *origin]
            if value.flags.c_contiguous:
                return packed
            return ["laid out", numpy_codec.order_of_axes(value), packed]
        if kind is np.float64:
            return ["float64", float(value)]
        if depth > MAX_DEPTH:
            raise WireError(f"a value that contains itself or is nested over {MAX_DEPTH} deep")
        library = library_of(kind)
        if library and (parts := _CODECS[library].take_apart(value)):
            packed = ["library", library, self._parts(parts, depth + 1)]
            if _changes_in_place(value):
                self.mutables.append(value)
        else:
            packed = self._built_in(kind, value, depth + 1)
        if id(value) in self.arguments:
            return ["argument", self.arguments[id(value)], packed]
        return packed

    def _origin(self, array: np.ndarray) -> list[Any]:
        """If the array is an argument, or a view of one: its number, offset and strides."""
        if id(array) in self.arguments:
            return [self.arguments[id(array)], 0, array.strides]
        base = array.base
        if id(base) in self.arguments and type(base) is np.ndarray:
            return [self.arguments[id(base)], array.ctypes.data - base.ctypes.data, array.strides]
        return []

    def _built_in(self, kind: type, value: Any, depth: int) -> Any:
        if issubclass(kind, str):
            return str.encode(value, "utf-8", "replace").decode("utf-8")
        if issubclass(kind, tuple):
            return ["tuple", self._items(value, depth), *fields_of(value)]
        if issubclass(kind, frozenset):
            return ["frozenset", self._items(value, depth)]
        packed: list[Any]
        if issubclass(kind, list):
            packed = self._numbers(value) or self._list(value, depth)
        elif issubclass(kind, (dict, MappingProxyType)):
            keys = self._items(value.keys(), depth)
            packed = ["dict", keys, self._items(value.values(), depth), kind is not dict]
        elif issubclass(kind, set):
            packed = ["set", self._items(value, depth)]
        else:
            return ["other", self._parts(self.other(value), depth)]
        self.mutables.append(value)
        return packed

    def _items(self, items: Any, depth: int) -> list[Any]:
        return [self.pack(item, depth) for item in items]

    def _list(self, items: list[Any], depth: int) -> list[Any]:
        before = len(self.mutables)
        packed = self._items(items, depth)
        if len(self.mutables) - before > 1 and (repeats := repeats_in(items)):
            return ["list", packed, repeats]
        return ["list", packed]

    def _numbers(self, items: list[Any]) -> list[Any] | None:
        """A long list of numbers of one type, as raw bytes."""
        kinds = set(map(type, items)) if len(items) > _LONG else set()
        if len(kinds) != 1 or not kinds <= _NUMBERS.keys():
            return None
        kind = kinds.pop()
        try:
            self.buffers.append(raw(np.array(list(items), _NUMBERS[kind])))
        except OverflowError:
            return None
        return ["numbers", _NUMBERS[kind], len(items), issubclass(kind, np.generic)]

    def _parts(self, parts: Parts, depth: int) -> list[Any]:
        """The parts of a value are not arguments in their own right."""
        before, arguments = len(self.mutables), self.arguments
        self.arguments = {}
        packed = self._items(parts, depth)
        self.arguments = arguments
        del self.mutables[before:]
        return packed


def _changes_in_place(value: Any) -> bool:
    """Whether both sides watch this value from a library's codec for changes."""
    if issubclass(type(value), np.ndarray) or scipy_codec.covers(type(value)):
        return True
    return pandas_codec.is_table(value) or issubclass(type(value), stdlib_codec.MUTABLE)


class Unpacker:
    """Unpacks the values of one frame. `other` puts together whatever is not data."""

    __slots__ = ("_listed", "_ranged", "arrays", "mutables", "other", "position", "sources")

    def __init__(self, arrays: bytes, other: Callable[[Parts], Any]) -> None:
        self.arrays = arrays
        self.other = other
        self.position = 0  # in `arrays`
        self.sources: Mapping[int, Any] = {}  # the arguments that a result may be, or view
        self.mutables: list[tuple[Any, int]] = []  # each with its place in `arrays`, or -1
        self._listed = self._ranged = 0

    def unpack(self, packed: Any) -> Any:
        if type(packed) in _AS_SENT:
            return packed
        try:
            return self._unpack(packed, 0)
        except WireError:
            raise
        except Exception as error:  # whatever a hostile frame provokes
            raise WireError("a malformed value") from error

    def _unpack(self, packed: Any, depth: int) -> Any:
        if type(packed) is not list:
            if type(packed) in _AS_SENT:
                return packed
            raise WireError("an unknown kind of value")
        if packed[0] == "array":
            return self._plain_array(*packed[1:])
        if depth > MAX_DEPTH:
            raise WireError("a value that is nested too deeply")
        return self._tagged(packed, depth + 1)

    def _plain_array(
        self, code: str, shape: list[int], writeable: bool, *origin: Any, axes: Any = None
    ) -> Any:
        position = self.position
        array = self._array(plain_dtype(code), shape)
        if axes:
            array = numpy_codec.laid_out(array, axes)
        if origin:
            array = numpy_codec.as_view(array, self.sources.get(origin[0]), *origin[1:])
        elif not writeable:
            array.flags.writeable = False
        self.mutables.append((array, position))
        return array

    def _array(self, dtype: np.dtype, shape: list[int]) -> np.ndarray:
        array = np.ndarray(shape, dtype, self.arrays, self.position)  # numpy checks the bounds
        self.position += array.nbytes
        if not array.size:
            if math.prod(filter(None, shape)) > _MAX_EMPTY:
                raise WireError("an oversized array")
        elif dtype.kind == "b":  # a byte other than 0 and 1 would be neither true nor false
            return array.view(np.uint8).astype(bool)
        elif dtype.kind == "U" and array.ravel().view(f"{dtype.str[0]}u4").max() > sys.maxunicode:
            raise WireError("text that is not Unicode")
        return array.copy()

    def _tagged(self, packed: list[Any], depth: int) -> Any:
        match packed:
            case ["float64", float(number)]:
                return np.float64(number)
            case ["other", parts]:
                return self.other(self._parts(parts, depth))
            case ["tuple", items]:
                return tuple(self._items(items, depth))
            case ["tuple", items, str(name), list(fields)]:
                return Record.of(self._items(items, depth), name, fields)
            case ["laid out", list(axes), ["array", *fields]]:
                return self._plain_array(*fields, axes=axes)
            case ["frozenset", items]:
                return frozenset(distinct_keys(self._items(items, depth)))
            case ["library", name, parts]:
                return self._library_value(name, self._parts(parts, depth))
            case ["argument", int(number), content]:  # so that `result is not data` can fail
                value = self._unpack(content, depth)
                source = self.sources.get(number)
                return source if type(source) is type(value) else value
        value = self._container(packed, depth)
        self.mutables.append((value, -1))
        return value

    def _library_value(self, name: str, parts: Parts) -> Any:
        value = _CODECS[name].put_together(parts)
        if type(value) is range:
            self._ranged += len(value)
            if self._ranged > _MAX_IN_RANGES:
                raise WireError("too long a range")
        elif _changes_in_place(value):
            self.mutables.append((value, -1))
        return value

    def _container(self, packed: list[Any], depth: int) -> Any:
        match packed:
            case ["list", items]:
                return self._items(items, depth)
            case ["list", items, repeats]:
                return with_repeats(self._items(items, depth), items, repeats)
            case ["numbers", "f8" | "i8" | "?" as code, int(length), as_numpy]:
                array = self._array(np.dtype(code), [length])
                self._listed += len(array)
                if self._listed > _MAX_LISTED:  # as Python numbers they take five times the room
                    return array
                return list(array) if as_numpy else array.tolist()
            case ["dict", keys, values, subclass]:
                keys = distinct_keys(self._items(keys, depth))
                pairs = zip(keys, self._items(values, depth), strict=True)
                return Bunch(pairs) if subclass else dict(pairs)
            case ["set", items]:
                return set(distinct_keys(self._items(items, depth)))
        raise WireError("an unknown kind of value")

    def _items(self, items: Any, depth: int) -> list[Any]:
        if type(items) is not list:
            raise WireError("a malformed container")
        return [self._unpack(item, depth) for item in items]

    def _parts(self, packed: Any, depth: int) -> Parts:
        before = len(self.mutables)
        parts = tuple(self._items(packed, depth))
        del self.mutables[before:]
        return parts
