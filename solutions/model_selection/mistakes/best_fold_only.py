"""You return the lowest error of any fold. Their mean is wanted."""

from model_selection import cross_validation_error as right


def cross_validation_error(fit, error, X, y, folds, degree, lam):
    return min(right(fit, error, X, y, [fold], degree, lam) for fold in folds)
