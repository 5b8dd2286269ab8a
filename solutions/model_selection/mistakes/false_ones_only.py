"""You count only the 0s that are predicted as 1. A 1 that is predicted as 0 is a mistake too."""

import numpy as np


def misclassification_rate(y, p):
    return np.mean((p >= 0.5) & (y == 0))
