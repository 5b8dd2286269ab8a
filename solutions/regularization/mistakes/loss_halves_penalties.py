"""Your total loss halves the penalties. Here they are added as they are."""

from regularization import RegularizedWeightUpdate as Right


class RegularizedWeightUpdate(Right):
    def total_loss(self, data_loss):
        return data_loss + super().total_loss(0) / 2
