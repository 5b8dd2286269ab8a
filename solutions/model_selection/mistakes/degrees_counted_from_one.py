"""You fit the degrees 1, 2, 3 and so on, whatever the list holds. It may have gaps."""

from model_selection import choose_degree as right


def choose_degree(fit, error, train_set, val_set, degrees):
    return right(fit, error, train_set, val_set, range(1, len(degrees) + 1))
