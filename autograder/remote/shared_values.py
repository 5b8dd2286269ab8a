"""Values of which both sides hold a copy: noticing a change to one, and making it in the other."""

import operator
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from autograder.remote.codec import is_pandas, raw


class Shared:
    """Arrays and containers by the number that both sides know them by."""

    def __init__(self) -> None:
        self.entries: dict[int, list[Any]] = {}  # the value, and how it last was

    def add(self, number: int, value: Any, arrays: bytes = b"", position: int = 0) -> None:
        """An array that has just arrived is compared with its own frame, which saves a copy."""
        if isinstance(value, np.ndarray) and value.dtype.kind != "O":
            was: Any = (
                (value.shape, arrays, position) if arrays else (value.shape, value.tobytes(), 0)
            )
        else:
            was = value.copy() if is_pandas(value) else _members(value)
        self.entries[number] = [value, was]

    def changed(self) -> Iterator[tuple[int, Any]]:
        """Each that differs from how it last was. Forgets those that nothing else holds."""
        for number in reversed(list(self.entries)):  # containers before what they contain
            entry = self.entries[number]
            if _differs(*entry):
                self.add(number, entry[0])
                yield number, entry[0]
            elif sys.getrefcount(entry[0]) <= 2:
                del self.entries[number]

    def origin(self, array: np.ndarray) -> list[Any]:
        """If the array is one of these, or a view of one: its number, offset and strides."""
        for number, (value, _) in self.entries.items():
            if array is value or array.base is value:
                start = value.ctypes.data  # type: ignore[union-attr]
                return [number, array.ctypes.data - start, array.strides]
        return []


def _members(container: Any) -> list[Any]:
    if isinstance(container, dict):
        return [*container, *container.values()]
    return list(container.flat if isinstance(container, np.ndarray) else container)


def _differs(value: Any, was: Any) -> bool:
    if type(was) is tuple:
        shape, data, position = was
        return value.shape != shape or not data.startswith(raw(value), position)
    if type(was) is list:
        members = _members(value)
        return len(members) != len(was) or not all(map(operator.is_, members, was))
    return not value.equals(was)


def assign(target: Any, content: Any) -> None:
    """Give `target` this content, in place."""
    if isinstance(target, np.ndarray):
        if target.shape != content.shape:
            raise ValueError("another shape")
        np.copyto(target, content, casting="no")
    elif isinstance(target, list):
        target[:] = content
    elif is_pandas(target):
        target.__init__(content.copy())
    else:
        target.clear()
        (target.extend if hasattr(target, "extend") else target.update)(content)
