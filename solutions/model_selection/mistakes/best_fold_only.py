"""You return the error of just one fold, such as the first, the last or the best. Keep every fold's
error, and take their mean once the loop has ended."""

from model_selection import cross_validation_error as right


def cross_validation_error(fit, error, X, y, folds, degree, lam):
    return min(right(fit, error, X, y, [fold], degree, lam) for fold in folds)
