"""From the outcomes of a question's checks to its score."""

import math
from typing import TYPE_CHECKING, Any

from autograder.checks.compare import as_numbers
from autograder.course.config import QuestionConfig
from autograder.result import CheckResult, Question, Series

if TYPE_CHECKING:
    from autograder.checks.check import Check
    from autograder.checks.outcome import Outcome

_DETAILED = 3  # failures of each kind, public and hidden, whose details are kept
_MAX_CURVES = 3
_CURVE_LENGTHS = range(5, 501)


def points_for(points: float, earned: float, possible: float) -> float:
    """A question's score. Part marks are rounded down to 4 places, so never up to full marks."""
    if not possible:
        return 0.0
    if earned >= possible:
        return points
    return math.floor(points * (earned / possible) * 1e4 + 1e-6) / 1e4


def mark(name: str, config: QuestionConfig, outcomes: dict["Check", "Outcome"]) -> Question:
    """A question with its checks' results and, unless staff mark it, its score."""
    question = Question(name, None, config.points, title=config.title)
    question.marked_by_staff = config.marked_by == "staff"
    failures = {True: 0, False: 0}  # by whether the check is public
    for check, outcome in outcomes.items():
        result = CheckResult(check.id, check.title, outcome.verdict, check.public, check.weight)
        if outcome.verdict != "passed":
            result.hint, result.detail = check.hint, outcome.problem[:300]
            failures[check.public] += 1
            if failures[check.public] <= _DETAILED:
                result.detail, result.printed = outcome.detail, outcome.printed
                if check.public and outcome.mismatch:
                    result.series = _curves(*outcome.mismatch.whole)
        question.checks.append(result)
    if not question.marked_by_staff:
        # Public checks carry no points, except in a handout, where there are no others.
        scored = [result for result in question.checks if not result.public] or question.checks
        passed = sum(result.weight for result in scored if result.verdict == "passed")
        question.score = points_for(config.points, passed, sum(result.weight for result in scored))
    return question


def _curves(actual: Any, expected: Any) -> list[Series]:
    """A curve, or a few, to draw beside the expected ones."""
    pairs = [(actual, expected)]
    several = isinstance(actual, list | tuple) and isinstance(expected, list | tuple)
    if several and len(actual) == len(expected) <= _MAX_CURVES:
        pairs = list(zip(actual, expected, strict=True))
    curves = [Series(_points(mine), _points(right)) for mine, right in pairs]
    return [curve for curve in curves if curve.actual and curve.expected]


def _points(value: Any) -> list[float | None]:
    """Nothing, unless it is a flat array of floats that is long enough to have a shape."""
    array = as_numbers(value)
    if array is None or array.ndim != 1 or array.dtype.kind != "f":
        return []
    if len(array) not in _CURVE_LENGTHS:
        return []
    return [number if math.isfinite(number) else None for number in array.tolist()]
