"""Your Dropout multiplies the survivors by the keep probability in training. That scale belongs to
inference only."""

from dropout import Dropout as Plain


class Dropout(Plain):
    def forward(self, x, train_flg=True):
        out = super().forward(x, train_flg)
        return out * (1 - self.dropout_ratio) if train_flg else out
