"""Your step counts the penalties' gradient twice. The total from backward already holds both l1 and
l2."""

from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def step(self, data_grad, learning_rate):
        self.weights = self.weights - learning_rate * (data_grad + sum(self.backward()))
        return self.weights
