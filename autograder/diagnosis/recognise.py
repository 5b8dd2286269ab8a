"""Recognises known mistakes by how an answer fails the checks, never by its source."""

import math
import statistics
from dataclasses import dataclass
from itertools import combinations

from autograder.diagnosis.symptoms import Mistake, Symptom, Symptoms, same

_SPREADS = 7  # how far from a mistake's own runs a random result may lie, in standard deviations
_MOST_TOLD = 2  # mistakes in one question


@dataclass
class _Match:
    """How one known mistake compares with an answer, as sets of checks."""

    mistake: Mistake
    explained: set[str]  # both fail, and alike
    masked: set[str]  # both fail, but differently, as they would if there were a second mistake
    refuted: set[str]  # the mistake fails, and the answer passes
    telling: set[str]  # explained, with numbers that nothing else would give


def recognise(symptoms: Symptoms, mistakes: list[Mistake]) -> list[Mistake]:
    """The one or two mistakes that clearly explain how a question's checks failed."""
    failed = {check for check, symptom in symptoms.items() if symptom}
    matches = [_match(symptoms, m) for m in mistakes if not failed.isdisjoint(m.symptoms)]
    matches = [match for match in matches if match.explained]
    possible = [match for match in matches if not match.refuted]
    if any(match.explained == failed for match in possible):
        found = _best_single(matches, failed)
    else:
        found = (
            _best_pair(possible, failed)
            or _by_their_numbers(possible, failed)
            or _best_single(matches, failed)
        )
    return [match.mistake for match in found]


def _match(symptoms: Symptoms, mistake: Mistake) -> _Match:
    match = _Match(mistake, set(), set(), set(), set())
    for check, runs in mistake.symptoms.items():
        if check not in symptoms:
            continue
        symptom = symptoms[check]
        if symptom is None:
            if None not in runs:
                match.refuted.add(check)
        elif _agrees(symptom, runs):
            match.explained.add(check)
            if _is_telling(runs):
                match.telling.add(check)
        else:
            match.masked.add(check)
    return match


def _best_single(matches: list[_Match], failed: set[str]) -> list[_Match]:
    """A mistake that explains all the failures, or nearly all."""
    ranked = []
    for match in matches:
        explained = len(match.explained)
        differing = len(failed - match.explained) + len(match.refuted)
        its_checks = explained + len(match.masked) + len(match.refuted)
        fails_its_checks = not match.refuted and failed <= match.explained | match.masked
        if explained > (3 if fails_its_checks else 5) * differing or (
            match.telling and 2 * explained >= its_checks
        ):
            ranked.append(((explained - differing, len(match.telling)), [match]))
    return _in_all_of_the_best(ranked)


def _best_pair(matches: list[_Match], failed: set[str]) -> list[_Match]:
    """Two mistakes that between them explain every failure, each with one of its own.

    A check that both would fail may fail in a third way, since the two can change one value.
    """
    ranked = []
    for one, other in combinations(matches, 2):
        explained = one.explained | other.explained
        distinct = explained not in (one.explained, other.explained)
        # A test tries its properties in one order, so only one of the two can hide the other.
        hide_each_other = one.masked & other.explained and other.masked & one.explained
        if distinct and not hide_each_other and failed == explained | (one.masked & other.masked):
            masked = len(one.masked) + len(other.masked)
            ranked.append(((len(explained), -masked), [one, other]))
    return _in_all_of_the_best(ranked)


def _by_their_numbers(matches: list[_Match], failed: set[str]) -> list[_Match]:
    """Mistakes that their numbers give away, whatever else is wrong with the answer.

    One check is not enough, since numbers that were chosen by hand can coincide.
    """
    found: list[_Match] = []
    unexplained = set(failed)
    while len(found) < _MOST_TOLD:
        ranked = [
            ((len(match.explained & unexplained), -len(match.masked)), [match])
            for match in matches
            if match.telling & unexplained and len(match.explained) > 1
        ]
        best = _in_all_of_the_best(ranked)
        if not best:
            break
        found += best
        unexplained -= best[0].explained
    return found


def _in_all_of_the_best(ranked: list[tuple[tuple[int, int], list[_Match]]]) -> list[_Match]:
    """What the explanations of the highest rank agree on."""
    if not ranked:
        return []
    top = max(rank for rank, _ in ranked)
    best = [explanation for rank, explanation in ranked if rank == top]
    messages = [{match.mistake.message for match in explanation} for explanation in best]
    agreed = set.intersection(*messages)
    return list({m.mistake.message: m for m in best[0] if m.mistake.message in agreed}.values())


def _agrees(symptom: Symptom, known: list[Symptom | None]) -> bool:
    """Whether a failure is that of a mistake's one run, or lies among its random runs."""
    if len(known) == 1:
        return same(symptom, known[0])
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
    symptom = known[0]
    if len(known) > 1 or symptom is None or symptom.rtol > 0.01:
        return False
    margin = 100 * symptom.atol
    return any(abs(v) > margin and math.isfinite(v) and round(v, 2) != v for v in symptom.values)
