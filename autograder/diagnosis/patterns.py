"""The patterns that a wrong result may fit: transposed, twice too large, and so on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np

from autograder.checks.compare import Mismatch, as_numbers, is_close
from autograder.checks.outcome import Outcome
from autograder.diagnosis.comparisons import Comparison, holds_objects

FACTORS = {2: "twice what", 0.5: "half of what", 4: "four times what", 0.25: "a quarter of what"}
FACTORS |= {100: "100 times what", 0.01: "a hundredth of what"}
_TYPES: dict[type, str] = {
    str: "text",
    list: "a list",
    tuple: "a tuple",
    set: "a set",
    dict: "a dict",
    np.ndarray: "an array",
    int: "a single number",
    float: "a single number",
    np.number: "a single number",
}
# What the result would be, as a function of the right one.
_TRANSFORMS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "complement": lambda right: 1 - right,
    "reciprocal": lambda right: 1 / right,
    "squared": np.square,
    "root": np.sqrt,
    "absolute": np.abs,
}
_MAX_REORDERED = 6
_MAX_PLACES = 200
_ORDINALS = ("first", "second", "third", "fourth")

Close = Callable[[np.ndarray, np.ndarray], bool]


@dataclass
class Finding:
    """One way to describe one wrong result."""

    name: str
    conclusive: bool = True  # this result alone shows it; one number is off by *some* factor
    amount: float | None = None
    detail: str = ""


def patterns_in(comparison: Comparison, outcome: Outcome) -> Iterator[Finding]:
    """Every description that fits one wrong result."""
    mismatch = comparison.mismatch
    if mismatch.whole[0] is None:
        yield Finding("none")
        if outcome.printed:
            yield Finding("printed")
        return
    if holds_objects(mismatch.whole):
        return
    if is_reordered(mismatch):
        yield Finding("order")
        return
    call = comparison.call
    if not outcome.wrote_back and any(_equal(call.result, given) for given in call.arguments):
        numbers = as_numbers(call.result)
        yield Finding("unchanged", conclusive=numbers is not None and numbers.size > 2)
    actual, expected = as_numbers(mismatch.actual), as_numbers(mismatch.expected)
    yield from _by_type(comparison)
    if mismatch.path and (part := wrong_part(mismatch)):
        yield Finding("one_part", detail=part)
    if actual is None or expected is None:
        yield from _by_length(mismatch.actual, mismatch.expected)
    elif "c" not in (actual.dtype.kind, expected.dtype.kind):
        with np.errstate(all="ignore"):
            yield from list(_by_numbers(actual, expected, comparison))


def _equal(one: Any, other: Any) -> bool:
    return type(one) is type(other) and not holds_objects(other) and is_close(one, other, 0, 0)


def _by_type(comparison: Comparison) -> Iterator[Finding]:
    actual, expected = comparison.mismatch.actual, comparison.mismatch.expected
    got, wanted = _type_name(actual), _type_name(expected)
    if not got or not wanted or got == wanted:
        return
    alike = {got, wanted} <= {"a list", "a tuple", "an array"}
    if not alike or is_close(actual, expected):
        yield Finding("type", detail=f"{got}, but should be {wanted}")


def _type_name(value: Any) -> str:
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value.item()
    if isinstance(value, bool | np.bool_):
        return "True or False"
    return next((name for kind, name in _TYPES.items() if isinstance(value, kind)), "")


def _by_length(actual: Any, expected: Any) -> Iterator[Finding]:
    if isinstance(actual, list | tuple | str) and isinstance(expected, list | tuple | str):
        if not actual and expected:
            yield Finding("empty")
        if not isinstance(expected, str):
            yield from _lengths(len(actual) - len(expected))


def _lengths(surplus: int) -> Iterator[Finding]:
    if surplus:
        yield Finding("longer" if surplus > 0 else "shorter")
    if abs(surplus) == 1:
        yield Finding("too_long" if surplus > 0 else "too_short")


def is_reordered(mismatch: Mismatch) -> bool:
    """Whether the result's few parts, such as (a, b, c), are right but for their order."""
    actual, expected = mismatch.whole
    if not (isinstance(actual, list | tuple) and isinstance(expected, list | tuple)):
        return False
    if not (mismatch.path and len(actual) == len(expected) <= _MAX_REORDERED):
        return False
    fits = []
    for part in actual:
        fits.append([is_close(part, wanted, *mismatch.tolerance) for wanted in expected])
        if not any(fits[-1]):
            return False
    orders = permutations(range(len(fits)))
    return any(all(fits[a][e] for a, e in enumerate(order)) for order in orders)


