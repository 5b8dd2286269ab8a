"""You choose the pair with the highest validation error. Lower is better."""

from model_selection import LAMBDAS


def select_model(fit, error, train_set, val_set, test_set, degrees):
    pairs = [(degree, lam) for degree in degrees for lam in LAMBDAS]
    degree, lam = max(pairs, key=lambda pair: error(fit(*train_set, *pair), *val_set))
    return degree, lam, error(fit(*train_set, degree, lam), *test_set)
