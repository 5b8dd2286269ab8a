"""`assert_close`: kind, then shape, then values."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from autograder.remote.codec import is_pandas, is_sparse
from autograder.remote.describe import brief, kind
from autograder.remote.proxy import Proxy

RTOL = 1e-6
_USUAL = {np.ndarray, tuple, list, dict, float, int, np.float64}
_CHUNK = 2**15
_NUMBER = (float, int, complex, np.number, np.bool_)
_SEQUENCE = (list, tuple, range, np.ndarray)


class Mismatch(AssertionError):
    """`actual` and `expected` are the innermost parts that differ; `whole` is what was compared."""

    def __init__(self, actual: Any, expected: Any, problem: str) -> None:
        self.actual, self.expected, self.problem = actual, expected, problem
        self.path, self.what = "", ""
        self.whole: tuple[Any, Any] = actual, expected
        self.tolerance = RTOL, 0.0

    def __str__(self) -> str:
        if self.path:
            return f"Item {self.path} of {self.what or 'the result'} {self.problem}"
        subject = re.sub(
            "^(?=the |your |an? )(.)", lambda m: m[1].upper(), self.what or "the result"
        )
        return f"{subject} {self.problem}"


def assert_close(
    actual: Any, expected: Any, *, rtol: float = RTOL, atol: float = 1e-9, what: str = ""
) -> None:
    """Fail unless `actual` has the kind, the shape and the values of `expected`.

    Nested values are walked. Lists, tuples, arrays and generators of the same values are alike,
    as are Python and numpy numbers. Numbers pass within `atol + rtol * abs(expected)`, NaN never
    does, and nothing is broadcast. `what` names the quantity in the failure's text.
    """
    __tracebackhide__ = True
    actual, expected, rtol, atol = _listed(actual), _listed(expected), float(rtol), float(atol)
    try:
        _compare(actual, expected, rtol, atol)
    except Mismatch as mismatch:
        mismatch.what, mismatch.whole, mismatch.tolerance = what, (actual, expected), (rtol, atol)
        raise mismatch.with_traceback(None) from None


def is_close(actual: Any, expected: Any, rtol: float = RTOL, atol: float = 1e-9) -> bool:
    try:
        _compare(actual, expected, rtol, atol)
    except Mismatch:
        return False
    return True


def as_numbers(value: Any) -> np.ndarray | None:
    """The value as an array, if it is a number or a rectangular nest of numbers."""
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        return value if value.dtype.kind in "biufc" else None
    if not _all_numbers(value):
        return None
    try:
        array = np.asarray(value.tolist() if isinstance(value, np.ndarray) else value)
        return array.astype(float) if array.dtype.kind == "O" else array
    except (ValueError, TypeError, OverflowError):
        return None


def _all_numbers(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "biufc" or (
            value.dtype == object and _all_numbers(value.tolist())
        )
    if isinstance(value, _SEQUENCE):
        return all(issubclass(t, _NUMBER) for t in set(map(type, value))) or all(
            map(_all_numbers, value)
        )
    return isinstance(value, _NUMBER)


def _listed(value: Any) -> Any:
    return list(value) if type(value) is not np.ndarray and isinstance(value, Iterator) else value


def _wrong_kind(actual: Any, expected: Any) -> Mismatch:
    return Mismatch(actual, expected, f"is {kind(actual)}, but should be {kind(expected)}.")


def _compare(actual: Any, expected: Any, rtol: float, atol: float) -> None:
    if isinstance(expected, float) and isinstance(actual, float):
        if abs(actual - expected) <= atol + rtol * abs(expected) < np.inf:
            return None
    elif type(expected) is int and type(actual) is int:
        if actual == expected:
            return None
        if expected.bit_length() > 52:
            raise _differs(actual, expected)
    actual, expected = _listed(actual), _listed(expected)
    if type(expected) not in _USUAL:
        actual, expected = _as_plain_data(actual, expected)
    if is_pandas(expected):
        return _compare_tables(actual, expected, rtol, atol)
    if is_pandas(actual) or hasattr(type(actual), "to_numpy"):
        actual = actual.to_numpy()
    if hasattr(type(expected), "to_numpy"):
        expected = expected.to_numpy()
    parts = (np.ndarray, tuple, list) if isinstance(expected, tuple) else np.ndarray
    several = isinstance(expected, list | tuple) and any(isinstance(e, parts) for e in expected[:9])
    wanted = None if several else as_numbers(expected)
    if wanted is not None and (got := as_numbers(actual)) is not None:
        if (got.ndim == 0) != (wanted.ndim == 0):
            raise _wrong_kind(actual, expected)
        return _compare_numbers(got, wanted, rtol, atol)
    if isinstance(expected, np.ndarray) and not expected.ndim:
        expected = expected.item()
    if isinstance(expected, _SEQUENCE):
        if not isinstance(actual, _SEQUENCE) or getattr(actual, "ndim", 1) == 0:
            raise _wrong_kind(actual, expected)
        if len(actual) != len(expected):
            problem = f"has {len(actual)} items, but should have {len(expected)}."
            raise Mismatch(actual, expected, problem)
        return _compare_items(actual, expected, range(len(expected)), rtol, atol)
    if isinstance(expected, Mapping):
        if not isinstance(actual, Mapping):
            raise _wrong_kind(actual, expected)
        if actual.keys() != expected.keys():
            problem = (
                f"has the keys {brief(list(actual))}, but should have {brief(list(expected))}."
            )
            raise Mismatch(actual, expected, problem)
        return _compare_items(actual, expected, expected, rtol, atol)
    alike = next((k for k in (str, set | frozenset) if isinstance(expected, k)), type(expected))
    if wanted is not None or not isinstance(actual, alike):
        raise _wrong_kind(actual, expected)
    if actual != expected:
        raise _differs(actual, expected)
    return None


def _as_plain_data(actual: Any, expected: Any) -> tuple[Any, Any]:
    """Two dataclasses as dicts; two sparse matrices as their entries, where either has one."""
    if isinstance(expected, Proxy):
        if not expected._dataclass_fields:
            raise Mismatch(actual, expected, "is an object, not data: compare its attributes.")
        if not isinstance(actual, Proxy):
            raise _wrong_kind(actual, expected)
        names = expected._dataclass_fields
        return {n: getattr(actual, n) for n in names}, {n: getattr(expected, n) for n in names}
    if is_sparse(expected):
        if not is_sparse(actual) or actual.shape != expected.shape:
            problem = f"should be a sparse matrix of shape {expected.shape}."
            raise Mismatch(actual, expected, problem)
        places = (abs(actual) + abs(expected)).nonzero()
        if not places[0].size:
            return 0, 0
        return np.ravel(actual.tocsr()[places]), np.ravel(expected.tocsr()[places])
    return actual, expected


def _differs(actual: Any, expected: Any) -> Mismatch:
    return Mismatch(actual, expected, f"is {brief(actual)}, but should be {brief(expected)}.")


def _compare_items(actual: Any, expected: Any, keys: Any, rtol: float, atol: float) -> None:
    for key in keys:
        try:
            _compare(actual[key], expected[key], rtol, atol)
        except Mismatch as mismatch:
            mismatch.path = f"[{key!r}]{mismatch.path}"
            raise


def _compare_numbers(actual: np.ndarray, expected: np.ndarray, rtol: float, atol: float) -> None:
    if actual.shape != expected.shape:
        problem = f"has shape {actual.shape}, but should have shape {expected.shape}."
        raise Mismatch(actual, expected, problem)
    good = actual == expected
    if np.count_nonzero(good) == good.size:
        return
    if rtol == RTOL and actual.dtype.kind in "iu" and expected.dtype.kind in "iu":
        rtol = 0  # a count of ten million is not "close" to one more
    good, got, wanted = np.ravel(good), actual.ravel(), expected.ravel()
    with np.errstate(all="ignore"):
        for start in range(0, good.size, _CHUNK):  # or a large array would be copied five times
            part = slice(start, start + _CHUNK)
            target = wanted[part] + 0.0
            near = np.abs(got[part] - target) <= atol + rtol * np.abs(target)
            good[part] |= near & np.isfinite(target)
    wrong = good.size - np.count_nonzero(good)
    if not wrong:
        return
    if not actual.ndim:
        raise _differs(actual, expected)
    first = np.unravel_index(good.argmin(), actual.shape)
    raise Mismatch(
        actual,
        expected,
        f"has the right shape, but {wrong} of its {good.size} values "
        f"{'is' if wrong == 1 else 'are'} wrong. At [{', '.join(map(str, first))}] it has "
        f"{brief(actual[first])}, but should have {brief(expected[first])}.",
    )


def _compare_tables(actual: Any, expected: Any, rtol: float, atol: float) -> None:
    """Labels, then values. A missing value must be missing in both."""
    if expected.ndim == 1 and isinstance(actual, _SEQUENCE):
        return _compare(actual, expected.to_numpy(), rtol, atol)
    if not is_pandas(actual) or actual.ndim != expected.ndim:
        raise _wrong_kind(actual, expected)
    if actual.shape != expected.shape:
        problem = f"has shape {actual.shape}, but should have shape {expected.shape}."
        raise Mismatch(actual, expected, problem)
    for name, got, wanted in zip(("index", "columns"), actual.axes, expected.axes, strict=False):
        if not got.equals(wanted):
            problem = f"has the {name} {brief(list(got))}, but should have {brief(list(wanted))}."
            raise Mismatch(actual, expected, problem)
    if expected.ndim == 2:
        got, wanted = ({(n, c): t.iloc[:, n] for n, c in enumerate(t)} for t in (actual, expected))
        for key in wanted:
            _compare_items({key[1]: got[key]}, {key[1]: wanted[key]}, [key[1]], rtol, atol)
        return None
    missing = expected.isna().to_numpy()
    if (actual.isna().to_numpy() != missing).any():
        raise Mismatch(actual, expected, "has missing values in the wrong places.")
    return _compare(actual[~missing].tolist(), expected[~missing].tolist(), rtol, atol)
