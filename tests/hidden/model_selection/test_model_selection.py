"""The learners here are scripted, so each check decides which model is best on which data."""

import numpy as np
import pytest

from autograder import assert_close

LAMBDAS = [0.0, *(0.01 * 2.0 ** np.arange(11))]
TRAIN, VAL, TEST = range(3)


def call(function, *arguments):
    """Call the student's function, which must leave its arrays and lists as they were."""
    data = [argument for argument in arguments if not callable(argument)]
    before = [np.copy(part) for part in parts(data)]
    result = function(*arguments)
    assert_close(parts(data), before, rtol=0, atol=0, what="the arguments after the call")
    return result


def parts(value):
    if isinstance(value, list | tuple):
        return [part for item in value for part in parts(item)]
    return [value]


@pytest.mark.question("log_loss")
@pytest.mark.parametrize("m", [7, 40])
def test_log_loss(student, reference, rng, m):
    """The log loss of ordinary predictions."""
    y, p = rng.permutation(np.arange(m) % 2), rng.uniform(0.02, 0.98, m)
    assert_close(call(student.log_loss, y, p), reference.log_loss(y, p), what="the log loss")


@pytest.mark.question("log_loss", hint="Both ends need clipping, to the limits in the docstring.")
def test_log_loss_when_certain(student, reference, rng):
    """The log loss when some predictions are exactly 0 or 1, or nearly so."""
    y = np.array([1, 1, 0, 0, 0, 1, 0, 1])
    p = np.array([0, 1, 0, 1, 1, 1e-9, 1 - 1e-5, rng.uniform(0.2, 0.8)])
    assert_close(call(student.log_loss, y, p), reference.log_loss(y, p), what="the log loss")


def predictions(rng, counts):
    """Labels and probabilities with this many true 0s, true 1s, false 1s and false 0s."""
    y = np.repeat([0, 1, 0, 1], counts)
    p = 0.5 + np.repeat([-1, 1, 1, -1], counts) * rng.uniform(0.001, 0.499, len(y))
    order = rng.permutation(len(y))
    return y[order], p[order]


@pytest.mark.question("misclassification")
@pytest.mark.parametrize("counts", [(41, 23, 7, 18), (9, 14, 47, 31)])
def test_misclassification(student, rng, counts):
    """The share of wrong predictions."""
    counts = tuple(rng.integers(0, 5, 4) + counts)
    y, p = predictions(rng, counts)
    rate = call(student.misclassification_rate, y, p)
    assert_close(rate, sum(counts[2:]) / len(y), what="the misclassification rate")


@pytest.mark.question("misclassification", hint="Which class is predicted at exactly 0.5?")
def test_misclassification_at_the_threshold(student, rng):
    """Probabilities at the threshold, and just beside it."""
    y, p = predictions(rng, (5, 6, 2, 1))
    y, p = np.r_[y, 1, 1, 1, 0, 0], np.r_[p, 0.5, 0.5, 0.5, 0.5, 0.5 - 1e-6]
    rate = call(student.misclassification_rate, y, p)
    assert_close(rate, 4 / 19, what="the misclassification rate")


def fingerprint(X, y):
    """A number that depends on the examples and on their labels, but not on their order."""
    return float((np.sin(X).T * y).sum())


class Script:
    """Three data sets, and a learner whose error on each comes from errors[set, degree, lam].

    Validation is won by `winners`, which are (index of a degree, index of a lam). Training and test
    are each won by another model. Fitting on anything but the training set changes every error.
    """

    def __init__(self, rng, degrees, winners, lams=12):
        self.sets = [(rng.normal(size=(m, 2)), rng.normal(size=m)) for m in (6, 5, 4)]
        self.degrees = list(degrees)
        self.tested = set()
        self.errors = rng.uniform(2, 3, (3, len(degrees), 12))
        row, column = winners[0]
        for which, shift in (TRAIN, 1), (TEST, 2):
            self.errors[which, (row + shift) % len(degrees), (column + 3 * shift) % lams] = 1.1
        self.errors[VAL, row - 1, 0] = 1.5003  # a close second, and the best with no penalty
        for row, column in winners:
            self.errors[VAL, row, column] = 1.5

    def learner(self):
        prints = [fingerprint(*data) for data in self.sets]

        def fit(X, y, degree, lam):
            return int(degree), round(float(lam), 9), fingerprint(X, y)

        def error(model, X, y):
            degree, lam, fitted_on = model
            which = {6: TRAIN, 5: VAL, 4: TEST}.get(len(y))
            if which == TEST:
                self.tested.add((degree, lam))
            if which is None or degree not in self.degrees or lam not in LAMBDAS:
                return 10.0 + degree + lam
            astray = abs(fitted_on - prints[TRAIN]) + abs(fingerprint(X, y) - prints[which])
            return float(
                self.errors[which, self.degrees.index(degree), LAMBDAS.index(lam)] + astray
            )

        return fit, error


