"""numpy's scalars, dtypes, and arrays other than plain ones, as tuples of simpler values."""

import math
import re
import sys
from functools import lru_cache
from typing import Any

import numpy as np

from autograder.sandbox.wire import WireError

_DTYPE = re.compile(r"[<>|]([biufcUS][1-9][0-9]{0,5}|[Mm]8(\[[0-9]{0,3}[a-zA-Z]{1,2}\])?)")
_COPY_BELOW = 65536  # bytes


@lru_cache(maxsize=64)
def plain_dtype(text: str) -> np.dtype:
    """A dtype whose values are only bytes: it holds no pointer."""
    if not _DTYPE.fullmatch(text):
        raise WireError("an unknown kind of array")
    return np.dtype(text)


def raw(array: np.ndarray) -> Any:
    """The array's bytes. A large one's are not copied."""
    if array.nbytes < _COPY_BELOW:
        return array.tobytes()
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def order_of_axes(array: np.ndarray) -> list[int]:
    """From the slowest in memory to the fastest. Empty if that is the usual order, or is moot."""
    order = sorted(range(array.ndim), key=lambda axis: -abs(array.strides[axis]))
    return [] if 0 in array.strides or order == sorted(order) else order


def laid_out(array: np.ndarray, axes: list[int]) -> np.ndarray:
    """A copy with its axes in this order in memory. It owns its data, so views can be traced."""
    template = np.empty([array.shape[axis] for axis in axes], bool).transpose(np.argsort(axes))
    copy = np.empty_like(template, array.dtype)
    copy[...] = array
    return copy


def as_view(array: np.ndarray, source: Any, offset: int, strides: Any) -> np.ndarray:
    """The array as a view of `source`, if it was one on the other side.

    A test can then tell a copy of its array from the array itself.
    """
    if not (type(source) is np.ndarray and source.flags.forc and source.dtype == array.dtype):
        return array
    # numpy's own check misses a negative offset, an empty source, and strides that overflow.
    reach = [(side - 1) * stride for side, stride in zip(array.shape, strides, strict=True)]
    first = offset + sum(min(0, distance) for distance in reach)
    last = offset + sum(max(0, distance) for distance in reach)
    if not array.size or first < 0 or last + array.itemsize > source.nbytes:
        return source if not array.size and array.shape == source.shape else array
    view = np.ndarray(array.shape, array.dtype, source, offset, strides)
    if not np.array_equal(view, array):
        return array
    return source if (view.shape, view.strides) == (source.shape, source.strides) else view


def covers(kind: type) -> bool:
    return issubclass(kind, (np.generic, np.ndarray, np.dtype))


def take_apart(value: Any) -> tuple[Any, ...] | None:
    if isinstance(value, np.dtype):
        return "dtype", value.str
    if isinstance(value, np.ndarray):
        return _array_parts(value)
    if isinstance(value, np.str_):
        return "text", str(value)
    if isinstance(value, np.bytes_):
        return "text", bytes(value)
    if value.dtype.names:
        return "row", np.asarray(value)
    if value.dtype.kind in "OV":
        return None
    return "scalar", value.dtype.str, value.tobytes()


def _array_parts(value: np.ndarray) -> tuple[Any, ...]:
    plain = np.asarray(value)
    if "numpy.ma" in sys.modules and isinstance(value, np.ma.MaskedArray):
        return "masked", plain, np.ma.getmaskarray(value)
    if isinstance(value, np.matrix):
        return "matrix", plain
    if type(value) is not np.ndarray:
        return "subclass", plain
    if names := plain.dtype.names:
        return "fields", list(names), [plain[name] for name in names]
    return "objects", plain.shape, plain.ravel().tolist()


def put_together(parts: Any) -> Any:
    match parts:
        case ("scalar", code, bytes(data)) if plain_dtype(code).kind not in "US":
            if code == "|b1":
                return np.bool_(data[0])
            return np.frombuffer(data, plain_dtype(code), 1)[0]
        case ("text", str(text)):
            return np.str_(text)
        case ("text", bytes(data)):
            return np.bytes_(data)
        case ("dtype", code):
            return np.dtype(object) if code == "|O" else plain_dtype(code)
        case ("row", np.ndarray() as row):
            return row[()]
    return _array_from(parts)


def _array_from(parts: Any) -> np.ndarray:
    match parts:
        case ("subclass", np.ndarray() as plain):
            return plain
        case ("masked", np.ndarray() as plain, np.ndarray() as mask):
            return np.ma.MaskedArray(plain, mask)
        case ("matrix", np.ndarray() as plain):
            return plain.view(np.matrix)
        case ("fields", list(names), list(columns)):
            return np.rec.fromarrays(columns, names=names).view(np.ndarray)  # type: ignore[call-overload]
        case ("objects", tuple(shape), items) if type(items) in (list, np.ndarray):
            if math.prod(filter(None, map(int, shape[:65]))) > max(len(items), 2**20):
                raise WireError("an impossible shape")
            return np.fromiter(items, object, len(items)).reshape(shape)
    raise ValueError("not a numpy value")
