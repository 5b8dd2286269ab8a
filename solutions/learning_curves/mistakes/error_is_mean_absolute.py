"""Your error is the mean size of the differences. It should be half the mean of their squares."""

import numpy as np


def squared_error(theta, X, y):
    return np.mean(np.abs(theta[0] + X @ theta[1:] - y))
