"""Your two curves are swapped: the training losses come first, then the validation losses."""

from overfitting_lab import train as right


def train(layers, train_set, val_set, epochs, rate, lam=0.0, ratio=0.0):
    trained, seen, unseen = right(layers, train_set, val_set, epochs, rate, lam, ratio)
    return trained, unseen, seen
