"""You divide the loss's gradient by m. tinynet.loss_gradient has done that already."""

from overfitting_lab import backward as right


def backward(layers, X, y, lam=0.0, masks=None):
    plain = right(layers, X, y, lam * len(y), masks)
    return [(dW / len(y), db / len(y)) for dW, db in plain]
