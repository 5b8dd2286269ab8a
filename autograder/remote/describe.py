"""Values in words and in brief, for a tired beginner."""

from collections.abc import Mapping
from itertools import islice
from numbers import Number
from pathlib import Path
from typing import Any

import numpy as np

_SHOWN = 12


def kind(value: Any) -> str:
    if value is None:
        return "None"
    if isinstance(value, np.ndarray) and value.ndim:
        return f"an array of shape {value.shape}"
    if isinstance(value, bool | np.bool_):
        return str(value)
    if isinstance(value, Number | np.ndarray):
        return "a single number"
    for base, name in ((tuple, "tuple"), (list, "list"), (Mapping, "dict"), (set, "set")):
        if isinstance(value, base):
            return f"a {name} of {len(value)} item{'s' * (len(value) != 1)}"
    if isinstance(value, str):
        return "text"
    return f"an object of class {getattr(value, '_class_name', type(value).__name__)}"


def brief(value: Any, depth: int = 0) -> str:
    """Like repr, but short and quick whatever the size."""
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and not value.ndim):
        value = value.item()
    if isinstance(value, float):
        return f"{value:.7g}"
    if isinstance(value, np.ndarray):
        if value.size <= _SHOWN and max(value.shape) <= _SHOWN:
            return f"array({brief(value.tolist(), depth - value.ndim + 1)})"
        start = ", ".join(brief(item, 3) for item in value.flat[:4].tolist())
        return f"<array of shape {value.shape}: {start}, ...>"
    if isinstance(value, list | tuple | set | frozenset | dict):
        ends = "[]" if isinstance(value, list) else "()" if isinstance(value, tuple) else "{}"
        items = [
            f"{brief(item, 3)}: {brief(value[item], depth + 1)}"
            if isinstance(value, dict)
            else brief(item, depth + 1)
            for item in islice(value, 0 if depth > 2 else _SHOWN if depth < 1 else 6)
        ]
        return ends[0] + ", ".join(items + ["..."] * (len(value) > len(items))) + ends[1]
    if isinstance(value, int) and value.bit_length() > 300:
        return "<a huge integer>"
    if isinstance(value, str | bytes):
        return repr(value[:80]) + "..." * (len(value) > 80)
    if value is None or isinstance(value, Number):
        return repr(value)
    if hasattr(type(value), "columns"):
        return f"<DataFrame of shape {value.shape}>"
    name = getattr(value, "_class_name", None) or getattr(value, "__name__", None)
    name = value.name if isinstance(value, Path) else name
    return f"<{(name or type(value).__name__).strip('<>')}>"
