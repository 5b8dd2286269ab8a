"""Your gradient has no decay term for the last layer. The penalty covers every W."""

from overfitting_lab import backward as right


def backward(layers, X, y, lam=0.0, masks=None):
    return right(layers, X, y, lam, masks)[:-1] + right(layers, X, y, 0.0, masks)[-1:]
