"""Your L1 gradient is 0 for negative weights. There, |w| slopes the other way."""

from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def backward(self):
        _, _, l2 = super().backward()
        l1 = self.lambda_l1 * (self.weights > 0)
        return l1 + l2, l1, l2
