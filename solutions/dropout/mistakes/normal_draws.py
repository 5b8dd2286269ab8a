"""The share that you drop is what draws centred on 0, such as randn's, would give. A draw falls
below the ratio with exactly that probability only if it is uniform on [0, 1)."""

import numpy as np
from dropout import Dropout as Plain
from dropout import InvertedDropout as Inverted


class Mistake:
    def forward(self, x, train_flg=True):
        if not train_flg:
            return super().forward(x, False)
        self.mask = np.random.randn(*x.shape) > self.dropout_ratio
        return self.backward(x)


class Dropout(Mistake, Plain):
    pass


class InvertedDropout(Mistake, Inverted):
    pass
