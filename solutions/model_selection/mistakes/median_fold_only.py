"""You return the median of the folds' errors. Their mean is wanted."""

import numpy as np


def cross_validation_error(fit, error, X, y, folds, degree, lam):
    return np.median([error(fit(X[a], y[a], degree, lam), X[b], y[b]) for a, b in folds])
