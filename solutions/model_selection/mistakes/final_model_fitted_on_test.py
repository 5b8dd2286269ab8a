"""You choose the right pair, but fit the final model on the test set. Every model is fitted on the
training set alone."""

from model_selection import select_model as right


def select_model(fit, error, train_set, val_set, test_set, degrees):
    degree, lam, _ = right(fit, error, train_set, val_set, test_set, degrees)
    return degree, lam, error(fit(*test_set, degree, lam), *test_set)
