"""Your step changes data_grad (as += does), which the caller still needs. Make a new array."""

from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def step(self, data_grad, learning_rate):
        data_grad += self.backward()[0]
        self.weights = self.weights - learning_rate * data_grad
        return self.weights
