"""You judge each network by its validation loss averaged over the epochs. Use the one after the
last epoch."""

import numpy as np
from overfitting_lab import train


def choose_depth(networks, train_set, val_set, epochs, rate, lam=0.0):
    losses = [np.mean(train(net, train_set, val_set, epochs, rate, lam)[2]) for net in networks]
    return len(networks[np.argmin(losses)]) - 1, losses
