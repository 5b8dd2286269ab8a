"""How an answer fails a check, in a form that can be stored and compared."""

import hashlib
import math
from typing import Any

import numpy as np
from msgspec import Struct

from autograder.checks.check import Check
from autograder.checks.compare import as_numbers
from autograder.checks.outcome import Outcome

_SAMPLED = 48  # values kept from each array
_MAX_PARTS = 12


class Symptom(Struct, array_like=True):
    """How one check failed."""

    place: str  # where in the test, with which exception, on a value of which shape
    values: list[float] = []
    summary: list[float] = []  # each array's mean, spread and share of zeros
    rtol: float = 1e-6
    atol: float = 1e-9


class Mistake(Struct):
    """How a known mistake fails the checks."""

    name: str
    message: str
    # For each check that it can fail: one symptom, or those of several runs with other random
    # draws, where None is a run that passed.
    symptoms: dict[str, list[Symptom | None]]


Symptoms = dict[str, Symptom | None]  # by check; None is a pass


def symptoms_of(outcomes: dict[Check, Outcome]) -> Symptoms:
    """Those of the checks in which the student's code was tried."""
    tried = {c: o for c, o in outcomes.items() if o.verdict not in ("not_written", "not_run")}
    return {check.id: symptom_of(outcome) for check, outcome in tried.items()}


def symptom_of(outcome: Outcome) -> Symptom | None:
    if outcome.verdict == "passed":
        return None
    symptom = Symptom(outcome.place)
    if outcome.mismatch:
        symptom.rtol, symptom.atol = outcome.mismatch.tolerance
        _measure(outcome.mismatch.whole[0], symptom)
    elif outcome.judged_by_value and outcome.calls:
        _measure(outcome.calls[-1].result, symptom)
    return symptom


def _measure(value: Any, symptom: Symptom, depth: int = 0) -> None:
    """Add the value's shape and a sample of its numbers to the symptom."""
    if isinstance(value, dict):
        value = list(value.values())
    if depth < 2 and _has_parts(value):
        symptom.place += f" {len(value)}:"
        for part in value:
            _measure(part, symptom, depth + 1)
        return
    array = as_numbers(value)
    if array is None:
        symptom.place += f" {value[:50]}" if isinstance(value, str) else f" {type(value).__name__}"
        return
    symptom.place += f" {array.shape}"
    flat = array.real.ravel().astype(float)
    size = flat.size or 1
    mean = float(flat.sum()) / size
    spread = math.sqrt(abs(float(flat @ flat) / size - mean * mean))
    symptom.values += flat[:: math.ceil(size / _SAMPLED)].tolist()
    symptom.summary += [mean, spread, 1 - int(np.count_nonzero(flat)) / size]


def _has_parts(value: Any) -> bool:
    """Whether it is a few arrays or texts, such as (weights, errors), rather than one array."""
    if not isinstance(value, list | tuple) or not 0 < len(value) <= _MAX_PARTS:
        return False
    return any(hasattr(part, "__len__") for part in value)


def same(one: Symptom | None, other: Symptom | None, exactly: bool = False) -> bool:
    """Whether two runs failed alike, within the check's tolerance. None is a run that passed."""
    if one is None or other is None:
        return one is other
    if one.place != other.place:
        return False
    rtol, atol = (1e-9, 0.0) if exactly else (max(other.rtol, 1e-6), other.atol)
    return all(
        abs(a - b) <= atol + rtol * abs(b) or a == b or (a != a and b != b)
        for a, b in zip(
            one.values + one.summary[::3], other.values + other.summary[::3], strict=True
        )
    )


def behaviour(symptoms: Symptoms) -> str:
    """Equal for submissions that fail the same checks with the same values."""
    parts = [
        (check, symptom.place, [f"{value + 0.0:.3g}" for value in symptom.values[:6]])
        for check, symptom in symptoms.items()
        if symptom
    ]
    return hashlib.sha256(repr(parts).encode("utf-8")).hexdigest()[:12] if parts else ""
