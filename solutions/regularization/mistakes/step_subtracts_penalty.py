"""Your step subtracts the penalties' gradient from data_grad, so the weights grow. The total loss
is a sum, and so is its gradient."""

from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def step(self, data_grad, learning_rate):
        self.weights = self.weights - learning_rate * (data_grad - self.backward()[0])
        return self.weights
