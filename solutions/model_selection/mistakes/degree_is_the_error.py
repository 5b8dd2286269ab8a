"""You return the lowest validation error itself, and not the degree that has it."""

from model_selection import choose_degree as right


def choose_degree(fit, error, train_set, val_set, degrees):
    _, train_errors, val_errors = right(fit, error, train_set, val_set, degrees)
    return min(val_errors), train_errors, val_errors
