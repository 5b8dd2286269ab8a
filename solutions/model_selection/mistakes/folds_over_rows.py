"""You divide the sum of the folds' errors by the number of rows. Divide it by the number of
folds."""

from model_selection import cross_validation_error as right


def cross_validation_error(fit, error, X, y, folds, degree, lam):
    return right(fit, error, X, y, folds, degree, lam) * len(folds) / len(y)
