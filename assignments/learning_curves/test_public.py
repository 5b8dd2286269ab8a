"""Public checks for `learning_curves`. Hidden checks try the same things on other data."""

import numpy as np
import pytest

from autograder import assert_close

X = np.array([[1.5, 1], [-1, 1.5], [1, -1], [-1, -0.5], [2, 0.5], [0, 2]])
X = np.vstack([X, 0.5 - X])
y = np.array([5.0, -2.0, 8.5, 1.0, 9.0, 1.5, 2.5, 9.5, -1.0, 4.0, 1.0, 6.0])
X_VAL = np.array([[0.5, 0], [-1.5, 1], [2, -1], [1, 2], [-0.5, -1], [0, 1], [2.5, 1.5]])
Y_VAL = np.array([4.0, -1.0, 9.0, 5.5, 6.0, 0.5, 11.0])


def on_copies(function, *arrays, **options):
    copies = [array.copy() for array in arrays]
    answer = function(*copies, **options)
    if any((copy != array).any() for copy, array in zip(copies, arrays, strict=True)):
        pytest.fail("Your code overwrote one of its arguments.")
    return answer


@pytest.mark.question("features")
def test_cubic_features(student):
    """The features of degree 3."""
    columns = on_copies(student.polynomial_features, np.array([2.0, -1.0, 0.5, 3.0]), degree=3)
    assert_close(columns, [[2, 4, 8], [-1, 1, -1], [0.5, 0.25, 0.125], [3, 9, 27]], rtol=1e-5)


@pytest.mark.question("fit")
def test_straight_line(student):
    """Points on the line y = 1 + 2x give theta = [1, 2]."""
    x = np.array([-1.0, 0.0, 1.0, 2.0])
    assert_close(on_copies(student.fit, x[:, np.newaxis], 1 + 2 * x), [1, 2], atol=0.02)


@pytest.mark.question("fit", hint="The intercept is not penalised.")
@pytest.mark.parametrize("lam", [0.0, 0.5, 8.0])
def test_two_features(student, reference, lam):
    """A fit to two features, with and without a penalty."""
    theta = on_copies(student.fit, X, y, lam=lam)
    assert_close(theta, reference.fit(X, y, lam), atol=0.02, what="theta")


@pytest.mark.question("error")
def test_error_by_hand(student):
    """Predictions that are out by 1, -2 and 5 have an error of (1 + 4 + 25) / 6."""
    theta, rows, labels = (
        np.array([1.0, 2.0]),
        np.array([[0.0], [1.0], [3.0]]),
        np.array([0.0, 5, 2]),
    )
    assert_close(on_copies(student.squared_error, theta, rows, labels), 5.0, rtol=1e-5)


@pytest.mark.question("error")
def test_error_of_two_features(student, reference):
    """The error with two features."""
    theta = np.array([3.0, -1.0, 0.5])
    error = on_copies(student.squared_error, theta, X, y)
    assert_close(error, reference.squared_error(theta, X, y), rtol=1e-5)


def expect_curve(student, reference, **options):
    train, val = on_copies(student.learning_curve, X, y, X_VAL, Y_VAL, **options)
    our_train, our_val = reference.learning_curve(X, y, X_VAL, Y_VAL, **options)
    if np.size(train) != len(our_train):
        pytest.fail(f"There should be {len(our_train)} training errors: one for each size.")
    assert_close(train, our_train, rtol=0.01, atol=0.01, what="train_errors")
    assert_close(val, our_val, rtol=0.01, atol=0.01, what="val_errors")


@pytest.mark.question("curve", hint="Fit with lam, but leave the penalty out of both errors.")
@pytest.mark.parametrize("lam", [3.0, 0.0])
def test_chosen_sizes(student, reference, lam):
    """The learning curve from 4 to 11 rows."""
    expect_curve(student, reference, lam=lam, sizes=list(range(4, 12)))


@pytest.mark.question("curve")
def test_every_size(student, reference):
    """The learning curve at one size, and then at every size from 1 to 12."""
    expect_curve(student, reference, lam=3.0, sizes=[4])
    expect_curve(student, reference, lam=3.0)


@pytest.mark.question("curve", hint="Give the errors in the order of `sizes`.")
def test_sizes_in_any_order(student, reference):
    """The learning curve at 9, 4 and 7 rows, in that order."""
    expect_curve(student, reference, lam=3.0, sizes=[9, 4, 7])
