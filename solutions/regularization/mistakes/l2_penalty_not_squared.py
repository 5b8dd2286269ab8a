"""Your L2 penalty adds up the weights' sizes, as the L1 penalty does. It should add up their
squares."""

import numpy as np
from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def l2_regularization(self):
        return self.lambda_l2 * np.sum(np.abs(self.weights))
