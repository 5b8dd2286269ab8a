"""Your L1 gradient is wrong for weights that are small but not 0. However small a weight is, its
sign is 1 or -1."""

import numpy as np
from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def backward(self):
        _, _, l2 = super().backward()
        l1 = self.lambda_l1 * np.sign(np.round(self.weights, 2))
        return l1 + l2, l1, l2
