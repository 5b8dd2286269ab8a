"""Your folds are fitted with no penalty: lam never reaches `fit`."""

from model_selection import cross_validation_error as right


def cross_validation_error(fit, error, X, y, folds, degree, lam):
    return right(fit, error, X, y, folds, degree, 0.0)
