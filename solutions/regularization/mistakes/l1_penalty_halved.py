"""Your L1 penalty is half of what it should be. It has no 1/2."""

from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def l1_regularization(self):
        return super().l1_regularization() / 2
