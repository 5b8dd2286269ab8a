"""Hidden checks for `splitting`: properties only, since correct code can draw any split.

Each statistical comparison fails correct code with probability below 1e-12, as its comment shows.
A run makes fewer than 100 of them, so correct code fails less than once in 1e10 runs.

The helpers test one property at a time, in a fixed order, and fail with a fixed sentence. All code
with the same fault then fails alike, however it shuffles and rounds.
"""

from collections.abc import Iterable

import numpy as np
import pytest

from autograder import assert_close

RISK = 1e-12
TWO, THREE = "train_test_split", "train_val_test_split"
SIZES = {TWO: (0.35,), THREE: (0.3, 0.35)}
DEFAULTS = {TWO: {"test_size": 0.3}, THREE: {"val_size": 0.2, "test_size": 0.2}}


def both_splits(**options):
    """Run a check on both splitters, each for its own question."""
    questions = {TWO: "holdout", THREE: "three_way"}
    cases = [
        pytest.param(f, marks=pytest.mark.question(q, **options)) for f, q in questions.items()
    ]
    return pytest.mark.parametrize("name", cases)


def seeds(rng, count):
    """Different positive seeds, as plain integers that every random generator accepts."""
    return [int(seed) + 1 for seed in rng.choice(2**30, count, replace=False)]


def dataset(rng, rows, columns=3):
    """Rows sorted by their first column, which numbers them, and labels that are sorted too."""
    X = rng.normal(size=(rows, columns))
    X[:, 0] = np.arange(rows)
    return X, np.arange(rows) // 3 + rng.integers(1000)


def split(student, name, X, y, *args, **options):
    """Check that the result divides up (X, y), and return the row numbers in each part."""
    given = X.copy(), y.copy()
    result = getattr(student, name)(*given, *args, **options)
    if not (np.array_equal(given[0], X) and np.array_equal(given[1], y)):
        pytest.fail("Your code changed X or y.")
    count = len(SIZES[name]) + 1
    arrays = [np.asarray(a) for a in result] if isinstance(result, Iterable) else []
    if len(arrays) != 2 * count:
        assert_close(result, [X] * count + [y] * count)
    Xs, ys = arrays[:count], arrays[count:]
    if [a.ndim for a in arrays] == [2, 1] * count:
        pytest.fail("The parts of X and of y alternate in the result.")
    if any(len(part) == 0 for part in arrays):
        pytest.fail("One of the parts is empty.")
    if any(part.shape[1:] != X.shape[1:] for part in Xs) or any(part.ndim != 1 for part in ys):
        pytest.fail("Each part of X must keep the columns of X, and each part of y must be 1-D.")

    # X[:, 0] is the number of the first row with those values, so equal rows share a number.
    numbers = X[:, 0].astype(int)
    parts = [np.clip(np.nan_to_num(part[:, 0]), 0, len(X) - 1).astype(int) for part in Xs]
    rows = np.concatenate(parts)
    if not np.abs(np.concatenate(Xs) - X[rows]).max() < 1e-5:
        pytest.fail("The parts hold rows that are not in X.")
    surplus = np.bincount(rows, minlength=len(X)) - np.bincount(numbers, minlength=len(X))
    if surplus.max() > 0:
        pytest.fail("A row appears more than once.")
    if surplus.min() < 0:
        pytest.fail("A row is in none of the parts.")
    if not all(np.array_equal(labels, y[part]) for labels, part in zip(ys, parts, strict=True)):
        pytest.fail("Rows have lost their own labels.")
    return parts


def same(first, second):
    """Whether two splits put the same rows in each part, in whatever order."""
    return all(np.array_equal(np.sort(a), np.sort(b)) for a, b in zip(first, second, strict=True))


def assert_scattered(part, rows):
    """Blocks, rotations and strides all show as a peak in the spectrum of who is in the part."""
    peaks = np.fft.rfft(np.bincount(part, minlength=rows))[1:].view(float)
    # Each of these numbers is a sum of sines or cosines, drawn without replacement from a set with
    # mean 0. Hoeffding's inequality bounds it, and RISK is shared among them.
    drawn = min(len(part), rows - len(part))
    if np.abs(peaks).max() > np.sqrt(2 * drawn * np.log(2 * peaks.size / RISK)):
        pytest.fail("Which rows go where follows their order in the data.")


