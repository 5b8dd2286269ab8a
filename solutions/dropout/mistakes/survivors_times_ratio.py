"""You multiply the survivors by the ratio in training. Dropout leaves them as they are, and
InvertedDropout divides them by the probability of being kept."""

from dropout import Dropout as Plain
from dropout import InvertedDropout as Inverted


class Mistake:
    def forward(self, x, train_flg=True):
        out = super().forward(x, train_flg)
        return x * self.mask * self.dropout_ratio if train_flg else out


class Dropout(Mistake, Plain):
    pass


class InvertedDropout(Mistake, Inverted):
    pass
