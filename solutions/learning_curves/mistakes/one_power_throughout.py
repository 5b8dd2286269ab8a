"""Every one of your columns holds the highest power. The power must change from column to
column."""

import numpy as np


def polynomial_features(x, degree):
    return np.column_stack([x**degree] * degree)
