"""You train for one epoch too few. Check where your range starts and ends."""

from overfitting_lab import train as right


def train(layers, train_set, val_set, epochs, rate, lam=0.0, ratio=0.0):
    return right(layers, train_set, val_set, epochs - 1, rate, lam, ratio)
