"""The validation errors come back where the training errors belong, and the other way round."""

from model_selection import choose_lambda as right


def choose_lambda(fit, error, train_set, val_set, degree):
    lam, train_errors, val_errors = right(fit, error, train_set, val_set, degree)
    return lam, val_errors, train_errors
