"""Your total gradient is right, but the two parts that you return with it lack their lambdas."""

import numpy as np
from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def backward(self):
        return super().backward()[0], np.sign(self.weights), 2 * self.weights
