"""Your log loss is in base 10. Use natural logarithms."""

import numpy as np
from model_selection import log_loss as right


def log_loss(y, p):
    return right(y, p) / np.log(10)
