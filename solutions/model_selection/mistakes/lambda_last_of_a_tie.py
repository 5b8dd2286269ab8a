"""When values of lam tie, you choose the largest. The docstring asks for the smallest."""

import numpy as np
from model_selection import LAMBDAS
from model_selection import choose_lambda as right


def choose_lambda(fit, error, train_set, val_set, degree):
    _, train_errors, val_errors = right(fit, error, train_set, val_set, degree)
    return LAMBDAS[::-1][np.argmin(val_errors[::-1])], train_errors, val_errors
