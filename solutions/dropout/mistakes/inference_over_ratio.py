"""Your inference divides x by the ratio. Inference should match the average output of a training
pass."""

from dropout import Dropout as Plain
from dropout import InvertedDropout as Inverted


class Mistake:
    def forward(self, x, train_flg=True):
        return super().forward(x) if train_flg else x / self.dropout_ratio


class Dropout(Mistake, Plain):
    pass


class InvertedDropout(Mistake, Inverted):
    pass
