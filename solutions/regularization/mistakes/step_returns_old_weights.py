"""Your step returns the weights as they were before it. Return the new ones."""

from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def step(self, data_grad, learning_rate):
        before = self.weights
        super().step(data_grad, learning_rate)
        return before
