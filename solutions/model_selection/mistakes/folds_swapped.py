"""You fit on each fold's validation rows, and score on its training rows. Each pair starts with the
training indices."""

from model_selection import cross_validation_error as right


def cross_validation_error(fit, error, X, y, folds, degree, lam):
    return right(fit, error, X, y, [pair[::-1] for pair in folds], degree, lam)
