"""Your fit adds lam to every entry of the matrix. It belongs on the diagonal only, and not in the
intercept's place."""

import numpy as np


def fit(X, y, lam=0.0):
    A = np.c_[np.ones(len(X)), X]
    penalty = np.ones((A.shape[1], A.shape[1]))
    return np.linalg.pinv(A.T @ A + lam * penalty) @ A.T @ y
