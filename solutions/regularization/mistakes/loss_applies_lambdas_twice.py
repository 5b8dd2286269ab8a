"""Your total loss multiplies each penalty by its lambda again. The penalties have their lambdas in
them already."""

from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def total_loss(self, data_loss):
        l1, l2 = self.l1_regularization(), self.l2_regularization()
        return data_loss + self.lambda_l1 * l1 + self.lambda_l2 * l2
