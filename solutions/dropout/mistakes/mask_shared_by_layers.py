"""Your layers share one mask, as happens when it is kept on the class or in a global variable. Each
layer needs its own, in `self`."""

from dropout import Dropout as Plain
from dropout import InvertedDropout as Inverted

latest = {}


class Mistake:
    def forward(self, x, train_flg=True):
        out = super().forward(x, train_flg)
        if train_flg:
            latest["mask"] = self.mask
        return out

    def backward(self, dout):
        self.mask = latest["mask"]
        return super().backward(dout)


class Dropout(Mistake, Plain):
    pass


class InvertedDropout(Mistake, Inverted):
    pass