def assert_random(draw, rows, rng):
    """`draw(seed)` gives the parts of a split."""
    first, second = (draw(seed) for seed in seeds(rng, 2))
    for part in first:
        assert_scattered(part, rows)
    # Parts of at least 100 rows out of 1,200 coincide with probability < 1e-148.
    if any(same([a], [b]) for a, b in zip(first, second, strict=True)):
        pytest.fail("Another seed gave the same rows.")


def assert_repeatable(draw, rng):
    for seed in (0, *seeds(rng, 1)):
        if not same(draw(seed), draw(seed)):
            pytest.fail("The same seed gave two different splits.")


@both_splits(hint="Choose row numbers once, and use them for both X and y.")
@pytest.mark.parametrize("columns", [4, 1])
def test_partition(student, rng, name, columns):
    """Every row lands in exactly one part, with its own label."""
    split(student, name, *dataset(rng, 83, columns), *SIZES[name], *seeds(rng, 1))


@both_splits(hint="Choose rows by their position: two rows can hold the same values.")
def test_equal_rows(student, rng, name):
    """No row is lost when some rows are equal."""
    X, y = dataset(rng, 83)
    split(student, name, X, y, *SIZES[name], 1)
    first_of_four = np.arange(83) // 4 * 4
    split(student, name, X[first_of_four], y[first_of_four], *SIZES[name], 1)


@both_splits(weight=5, hint="Data often arrives sorted. Let the seed decide where each row goes.")
def test_random(student, rng, name):
    """The split is random, and another seed changes it."""
    X, y = dataset(rng, 1203, 2)
    assert_random(lambda seed: split(student, name, X, y, *SIZES[name], seed), len(X), rng)


@both_splits(weight=2, hint="All the randomness must come from the seed, and 0 is a seed too.")
def test_repeatable(student, rng, name):
    """The same seed repeats the split."""
    X, y = dataset(rng, 83)
    assert_repeatable(lambda seed: split(student, name, X, y, *SIZES[name], seed), rng)


@both_splits(hint="Keep the names and default values of the stub's arguments.")
def test_defaults(student, rng, name):
    """The default sizes and seed."""
    X, y = dataset(rng, 83)
    if not same(split(student, name, X, y), split(student, name, X, y, **DEFAULTS[name], seed=0)):
        pytest.fail("Leaving the arguments out is not the same as passing their default values.")


def held_out_sizes(student, rng, name, rows, *fractions):
    parts = split(student, name, *dataset(rng, rows, 2), *fractions, *seeds(rng, 1))
    return np.array([len(part) for part in parts[1:]])


@pytest.mark.question("holdout", weight=5, hint="test_size is the test part's share of the rows.")
def test_holdout_sizes(student, rng):
    """The test part has the size asked for, rounded either way."""
    (few,), (many,) = (held_out_sizes(student, rng, TWO, 403, size) for size in (0.125, 0.62))
    if few == many:
        pytest.fail("test_size makes no difference.")
    if abs(403 - few - 403 * 0.125) < 2:
        pytest.fail("The training part has the size that the test part should have.")
    found = {(403, 0.125): few, (403, 0.62): many}
    # 40 * 0.25 is exact in floating point, and no other product is near a whole number.
    for case in [(40, 0.25), (7, 0.5), (29, 0.9)]:
        (found[case],) = held_out_sizes(student, rng, TWO, *case)
    for (rows, fraction), size in found.items():
        if abs(size - rows * fraction) >= 1:
            pytest.fail(f"{size} of {rows} rows are in the test part, for test_size={fraction}.")


