"""Diagnoses that hold for any assignment. When the failed checks disagree, it says nothing.

The wording is fixed, so that nothing of a hidden check's values can reach a student through it.
"""

import builtins
from collections.abc import Callable

import numpy as np

from autograder.checks.check import Check
from autograder.checks.outcome import Outcome
from autograder.diagnosis.comparisons import Comparison
from autograder.diagnosis.patterns import FACTORS, Finding, is_reordered, patterns_in, wrong_part
from autograder.result import Diagnosis

# Where several fit, the first is told. {it} is "Your result" or "Part of your result".
_MESSAGES = {
    "changed_argument": "Your code changes an array or list that it was given. Work on a copy, "
    "and look for `+=`, `-=`, `*=` or an assignment into it.",
    "gradient": "Your gradients do not agree with how your outputs change. Check the backward "
    "pass, and look for a `detach`, `.data` or `no_grad` that cuts a value out of the graph.",
    "printed": "Your code prints, but returns None. An answer must be handed back by `return`.",
    "none": "Your code returns None. Is a `return` missing?",
    "nan": "{it} contains NaN. Look for 0/0, the log or root of a negative number, "
    "or the mean of nothing.",
    "infinite": "{it} contains an infinity. Look for a division by 0, the log of 0, or a value "
    "that grows without bound.",
    "zeros": "{it} is all zeros. Is it a placeholder, or an array that is never filled in?",
    "empty": "{it} is empty. Does anything ever get added to it?",
    "unchanged": "Your code returns its argument just as it was given. Is the result of your work "
    "stored, and is that what you return?",
    "type": "{it} is {detail}.",
    "transposed": "{it} is transposed: its rows should be its columns.",
    "extra_axis": "{it} has an extra axis of length 1, such as (n, 1) where (n,) is wanted.",
    "missing_axis": "{it} lacks an axis of length 1, such as (n,) where (n, 1) is wanted.",
    "unreduced": "{it} has too many axes. Is a sum or a mean missing, or has numpy broadcast an "
    "(n, 1) array against an (n,) one?",
    "reduced": "{it} has too few axes. Does a sum or a mean need an `axis`, or has something been "
    "flattened?",
    "too_long": "{it} is one too long. Check where your range or slice starts and ends.",
    "too_short": "{it} is one too short. Check where your range or slice starts and ends.",
    "longer": "{it} has too many items.",
    "shorter": "{it} has too few items. Does a loop or a slice stop too soon?",
    "shape": "{it} has the wrong shape. Check which axis each step works along.",
    "opposite": "{it} is True where it should be False, and False where it should be True.",
    "truncated": "{it} is cut down to whole numbers. Look for `//`, or for an integer array that "
    "you store results in.",
    "sign": "{it} has the right size but the opposite sign.",
    "reversed": "{it} holds the right values, but in the wrong order: it is back to front.",
    "order": "{it} holds the right values, but in the wrong order.",
    "factor": "{it} is off by a constant factor: every value is {detail} it should be.",
    "offset": "{it} is off by a constant: the same amount is added to every value.",
    "complement": "{it} is 1 minus what it should be.",
    "reciprocal": "{it} is 1 divided by what it should be. Is a fraction upside down?",
    "squared": "{it} is the square of what it should be. Is a square root missing?",
    "root": "{it} is the square root of what it should be.",
    "absolute": "{it} has the right size, but has lost its minus signs.",
    "rounded": "{it} is rounded. Return it with all of its digits.",
    "times_count": "{it} is too large by a factor of the number of values. Is it a sum where a "
    "mean is wanted?",
    "over_count": "{it} is too small by a factor of the number of values. Is it a mean where a "
    "sum is wanted?",
    "first_wrong": "{it} has one wrong value, the first. The others are right.",
    "last_wrong": "{it} has one wrong value, the last. The others are right.",
    "starts_right": "{it} starts right, and then goes wrong. Check what each step takes over from "
    "the one before.",
    "one_part": "Of the values that you return, the {detail} is wrong. The others are right.",
}
_EXCEPTIONS = {
    "NameError": "A name there is not defined: check its spelling, and that it is set or imported.",
    "UnboundLocalError": "A variable there is read before it has a value. Does every path set it, "
    "even when a loop never runs?",
    "IndexError": "An index there is out of range, or there are too many. Think of the first and "
    "last items, and of an input that is empty or has another shape.",
    "KeyError": "A key or a column that is asked for there does not exist.",
    "ImportError": "A name that is imported there does not exist, or is not allowed here.",
    "AttributeError": "A value there has no such attribute. Check the spelling, and whether the "
    "value could be None.",
    "TypeError": "A value there has a type that does not fit, or a call has the wrong arguments.",
    "ValueError": "A value there has a shape, length or content that does not fit.",
    "ZeroDivisionError": "Something there is divided by 0. Think of an empty input.",
    "RecursionError": "A function keeps calling itself. Does every call come closer to an end?",
}


