"""You pass each degree's position in the list to `fit`, and not the degree itself."""

from model_selection import choose_degree as right


def choose_degree(fit, error, train_set, val_set, degrees):
    def fit_by_position(X, y, degree, lam):
        return fit(X, y, degrees.index(degree), lam)

    return right(fit_by_position, error, train_set, val_set, degrees)
