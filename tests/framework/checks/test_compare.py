from collections import deque, namedtuple
from fractions import Fraction
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from autograder import assert_close
from autograder.checks.compare import is_close

pytestmark = pytest.mark.quick

TABLE = pd.DataFrame({"a": [1.0, np.nan], "b": ["x", "y"]})


@pytest.mark.parametrize(
    "actual, expected",
    [
        ([[1, 2]], np.array([[1.0, 2.0]])),
        (namedtuple("P", "a b")(1, np.float32(0.1)), [1.0, 0.1]),
        (np.array(2), 2),
        (iter([np.ones(2), [0]]), ([1, 1], np.zeros(1))),
        (np.ones((2, 2)), (np.ones(2), np.ones(2))),
        ({"b": None, "a": "x"}, {"a": "x", "b": None}),
        (np.array([True, False]), [1, 0]),
        (np.array([1, 2], object), [1, 2]),
        (np.array(["a"]), ["a"]),
        (-np.inf, -np.inf),
        ([Fraction(1, 3)], np.array([1 / 3])),
        (deque([1, 2]), {1: 0, 2: 0}.keys()),
        ([], np.empty(0)),
        (TABLE.assign(a=TABLE.a + 1e-12), TABLE),
        (pd.Series([1, 2]), [1, 2]),
    ],
)
def test_alike(actual, expected):
    assert assert_close(actual, expected) is None


@pytest.mark.parametrize(
    "actual, expected, words",
    [
        (None, np.ones(2), "is None, but should be an array of shape (2,)"),
        (1.0, np.ones(2), "is a single number"),
        ([1.0], 1.0, "is a list of 1 item"),
        (np.ones((2, 1)), np.ones(2), "has shape (2, 1), but should have shape (2,)"),
        ((1, [1, 5]), (1, [1, 2]), "Item [1] of the result has the right shape, but 1 of its 2"),
        (np.nan, np.nan, "is nan"),
        (1e308, np.inf, "should be inf"),
        ("1", 1, "is text"),
        (0, None, "should be None"),
        (10**7 + 1, 10**7, "10000001"),
        (2**70 + 1, 2**70, "should be"),
        (np.array([0], "u1"), np.array([255], "u1"), "is wrong"),
        ([[1], [1, 2]], np.ones((2, 2)), "Item [0]"),
        ({"a": 1}, {"b": 1}, "has the keys ['a']"),
        ("ab", ["a", "b"], "is text"),
        (1 + 1j, 1, "should be 1"),
        (TABLE.fillna(0), TABLE, "missing values"),
        (TABLE[["b", "a"]], TABLE, "has the columns"),
    ],
)
def test_different(actual, expected, words):
    with pytest.raises(AssertionError) as failure:
        assert_close(actual, expected)
    assert words in str(failure.value)


ROWS = pd.DataFrame({"town": ["a", "b", None], "mm": [1.0, 2.0, np.nan]})
SHUFFLED = ROWS.iloc[[2, 0, 1], ::-1]


@pytest.mark.parametrize(
    "actual, expected, options, words",
    [
        (ROWS.set_axis([7, 8, 9]), ROWS, "index", ""),
        (ROWS.mm.set_axis([7, 8, 9]), ROWS.mm, "index", ""),
        (ROWS.set_axis([7, 8, 9]), ROWS, "", "has the index [7, 8, 9]"),
        (ROWS[::-1], ROWS, "index", "missing values"),
        (SHUFFLED, ROWS, "order", ""),
        (SHUFFLED.mm, ROWS.mm, "order", ""),
        (SHUFFLED.reset_index(drop=True), ROWS, "order", "should have the row ["),
        (SHUFFLED.reset_index(drop=True), ROWS, "index order", ""),
        (ROWS.assign(mm=[2.0, 1.0, np.nan]), ROWS, "index order", "should have the row ['a', 1]"),
        (ROWS.rename(columns={"mm": "cm"}), ROWS, "order", "has the columns"),
        (np.array([[3.0, 4], [1, 2]]), [[1, 2], [3, 4]], "order", ""),
        (np.array([[2.0, 1], [3, 4]]), [[1, 2], [3, 4]], "order", "should have the item [1, 2]"),
        (["b", "a", "a"], ["a", "b", "b"], "order", "should have the item 'b'"),
        ([1], [1, 1], "order", "has 1 items"),
        (None, [1], "order", "is None"),
    ],
)
def test_ignoring_the_index_or_the_order(actual, expected, options, words):
    ignored = {f"ignore_{option}": True for option in options.split()}
    if not words:
        assert assert_close(actual, expected, **ignored) is None
        return
    with pytest.raises(AssertionError) as failure:
        assert_close(actual, expected, **ignored)
    assert words in str(failure.value)


points = st.tuples(st.integers(0, 4), st.integers(0, 4)).map(list)


@given(st.lists(st.tuples(points, points), max_size=5))
def test_any_order_passes_exactly_when_some_order_does(pairs):
    actual, expected = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    some = any(is_close(list(order), expected, 0, 1.5) for order in permutations(actual))
    try:
        assert_close(actual, expected, rtol=0, atol=1.5, ignore_order=True)
    except AssertionError:
        assert not some
    else:
        assert some


@given(arrays(float, array_shapes(), elements=st.floats(-1e6, 1e6)), st.integers(0))
def test_one_wrong_value_or_one_more_axis_always_fails(expected, position):
    assert_close((expected * (1 + 1e-8)).tolist(), expected)
    wrong = expected.copy()
    wrong.flat[position % wrong.size] += 2
    for actual in (wrong, expected[None]):
        with pytest.raises(AssertionError):
            assert_close(actual, expected)
