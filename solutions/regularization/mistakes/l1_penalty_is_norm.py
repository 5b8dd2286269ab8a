"""Your L1 penalty uses the Euclidean length of the weights. It should add up their absolute
values."""

import numpy as np
from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def l1_regularization(self):
        return self.lambda_l1 * np.linalg.norm(self.weights.ravel())
