"""Your steps do not use the rate, so they move by the whole gradient."""

from overfitting_lab import train as right


def train(layers, train_set, val_set, epochs, rate, lam=0.0, ratio=0.0):
    return right(layers, train_set, val_set, epochs, 1.0, lam, ratio)
