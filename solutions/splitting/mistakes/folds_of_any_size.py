"""Your fold sizes differ by more than one, even when k divides the number of rows. Cut one shuffled
order into k parts that are as equal as they can be."""

import numpy as np


def k_fold(n_samples, k=5, seed=0):
    order = np.random.default_rng(seed).permutation(n_samples)
    folds = np.split(order, [0, *(np.arange(2, k) * n_samples // k)])
    return [(np.setdiff1d(order, fold), fold) for fold in folds]
