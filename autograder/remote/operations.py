"""What one side can ask of an object on the other side, and how that side does it."""

import copy
import inspect
import operator
from typing import Any

import numpy as np

from autograder.remote.names import lineage_of

_BINARY = "add sub mul matmul truediv floordiv mod pow and or xor lshift rshift"
_COMPARING = "eq ne lt le gt ge contains"
_OTHER = """
    call len iter next reversed getitem setitem delitem neg pos abs invert bool float int index
    round hash str repr format array enter exit
"""

# These would let an object decide a comparison, or show it the expected value. A check may use
# one on the student's objects only if it needed it on the reference's.
GUARDED_OPERATORS = frozenset(
    [f"__{side}{name}__" for name in _BINARY.split() for side in ("", "r", "i")]
    + [f"__{name}__" for name in _COMPARING.split()]
)
# So would these methods of arrays, frames, tensors, sets and text, on an object that only
# pretends to be one.
GUARDED_METHODS = frozenset(
    """
    equals equal allclose isclose compare eq ne lt le gt ge isin between sub subtract add div dist
    issubset issuperset isdisjoint difference symmetric_difference startswith endswith
    type_as view_as reshape_as expand_as reindex_like align corr dot
    """.split()  # noqa: SIM905
)
SPECIAL_METHODS = GUARDED_OPERATORS | {f"__{name}__" for name in _OTHER.split()}


def _signature(function: Any) -> list[tuple[Any, ...]]:
    parameters = []
    for parameter in inspect.signature(function).parameters.values():
        default = () if parameter.default is parameter.empty else (parameter.default,)
        parameters.append((parameter.name, int(parameter.kind), *default))
    return parameters


def _exit(manager: Any, error: BaseException | None) -> bool:
    kind = None if error is None else type(error)
    return bool(type(manager).__exit__(manager, kind, error, None))


def _array(value: Any) -> np.ndarray:
    return np.asarray(value)


_FUNCTIONS: dict[str, Any] = {
    "__len__": len, "__iter__": iter, "__next__": next, "__reversed__": reversed, "__bool__": bool,
    "__float__": float, "__int__": int, "__round__": round, "__hash__": hash, "__str__": str,
    "__repr__": repr, "__format__": format, "__dir__": dir, "__array__": _array, "__exit__": _exit,
    "__copy__": copy.copy, "__deepcopy__": copy.deepcopy, "__contains__": operator.contains,
    "signature": _signature, "lineage": lineage_of,
    "is_class_of": lambda kind, value: isinstance(value, kind),
    "is_base_of": lambda kind, other: issubclass(other, kind),
}  # fmt: skip


def perform(
    operation: str, target: Any, name: str, arguments: list[Any], keywords: dict[str, Any]
) -> Any:
    """Do what a Request asks. "set" and "delete" are left to each side, which must undo them."""
    if operation == "call":
        function = getattr(target, name) if name else target
        return function(*arguments, **keywords)
    if operation == "get":
        return getattr(target, name)
    if operation in _FUNCTIONS:
        return _FUNCTIONS[operation](target, *arguments)
    if operation in SPECIAL_METHODS:
        return getattr(type(target), operation)(target, *arguments)
    raise TypeError(f"{operation} is not an operation")
