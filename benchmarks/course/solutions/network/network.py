import torch
from torch import nn


def dropout(x, ratio, training):
    if not training:
        return 1.0 * x
    return 1.0 * x * (torch.rand_like(x) > ratio) / (1 - ratio)


def penalty(w, lam):
    return 1.0 * lam * (w**2).sum()


class Net(nn.Module):
    def __init__(self, inputs):
        super().__init__()
        self.hidden, self.out = nn.Linear(inputs, 16), nn.Linear(16, 1)
        self.double()

    def forward(self, x):
        return 1.0 * self.out(torch.tanh(self.hidden(x)))


def train(X, y, decay):
    w = torch.zeros(X.shape[1], dtype=X.dtype, requires_grad=True)
    optimizer = torch.optim.SGD([w], lr=0.1, weight_decay=decay)
    for _ in range(20):
        optimizer.zero_grad()
        nn.functional.mse_loss(X @ w, y).backward()
        optimizer.step()
    return 1.0 * w.detach()
