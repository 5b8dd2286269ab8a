"""You record the losses of the network as it was given, so your curves are flat. Use the network
after each step."""

import tinynet
from overfitting_lab import backward, draw_masks


def train(layers, train_set, val_set, epochs, rate, lam=0.0, ratio=0.0):
    network, train_losses, val_losses = layers, [], []
    for _ in range(epochs):
        masks = draw_masks(network, len(train_set[1]), ratio)
        pairs = zip(network, backward(network, *train_set, lam, masks), strict=True)
        network = [(W - rate * dW, b - rate * db) for (W, b), (dW, db) in pairs]
        train_losses.append(tinynet.loss(layers, *train_set))
        val_losses.append(tinynet.loss(layers, *val_set))
    return network, train_losses, val_losses
