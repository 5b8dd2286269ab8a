"""Your step follows the L1 gradient alone, and leaves out the L2 gradient. backward returns the
total first."""

from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def step(self, data_grad, learning_rate):
        _, l1, _ = self.backward()
        self.weights = self.weights - learning_rate * (data_grad + l1)
        return self.weights
