"""Your L2 gradient has lost the weights' signs. A negative weight must be pushed up, towards
zero."""

import numpy as np
from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def backward(self):
        _, l1, _ = super().backward()
        l2 = 2 * self.lambda_l2 * np.abs(self.weights)
        return l1 + l2, l1, l2
