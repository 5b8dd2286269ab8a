"""Your Dropout divides the survivors by the ratio in training. It should leave them as they are."""

from dropout import Dropout as Plain


class Dropout(Plain):
    def forward(self, x, train_flg=True):
        out = super().forward(x, train_flg)
        return out / (self.dropout_ratio or 1) if train_flg else out
