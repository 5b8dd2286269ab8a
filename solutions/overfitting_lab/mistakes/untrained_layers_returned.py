"""You return the network as it was given. Return the one after the last step."""

from overfitting_lab import train as right


def train(layers, train_set, val_set, epochs, rate, lam=0.0, ratio=0.0):
    return layers, *right(layers, train_set, val_set, epochs, rate, lam, ratio)[1:]
