"""Your fit spares theta[1], and penalises the intercept. The intercept is theta[0]."""

import numpy as np


def fit(X, y, lam=0.0):
    A = np.c_[np.ones(len(X)), X]
    penalty = np.diag(np.arange(A.shape[1]) != 1)
    return np.linalg.pinv(A.T @ A + lam * penalty) @ A.T @ y
