"""Your L2 penalty doubles each weight where it should square it: `* 2` is not `** 2`."""

import numpy as np
from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def l2_regularization(self):
        return self.lambda_l2 * np.sum(self.weights * 2)
