"""Your fit spares the last weight, and penalises the intercept. The intercept is theta[0]."""

import numpy as np


def fit(X, y, lam=0.0):
    A = np.c_[np.ones(len(X)), X]
    penalty = np.diag([1.0] * X.shape[1] + [0.0])
    return np.linalg.pinv(A.T @ A + lam * penalty) @ A.T @ y
