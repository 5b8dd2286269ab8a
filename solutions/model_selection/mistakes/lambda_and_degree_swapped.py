"""You pass lam and the degree to `fit` in the wrong order. The degree comes first."""

from model_selection import choose_lambda as right


def choose_lambda(fit, error, train_set, val_set, degree):
    return right(lambda X, y, d, lam: fit(X, y, lam, d), error, train_set, val_set, degree)
