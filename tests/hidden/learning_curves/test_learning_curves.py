"""Hidden checks for `learning_curves`.

Every fit that is posed has one answer and is well conditioned, so that scipy's optimisers at their
default tolerances, and plain gradient descent, agree with the closed form. They are small too: TNC
without a gradient runs out of evaluations on harder ones.
"""

import numpy as np
import pytest

from autograder import assert_close

EXACT = {"rtol": 1e-5, "atol": 1e-7}
THETA = {"rtol": 0, "atol": 0.02}  # as the handout promises
ERRORS = {"rtol": 0.01, "atol": 0.01}
CORNERS = np.array([[1, 1, 1], [-1, 1, -1], [1, -1, -1], [-1, -1, 1]])


def problem(rng, rows, columns):
    """Noisy linear data. The rows visit the corners of a cube in turn, so every prefix of four rows
    or more spans the space. The columns are neither centred nor of unit scale."""
    corners = np.resize(CORNERS, (rows, 3))[:, :columns]
    X = 1.2 * corners + rng.uniform(0.1, 0.5, (rows, columns))
    noise = rng.uniform(0.5, 1.5, rows) * rng.choice([-1, 1], rows)
    return X, 4 + X @ np.array([2.5, -1.5, 1.0])[:columns] + noise


def call(function, *arguments, **options):
    """Call the student's function, which must leave its arrays as they were."""
    given = [np.copy(a) if isinstance(a, np.ndarray) else a for a in arguments]
    result = function(*given, **options)
    if not all(map(np.array_equal, given, arguments)):
        pytest.fail("Your code changed an array that it was given.")
    return result


@pytest.mark.question("features", hint="One row for each value, one column for each power.")
@pytest.mark.parametrize(
    "cases", [[(7, 3), (6, 1)], [(5, 8), (1, 2)], [(4, 4)]], ids=["low", "high", "square"]
)
def test_features(student, reference, rng, cases):
    """The powers of x, from the first to the last."""
    for rows, degree in cases:
        x = rng.uniform(0.3, 2.5, rows) * np.resize([-1, 1], rows)
        expected = reference.polynomial_features(x, degree)
        assert_close(call(student.polynomial_features, x, degree), expected, **EXACT)


@pytest.mark.question("fit", hint="theta holds the intercept, then one weight for each column.")
@pytest.mark.parametrize(("rows", "columns"), [(9, 1), (22, 3)])
def test_fit_without_penalty(student, reference, rng, rows, columns):
    """The least-squares fit, with lam at 0 or left out."""
    X, y = problem(rng, rows, columns)
    options = {"lam": 0.0} if columns == 1 else {}
    assert_close(call(student.fit, X, y, **options), reference.fit(X, y), **THETA, what="theta")


@pytest.mark.question("fit", hint="The penalty is on the weights, and not on the intercept.")
@pytest.mark.parametrize(
    ("rows", "columns", "lam"), [(7, 1, 0.6), (13, 2, 3), (18, 2, 25.0), (2, 2, 2.5)]
)
def test_fit_with_penalty(student, reference, rng, rows, columns, lam):
    """The regularised fit."""
    X, y = problem(rng, rows, columns)
    assert_close(call(student.fit, X, y, lam), reference.fit(X, y, lam), **THETA, what="theta")


@pytest.mark.question("error", hint="Compare with the lesson's formula, symbol by symbol.")
@pytest.mark.parametrize("shapes", [[(9, 1), (1, 1)], [(14, 3), (1, 3)], [(3, 3), (3, 2)]], ids=str)
def test_error(student, reference, rng, shapes):
    """The squared error of a given theta."""
    for rows, columns in shapes:
        X, y = problem(rng, rows, columns)
        theta = -rng.uniform(0.5, 2, columns + 1)
        expected = reference.squared_error(theta, X, y)
        assert_close(call(student.squared_error, theta, X, y), expected, **EXACT, what="the error")


# The checks of `curve` call only learning_curve, so that the reference can stand in for a wrong
# fit or squared_error.


def unsorted_sizes(rng, least):
    """Three row counts, far enough apart to have different errors, and in neither order."""
    small, middle, large = (least + step + int(rng.integers(2)) for step in (0, 3, 6))
    return [middle, small, large]


def compare_curves(student, reference, data, **options):
    expected = reference.learning_curve(*data, **options)
    train_errors, val_errors = call(student.learning_curve, *data, **options)
    if np.ndim(train_errors) == 1 and len(train_errors) != len(expected[0]):
        pytest.fail("The curve does not have one point for each size.")
    assert_close(train_errors, expected[0], **ERRORS, what="the training errors")
    assert_close(val_errors, expected[1], **ERRORS, what="the validation errors")


@pytest.mark.question("curve", hint="Each size has a fit of its own, on the first rows only.")
@pytest.mark.parametrize("options", [{}, {"lam": 0.0}], ids=["default", "zero"])
def test_curve_without_penalty(student, reference, rng, options):
    """The learning curve for given sizes, with lam at 0 or left out."""
    columns = 1 if options else 2
    data = *problem(rng, 14, columns), *problem(rng, 17, columns)
    compare_curves(student, reference, data, sizes=[*unsorted_sizes(rng, 5), 14], **options)


@pytest.mark.question("curve", hint="lam shapes the fit, but is no part of either error.")
@pytest.mark.parametrize(("columns", "lam", "val_rows"), [(1, 4.0, 19), (2, 1.5, 9)])
def test_curve_with_penalty(student, reference, rng, columns, lam, val_rows):
    """The learning curve for given sizes, with a penalty."""
    data = *problem(rng, 15, columns), *problem(rng, val_rows, columns)
    compare_curves(student, reference, data, lam=lam, sizes=unsorted_sizes(rng, 4))


@pytest.mark.question("curve", weight=2, hint="The sizes run from one row to all of them.")
def test_default_sizes(student, reference, rng):
    """The learning curve when sizes is left out."""
    data = *problem(rng, 6, 1), *problem(rng, 10, 1)
    # Code that loses lam has no unique fit to one row. It fails here first, alike for any solver.
    compare_curves(student, reference, data, lam=2.0, sizes=[4])
    compare_curves(student, reference, data, lam=2.0)
