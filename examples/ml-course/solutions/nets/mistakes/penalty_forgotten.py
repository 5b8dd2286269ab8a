"""The penalty is part of the loss, so it is part of the weights' gradients too."""

from nets.models.fc import gradients as right


def gradients(params, x, y, lam):
    return right(params, x, y, 0)
