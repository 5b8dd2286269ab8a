"""Your fits use 1, 2, 3 and so on rows, whatever the sizes are. Slice by each size, and not by its
position in the list."""

import numpy as np
from learning_curves import fit, squared_error


def learning_curve(X_train, y_train, X_val, y_val, lam=0.0, sizes=None):
    points = []
    for size in range(1, len(sizes or X_train) + 1):
        X, y = X_train[:size], y_train[:size]
        theta = fit(X, y, lam)
        points.append([squared_error(theta, X, y), squared_error(theta, X_val, y_val)])
    return np.transpose(points)
