"""Slow gradients that are hard to get wrong, for checking the fast ones."""

import numpy as np

STEP = 1e-5


def numerical_gradient(f, x):
    """Return the gradient of f at the float array x, by central differences of size STEP.

    f takes an array of x's shape, and returns a number.
    """
    gradient = np.zeros_like(x)
    for index in np.ndindex(x.shape):
        up, down = x.copy(), x.copy()
        up[index] += STEP
        down[index] -= STEP
        gradient[index] = (f(up) - f(down)) / (2 * STEP)
    return gradient
