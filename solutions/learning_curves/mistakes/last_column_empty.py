"""Your last column is all zeros: the highest power is never filled in. A range stops before its
end."""

import numpy as np


def polynomial_features(x, degree):
    return np.column_stack([*(x**power for power in range(1, degree)), np.zeros(len(x))])
