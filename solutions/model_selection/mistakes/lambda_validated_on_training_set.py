"""Your validation errors are taken on the training set, so both lists are the same."""

from model_selection import choose_lambda as right


def choose_lambda(fit, error, train_set, val_set, degree):
    return right(fit, error, train_set, train_set, degree)
