"""Your L2 penalty is twice what it should be. The 2 belongs to its gradient only."""

from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def l2_regularization(self):
        return 2 * super().l2_regularization()
