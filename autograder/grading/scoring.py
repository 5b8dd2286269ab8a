"""From the outcomes of a question's checks to its score and its feedback."""

import math
from collections.abc import Callable
from typing import Any

from autograder.checks.compare import as_numbers
from autograder.checks.run_check import Outcome
from autograder.checks.suite import Check
from autograder.course.config import QuestionConfig
from autograder.diagnosis import common_errors
from autograder.diagnosis.symptoms import Mistake, behaviour, recognise, symptom_of
from autograder.result import CheckResult, Question, Series

_UNTRIED = ("not_written", "not_run")
_DETAILED = 3  # failures of each kind, public and hidden, whose details are kept


def points_for(points: float, earned: float, possible: float) -> float:
    """A question's score. Part marks are rounded down to 4 places, so never up to full marks."""
    if not possible:
        return 0.0
    if earned >= possible:
        return points
    return math.floor(points * (earned / possible) * 1e4 + 1e-6) / 1e4


def mark(
    name: str,
    config: QuestionConfig,
    outcomes: dict[Check, Outcome],
    mistakes: Callable[[], list[Mistake]],
) -> Question:
    question = Question(name, None, config.points, title=config.title)
    question.marked_by_staff = config.marked_by == "staff"
    detailed = {True: 0, False: 0}
    for check, outcome in outcomes.items():
        result = CheckResult(check.id, check.title, outcome.verdict, check.public, check.weight)
        if outcome.verdict != "passed":
            result.hint, result.detail = check.hint, outcome.problem[:300]
            detailed[check.public] += 1
            if detailed[check.public] <= _DETAILED:
                result.detail, result.printed = outcome.detail, outcome.printed
                result.series = (
                    _series(*outcome.mismatch.whole) if check.public and outcome.mismatch else []
                )
        question.checks.append(result)
    if not question.marked_by_staff:
        # Public checks carry no points, except in a handout, where there are no others.
        scored = [result for result in question.checks if not result.public] or question.checks
        passed = sum(result.weight for result in scored if result.verdict == "passed")
        question.score = points_for(config.points, passed, sum(result.weight for result in scored))
    tried = {
        check: outcome for check, outcome in outcomes.items() if outcome.verdict not in _UNTRIED
    }
    if any(outcome.verdict != "passed" for outcome in tried.values()):
        _diagnose(question, tried, mistakes())
    return question


def _diagnose(question: Question, outcomes: dict[Check, Outcome], mistakes: list[Mistake]) -> None:
    symptoms = {check.id: symptom_of(outcome) for check, outcome in outcomes.items()}
    question.behaviour = behaviour(symptoms)
    if known := recognise(symptoms, mistakes):
        question.mistake, question.diagnosis = known.name, known.message
    elif found := common_errors.diagnose([o for o in outcomes.values() if o.verdict != "passed"]):
        question.mistake, question.diagnosis = f"general: {found[0]}", found[1]


def _series(actual: Any, expected: Any) -> list[Series]:
    """A curve, or a few, to draw: flat arrays of floats that are long enough to have a shape."""
    pairs = [(actual, expected)]
    both_tuples = isinstance(actual, list | tuple) and isinstance(expected, list | tuple)
    if both_tuples and len(actual) == len(expected) <= 3:
        pairs = list(zip(actual, expected, strict=True))
    series = []
    for pair in pairs:
        arrays = [a for a in map(as_numbers, pair) if a is not None and a.ndim == 1]
        if len(arrays) == 2 and all(5 <= len(a) <= 500 and a.dtype.kind == "f" for a in arrays):
            series.append(
                Series(*([v if math.isfinite(v) else None for v in a.tolist()] for a in arrays))
            )
    return series
