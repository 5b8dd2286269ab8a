"""One of the two terms of your log loss has the wrong sign. Check your brackets: the minus applies
to both."""

import numpy as np


def log_loss(y, p):
    p = np.clip(p, 1e-6, 1 - 1e-6)
    return np.mean(-y * np.log(p) + (1 - y) * np.log(1 - p))
