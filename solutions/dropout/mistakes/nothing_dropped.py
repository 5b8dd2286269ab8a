"""Your training pass drops either nothing or everything. Is the mask made of 0s and 1s, is it
applied with nothing added after it, and is train_flg tested the right way round?"""

from dropout import Dropout as Plain
from dropout import InvertedDropout as Inverted


class Mistake:
    def forward(self, x, train_flg=True):
        super().forward(x, train_flg)
        return super().forward(x, False)


class Dropout(Mistake, Plain):
    pass


class InvertedDropout(Mistake, Inverted):
    pass
