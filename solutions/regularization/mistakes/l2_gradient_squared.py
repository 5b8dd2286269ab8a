"""Your L2 gradient still squares the weights. Differentiate w² once more."""

from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def backward(self):
        _, l1, _ = super().backward()
        l2 = 2 * self.lambda_l2 * self.weights**2
        return l1 + l2, l1, l2
