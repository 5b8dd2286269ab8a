"""Some rows are never validated, even when k divides the number of rows. Check where each fold
starts and ends."""

import numpy as np
from splitting import k_fold as right


def k_fold(n_samples, k=5, seed=0):
    return [(np.append(train, val[0]), val[1:]) for train, val in right(n_samples, k, seed)]
