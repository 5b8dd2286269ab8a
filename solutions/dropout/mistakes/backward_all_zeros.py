"""Your backward pass returns zeros everywhere. The gradient must get through wherever x did."""

import numpy as np
from dropout import Dropout as Plain
from dropout import InvertedDropout as Inverted


class Mistake:
    def backward(self, dout):
        return np.zeros_like(dout)


class Dropout(Mistake, Plain):
    pass


class InvertedDropout(Mistake, Inverted):
    pass
