"""Your validation errors are taken on the training set. Use the validation set."""

import numpy as np
from learning_curves import fit, squared_error


def learning_curve(X_train, y_train, X_val, y_val, lam=0.0, sizes=None):
    points = []
    for size in sizes or range(1, len(X_train) + 1):
        X, y = X_train[:size], y_train[:size]
        theta = fit(X, y, lam)
        points.append([squared_error(theta, X, y), squared_error(theta, X_train, y_train)])
    return np.transpose(points)
