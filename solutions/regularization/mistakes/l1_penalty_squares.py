"""Your L1 penalty adds up squares, as the L2 penalty does. It should add up absolute values."""

import numpy as np
from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def l1_regularization(self):
        return self.lambda_l1 * np.sum(self.weights**2)
