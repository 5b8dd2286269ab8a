"""Your error averages the sizes of the differences. It should average their squares."""

import numpy as np


def squared_error(theta, X, y):
    return np.mean(np.abs(theta[0] + X @ theta[1:] - y)) / 2
