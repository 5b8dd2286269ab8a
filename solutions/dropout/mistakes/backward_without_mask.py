"""Your backward pass lets the gradient through everywhere: the mask is left out, or something is
added after it. A dropped element had no effect on the output, so it gets no gradient."""

from dropout import Dropout as Plain
from dropout import InvertedDropout as Inverted


class Mistake:
    def backward(self, dout):
        return dout


class Dropout(Mistake, Plain):
    pass


class InvertedDropout(Mistake, Inverted):
    pass
