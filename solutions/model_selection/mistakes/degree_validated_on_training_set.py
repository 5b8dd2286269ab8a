"""Your validation errors are taken on the training set. Score each model on val_set too."""

from model_selection import choose_degree as right


def choose_degree(fit, error, train_set, val_set, degrees):
    return right(fit, error, train_set, train_set, degrees)
