"""Your errors are not those of lam = 0. The degrees are compared with no penalty."""

from model_selection import choose_degree as right


def choose_degree(fit, error, train_set, val_set, degrees):
    return right(lambda X, y, degree, _: fit(X, y, degree, 1.0), error, train_set, val_set, degrees)
