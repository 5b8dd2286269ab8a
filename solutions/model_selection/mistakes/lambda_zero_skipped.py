"""You do not try every value in LAMBDAS: the first, 0, is left out."""

import numpy as np
from model_selection import LAMBDAS
from model_selection import choose_lambda as right


def choose_lambda(fit, error, train_set, val_set, degree):
    _, train_errors, val_errors = right(fit, error, train_set, val_set, degree)
    return LAMBDAS[1 + np.argmin(val_errors[1:])], train_errors[1:], val_errors[1:]
