"""Pairs the items of two collections whose order does not matter, within a tolerance."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np


def first_unpaired(
    actual: Sequence[Any], expected: Sequence[Any], is_close: Callable[[Any, Any], bool]
) -> int | None:
    """The position of an expected item that cannot be given an actual one of its own, if any.

    Sorting pairs nearly all of them. It can go wrong where two items differ by less than the
    tolerance, so each that is left over is searched for, moving earlier pairs if need be.
    """
    actual_keys, expected_keys = list(map(_sort_key, actual)), list(map(_sort_key, expected))
    partner: dict[int, int] = {}  # for an actual item, the expected one
    left_over = []
    for got, wanted in zip(_order(actual_keys), _order(expected_keys), strict=True):
        if is_close(actual[got], expected[wanted]):
            partner[got] = wanted
        else:
            left_over.append(wanted)

    def fits(got: int, wanted: int) -> bool:
        return is_close(actual[got], expected[wanted])

    return next((n for n in left_over if not _pair(n, partner, expected_keys, fits)), None)


def _order(keys: list[Any]) -> list[int]:
    return sorted(range(len(keys)), key=keys.__getitem__)


def _sort_key(item: Any) -> tuple[Any, ...]:
    """Any two keys can be compared."""
    if isinstance(item, np.ndarray | np.generic):
        item = item.tolist()
    if isinstance(item, Real) and item == item:
        return 0, item
    if isinstance(item, str):
        return 1, item
    if type(item) in (list, tuple):
        return 2, *map(_sort_key, item)
    if isinstance(item, Mapping):
        return 3, *sorted(map(_sort_key, item.items()))
    if type(item) in (set, frozenset):
        return 4, *sorted(map(_sort_key, item))
    return (5,) if item is None else (6, id(item))


def _pair(
    start: int, partner: dict[int, int], keys: list[Any], fits: Callable[[int, int], bool]
) -> bool:
    """Find the expected item a partner, by a breadth-first search for an augmenting path."""
    reached_from: dict[int, tuple[int, int | None]] = {}
    searched = set()
    waiting: list[tuple[int, int | None]] = [(start, None)]  # each with the partner it gives up
    for wanted, given_up in waiting:
        if keys[wanted] in searched:
            continue  # an equal item has already reached all that this one can
        searched.add(keys[wanted])
        for got in range(len(keys)):
            if got in reached_from or not fits(got, wanted):
                continue
            reached_from[got] = wanted, given_up
            if got in partner:
                waiting.append((partner[got], got))
                continue
            step: int | None = got
            while step is not None:
                wanted, given_up = reached_from[step]
                partner[step] = wanted
                step = given_up
            return True
    return False
