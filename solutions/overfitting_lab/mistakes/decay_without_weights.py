"""Your decay term is the same for every weight. The slope of a squared weight depends on the
weight."""

from overfitting_lab import backward as right_backward


def backward(layers, X, y, lam=0.0, masks=None):
    plain = right_backward(layers, X, y, 0.0, masks)
    return [(dW + 2 * lam, db) for dW, db in plain]
