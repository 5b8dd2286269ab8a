"""You return the lowest validation error itself, and not the lam that has it."""

from model_selection import choose_lambda as right


def choose_lambda(fit, error, train_set, val_set, degree):
    _, train_errors, val_errors = right(fit, error, train_set, val_set, degree)
    return min(val_errors), train_errors, val_errors