def _by_numbers(got: np.ndarray, wanted: np.ndarray, comparison: Comparison) -> Iterator[Finding]:
    rtol, atol = comparison.mismatch.tolerance

    def close(one: np.ndarray, other: np.ndarray) -> bool:
        if one.shape != other.shape or not np.isfinite(other).all():
            return False
        return bool((np.abs(one - other) <= atol + rtol * np.abs(other)).all())

    actual, expected = got.astype(float), wanted.astype(float)
    if np.isnan(actual).any():
        yield Finding("nan")
    elif np.isinf(actual).any() and np.isfinite(expected).all():
        yield Finding("infinite")
    elif not actual.size:
        yield Finding("empty")
        yield from _lengths(-expected.size)
    elif actual.shape != expected.shape:
        yield from _by_shape(actual, expected, close, comparison.by_the_test)
    elif wanted.dtype == bool:
        if (got == ~wanted).all() and wanted.size > 1 and wanted.any() != wanted.all():
            yield Finding("opposite")
    elif not actual.any():
        if actual.size > 1:
            yield Finding("zeros")
        yield from _by_truncation(actual, expected, close)
    else:
        yield from _by_truncation(actual, expected, close)
        yield from _by_arithmetic(actual, expected, close)
        yield from _by_count(actual, expected, close, comparison)
        yield from _by_place(actual, expected, close)


def _by_shape(
    actual: np.ndarray, expected: np.ndarray, close: Close, by_the_test: bool
) -> Iterator[Finding]:
    if actual.ndim == 2 and close(actual.T, expected):
        yield Finding("transposed")
    if actual.ndim == expected.ndim:
        differences = np.subtract(actual.shape, expected.shape)
        if np.count_nonzero(differences) == 1:
            yield from _lengths(int(differences.sum()))
    elif actual.squeeze().shape == expected.squeeze().shape:
        if not by_the_test and not close(actual.squeeze(), expected.squeeze()):
            return  # the test may allow the axis, and object to the values
        yield Finding("extra_axis" if actual.ndim > expected.ndim else "missing_axis")
    else:
        yield Finding("unreduced" if actual.ndim > expected.ndim else "reduced")
    if actual.ndim > 1 or expected.ndim > 1:
        yield Finding("shape")


def _by_truncation(actual: np.ndarray, expected: np.ndarray, close: Close) -> Iterator[Finding]:
    if close(actual, np.trunc(expected)) or close(actual, np.floor(expected)):
        if actual.any():
            yield Finding("truncated")
    elif any(np.array_equal(actual, np.round(expected, places)) for places in range(5)):
        yield Finding("rounded", conclusive=actual.size > 2)


def _by_arithmetic(actual: np.ndarray, expected: np.ndarray, close: Close) -> Iterator[Finding]:
    varied = len(set(expected.ravel()[:200].tolist()) - {0.0}) > 1
    whole = bool((expected == np.round(expected)).all())  # small whole numbers fit many patterns
    if actual.ndim == 2 and close(actual.T, expected):
        yield Finding("transposed")
    if varied and actual.ndim and close(actual[::-1], expected):
        yield Finding("reversed")
    if varied and close(np.sort(actual, axis=None), np.sort(expected, axis=None)):
        yield Finding("order")
    factor = float((actual * expected).sum() / (expected * expected).sum())
    if close(-actual, expected):
        yield Finding("sign", conclusive=varied or not whole)
    elif factor and close(actual / factor, expected):
        yield Finding("factor", varied or (round(factor, 6) in FACTORS and not whole), factor)
    offset = float((actual - expected).mean())
    if close(actual - offset, expected):
        yield Finding("offset", varied, offset)
    for name, transform in _TRANSFORMS.items():
        if close(actual, transform(expected)):
            yield Finding(name, conclusive=not whole)


def _by_place(actual: np.ndarray, expected: np.ndarray, close: Close) -> Iterator[Finding]:
    """Which of a vector's entries, or of a matrix's columns, are wrong."""
    if actual.ndim not in (1, 2) or not 2 <= actual.shape[-1] <= _MAX_PLACES:
        return
    if (expected == np.round(expected)).all():
        return  # some whole numbers are right by chance
    right = [close(actual[..., n], expected[..., n]) for n in range(actual.shape[-1])]
    if actual.ndim == 1 and all(right[1:]):
        yield Finding("first_wrong")
    if actual.ndim == 1 and all(right[:-1]):
        yield Finding("last_wrong")
    if right[0] and not right[-1] and right == sorted(right, reverse=True):
        yield Finding("starts_right")


def wrong_part(mismatch: Mismatch) -> str:
    """Which part of a short tuple is wrong, such as "second", if the others are right."""
    actual, expected = mismatch.whole
    if not (isinstance(actual, tuple) and isinstance(expected, tuple)):
        return ""
    if 1 < len(actual) == len(expected) <= len(_ORDINALS):
        right = [
            is_close(*pair, *mismatch.tolerance) for pair in zip(actual, expected, strict=True)
        ]
        if right.count(False) == 1:
            return _ORDINALS[right.index(False)]
    return ""


def _by_count(
    actual: np.ndarray, expected: np.ndarray, close: Close, comparison: Comparison
) -> Iterator[Finding]:
    """A sum in place of a mean, or the other way round."""
    counts: set[int] = set()
    for argument in comparison.call.arguments:
        array = None if holds_objects(argument) else as_numbers(argument)
        if array is not None:
            counts.update(array.shape, [array.size])
    for count in counts - {0, 1, 2}:
        if close(actual / count, expected):
            yield Finding("times_count")
        if close(actual * count, expected):
            yield Finding("over_count")
