"""When pairs tie, you choose a later one. Ties go to the smallest degree, then to the smallest
lam."""

from model_selection import LAMBDAS


def select_model(fit, error, train_set, val_set, test_set, degrees):
    pairs = [(degree, lam) for degree in degrees for lam in LAMBDAS]
    best = min(reversed(pairs), key=lambda pair: error(fit(*train_set, *pair), *val_set))
    return *best, error(fit(*train_set, *best), *test_set)