@pytest.mark.question("three_way", weight=5, hint="Both sizes are fractions of all the rows.")
def test_three_way_sizes(student, rng):
    """The validation and test parts have the sizes asked for, rounded either way."""
    cases = [(403, 0.15, 0.35), (403, 0.45, 0.35), (403, 0.15, 0.1), (37, 0.25, 0.25)]
    found = [held_out_sizes(student, rng, THREE, *case) for case in cases]

    def follows(rule):
        """Splitting in two steps rounds twice, so a size can be out by up to two rows."""
        wanted = [np.multiply(rows, rule(val, test)) for rows, val, test in cases]
        return np.abs(np.subtract(found, wanted)).max() < 2

    if follows(lambda val, test: (test, val)):
        pytest.fail("The validation and test parts have each other's sizes.")
    if found[0][0] == found[1][0] or found[0][1] == found[2][1]:
        pytest.fail("val_size or test_size makes no difference to its own part.")
    if follows(lambda v, t: (v * (1 - t), t)) or follows(lambda v, t: (v, t * (1 - v))):
        pytest.fail("One size is a fraction of the remaining rows.")
    if not follows(lambda val, test: (val, test)):
        pytest.fail(f"For the rows and sizes {cases}, you held out {np.array(found).tolist()}.")


def folds(student, rows, count, *args, **options):
    """Check that k_fold(rows, ...) is a cross-validation, and return its validation folds."""
    result = student.k_fold(rows, *args, **options)
    if not isinstance(result, Iterable):
        assert_close(result, [()] * count)
    pairs = [[np.array(list(indices)) for indices in pair] for pair in result]
    if len(pairs) != count or any(len(pair) != 2 for pair in pairs):
        pytest.fail("The result is not k pairs.")
    trains, vals = zip(*pairs, strict=True)
    if any(a.ndim != 1 or (a.size and a.dtype.kind not in "iu") for a in trains + vals):
        pytest.fail("Indices must be integers, in a 1-D array or a list.")
    everything = np.concatenate(trains + vals)
    if not everything.size or everything.min() < 0 or everything.max() >= rows:
        pytest.fail("Indices must run from 0 to n_samples - 1.")

    trained, validated = (
        np.array([np.bincount(a.astype(int), minlength=rows) for a in side])
        for side in (trains, vals)
    )
    if (trained + validated).max() > 1:
        pytest.fail("A row appears more than once in one pair.")
    if validated.sum(axis=0).max() > 1:
        if (trained.sum(axis=0) == 1).all():
            pytest.fail("Each pair has its validation indices first.")
        pytest.fail("A row is validated more than once.")
    if validated.sum(axis=0).min() == 0:
        pytest.fail("A row is never validated.")
    if (trained + validated).min() == 0:
        pytest.fail("A row that is not being validated is missing from the training indices.")
    if np.ptp(validated.sum(axis=1)) > 1:
        pytest.fail("Fold sizes differ by more than one.")
    return vals


@pytest.mark.question("k_fold", hint="Each fold takes one turn as the validation set.")
@pytest.mark.parametrize("cases", [[(48, 4), (10, 2)], [(42, 6), (7, 7)]], ids=["few", "many"])
def test_even_folds(student, rng, cases):
    """k folds when k divides the number of rows."""
    for rows, k in cases:
        folds(student, rows, k, k, *seeds(rng, 1))


@pytest.mark.question("k_fold", weight=2, hint="Share out the rows that are left over.")
@pytest.mark.parametrize("cases", [[(46, 4), (11, 3)], [(59, 7), (7, 6)]], ids=["few", "many"])
def test_uneven_folds(student, rng, cases):
    """k folds when k does not divide the number of rows."""
    for rows, k in cases:
        folds(student, rows, k, k, *seeds(rng, 1))


@pytest.mark.question("k_fold", weight=5, hint="Let the seed decide which fold each row joins.")
def test_random_folds(student, rng):
    """The folds are random, and another seed changes them."""
    assert_random(lambda seed: folds(student, 1200, 3, 3, seed), 1200, rng)


@pytest.mark.question(
    "k_fold", weight=2, hint="All the randomness must come from the seed, even 0."
)
def test_repeatable_folds(student, rng):
    """The same seed repeats the folds."""
    assert_repeatable(lambda seed: folds(student, 60, 4, 4, seed), rng)


@pytest.mark.question("k_fold", hint="Keep the names and default values of the stub's arguments.")
def test_default_folds(student):
    """The default k and seed."""
    spelled_out = folds(student, 60, 5, k=5, seed=0)
    if not same(folds(student, 60, 5), spelled_out):
        pytest.fail("Leaving the arguments out is not the same as passing their default values.")
