"""Your step follows the penalties' gradient alone: it leaves out data_grad."""

from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def step(self, data_grad, learning_rate):
        self.weights = self.weights - learning_rate * self.backward()[0]
        return self.weights
