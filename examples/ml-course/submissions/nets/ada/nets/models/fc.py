"""A fully connected network: affine, ReLU, affine."""

import numpy as np

from ..layers import affine_backward, affine_forward, relu_backward, relu_forward


def forward(params, x):
    """Return the output of each of the three layers. `params` is a dict of w1, b1, w2 and b2."""
    before_relu = affine_forward(x, params["w1"], params["b1"])
    hidden = relu_forward(before_relu)
    return before_relu, hidden, affine_forward(hidden, params["w2"], params["b2"])


def loss(params, x, y, lam):
    """Half the sum of squared errors, plus lam times the sum of squared weights."""
    errors = forward(params, x)[-1] - y
    return np.sum(errors**2) / 2 + lam * (np.sum(params["w1"] ** 2) + np.sum(params["w2"] ** 2))


def gradients(params, x, y, lam):
    """Return the gradient of `loss` for each parameter, in a dict with the same keys."""
    before_relu, hidden, out = forward(params, x)
    grads = {}
    dh, grads["w2"], grads["b2"] = affine_backward(out - y, hidden, params["w2"])
    dz = relu_backward(dh, before_relu)
    _, grads["w1"], grads["b1"] = affine_backward(dz, x, params["w1"])
    for name in ("w1", "w2"):
        grads[name] += 2 * lam * params[name]
    return grads
