"""You count only the 1s that are predicted as 0. A 0 that is predicted as 1 is a mistake too."""

import numpy as np


def misclassification_rate(y, p):
    return np.mean((p < 0.5) & (y == 1))
