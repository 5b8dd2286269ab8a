"""What your training pass keeps is not in proportion to x. Multiply x itself by the mask, and
return that: not the mask alone."""

from dropout import Dropout as Plain


class Dropout(Plain):
    def forward(self, x, train_flg=True):
        out = super().forward(x, train_flg)
        return self.mask if train_flg else out
