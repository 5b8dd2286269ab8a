"""Your fit subtracts the penalty, which rewards large weights. Add it."""

import numpy as np


def fit(X, y, lam=0.0):
    A = np.c_[np.ones(len(X)), X]
    penalty = np.diag([0.0] + [1.0] * X.shape[1])
    return np.linalg.pinv(A.T @ A - lam * penalty) @ A.T @ y
