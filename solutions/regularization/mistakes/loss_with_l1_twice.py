"""Your total loss adds the L1 penalty twice, and leaves out the L2 penalty."""

from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def total_loss(self, data_loss):
        return data_loss + 2 * self.l1_regularization()
