"""Your L1 gradient is the same for negative weights as for positive ones. Where w is negative, |w|
slopes the other way: use the sign."""

import numpy as np
from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def backward(self):
        _, _, l2 = super().backward()
        l1 = np.full(self.weights.shape, self.lambda_l1)
        return l1 + l2, l1, l2
