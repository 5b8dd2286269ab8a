"""Your error is divided by the number of columns of X. m is the number of rows."""

from learning_curves import squared_error as right


def squared_error(theta, X, y):
    return right(theta, X, y) * len(y) / X.shape[1]
