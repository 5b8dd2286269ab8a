"""Your error is the plain sum of the squares. Divide it by 2m."""

from learning_curves import squared_error as right


def squared_error(theta, X, y):
    return right(theta, X, y) * 2 * len(y)
