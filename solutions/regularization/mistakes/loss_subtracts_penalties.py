"""Your total loss subtracts the penalties, which rewards large weights. Add them."""

from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def total_loss(self, data_loss):
        return data_loss - self.l1_regularization() - self.l2_regularization()
