"""You divide a penalty by the length of the first axis, as if it were a batch size. It is a plain
sum over the weights."""

from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def l1_regularization(self):
        return super().l1_regularization() / len(self.weights)

    def l2_regularization(self):
        return super().l2_regularization() / len(self.weights)
