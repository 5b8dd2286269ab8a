"""Your L2 penalty squares lambda_l2 along with the weights. Square only the weights."""

import numpy as np
from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def l2_regularization(self):
        return np.sum((self.lambda_l2 * self.weights) ** 2)
