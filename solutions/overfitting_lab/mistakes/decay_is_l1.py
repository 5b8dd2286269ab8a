"""Your decay term is the sign of each weight, which is the slope of |W|. This penalty is the sum of
the squares."""

import numpy as np
from overfitting_lab import backward as right_backward


def backward(layers, X, y, lam=0.0, masks=None):
    plain = right_backward(layers, X, y, 0.0, masks)
    pairs = zip(plain, layers, strict=True)
    return [(dW + lam * np.sign(W), db) for (dW, db), (W, _) in pairs]
