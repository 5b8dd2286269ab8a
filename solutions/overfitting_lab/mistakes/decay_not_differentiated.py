"""Your gradient adds the penalty's own terms, lam times each squared weight. It needs their
derivative."""

from overfitting_lab import backward as right_backward


def backward(layers, X, y, lam=0.0, masks=None):
    plain = right_backward(layers, X, y, 0.0, masks)
    pairs = zip(plain, layers, strict=True)
    return [(dW + lam * W**2, db) for (dW, db), (W, _) in pairs]
