"""Your fit penalises the intercept, and none of the weights. It should be the other way round."""

import numpy as np


def fit(X, y, lam=0.0):
    A = np.c_[np.ones(len(X)), X]
    penalty = np.diag([1.0] + [0.0] * X.shape[1])
    return np.linalg.pinv(A.T @ A + lam * penalty) @ A.T @ y
