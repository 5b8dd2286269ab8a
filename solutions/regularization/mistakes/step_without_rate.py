"""Your step does not use the learning rate, so it moves by the whole gradient."""

from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def step(self, data_grad, learning_rate):
        self.weights = self.weights - (data_grad + self.backward()[0])
        return self.weights
