"""Your log loss is too small for predictions at 0 or 1. Clip p to the limits that the docstring
gives."""

import numpy as np
from model_selection import log_loss as right


def log_loss(y, p):
    return right(y, np.clip(p, 1e-3, 1 - 1e-3))
