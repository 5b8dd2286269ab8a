"""Your two gradients are right, but your total leaves out the L2 gradient."""

from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def backward(self):
        _, l1, l2 = super().backward()
        return l1, l1, l2
