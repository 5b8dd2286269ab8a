"""Your rate scales the steps of the weights, but not those of the biases."""

import tinynet
from overfitting_lab import backward, draw_masks


def train(layers, train_set, val_set, epochs, rate, lam=0.0, ratio=0.0):
    network, train_losses, val_losses = layers, [], []
    for _ in range(epochs):
        masks = draw_masks(network, len(train_set[1]), ratio)
        pairs = zip(network, backward(network, *train_set, lam, masks), strict=True)
        network = [(W - rate * dW, b - db) for (W, b), (dW, db) in pairs]
        train_losses.append(tinynet.loss(network, *train_set))
        val_losses.append(tinynet.loss(network, *val_set))
    return network, train_losses, val_losses
