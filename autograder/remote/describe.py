"""Values in words and in brief, for a tired beginner."""

from itertools import islice
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np

from autograder.remote.pandas_codec import is_table
from autograder.remote.proxy import Method, is_proxy
from autograder.remote.torch_codec import as_array, is_tensor

_SHOWN = 12  # items of the outermost container
_SHOWN_INSIDE = 6
_MAX_DEPTH = 2
_MAX_TEXT = 80
_CONTAINERS = {tuple: "tuple", list: "list", dict: "dict", set: "set"}


def kind(value: Any) -> str:
    """Such as "an array of shape (2,)"."""
    if value is None:
        return "None"
    if type(value) is Method:
        return "a function"
    if is_proxy(value):
        return f"an object of class {type(value).__name__}"
    if is_tensor(value):
        return f"a tensor of shape {tuple(value.shape)}"
    if isinstance(value, np.ndarray) and value.ndim:
        return f"an array of shape {value.shape}"
    if isinstance(value, bool | np.bool_):
        return str(value)
    if isinstance(value, Number | np.ndarray):
        return "a single number"
    for base, name in _CONTAINERS.items():
        if isinstance(value, base):
            items = "1 item" if len(value) == 1 else f"{len(value)} items"  # type: ignore[arg-type]
            return f"a {name} of {items}"
    return "text" if isinstance(value, str) else f"an object of class {type(value).__name__}"


def brief(value: Any, depth: int = 0) -> str:
    """Like repr, but short and quick whatever the size. It asks the sandbox nothing."""
    if type(value) is Method:
        return f"<{value.__name__}>"
    if is_proxy(value):
        return f"<{type(value).__name__}>"
    if is_tensor(value):
        return _brief_array(as_array(value), "tensor", depth)
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and not value.ndim):
        value = value.item()
    if isinstance(value, np.ndarray):
        return _brief_array(value, "array", depth)
    if isinstance(value, list | tuple | set | frozenset | dict):
        return _brief_container(value, depth)
    if is_table(value):
        return f"<{type(value).__name__} of shape {value.shape}>"
    return _brief_single(value)


def _brief_array(array: np.ndarray, name: str, depth: int) -> str:
    if array.size <= _SHOWN and max(array.shape, default=0) <= _SHOWN:
        return f"{name}({brief(array.tolist(), depth - array.ndim + 1)})"
    start = ", ".join(brief(item, _MAX_DEPTH + 1) for item in array.flat[:4].tolist())
    return f"<{name} of shape {array.shape}: {start}, ...>"


def _brief_container(container: Any, depth: int) -> str:
    count = _SHOWN if depth < 1 else _SHOWN_INSIDE
    items = []
    for item in islice(container, count if depth <= _MAX_DEPTH else 0):
        if isinstance(container, dict):
            items.append(f"{brief(item, _MAX_DEPTH + 1)}: {brief(container[item], depth + 1)}")
        else:
            items.append(brief(item, depth + 1))
    if len(container) > len(items):
        items.append("...")
    if isinstance(container, list):
        return f"[{', '.join(items)}]"
    if isinstance(container, tuple):
        return f"({', '.join(items)})"
    return f"{{{', '.join(items)}}}"


def _brief_single(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.7g}"
    if isinstance(value, Number):
        parts = getattr(value, "numerator", 0), getattr(value, "denominator", 0)
        if max(part.bit_length() for part in parts) > 300:
            return "<a huge integer>" if isinstance(value, int) else "<a huge fraction>"
        return repr(value)[:100]
    if isinstance(value, str | bytes):
        return f"{value[:_MAX_TEXT]!r}..." if len(value) > _MAX_TEXT else repr(value)
    if value is None or isinstance(value, range):
        return repr(value)[:100]
    if isinstance(value, Path):
        return f"<{value.name}>"
    name = getattr(value, "__name__", None) if callable(value) else None
    return f"<{str(name or type(value).__name__).strip('<>')}>"
