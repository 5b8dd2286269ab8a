"""You choose the right pair, but the model that you score on the test set is fitted with lam =
0."""

from model_selection import select_model as right


def select_model(fit, error, train_set, val_set, test_set, degrees):
    degree, lam, _ = right(fit, error, train_set, val_set, test_set, degrees)
    return degree, lam, error(fit(*train_set, degree, 0.0), *test_set)
