"""Your slope of tanh squares the whole of 1 - H. Only H is squared: check your brackets."""

import tinynet


def backward(layers, X, y, lam=0.0, masks=None):
    scores, inputs, hidden = tinynet.forward(layers, X, masks)
    delta = tinynet.loss_gradient(scores, y)
    gradients = []
    for i, (W, _) in reversed(list(enumerate(layers))):
        gradients.insert(0, (inputs[i].T @ delta + 2 * lam * W, delta.sum(axis=0)))
        if i > 0:
            delta = (delta @ W.T) * (1 - hidden[i - 1]) ** 2
            if masks is not None:
                delta = delta * masks[i - 1]
    return gradients