def diagnose(
    failures: dict[Check, Outcome], comparisons: Callable[[Check], list[Comparison]]
) -> Diagnosis | None:
    """What fits every one of a question's failed checks."""
    if failures and all(outcome.changed_argument for outcome in failures.values()):
        return _worded("changed_argument")
    if {type(outcome.error).__name__ for outcome in failures.values()} == {"GradcheckError"}:
        return _worded("gradient")
    seen: list[Comparison] = []
    findings: dict[str, list[Finding]] = {name: [] for name in _MESSAGES}
    for check, outcome in failures.items():
        compared = comparisons(check) if outcome.verdict == "wrong" else []
        described = [list(patterns_in(comparison, outcome)) for comparison in compared]
        for found in described or [_without_a_comparison(outcome)]:
            findings = {f.name: [*findings[f.name], f] for f in found if f.name in findings}
        if not findings:
            return None
        seen += compared
    for name in _MESSAGES:
        if findings.get(name) and _is_shown(findings[name], seen):
            partly = any(_is_a_part(comparison) for comparison in seen)
            return _worded(name, _detail(findings[name]), partly)
    return None


def diagnose_part(
    failures: dict[Check, Outcome], comparisons: Callable[[Check], list[Comparison]]
) -> Diagnosis | None:
    """The one part of a tuple that is wrong, if it is the same part in every failed check."""
    parts = set()
    for check in failures:
        parts.add(next((wrong_part(compared.mismatch) for compared in comparisons(check)), ""))
        if "" in parts or len(parts) > 1:
            return None
    return _worded("one_part", parts.pop())


def built_in_class(classes: list[str]) -> str:
    """The nearest built-in among an exception's classes. Any other name could carry data out."""
    for name in classes:
        kind = vars(builtins).get(name)
        if isinstance(kind, type) and issubclass(kind, BaseException):
            return kind.__name__
    return "Exception"


def diagnose_exception(name: str) -> Diagnosis:
    """What a beginner should know about an exception of this built-in class."""
    message = f"Your code raised `{name}`. {_EXCEPTIONS.get(name, '')}".strip()
    return Diagnosis(f"general: {name}", message, general=True)


def _worded(name: str, detail: str = "", partly: bool = False) -> Diagnosis:
    subject = "Part of your result" if partly else "Your result"
    message = _MESSAGES[name].format(it=subject, detail=detail)
    return Diagnosis(f"general: {name}", message, general=True)


def _is_a_part(comparison: Comparison) -> bool:
    mismatch, result = comparison.mismatch, comparison.call.result
    if mismatch.path:
        return not is_reordered(mismatch)
    parts = result.values() if isinstance(result, dict) else result
    return isinstance(result, dict | list | tuple) and any(p is mismatch.actual for p in parts)


def _is_shown(findings: list[Finding], comparisons: list[Comparison]) -> bool:
    """Whether these findings, one for each wrong result, are more than a coincidence."""
    if len({finding.detail for finding in findings}) > 1:
        return False
    several_answers = len({repr(c.mismatch.expected) for c in comparisons[:8]}) > 1
    if findings[0].amount is None:
        return any(finding.conclusive for finding in findings) or several_answers
    return all(finding.conclusive for finding in findings) or (
        several_answers and _steady(findings)
    )


def _steady(findings: list[Finding]) -> bool:
    amounts = np.array([finding.amount for finding in findings], float)
    return bool(np.allclose(amounts, amounts[0], rtol=1e-4))


def _detail(findings: list[Finding]) -> str:
    first = findings[0]
    if first.amount is None:
        return first.detail
    if _steady(findings) and round(first.amount, 4) in FACTORS:
        return FACTORS[round(first.amount, 4)]
    return "the same multiple of what"


def _without_a_comparison(outcome: Outcome) -> list[Finding]:
    """A test that could not even use the result, as in `a, b = student.f()`, shows only None."""
    calls = outcome.calls
    unusable = outcome.verdict == "wrong" and isinstance(outcome.error, TypeError | AttributeError)
    if unusable and calls and calls[-1].returned and calls[-1].result is None:
        return [Finding("none")]
    return []
