"""Your error squares only the labels. Square the whole difference: check your brackets."""

import numpy as np


def squared_error(theta, X, y):
    return np.mean(theta[0] + X @ theta[1:] - y**2) / 2
