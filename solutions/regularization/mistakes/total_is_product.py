"""Your two gradients are right, but your total multiplies them. The penalties are added, so their
gradients are too."""

from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def backward(self):
        _, l1, l2 = super().backward()
        return l1 * l2, l1, l2
