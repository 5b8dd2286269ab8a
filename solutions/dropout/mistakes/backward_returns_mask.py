"""The gradient that your backward pass lets through is not in proportion to dout. Multiply dout
itself by the mask: not x, and not the mask alone."""

from dropout import Dropout as Plain
from dropout import InvertedDropout as Inverted


class Mistake:
    def backward(self, dout):
        return self.mask * 1.0


class Dropout(Mistake, Plain):
    pass


class InvertedDropout(Mistake, Inverted):
    pass
