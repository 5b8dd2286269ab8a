"""Your features stop one power short of the degree. A range stops before its end."""

from learning_curves import polynomial_features as right


def polynomial_features(x, degree):
    return right(x, degree)[:, :-1]
