"""Your log loss changes the caller's p when it clips. Make a new array."""

import numpy as np
from model_selection import log_loss as right


def log_loss(y, p):
    np.clip(p, 1e-6, 1 - 1e-6, out=p)
    return right(y, p)
