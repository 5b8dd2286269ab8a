"""You always choose the last degree and the last lam. Do you keep the best error so far up to date,
and return the pair that you saved with it?"""

from model_selection import LAMBDAS


def select_model(fit, error, train_set, val_set, test_set, degrees):
    pairs = [(degree, lam) for degree in degrees for lam in LAMBDAS]
    degree, lam = pairs[-1]
    return degree, lam, error(fit(*train_set, degree, lam), *test_set)
