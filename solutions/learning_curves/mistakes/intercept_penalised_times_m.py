"""Your fit penalises the intercept too, and its penalty is m times too strong. In the cost, the
penalty is divided by 2m just as the squared errors are."""

import numpy as np


def fit(X, y, lam=0.0):
    A = np.c_[np.ones(len(X)), X]
    penalty = np.eye(A.shape[1]) * len(y)
    return np.linalg.pinv(A.T @ A + lam * penalty) @ A.T @ y
