"""Your first curve holds the validation errors. The training errors come first, then the validation
errors."""

from learning_curves import learning_curve as right


def learning_curve(X_train, y_train, X_val, y_val, lam=0.0, sizes=None):
    return right(X_train, y_train, X_val, y_val, lam, sizes)[::-1]
