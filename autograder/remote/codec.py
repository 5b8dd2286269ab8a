"""The closed set of values that cross the boundary as data. Anything else travels as a handle.

None, booleans, floats, text, bytes and small integers stand for themselves. The rest are lists
that begin with a tag. Subclasses arrive as their plain base, so no method of theirs comes along.
"""

import datetime
import math
import numbers
import re
import sys
from collections import deque
from collections.abc import Callable, ItemsView, KeysView, Mapping, ValuesView
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np

from autograder.remote.pandas_codec import put_together, take_apart
from autograder.sandbox.wire import WireError

MAX_DEPTH = 64
MAX_ELEMENTS = 2**31
_MAX_INTEGER_BYTES = 100_000
_MAX_COLLISIONS = 1000
_MAX_LISTED = 2_000_000
_LONG = 64  # longer lists of numbers travel as raw bytes

_PLAIN = {type(None), bool, float, bytes}
_NUMBERS = {float: "f8", int: "i8", bool: "?", np.float64: "f8", np.int64: "i8"}
_DTYPE = re.compile(r"[<>|]([biufcUS][0-9]{1,6}|[Mm]8(\[[0-9]{0,3}[a-zA-Z]{1,2}\])?)")
_SPARSE, _MAX_SPARSE_SIDE = re.compile(r"(csr|csc|coo|lil|dok|dia|bsr)_(array|matrix)"), 10**7
_TIMES: dict[str, Any] = {"datetime": datetime.datetime, "date": datetime.date}


class Record(tuple[Any, ...]):
    """A named tuple from the other side."""

    _fields: tuple[str, ...] = ()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._fields:
            raise AttributeError(name)
        return self[self._fields.index(name)]

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=False))


