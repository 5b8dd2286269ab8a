"""Your curve has the sizes in increasing order. Keep the order in which they are given."""

from learning_curves import learning_curve as right


def learning_curve(X_train, y_train, X_val, y_val, lam=0.0, sizes=None):
    return right(X_train, y_train, X_val, y_val, lam, sizes and sorted(sizes))
