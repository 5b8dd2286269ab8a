"""Your predictions take the last entry of theta as the intercept. It is the first."""

import numpy as np
from learning_curves import squared_error as right


def squared_error(theta, X, y):
    return right(np.roll(theta, 1), X, y)
