"""Recognises a known mistake by how it fails the checks, never by its source."""

import hashlib
import math
import statistics
from typing import Any

import numpy as np
from msgspec import Struct

from autograder.checks.compare import as_numbers
from autograder.checks.run_check import Outcome

_SAMPLED = 48  # values kept from each array
_MAX_PARTS = 12
_SPREADS = 7  # how far from a mistake's own runs a random result may lie, in standard deviations


class Symptom(Struct, array_like=True):
    """How one check failed."""

    place: str  # where in the test, with which exception, on a value of which shape
    values: list[float] = []
    summary: list[float] = []  # each array's mean, spread and share of zeros
    rtol: float = 1e-6
    atol: float = 1e-9


class Mistake(Struct):
    name: str
    message: str
    # For each check that it can fail: one symptom, or those of several runs with other random
    # draws, where None is a run that passed.
    symptoms: dict[str, list[Symptom | None]]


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
    parts = list(value.values()) if isinstance(value, dict) else value
    if isinstance(parts, list | tuple) and any(hasattr(p, "__len__") for p in parts[:1]) and (
        len(parts) <= _MAX_PARTS and depth < 2
    ):  # fmt: skip
        symptom.place += f" {len(parts)}:"
        for part in parts:
            _measure(part, symptom, depth + 1)
    elif (array := as_numbers(parts)) is None:
        symptom.place += f" {value[:50]}" if isinstance(value, str) else f" {type(value).__name__}"
    else:
        symptom.place += f" {array.shape}"
        flat = array.real.ravel().astype(float)
        size = flat.size or 1
        mean = float(flat.sum()) / size
        spread = math.sqrt(abs(float(flat @ flat) / size - mean * mean))
        symptom.values += flat[:: -(-size // _SAMPLED)].tolist()
        symptom.summary += [mean, spread, 1 - int(np.count_nonzero(flat)) / size]


def same(one: Symptom | None, other: Symptom | None, exactly: bool = False) -> bool:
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


def _agrees(symptom: Symptom | None, known: list[Symptom | None]) -> bool:
    if len(known) == 1:
        return same(symptom, known[0])
    if symptom is None:
        return None in known
    runs = [run for run in known if run and run.place == symptom.place]
    if len(runs) < 3:
        return bool(runs)
    for number, value in enumerate(symptom.summary):
        seen = [run.summary[number] for run in runs]
        if all(map(math.isfinite, seen)):
            centre = statistics.fmean(seen)
            spread = math.sqrt(sum((x - centre) ** 2 for x in seen) / (len(seen) - 1))
            if not abs(value - centre) <= _SPREADS * spread + 0.01 * abs(centre) + 1e-6:
                return False
    return True


def _is_telling(known: list[Symptom | None]) -> bool:
    """Whether only the same mistake could give these very numbers."""
    symptom = known[0] if len(known) == 1 else None
    if symptom is None or symptom.rtol > 0.01:
        return False
    margin = 100 * symptom.atol
    return any(abs(v) > margin and math.isfinite(v) and round(v, 2) != v for v in symptom.values)


def recognise(symptoms: dict[str, Symptom | None], mistakes: list[Mistake]) -> Mistake | None:
    """The one mistake that explains these checks of a question, if there is clearly one."""
    failed = {check for check, symptom in symptoms.items() if symptom}
    ranked = []
    for mistake in mistakes:
        if failed.isdisjoint(mistake.symptoms):
            continue
        its = [check for check in mistake.symptoms if check in symptoms]
        agreed = [check for check in its if _agrees(symptoms[check], mistake.symptoms[check])]
        explained = len(failed.intersection(agreed))
        differing = len(its) - len(agreed) + len(failed.difference(its))
        telling = sum(_is_telling(mistake.symptoms[check]) for check in agreed)
        if explained > 5 * differing or (telling and 2 * explained >= len(its)):
            ranked.append((explained - differing, telling, mistake))
    ranked.sort(key=lambda entry: entry[:2], reverse=True)
    if not ranked or any(
        e[:2] == ranked[0][:2] and e[2].message != ranked[0][2].message for e in ranked
    ):
        return None
    return ranked[0][2]


def behaviour(symptoms: dict[str, Symptom | None]) -> str:
    """Equal for submissions that fail the same checks with the same values."""
    parts = [
        (check, symptom.place, [f"{value + 0.0:.3g}" for value in symptom.values[:6]])
        for check, symptom in symptoms.items()
        if symptom
    ]
    return hashlib.sha256(repr(parts).encode("utf-8")).hexdigest()[:12] if parts else ""
