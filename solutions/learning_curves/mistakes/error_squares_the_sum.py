"""Your error squares the sum of the differences. Square each one first, and then add."""

import numpy as np


def squared_error(theta, X, y):
    return np.sum(theta[0] + X @ theta[1:] - y) ** 2 / (2 * len(y))
