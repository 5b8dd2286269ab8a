"""Your error has a square root in it. It is half the mean squared error, with no root."""

import numpy as np


def squared_error(theta, X, y):
    return np.sqrt(np.mean((theta[0] + X @ theta[1:] - y) ** 2) / 2)
