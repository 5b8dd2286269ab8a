"""Tells whether a practice run of a check holds anything of its graded run.

What the seed does not reach is the same in both runs, and so is a graded input or answer.
"""

import math
from collections.abc import Iterator, Mapping
from numbers import Number
from typing import Any

import numpy as np

from autograder.checks.compare import as_numbers, is_close
from autograder.diagnosis.comparisons import holds_objects
from autograder.remote.call_log import Call
from autograder.remote.proxy import is_proxy

_MAX_SETTING = 20  # characters in a text such as "same", or "high bias"
_MAX_AXES = 4
_NEAR = 0.1  # a test may accept any answer this near to a fixed one


def passes_graded_data(practice: list[Call], graded: list[Call]) -> bool:
    """Whether any of the practice calls passes an array, list or text that a graded one does."""
    graded_data = _data_in(graded)
    for data in _data_in(practice):
        if not _can_compare(data) or any(_same(data, other) for other in graded_data):
            return True
    return False


def repeats_a_graded_call(practice: list[Call], graded: list[Call]) -> bool:
    """Whether a call has only the arguments of a graded one.

    Settings, such as a rate or a shape, may be the same. But then some other argument of the call
    must differ, or one that its object was given earlier.
    """
    varied: set[int] = set()  # the objects that were given something of the seed's
    for call in practice:
        twins = [other for other in graded if other.full_name == call.full_name]
        objects = [call.target, *(part for part in _arguments(call) if is_proxy(part))]
        is_new = not any(_same_arguments(call, twin) for twin in twins)
        if is_new or any(id(used) in varied for used in objects):
            touched = [*objects, *_parts(call.result)]
            varied.update(id(o) for o in touched if is_proxy(o) and o._handle)
        elif not _only_prepares(call):
            return True
    return False


def shares_a_part(practice: Any, graded: Any) -> bool:
    """Whether two results or expected values are alike, whole or in one of their parts."""
    if holds_objects(practice) or holds_objects(graded):
        return True
    pairs = zip(_parts(practice), _parts(graded), strict=False)
    return any(_same(one, other) for one, other in pairs)


def is_near(practice: Any, graded: Any) -> bool:
    """Whether two results are so close that a tolerant test could take one for the other."""
    if shares_a_part(practice, graded):
        return True
    pairs = zip(_parts(practice), _parts(graded), strict=False)
    return any(is_close(one, other, _NEAR, 0) for one, other in pairs)


def is_same(practice: Any, graded: Any) -> bool:
    """Whether two results are alike as a whole. None and objects are not answers."""
    if practice is None or holds_objects(practice) or holds_objects(graded):
        return False
    return _same(practice, graded)


def size_of_inputs(calls: list[Call]) -> int:
    """How many values the calls pass."""
    size = 0
    for part in (part for call in calls for part in _arguments(call)):
        if isinstance(part, list | tuple | set | str):
            size += len(part)
        elif hasattr(type(part), "shape"):
            size += math.prod(part.shape)
        else:
            size += 1
    return size


def _arguments(call: Call) -> list[Any]:
    return [part for value in (*call.arguments, *call.keywords.values()) for part in _parts(value)]


def _data_in(calls: list[Call]) -> list[Any]:
    return [part for call in calls for part in _arguments(call) if _is_data(part)]


def _parts(value: Any) -> Iterator[Any]:
    """The arrays, texts, numbers and objects in a value. A list of plain items is one array."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple) and not all(map(_is_plain_item, value)):
        for item in value:
            yield from _parts(item)
    else:
        yield value


def _is_plain_item(value: Any) -> bool:
    return value is None or isinstance(value, Number | np.generic | str | bytes)


def _is_data(value: Any) -> bool:
    """Whether it is more than a setting: one number, a word, a shape or a type."""
    if isinstance(value, str | bytes):
        return len(value) > _MAX_SETTING
    if isinstance(value, tuple) and len(value) <= _MAX_AXES:
        return not all(isinstance(item, int) and abs(item) < 10_000 for item in value)
    if isinstance(value, np.ndarray):
        return value.size > 0
    if isinstance(value, list | set | frozenset):
        return len(value) > 0
    return not (_is_plain_item(value) or is_proxy(value) or isinstance(value, type | np.dtype))


def _can_compare(value: Any) -> bool:
    """A file, or a function or object of the test's own, may give the code any data at all."""
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return True
    if isinstance(value, list | tuple | set | frozenset | range | str | bytes | np.ndarray):
        return True
    return as_numbers(value) is not None or hasattr(type(value), "to_numpy")


def _same(one: Any, other: Any) -> bool:
    if is_proxy(one) or is_proxy(other):
        return is_proxy(one) and is_proxy(other)
    if isinstance(one, np.random.Generator | np.random.RandomState):
        return type(one) is type(other) and _state(one) == _state(other)
    first, second = _as_array(one), _as_array(other)
    if first is None or second is None:
        return type(one) is type(other) and (one is other or repr(one) == repr(other))
    if first.shape != second.shape:
        return False
    alike = (first == second) | ((first != first) & (second != second))
    if first.ndim == 2 and len(first) > 3 and _is_measured(first[:, alike.all(axis=0)]):
        return True  # a table with some fixed columns
    return bool(alike.all()) or (2 * alike.sum() > alike.size and _is_measured(first[alike]))


def _as_array(value: Any) -> np.ndarray | None:
    if hasattr(type(value), "to_numpy"):
        return np.asarray(value.to_numpy())
    return value if isinstance(value, np.ndarray) else as_numbers(value)


def _is_measured(values: np.ndarray) -> bool:
    """False for labels, zeros and row numbers, which two runs may share by chance."""
    if values.dtype.kind in "biu":
        return False
    return any(
        isinstance(v, float) and v == v and v != round(v, 1) for v in values.ravel().tolist()
    )


def _state(generator: np.random.Generator | np.random.RandomState) -> str:
    if isinstance(generator, np.random.RandomState):
        return repr(generator.get_state()[1].tolist())  # type: ignore[index]
    return repr(generator.bit_generator.state)


def _same_arguments(call: Call, other: Call) -> bool:
    mine, theirs = _arguments(call), _arguments(other)
    return len(mine) == len(theirs) and all(map(_same, mine, theirs))


def _only_prepares(call: Call) -> bool:
    """Whether it makes or sets up an object, as `Dropout(0.5)` does, and gives no answer."""
    if is_proxy(call.result):
        return True
    return call.returned and call.result is None and bool(call.target._handle)
