"""You return the error of just one fold, such as the first, the last or the best. Keep every fold's
error, and take their mean once the loop has ended."""

from model_selection import cross_validation_error as right_cross_validation_error


def cross_validation_error(fit, error, X, y, folds, degree, lam):
    return right_cross_validation_error(fit, error, X, y, folds[-1:], degree, lam)
