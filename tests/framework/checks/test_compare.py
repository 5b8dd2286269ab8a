from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from autograder import assert_close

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


@given(arrays(float, array_shapes(), elements=st.floats(-1e6, 1e6)), st.integers(0))
def test_one_wrong_value_or_one_more_axis_always_fails(expected, position):
    assert_close((expected * (1 + 1e-8)).tolist(), expected)
    wrong = expected.copy()
    wrong.flat[position % wrong.size] += 2
    for actual in (wrong, expected[None]):
        with pytest.raises(AssertionError):
            assert_close(actual, expected)
