"""What a failed check shows: a value that the student's code returned, beside the right one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograder.checks.compare import Mismatch, as_numbers, assert_close, is_close
from autograder.checks.outcome import Outcome
from autograder.remote.call_log import Call
from autograder.remote.proxy import is_proxy

_RTOL, _ATOL = 1e-5, 1e-8  # numpy's `allclose`


@dataclass
class Comparison:
    call: Call
    mismatch: Mismatch
    by_the_test: bool  # if not, the test may well allow some of the difference


def comparisons_in(outcome: Outcome, reference_calls: Callable[[], list[Call]]) -> list[Comparison]:
    """The results that were wrong, or nothing if the test judged something that it worked out.

    `assert_close` says what it compared. After any other assertion, the results are compared with
    those that the reference gave to the same calls, so the form of the assertion does not matter.
    """
    if outcome.mismatch:
        call = call_behind(outcome) or _read_behind(outcome, outcome.mismatch)
        return [Comparison(call, outcome.mismatch, by_the_test=True)] if call else []
    if not outcome.judged_by_value:
        return []
    found = []
    for call, model in zip(outcome.history, reference_calls(), strict=False):
        if call.full_name != model.full_name or not call.returned:
            return []
        if not (holds_objects(call.result) or holds_objects(model.result)):
            mismatch = difference(call.result, model.result)
            if mismatch:
                found.append(Comparison(call, mismatch, by_the_test=False))
    return found


def last_result_in(outcome: Outcome, reference_calls: Callable[[], list[Call]]) -> list[Comparison]:
    """The last result beside the reference's, if it is a tuple: a test may take it apart first."""
    call = outcome.calls[-1] if outcome.calls else None
    if not (call and call.returned and isinstance(call.result, tuple)) or outcome.wrote_back:
        return []
    for made, model in zip(outcome.history, reference_calls(), strict=False):
        if made.full_name != model.full_name:
            break
        if made is call and not holds_objects([call.result, model.result]):
            mismatch = difference(call.result, model.result)
            return [Comparison(call, mismatch, by_the_test=False)] if mismatch else []
    return []


def call_behind(outcome: Outcome) -> Call | None:
    """The call that returned what `assert_close` found wrong, whole or as one of its parts."""
    if outcome.mismatch is None:
        return None
    compared = outcome.mismatch.whole[0]
    for call in reversed(outcome.calls):
        parts = [call.result]
        if isinstance(call.result, dict):
            parts += call.result.values()
        elif isinstance(call.result, list | tuple):
            parts += call.result
        if call.returned and any(is_same_value(part, compared) for part in parts):
            return call
    return None


def _read_behind(outcome: Outcome, mismatch: Mismatch) -> Call | None:
    """The reading of the variable or attribute that `assert_close` found wrong."""
    reads = (call for call in reversed(outcome.history) if call.operation == "get")
    return next((c for c in reads if c.returned and c.result is mismatch.whole[0]), None)


def holds_objects(value: Any) -> bool:
    """Whether some of it stayed in another process, where it can no longer be looked at."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return any(map(holds_objects, value))
    return is_proxy(value)


def is_same_value(returned: Any, compared: Any) -> bool:
    """Whether the test compared this very value, or a copy such as `np.asarray` makes."""
    if returned is compared:
        return True
    if isinstance(returned, float) and isinstance(compared, float):
        return returned == compared and not returned.is_integer()
    if not hasattr(type(compared), "__len__") or holds_objects([returned, compared]):
        return False
    one, other = as_numbers(returned), as_numbers(compared)
    if one is None or other is None:
        return type(returned) is type(compared) and is_close(returned, compared, 0, 0)
    return np.array_equal(one, other, equal_nan=True)


def difference(actual: Any, expected: Any) -> Mismatch | None:
    """How a result differs from the reference's, if it does."""
    try:
        assert_close(actual, expected, rtol=_RTOL, atol=_ATOL)
    except Mismatch as mismatch:
        return mismatch
    if {type(actual), type(expected)} == {list, tuple}:  # alike to assert_close, but not to `==`
        return Mismatch(actual, expected, "is of another type.")
    return None
