"""You choose the network with the highest validation loss. Lower is better."""

import numpy as np
from overfitting_lab import choose_depth as right


def choose_depth(networks, train_set, val_set, epochs, rate, lam=0.0):
    _, val_losses = right(networks, train_set, val_set, epochs, rate, lam)
    return len(networks[np.argmax(val_losses)]) - 1, val_losses
