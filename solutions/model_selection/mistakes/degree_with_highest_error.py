"""You choose the degree with the highest validation error. Lower is better."""

import numpy as np
from model_selection import choose_degree as right


def choose_degree(fit, error, train_set, val_set, degrees):
    _, train_errors, val_errors = right(fit, error, train_set, val_set, degrees)
    return degrees[np.argmax(val_errors)], train_errors, val_errors
