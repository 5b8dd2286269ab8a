"""Your backward pass divides by the ratio, which is the probability of being dropped. It should
scale the gradient exactly as that kind of layer scales its survivors in training."""

from dropout import Dropout as Plain
from dropout import InvertedDropout as Inverted


class Mistake:
    def backward(self, dout):
        return dout * self.mask / self.dropout_ratio


class Dropout(Mistake, Plain):
    pass


class InvertedDropout(Mistake, Inverted):
    pass
