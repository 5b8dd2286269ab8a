"""Your L1 penalty uses lambda_l2. Each penalty has its own lambda."""

import numpy as np
from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def l1_regularization(self):
        return self.lambda_l2 * np.sum(np.abs(self.weights))
