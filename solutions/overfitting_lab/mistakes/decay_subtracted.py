"""Your gradient subtracts the decay term, so the weights would grow. The penalty is added to J."""

from overfitting_lab import backward as right


def backward(layers, X, y, lam=0.0, masks=None):
    return right(layers, X, y, -lam, masks)
