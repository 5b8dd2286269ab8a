"""`assert_close`: kind, then shape, then values."""

import re
from collections import deque
from collections.abc import ItemsView, Iterator, KeysView, Mapping, ValuesView
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from autograder.checks.compare_order import first_unpaired
from autograder.remote.describe import brief, kind
from autograder.remote.pandas_codec import is_table
from autograder.remote.proxy import is_proxy
from autograder.remote.scipy_codec import is_sparse
from autograder.remote.torch_codec import as_array, is_tensor

RTOL = 1e-6
ATOL = 1e-9
# For a tensor of fewer bits, where two right methods differ by more than the above.
_TENSOR_TOLERANCES = {4: (1e-4, 1e-5), 2: (2e-2, 1e-3)}  # by the bytes in a number
_USUAL = {np.ndarray, tuple, list, dict, float, int, np.float64}
_CHUNK = 2**15
_NUMBER = (float, int, complex, np.number, np.bool_, Fraction, Decimal)
_SEQUENCE = (list, tuple, range, np.ndarray)
_LISTED = (Iterator, deque, KeysView, ValuesView, ItemsView)


class Mismatch(AssertionError):
    """The failure of `assert_close`.

    `actual` and `expected` are the innermost parts that differ; `whole` is what was compared.
    """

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
    actual: Any,
    expected: Any,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    what: str = "",
    ignore_index: bool = False,
    ignore_order: bool = False,
) -> None:
    """Fail unless `actual` has the kind, the shape and the values of `expected`.

    Nested values are walked. Lists, tuples, arrays, tensors and generators of the same values are
    alike, as are Python and numpy numbers. Numbers pass within `atol + rtol * abs(expected)`, NaN
    never does, and nothing is broadcast. The tolerances are 1e-6 and 1e-9 unless given, and wider
    for an expected tensor of 32 bits or fewer. `what` names the quantity in the failure's text.

    `ignore_index` leaves out the row labels of frames and series. `ignore_order` lets a frame's
    rows and columns come in any order, and the items of a list or the rows of an array.
    """
    __tracebackhide__ = True
    comparison = _Comparison(rtol, atol, ignore_index, ignore_order)
    actual, expected = _listed(actual), _listed(expected)
    try:
        if ignore_order and not is_table(expected) and _is_sequence(_as_array(expected)):
            comparison.for_tensor(expected).in_any_order(_as_array(actual), _as_array(expected))
        else:
            comparison.compare(actual, expected)
    except Mismatch as mismatch:
        mismatch.what, mismatch.whole = what, (actual, expected)
        mismatch.tolerance = comparison.for_tensor(expected).tolerance
        raise mismatch.with_traceback(None) from None


def is_close(actual: Any, expected: Any, rtol: float = RTOL, atol: float = ATOL) -> bool:
    return _Comparison(rtol, atol).agrees(actual, expected)


def as_numbers(value: Any) -> np.ndarray | None:
    """The value as an array, if it is a number or a rectangular nest of numbers."""
    if is_tensor(value):
        value = as_array(value)
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        return np.asarray(value) if value.dtype.kind in "biufc" else None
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
    return list(value) if type(value) not in _USUAL and isinstance(value, _LISTED) else value


def _as_array(value: Any) -> Any:
    """A tensor's or a pandas column's numbers. Anything else is left as it is."""
    if type(value) in _USUAL:
        return value
    if is_tensor(value):
        return as_array(value)
    return value.to_numpy() if hasattr(type(value), "to_numpy") else value


def _is_sequence(value: Any) -> bool:
    return isinstance(value, _SEQUENCE) and (not isinstance(value, np.ndarray) or value.ndim > 0)


def _has_parts(expected: Any) -> bool:
    """Whether it is several results, each to be compared alone, rather than rows of one array."""
    if not isinstance(expected, list | tuple):
        return False
    parts = (np.ndarray, tuple, list) if isinstance(expected, tuple) else np.ndarray
    return any(isinstance(item, parts) for item in expected[:9])


