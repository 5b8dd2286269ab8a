"""Your indices go outside 0 to n_samples - 1. Rows are numbered from 0."""

from splitting import k_fold as right


def k_fold(n_samples, k=5, seed=0):
    return [(train + 1, val + 1) for train, val in right(n_samples, k, seed)]
