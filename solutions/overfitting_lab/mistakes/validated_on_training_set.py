"""Your validation losses are taken on the training set, so both curves are the same."""

from overfitting_lab import train as right


def train(layers, train_set, val_set, epochs, rate, lam=0.0, ratio=0.0):
    return right(layers, train_set, train_set, epochs, rate, lam, ratio)
