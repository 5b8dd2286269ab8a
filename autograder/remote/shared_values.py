"""Values of which both sides hold a copy: noticing a change to one, and making it in the other."""

import hashlib
import operator
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograder.remote.numpy_codec import raw
from autograder.remote.pandas_codec import is_table
from autograder.remote.scipy_codec import is_sparse

RESULTS_WATCHED = 4  # or a training loop would keep, and compare, all that a layer ever cached
LARGE = 16 * 2**20  # bytes, above which a copy to compare with would take too much memory


@dataclass(slots=True)
class _Bytes:
    """How an array of numbers was: its shape, and where its bytes are."""

    shape: tuple[int, ...]
    data: bytes
    position: int


@dataclass(slots=True)
class _Digest:
    """How a large array of numbers was."""

    shape: tuple[int, ...]
    sha256: bytes

    @classmethod
    def of(cls, array: np.ndarray) -> "_Digest":
        return cls(array.shape, hashlib.sha256(raw(np.asarray(array))).digest())


def snapshot(value: Any) -> Any:
    """How an array, a table or a container is now. A container's members have their own."""
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        if value.nbytes > LARGE:
            return _Digest.of(value)
        return _Bytes(value.shape, np.asarray(value).tobytes(), 0)
    if is_sparse(value):
        return _entries(value)
    return value.copy() if is_table(value) else _members(value)


def differs(value: Any, was: Any) -> bool:
    """Whether the value has changed since this snapshot."""
    if type(was) is _Bytes:
        now = raw(value if type(value) is np.ndarray else np.asarray(value))
        return value.shape != was.shape or not was.data.startswith(now, was.position)
    if type(was) is _Digest:
        return _Digest.of(value) != was
    if type(was) is list:
        members = _members(value)
        return len(members) != len(was) or not all(map(operator.is_, members, was))
    if type(was) is tuple:
        return _entries(value) != was
    return not value.equals(was) or _names(value) != _names(was)


def _names(table: Any) -> list[Any]:
    """What `equals` leaves out."""
    return [table.name if table.ndim == 1 else None, *(list(axis.names) for axis in table.axes)]


def _entries(matrix: Any) -> tuple[Any, ...]:
    entries = matrix.tocoo()
    return matrix.shape, *(part.tobytes() for part in (entries.data, entries.row, entries.col))


def _members(container: Any) -> list[Any]:
    if hasattr(container, "values"):
        return [*container, *container.values()]
    return list(container.flat if isinstance(container, np.ndarray) else container)


def assign(target: Any, content: Any) -> None:
    """Give `target` this content, in place."""
    if isinstance(target, np.ndarray):
        if not isinstance(content, np.ndarray) or target.shape != content.shape:
            raise ValueError("another shape")
        np.copyto(target, content, casting="no")
    elif isinstance(target, list):
        target[:] = content
    elif is_table(target):
        if not is_table(content):
            raise TypeError("not a table")
        target.__init__(content.copy())
    elif is_sparse(target):
        if not is_sparse(content):
            raise TypeError("not a sparse matrix")
        vars(target).update(vars(type(target)(content, copy=True)))
    else:
        target.clear()
        fill = target.extend if hasattr(target, "extend") else target.update
        fill(content)


@dataclass(slots=True)
class _Entry:
    """A shared value, and a snapshot of it by which a change is noticed."""

    value: Any
    was: Any


class Shared:
    """Arrays and containers, by the number that both sides know them by."""

    def __init__(self) -> None:
        self.entries: dict[int, _Entry] = {}

    def add(self, number: int, value: Any, arrays: bytes = b"", position: int = -1) -> None:
        """An array that has just arrived in a small frame is compared with that, to save a copy."""
        if position < 0 or len(arrays) > LARGE:
            was = snapshot(value)
        else:
            was = _Bytes(value.shape, arrays, position)
        self.entries[number] = _Entry(value, was)

    def changed(self) -> list[tuple[int, Any]]:
        """Each that differs from how it last was. Forgets those that nothing else holds."""
        changed = []
        for number in reversed(list(self.entries)):  # containers before what they contain
            entry = self.entries[number]
            if differs(entry.value, entry.was):
                entry.was = snapshot(entry.value)
                changed.append((number, entry.value))
            elif sys.getrefcount(entry.value) <= 2:  # the entry, and the argument here
                del self.entries[number]
        return changed

    def numbers(self) -> dict[int, int]:
        """Each value's number, by its id."""
        return {id(entry.value): number for number, entry in self.entries.items()}