def _wrong_kind(actual: Any, expected: Any) -> Mismatch:
    return Mismatch(actual, expected, f"is {kind(actual)}, but should be {kind(expected)}.")


def _differs(actual: Any, expected: Any) -> Mismatch:
    return Mismatch(actual, expected, f"is {brief(actual)}, but should be {brief(expected)}.")


def _check_length(actual: Any, expected: Any) -> None:
    if not _is_sequence(actual):
        raise _wrong_kind(actual, expected)
    if len(actual) != len(expected):
        problem = f"has {len(actual)} items, but should have {len(expected)}."
        raise Mismatch(actual, expected, problem)


def _check_shape(actual: Any, expected: Any) -> None:
    if actual.shape != expected.shape:
        problem = f"has shape {actual.shape}, but should have shape {expected.shape}."
        raise Mismatch(actual, expected, problem)


def _wrong_labels(name: str, actual: Any, expected: Any, got: Any, wanted: Any) -> Mismatch:
    problem = f"has the {name} {brief(list(got))}, but should have {brief(list(wanted))}."
    return Mismatch(actual, expected, problem)


@dataclass(slots=True)
class _Comparison:
    """Compares two values, part by part.

    Each method raises Mismatch at the first difference. A tolerance of None is the default.
    """

    rtol: float | None
    atol: float | None
    ignore_index: bool = False
    ignore_order: bool = False

    @property
    def tolerance(self) -> tuple[float, float]:
        rtol = RTOL if self.rtol is None else float(self.rtol)
        return rtol, ATOL if self.atol is None else float(self.atol)

    def for_tensor(self, expected: Any) -> "_Comparison":
        if not (is_tensor(expected) and expected.is_floating_point()):
            return self
        rtol, atol = _TENSOR_TOLERANCES.get(expected.element_size(), (RTOL, ATOL))
        return _Comparison(
            rtol if self.rtol is None else self.rtol, atol if self.atol is None else self.atol
        )

    def agrees(self, actual: Any, expected: Any) -> bool:
        try:
            self.compare(actual, expected)
        except Mismatch:
            return False
        return True

    def compare(self, actual: Any, expected: Any) -> None:
        if isinstance(expected, float) and isinstance(actual, float):
            rtol, atol = self.tolerance
            if abs(actual - expected) <= atol + rtol * abs(expected) < np.inf:
                return
        elif type(expected) is int and type(actual) is int:
            if actual == expected:
                return
            if expected.bit_length() > 52:
                raise _differs(actual, expected)
        actual, expected = _listed(actual), _listed(expected)
        if type(expected) in _USUAL:
            self._plain(_as_array(actual), expected)
        elif is_table(expected):
            self._tables(actual, expected)
        elif is_sparse(expected):
            self._sparse(actual, expected)
        elif is_proxy(expected) and not isinstance(expected, Mapping):
            self._dataclasses(actual, expected)
        else:
            self.for_tensor(expected)._plain(_as_array(actual), _as_array(expected))

    def _plain(self, actual: Any, expected: Any) -> None:
        wanted = None if _has_parts(expected) else as_numbers(expected)
        if wanted is not None and (got := as_numbers(actual)) is not None:
            if (got.ndim == 0) != (wanted.ndim == 0):
                raise _wrong_kind(actual, expected)
            self._numbers(got, wanted)
        elif _is_sequence(expected):
            _check_length(actual, expected)
            self._items(actual, expected, range(len(expected)))
        elif isinstance(expected, Mapping):
            if not isinstance(actual, Mapping):
                raise _wrong_kind(actual, expected)
            if set(actual) != set(expected):
                raise _wrong_labels("keys", actual, expected, actual, expected)
            self._items(actual, expected, expected)
        elif wanted is not None:
            raise _wrong_kind(actual, expected)
        else:
            _compare_exactly(actual, expected)

    def _items(self, actual: Any, expected: Any, keys: Any) -> None:
        for key in keys:
            try:
                self.compare(actual[key], expected[key])
            except Mismatch as mismatch:
                mismatch.path = f"[{key!r}]{mismatch.path}"
                raise

    def _numbers(self, actual: np.ndarray, expected: np.ndarray) -> None:
        _check_shape(actual, expected)
        _compare_numbers(actual, expected, *self.tolerance)

    def _dataclasses(self, actual: Any, expected: Any) -> None:
        names = expected._info.dataclass_fields
        if not names:
            raise Mismatch(actual, expected, "is an object, not data: compare its attributes.")
        if not is_proxy(actual):
            raise _wrong_kind(actual, expected)
        got = {name: getattr(actual, name) for name in names}
        self._items(got, {name: getattr(expected, name) for name in names}, names)

    def _sparse(self, actual: Any, expected: Any) -> None:
        """Only the places where either has an entry."""
        if not is_sparse(actual) or actual.shape != expected.shape:
            problem = f"should be a sparse matrix of shape {expected.shape}."
            raise Mismatch(actual, expected, problem)
        places = (abs(actual) + abs(expected)).nonzero()
        if places[0].size:
            self._numbers(np.ravel(actual.tocsr()[places]), np.ravel(expected.tocsr()[places]))

    def in_any_order(self, actual: Any, expected: Any, item: str = "item") -> None:
        _check_length(actual, expected)
        missing = first_unpaired(actual, expected, self.agrees)
        if missing is not None:
            problem = (
                f"should have the {item} {brief(expected[missing])}, in any place, but does not."
            )
            raise Mismatch(actual, expected, problem)

    def _tables(self, actual: Any, expected: Any) -> None:
        """Labels, then values. A missing value must be missing in both."""
        if expected.ndim == 1 and isinstance(actual, _SEQUENCE):
            compare = self.in_any_order if self.ignore_order else self.compare
            compare(actual, expected.to_numpy())
            return
        if not is_table(actual) or actual.ndim != expected.ndim:
            raise _wrong_kind(actual, expected)
        _check_shape(actual, expected)
        if not (self.ignore_index or self.ignore_order or actual.index.equals(expected.index)):
            raise _wrong_labels("index", actual, expected, actual.index, expected.index)
        if expected.ndim == 2:
            actual = self._with_columns_of(expected, actual)
        if self.ignore_order:
            self.in_any_order(self._rows(actual), self._rows(expected), "row")
        elif expected.ndim == 2:
            for number, label in enumerate(expected.columns):
                got, wanted = actual.iloc[:, number], expected.iloc[:, number]
                self._items({label: got}, {label: wanted}, [label])
        else:
            missing = expected.isna().to_numpy()
            if (actual.isna().to_numpy() != missing).any():
                raise Mismatch(actual, expected, "has missing values in the wrong places.")
            self.compare(actual[~missing].tolist(), expected[~missing].tolist())

    def _with_columns_of(self, expected: Any, actual: Any) -> Any:
        got, wanted = actual.columns, expected.columns
        if got.equals(wanted):
            return actual
        if self.ignore_order and got.is_unique and set(got) == set(wanted):
            return actual[wanted]
        raise _wrong_labels("columns", actual, expected, got, wanted)

    def _rows(self, table: Any) -> list[list[Any]]:
        """Each row's label and values, with None for a missing one."""
        frame = table.to_frame() if table.ndim == 1 else table
        values = frame.to_numpy(dtype=object, copy=True)
        values[frame.isna().to_numpy()] = None
        cells = values.tolist()
        if self.ignore_index:
            return cells
        return [[label, *row] for label, row in zip(frame.index, cells, strict=True)]


def _compare_exactly(actual: Any, expected: Any) -> None:
    if isinstance(expected, np.ndarray):
        expected = expected.item()
    alike = next((k for k in (str, set | frozenset) if isinstance(expected, k)), type(expected))
    if isinstance(expected, datetime):  # pandas' Timestamp is one
        alike = datetime
    if not isinstance(actual, alike):
        raise _wrong_kind(actual, expected)
    if actual != expected:
        raise _differs(actual, expected)


def _compare_numbers(actual: np.ndarray, expected: np.ndarray, rtol: float, atol: float) -> None:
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
