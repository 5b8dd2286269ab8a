"""Your L1 gradient is lambda_l1 times |w|, which is the penalty itself. Its slope depends only on
the sign of w."""

import numpy as np
from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def backward(self):
        _, _, l2 = super().backward()
        l1 = self.lambda_l1 * np.abs(self.weights)
        return l1 + l2, l1, l2