def check_degree(student, rng, degrees, winners):
    script = Script(rng, degrees, [(row, 0) for row in winners], lams=1)
    degree, train_errors, val_errors = call(
        student.choose_degree, *script.learner(), *script.sets[:TEST], list(degrees)
    )
    expected = script.errors[:TEST, :, 0]
    assert_close((train_errors, val_errors), expected, what="(train_errors, val_errors)")
    assert_close(degree, degrees[winners[0]], what="the chosen degree")


@pytest.mark.question("degree")
def test_degree(student, rng):
    """Both errors of every degree, and the degree that validates best."""
    check_degree(student, rng, [1, 2, 3, 4, 5, 6], [2])


@pytest.mark.question("degree")
def test_degree_at_either_end(student, rng):
    """The best degree may be the largest or the smallest, in a list with gaps."""
    check_degree(student, rng, [2, 5, 7, 11], [3])
    check_degree(student, rng, [3, 4, 8, 9], [0])


@pytest.mark.question("degree", hint="See the docstring for how ties are broken.")
def test_degree_with_a_tie(student, rng):
    """Two degrees validate equally well."""
    check_degree(student, rng, [2, 4, 6, 7, 10, 12], [1, 4])


def check_lambda(student, rng, degree, winners):
    script = Script(rng, [degree], [(0, column) for column in winners])
    lam, train_errors, val_errors = call(
        student.choose_lambda, *script.learner(), *script.sets[:TEST], degree
    )
    expected = script.errors[:TEST, 0]
    assert_close((train_errors, val_errors), expected, what="(train_errors, val_errors)")
    assert_close(lam, LAMBDAS[winners[0]], what="the chosen lam")


@pytest.mark.question("lambda")
def test_lambda(student, rng):
    """Both errors of every lam, and the lam that validates best."""
    check_lambda(student, rng, 8, [4])


@pytest.mark.question("lambda")
def test_lambda_at_either_end(student, rng):
    """The best lam may be the largest or the smallest."""
    check_lambda(student, rng, 3, [11])
    check_lambda(student, rng, 5, [0])


@pytest.mark.question("lambda", hint="See the docstring for how ties are broken.")
def test_lambda_with_a_tie(student, rng):
    """Two values of lam validate equally well."""
    check_lambda(student, rng, 6, [2, 9])


def check_selection(student, rng, degrees, winners):
    script = Script(rng, degrees, winners)
    degree, lam, test_error = call(
        student.select_model, *script.learner(), *script.sets, list(degrees)
    )
    row, column = winners[0]
    assert_close((degree, lam), (degrees[row], LAMBDAS[column]), what="the chosen (degree, lam)")
    assert_close(test_error, script.errors[TEST, row, column], what="the test error")
    return script


@pytest.mark.question("selection", weight=2, hint="Compare every pair, by validation error alone.")
def test_selection(student, rng):
    """The pair that validates best, and its test error."""
    check_selection(student, rng, [2, 9], [(0, 11)])
    check_selection(student, rng, [3, 7], [(1, 0)])


@pytest.mark.question("selection", hint="See the docstring for how ties are broken.")
def test_selection_with_ties(student, rng):
    """Several pairs validate equally well."""
    check_selection(student, rng, [4, 8], [(0, 5), (0, 8), (1, 2)])


@pytest.mark.question("selection", weight=2, hint="Choose first. Then score that one model.")
def test_selection_spares_the_test_set(student, rng):
    """The best pair is found, and no other is scored on the test set."""
    script = check_selection(student, rng, [3, 6, 10], [(1, 7)])
    assert_close(len(script.tested) == 1, True, what="whether just one model met the test set")