class Bunch(dict[Any, Any]):
    """A subclass of dict from the other side, such as scipy's OptimizeResult."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self:
            raise AttributeError(name)
        return self[name]


def raw(array: np.ndarray) -> Any:
    if array.nbytes < 65536:
        return array.tobytes()
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def is_pandas(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame | pandas.Series)


def is_sparse(value: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(value) and value.ndim == 2


class Packer:
    """Packs the values of one frame. `other` is asked for whatever is not data."""

    def __init__(self, other: Callable[[Any], list[Any]]) -> None:
        self.other = other
        self.origin: Callable[[np.ndarray], list[Any]] | None = None  # says what an array views
        self.buffers: list[Any] = []
        self.mutables: list[Any] = []  # in the order in which Unpacker lists their copies

    def pack(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind in _PLAIN or (kind is int and -(2**63) <= value < 2**63):
            return value
        if kind is np.ndarray and value.dtype.kind not in "OVT":
            self.buffers.append(raw(value))
            self.mutables.append(value)
            origin = self.origin(value) if self.origin else ()
            return ["array", value.dtype.str, value.shape, value.flags.writeable, *origin]
        if kind is np.float64:
            return ["float64", float(value)]
        if depth > MAX_DEPTH:
            raise WireError(f"a value that contains itself or is nested over {MAX_DEPTH} deep")
        packed = self._pack_other(value, depth + 1)
        if type(packed) is list and packed[0] in _MUTABLE:
            self.mutables.append(value)
        return packed

    def _items(self, items: Any, depth: int) -> list[Any]:
        return [self.pack(item, depth) for item in items]

    def _pack_other(self, value: Any, depth: int) -> Any:
        if isinstance(value, tuple):
            fields = getattr(value, "_fields", None)
            return ["tuple", self._items(value, depth), fields and [str(f) for f in fields]]
        if isinstance(value, list | deque | range | KeysView | ValuesView | ItemsView):
            kinds = set(map(type, value)) if len(value) > _LONG else set()
            if len(kinds) == 1 and (kind := kinds.pop()) in _NUMBERS:
                try:
                    self.buffers.append(raw(np.array(list(value), _NUMBERS[kind])))
                    return ["numbers", _NUMBERS[kind], len(value), issubclass(kind, np.generic)]
                except OverflowError:
                    pass
            return ["list", self._items(value, depth)]
        if isinstance(value, np.generic) and value.dtype.kind not in "OVUS":
            return ["scalar", value.dtype.str, value.tobytes()]
        if isinstance(value, str):
            return value.encode("utf-8", "replace").decode("utf-8")
        if isinstance(value, Mapping):
            keys, values = self._items(value.keys(), depth), self._items(value.values(), depth)
            return ["dict", keys, values, type(value) is not dict]
        if isinstance(value, np.ndarray):
            plain = np.asarray(value)
            if type(value) is not np.ndarray:
                return self.pack(plain, depth)
            if names := plain.dtype.names:
                return ["fields", names, [self.pack(plain[name], depth) for name in names]]
            return ["objects", plain.shape, self._items(plain.ravel().tolist(), depth)]
        if isinstance(value, set | frozenset):
            return ["set" if isinstance(value, set) else "frozenset", self._items(value, depth)]
        if isinstance(value, int):
            return ["int", int.to_bytes(value, int.bit_length(value) // 8 + 1, signed=True)]
        if isinstance(value, numbers.Real | Decimal):
            return float(value)
        if isinstance(value, complex):
            return ["complex", value.real, value.imag]
        if isinstance(value, bytes | bytearray):
            return bytes(value)
        if isinstance(value, slice):
            return ["slice", self._items((value.start, value.stop, value.step), depth)]
        if isinstance(value, np.dtype):
            return ["dtype", value.str]
        if "pandas" in sys.modules and (parts := take_apart(value)):
            return ["table" if is_pandas(value) else "pandas", self._parts(parts, depth)]
        if is_sparse(value):
            entries, family = value.tocoo(), "matrix" if hasattr(value, "getH") else "array"
            parts = entries.data, entries.row, entries.col
            return ["sparse", f"{value.format}_{family}", value.shape, self._parts(parts, depth)]
        if isinstance(value, datetime.timedelta):
            return ["timedelta", value.days, value.seconds, value.microseconds]
        if isinstance(value, datetime.date):
            kind_name = "datetime" if isinstance(value, datetime.datetime) else "date"
            return ["time", kind_name, value.isoformat()]
        return self.other(value)

    def _parts(self, parts: tuple[Any, ...], depth: int) -> Any:
        inner = Packer(self.other)  # the parts are not arguments in their own right
        inner.buffers = self.buffers
        return inner.pack(parts, depth)


_MUTABLE = {"list", "numbers", "dict", "set", "objects", "table"}


@lru_cache(maxsize=64)
def _dtype(text: str) -> np.dtype:
    if not _DTYPE.fullmatch(text):
        raise WireError("an unknown kind of array")
    return np.dtype(text)


def _as_view(array: np.ndarray, source: Any, offset: int, strides: list[int]) -> np.ndarray:
    """So that a test can tell a copy of its array from the array itself."""
    if not (
        type(source) is np.ndarray and source.flags.c_contiguous and source.dtype == array.dtype
    ):
        return array
    view = np.ndarray(array.shape, array.dtype, source, offset, strides)  # numpy checks the bounds
    if not np.array_equal(view, array):
        return array
    return source if (view.shape, view.strides) == (source.shape, source.strides) else view


class Unpacker:
    """Unpacks the values of one frame. `other` is asked for each tag that is not data."""

    def __init__(self, arrays: bytes, other: Callable[[list[Any]], Any]) -> None:
        self.arrays, self.other, self.position, self._listed = arrays, other, 0, 0
        self.sources: Mapping[int, Any] = {}  # this side's copies, which an array may be a view of
        self.mutables: list[tuple[Any, int]] = []  # each with its place in `arrays`, or -1

    def unpack(self, packed: Any) -> Any:
        try:
            return self._unpack(packed, 0)
        except WireError:
            raise
        except Exception as error:  # whatever a hostile frame provokes
            raise WireError("a malformed value") from error

    def _array(self, dtype: np.dtype, shape: list[int]) -> np.ndarray:
        if len(shape) > 64 or not all(type(n) is int and n >= 0 for n in shape):
            raise WireError("an impossible shape")
        count = math.prod(shape)
        if not count and math.prod(filter(None, shape)) > 2**20 or count > MAX_ELEMENTS:
            raise WireError("an oversized array")
        array = np.frombuffer(self.arrays, dtype, count, self.position)
        self.position += array.nbytes
        if dtype.kind == "U" and count and array.view(f"{dtype.str[0]}u4").max() > sys.maxunicode:
            raise WireError("text that is not Unicode")
        return (array.view(np.uint8) != 0 if dtype.kind == "b" else array).reshape(shape).copy()

    def _unpack(self, packed: Any, depth: int) -> Any:
        kind = type(packed)
        if kind is not list:
            if kind in _PLAIN or kind is int or kind is str:
                return packed
            raise WireError("an unknown kind of value")
        tag = packed[0]
        if tag == "array":
            position = self.position
            array = self._array(_dtype(packed[1]), packed[2])
            if len(packed) > 4:
                array = _as_view(array, self.sources.get(packed[4]), *packed[5:])
            elif not packed[3]:
                array.flags.writeable = False
            self.mutables.append((array, position))
            return array
        if depth > MAX_DEPTH:
            raise WireError("a value that is nested too deeply")
        value = self._unpack_other(packed, depth + 1)
        if tag in _MUTABLE:
            self.mutables.append((value, -1))
        return value

    def _items(self, items: Any, depth: int) -> list[Any]:
        if type(items) is not list:
            raise WireError("a malformed container")
        return [self._unpack(item, depth) for item in items]

    def _keys(self, items: Any, depth: int) -> list[Any]:
        keys = self._items(items, depth)
        if len(keys) - len(set(map(hash, keys))) > _MAX_COLLISIONS + len(keys) // 100:
            raise WireError("keys chosen to collide")
        return keys

    def _unpack_other(self, packed: list[Any], depth: int) -> Any:
        match packed:
            case ["float64", float(number)]:
                return np.float64(number)
            case ["tuple", items, fields]:
                if not fields:
                    return tuple(self._items(items, depth))
                record = Record(self._items(items, depth))
                record._fields = tuple(map(str, fields))
                return record
            case ["list", items]:
                return self._items(items, depth)
            case ["numbers", "f8" | "i8" | "?" as code, length, as_numpy]:
                array = self._array(np.dtype(code), [length])
                self._listed += length
                if self._listed > _MAX_LISTED:  # as Python numbers they take five times the room
                    return array
                return list(array) if as_numpy else array.tolist()
            case ["scalar", code, bytes(data)] if _dtype(code).kind not in "US":
                return np.frombuffer(data, _dtype(code), 1)[0]
            case ["dict", keys, values, subclass]:
                pairs = zip(self._keys(keys, depth), self._items(values, depth), strict=True)
                return (Bunch if subclass else dict)(pairs)
            case ["objects", shape, items]:
                items = self._items(items, depth)
                if math.prod(filter(None, map(int, shape[:65]))) > max(len(items), 2**20):
                    raise WireError("an impossible shape")
                return np.fromiter(items, object, len(items)).reshape(shape)
            case ["fields", list(names), columns]:
                columns = self._items(columns, depth)
                return np.rec.fromarrays(columns, names=names).view(np.ndarray)  # type: ignore[call-overload]
            case ["set" | "frozenset" as tag, items]:
                return (set if tag == "set" else frozenset)(self._keys(items, depth))
            case ["int", bytes(data)] if len(data) <= _MAX_INTEGER_BYTES:
                return int.from_bytes(data, signed=True)
            case ["complex", float(real), float(imaginary)]:
                return complex(real, imaginary)
            case ["slice", items]:
                return slice(*self._items(items, depth))
            case ["dtype", code]:
                return np.dtype(object) if code == "|O" else _dtype(code)
            case ["timedelta", days, seconds, microseconds]:
                return datetime.timedelta(days, seconds, microseconds)
            case ["time", name, text]:
                return _TIMES[name].fromisoformat(text)
            case ["table" | "pandas", parts]:
                return put_together(self._parts(parts, depth))
            case ["sparse", str(kind), [rows, columns], parts] if _SPARSE.fullmatch(kind):
                import scipy.sparse

                if max(rows, columns) > _MAX_SPARSE_SIDE:
                    raise WireError("an oversized array")
                data, *places = self._parts(parts, depth)
                entries = scipy.sparse.coo_array((data, tuple(places)), (rows, columns))
                return getattr(scipy.sparse, kind)(entries)
        return self.other(packed)

    def _parts(self, packed: Any, depth: int) -> Any:
        before = len(self.mutables)
        parts = self._unpack(packed, depth)
        del self.mutables[before:]
        return parts
