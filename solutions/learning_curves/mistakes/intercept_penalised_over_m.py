"""Your fit penalises the intercept too, and its penalty is m times too weak. The squared errors and
the penalty are both divided by 2m, so m cancels."""

import numpy as np


def fit(X, y, lam=0.0):
    A = np.c_[np.ones(len(X)), X]
    penalty = np.eye(A.shape[1]) / len(y)
    return np.linalg.pinv(A.T @ A + lam * penalty) @ A.T @ y
