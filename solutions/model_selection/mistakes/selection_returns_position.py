"""You return the position of the best lam in LAMBDAS, and not its value."""

from model_selection import LAMBDAS
from model_selection import select_model as right


def select_model(fit, error, train_set, val_set, test_set, degrees):
    degree, lam, test_error = right(fit, error, train_set, val_set, test_set, degrees)
    return degree, LAMBDAS.index(lam), test_error
