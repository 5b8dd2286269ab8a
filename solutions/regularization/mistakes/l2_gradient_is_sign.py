"""Your L2 gradient is equally large for every weight. The slope of w² grows with w."""

import numpy as np
from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def backward(self):
        _, l1, _ = super().backward()
        l2 = 2 * self.lambda_l2 * np.sign(self.weights)
        return l1 + l2, l1, l2
