"""Layers. Each backward pass takes `dout`, the loss's gradient with respect to its output."""

import numpy as np


def affine_forward(x, w, b):
    """x has shape (m, n), w has (n, k) and b has (k,)."""
    return x @ w + b


def affine_backward(dout, x, w):
    """Return the gradients (dx, dw, db), given dout of shape (m, k)."""
    return np.dot(dout, w.T), np.dot(x.T, dout), np.mean(dout, axis=0)


def relu_forward(x):
    return np.maximum(x, 0)


def relu_backward(dout, x):
    """Return dx. Where x is exactly 0, so is the gradient."""
    return np.where(x > 0, dout, 0)
