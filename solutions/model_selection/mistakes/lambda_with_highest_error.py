"""You choose the lam with the highest validation error. Lower is better."""

import numpy as np
from model_selection import LAMBDAS
from model_selection import choose_lambda as right


def choose_lambda(fit, error, train_set, val_set, degree):
    _, train_errors, val_errors = right(fit, error, train_set, val_set, degree)
    return LAMBDAS[np.argmax(val_errors)], train_errors, val_errors
