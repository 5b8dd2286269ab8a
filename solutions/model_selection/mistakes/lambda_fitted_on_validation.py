"""Your validation errors come from models fitted on the validation set. Score the model that was
fitted on the training set."""

from model_selection import choose_lambda as right


def choose_lambda(fit, error, train_set, val_set, degree):
    train_errors = right(fit, error, train_set, val_set, degree)[1]
    lam, _, val_errors = right(fit, error, val_set, val_set, degree)
    return lam, train_errors, val_errors
