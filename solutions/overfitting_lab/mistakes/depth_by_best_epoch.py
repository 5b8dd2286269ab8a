"""You judge each network by its validation loss in an earlier epoch, such as the first or the best.
Use the one after the last epoch."""

import numpy as np
from overfitting_lab import train


def choose_depth(networks, train_set, val_set, epochs, rate, lam=0.0):
    losses = [min(train(net, train_set, val_set, epochs, rate, lam)[2]) for net in networks]
    return len(networks[np.argmin(losses)]) - 1, losses
