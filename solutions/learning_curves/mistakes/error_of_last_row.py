"""Only the last row counts in your error. Add up the squares of all the rows."""

from learning_curves import squared_error as right


def squared_error(theta, X, y):
    return right(theta, X[-1:], y[-1:]) / len(y)
