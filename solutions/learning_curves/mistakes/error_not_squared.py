"""Your error does not square the differences, so those of opposite sign cancel."""

import numpy as np


def squared_error(theta, X, y):
    return np.mean(theta[0] + X @ theta[1:] - y) / 2