@pytest.mark.question("cross_validation")
@pytest.mark.parametrize(
    ("shape", "sizes", "degree", "lam"),
    [((12,), [4, 4, 4], 3, 0.0), ((14, 2), [4, 4, 3, 3], 2, 0.32), ((9, 3), [1, 2, 6], 5, 1.28)],
)
def test_cross_validation(student, rng, shape, sizes, degree, lam):
    """The mean validation error over the given folds."""

    def fit(X, y, degree, lam):
        return fingerprint(X, y) + degree + 3 * lam

    def error(model, X, y):
        return float(np.hypot(model, 2 * fingerprint(X, y)))

    X, y = rng.normal(size=shape), rng.normal(size=shape[0])
    held_out = np.split(rng.permutation(len(y)), np.cumsum(sizes)[:-1])
    folds = [(np.setdiff1d(np.arange(len(y)), rows), rows) for rows in held_out]
    expected = np.mean([error(fit(X[a], y[a], degree, lam), X[b], y[b]) for a, b in folds])
    actual = call(student.cross_validation_error, fit, error, X, y, folds, degree, lam)
    assert_close(actual, expected, what="the mean validation error")


# Every check holds several verdicts, so that a constant answer passes none. A case is
# (train_error, val_error, target, max_gap, verdict), in numbers that scale without rounding.
CLEAR = [
    (30, 32, 10, 5, "high bias"),
    (4, 30, 10, 5, "high variance"),
    (30, 60, 10, 5, "both"),
    (4, 6, 10, 5, "neither"),
]
CLOSE = [
    (9, 12, 10, 5, "neither"),
    (1, 9, 10, 5, "high variance"),
    (11, 15, 10, 5, "high bias"),
    (11, 17, 10, 5, "both"),
    (4, 20, 6, 25, "neither"),
    (8, 20, 6, 25, "high bias"),
]
LUCKY = [(9, 1, 10, 5, "neither"), (40, 20, 10, 5, "high bias"), (2, 9, 12, 3, "high variance")]
ON_THE_LINE = [
    (10, 10, 10, 5, "neither"),
    (2, 7, 10, 5, "neither"),
    (10, 20, 10, 5, "high variance"),
    (20, 25, 10, 5, "high bias"),
]


def check_verdicts(student, rng, cases):
    unit = 2.0 ** -int(rng.integers(4, 9))
    verdicts = [student.diagnose(*(unit * number for number in case[:4])) for case in cases]
    assert_close(verdicts, [case[4] for case in cases], what="the verdicts")


@pytest.mark.question("bias_variance")
def test_clear_cases(student, rng):
    """One clear case of each verdict."""
    check_verdicts(student, rng, CLEAR)


@pytest.mark.question("bias_variance", hint="Bias and variance each have their own condition.")
def test_close_cases(student, rng):
    """Cases near the target and near the largest allowed gap."""
    check_verdicts(student, rng, CLOSE)


@pytest.mark.question("bias_variance", weight=0.5)
def test_lucky_validation_set(student, rng):
    """The validation error may be below the training error."""
    check_verdicts(student, rng, LUCKY)


@pytest.mark.question("bias_variance", weight=0.5)
def test_on_the_line(student, rng):
    """Errors exactly on the target, and gaps exactly as wide as allowed."""
    check_verdicts(student, rng, ON_THE_LINE)


def check_steps(student, reference, diagnoses):
    actual = [sorted(student.next_steps(diagnosis)) for diagnosis in diagnoses]
    expected = [sorted(reference.next_steps(diagnosis)) for diagnosis in diagnoses]
    assert_close(actual, expected, what=f"the actions for {' and for '.join(diagnoses)}")


@pytest.mark.question("next_steps", weight=3, hint="Does the action free the model, or rein it in?")
def test_one_problem(student, reference):
    """What to try for high bias, and for high variance."""
    check_steps(student, reference, ["high bias", "high variance"])


@pytest.mark.question("next_steps")
def test_both_or_neither(student, reference):
    """What to try for both problems, and for neither."""
    check_steps(student, reference, ["both", "neither"])
