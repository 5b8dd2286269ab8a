"""Slow gradients that are hard to get wrong, for checking the fast ones."""

import numpy as np

STEP = 1e-5


def numerical_gradient(f, x):
    """Return the gradient of f at the float array x, by central differences of size STEP.

    f takes an array of x's shape, and returns a number.
    """
    ### BEGIN SOLUTION
    nudges = STEP * np.eye(x.size).reshape(x.size, *x.shape)
    rises = [f(x + nudge) - f(x - nudge) for nudge in nudges]
    return np.reshape(rises, x.shape) / (2 * STEP)
    ### END SOLUTION
