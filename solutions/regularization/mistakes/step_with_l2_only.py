"""Your step follows the L2 gradient alone, and leaves out the L1 gradient. backward returns the
total first."""

from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def step(self, data_grad, learning_rate):
        _, _, l2 = self.backward()
        self.weights = self.weights - learning_rate * (data_grad + l2)
        return self.weights
