"""Train a small network until it overfits, then cure it.

tinynet.py has the forward pass and the loss, and describes `layers`. A data set is a pair (X, y):
X has shape (m, inputs), and y has shape (m,) and holds +1 or -1. No function changes its arguments:
neither the arrays nor the lists that hold them.
"""

import numpy as np
import tinynet


def backward(layers, X, y, lam=0.0, masks=None):
    """The gradient of  J = tinynet.loss(layers, X, y, masks) + lam * (sum of all squared weights).

    The penalty covers the W of every layer, the last included, and no b. It has no 1/2 and no 1/m.
    `masks` is None, or a list with one array of shape (m, units) per hidden layer: use them as they
    are. A network may have any number of hidden layers, even none, each with any number of units.

    Returns a list with one pair (dW, db) per layer, in the order and the shapes of `layers`.
    """
    raise NotImplementedError


def draw_masks(layers, n_rows, ratio):
    """Masks for inverted dropout: a list with one array of shape (n_rows, units) per hidden layer.

    Each entry, independently of all others, is 0 with probability `ratio` (0 <= ratio < 1) and
    1 / (1 - ratio) otherwise. Every call draws new masks, from any source of randomness you like.
    """
    raise NotImplementedError


def train(layers, train_set, val_set, epochs, rate, lam=0.0, ratio=0.0):
    """Gradient descent from `layers`, for `epochs` epochs (at least 1).

    An epoch is one step on the whole training set: draw new masks with `ratio`, then move every W
    and b by -rate times its gradient from `backward`. After each step, record tinynet.loss on the
    training set and on the validation set, with no masks and no penalty.

    Returns (trained_layers, train_losses, val_losses): the network after the last step, and two
    lists or arrays of shape (epochs,). `layers` itself stays untrained.
    """
    raise NotImplementedError


def choose_depth(networks, train_set, val_set, epochs, rate, lam=0.0):
    """Train each of `networks` with these settings and no dropout, and say how deep to go.

    `networks` is a list of networks of different depths, in any order. Each is judged by its
    validation loss after the last epoch; there are no ties.

    Returns (depth, val_losses): the number of hidden layers in the best network, and a list or
    array with that last validation loss for each network, in the order given.
    """
    raise NotImplementedError


def cure(layers, train_set, val_set):
    """Retrain an overfitted network so that it forgets the sailors' mistakes, and return it.

    `layers` has two hidden layers and has had 1,000 plain epochs on `train_set`. Each set is like
    tinynet.survey(60, ...), but of a coast that may face any way. The method is yours: weight
    decay, dropout, or both, with settings fixed or chosen on `val_set`. Keep it to about 5,000
    epochs in all.

    Only the outcome is marked, by tinynet.loss on fresh reports of the same coast: it must be at
    most 0.6, and at most 0.3 above the loss on the training set.
    """
    raise NotImplementedError


# Explain the lesson's figure "Loss against epoch" in five to eight sentences. At about which epoch
# does the plain network start to overfit, and how can you tell? Why does its validation loss rise
# while its training loss falls? The regularised network ends with a higher training loss: is that
# bad? What would the two curves look like if lam were far too large?
reading = r""  # Write your answer here. Triple quotes let it span lines.
