"""Your inference does not multiply every element of x by one and the same factor. Check your
brackets: x * 1 - p subtracts p from x."""

from dropout import Dropout as Plain
from dropout import InvertedDropout as Inverted


class Mistake:
    def forward(self, x, train_flg=True):
        return super().forward(x) if train_flg else x - self.dropout_ratio


class Dropout(Mistake, Plain):
    pass


class InvertedDropout(Mistake, Inverted):
    pass
