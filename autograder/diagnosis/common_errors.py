"""Diagnoses that hold for any assignment. When the failed checks disagree, it says nothing.

The wording is fixed, so that nothing of a hidden check's values can reach a student through it.
"""

from itertools import permutations
from typing import Any

import numpy as np

from autograder.checks.compare import Mismatch, as_numbers, is_close
from autograder.checks.run_check import Outcome

_MESSAGES = {
    "changed_argument": "Your code changes an array or list that it was given. Work on a copy, "
    "and look for `+=`, `-=`, `*=` or an assignment into it.",
    "none": "Your code returns None. Is a `return` missing?",
    "nan": "Your result contains NaN. Look for 0/0, the log or root of a negative number, "
    "or the mean of nothing.",
    "transposed": "Your result is transposed: its rows should be its columns.",
    "extra_axis": "Your result has an extra axis of length 1, such as (n, 1) where (n,) is wanted.",
    "missing_axis": "Your result lacks an axis of length 1, such as (n,) where (n, 1) is wanted.",
    "too_long": "Your result is one too long. Check where your range or slice starts and ends.",
    "too_short": "Your result is one too short. Check where your range or slice starts and ends.",
    "truncated": "Your values are cut down to whole numbers. Look for `//`, or for an integer "
    "array that you store results in.",
    "sign": "Your result has the right size but the opposite sign.",
    "factor": "Your result is off by a constant factor: every value is {} it should be.",
    "offset": "Your result is off by a constant: the same amount is added to every value.",
    "order": "Your result holds the right values, but in the wrong order.",
}
_FACTORS = {2: "twice what", 0.5: "half of what", 4: "four times what", 0.25: "a quarter of what"}
_FACTORS |= {100: "100 times what", 0.01: "a hundredth of what"}

Finding = tuple[str, float | None, bool]  # name, amount, whether this check alone shows it


def diagnose(failures: list[Outcome]) -> tuple[str, str] | None:
    """The name and message that fit every one of a question's failed checks."""
    candidates: list[list[Finding]] = []
    names = list(_MESSAGES)
    for outcome in failures:
        candidates.append(_findings(outcome))
        names = [name for name in names if any(name == f[0] for f in candidates[-1])]
        if not names:
            return None
    for name in names if failures else ():
        findings = [f for found in candidates for f in found if f[0] == name]
        amounts = [f[1] for f in findings if f[1] is not None]
        constant = not amounts or bool(np.allclose(amounts, amounts[0], rtol=1e-4))
        expected = {repr(o.mismatch.expected) for o in failures[:3] if o.mismatch}
        if any(f[2] for f in findings) if not amounts else (
            all(f[2] for f in findings) or (constant and len(expected) > 1)
        ):  # fmt: skip
            wording = _FACTORS.get(round(amounts[0], 4)) if amounts and constant else None
            return name, _MESSAGES[name].format(wording or "the same multiple of what")
    return None


def _findings(outcome: Outcome) -> list[Finding]:
    if outcome.changed_argument:
        return [("changed_argument", None, True)]
    mismatch, results = outcome.mismatch, [call.result for call in outcome.calls if call.returned]
    if outcome.verdict != "wrong" or not results:
        return []
    if mismatch is None:
        return [("none", None, True)] * (results[-1] is None and "NoneType" in outcome.problem)
    if not any(_holds(result, mismatch.whole[0]) for result in results):
        return []  # the test compared something that it worked out, such as a count
    if mismatch.whole[0] is None:
        return [("none", None, True)]
    if _reordered(mismatch):
        return [("order", None, True)]
    actual, expected = as_numbers(mismatch.actual), as_numbers(mismatch.expected)
    if actual is None or expected is None or "c" in (actual.dtype.kind, expected.dtype.kind):
        return []
    with np.errstate(all="ignore"):
        return _compare(actual.astype(float), expected.astype(float), *mismatch.tolerance)


def _holds(result: Any, value: Any) -> bool:
    parts = result.values() if isinstance(result, dict) else result
    return result is value or (
        isinstance(result, list | tuple | dict) and any(p is value for p in parts)
    )


def _reordered(mismatch: Mismatch) -> bool:
    actual, expected = mismatch.whole
    if not (isinstance(actual, list | tuple) and isinstance(expected, list | tuple)):
        return False
    if not (mismatch.path and len(actual) == len(expected) <= 6):
        return False
    fits = [[is_close(a, e, *mismatch.tolerance) for e in expected] for a in actual[:1]]
    if not any(fits[0]):
        return False
    fits += [[is_close(a, e, *mismatch.tolerance) for e in expected] for a in actual[1:]]
    orders = permutations(range(len(fits))) if all(map(any, fits)) else ()
    return any(all(fits[a][e] for a, e in enumerate(order)) for order in orders)


def _compare(actual: np.ndarray, expected: np.ndarray, rtol: float, atol: float) -> list[Finding]:
    def close(one: np.ndarray, other: np.ndarray) -> bool:
        limit = atol + rtol * np.abs(other)
        return one.shape == other.shape and bool((np.abs(one - other) <= limit).all())

    if np.isnan(actual).any():
        return [("nan", None, True)]
    found: list[Finding] = []
    if actual.ndim == 2 and close(actual.T, expected):
        found.append(("transposed", None, True))
    if actual.shape != expected.shape:
        if actual.ndim != expected.ndim and actual.squeeze().shape == expected.squeeze().shape:
            found.append(
                ("extra_axis" if actual.ndim > expected.ndim else "missing_axis", None, True)
            )
        elif actual.ndim == expected.ndim:
            differences = np.subtract(actual.shape, expected.shape)
            if np.abs(differences).sum() == 1:
                found.append(("too_long" if differences.sum() > 0 else "too_short", None, True))
        return found
    varied = len(set(expected.ravel()[:200].tolist()) - {0.0}) > 1
    if close(actual, np.trunc(expected)) or close(actual, np.floor(expected)):
        found.append(("truncated", None, bool(actual.any())))
    factor = float((actual * expected).sum() / (expected * expected).sum())
    if close(-actual, expected):
        found.append(("sign", None, True))
    elif factor and close(actual / factor, expected):
        found.append(("factor", factor, varied))
    offset = float((actual - expected).mean())
    if close(actual - offset, expected):
        found.append(("offset", offset, varied))
    if varied and close(np.sort(actual, axis=None), np.sort(expected, axis=None)):
        found.append(("order", None, True))
    return found
