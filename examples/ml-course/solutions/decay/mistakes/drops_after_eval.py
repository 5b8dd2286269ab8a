"""Elements are still dropped after `eval()`. Look at `self.training`."""

import torch


class Dropout:
    def forward(self, x):
        return torch.where(torch.rand_like(x) < self.p, 0, x / (1 - self.p))
