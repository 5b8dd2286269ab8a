"""Your columns are x, 2x, 3x and so on. They should be powers: `*` is not `**`."""

import numpy as np


def polynomial_features(x, degree):
    return x[:, np.newaxis] * np.arange(1, degree + 1)
