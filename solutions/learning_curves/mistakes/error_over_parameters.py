"""Your error is divided by the number of entries in theta. m is the number of rows."""

from learning_curves import squared_error as right


def squared_error(theta, X, y):
    return right(theta, X, y) * len(y) / len(theta)
