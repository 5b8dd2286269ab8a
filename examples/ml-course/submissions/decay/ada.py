"""Dropout and weight decay, written out in PyTorch."""

import torch
from torch import nn


class Dropout(nn.Module):
    """Inverted dropout, where `p` is the probability of dropping an element, and 0 <= p < 1."""

    def __init__(self, p):
        super().__init__()
        self.p = p

    def forward(self, x):
        """In training, zero each element with probability p and divide the others by 1 - p.

        After `eval()`, return x as it is. Do not use PyTorch's own dropout.
        """
        if self.training:
            mask = (torch.rand(x.shape) > self.p).to(x.dtype)
            return mask * x / (1 - self.p)
        return x


def l2_penalty(model, lam):
    """Return lam times the sum of the model's squared weights, as a tensor that has a gradient.

    Biases, which are the parameters with one dimension, are not penalised.
    """
    total = 0
    for name, parameter in model.named_parameters():
        if name.endswith("weight"):
            total = total + torch.sum(parameter**2)
    return lam * total


def train_step(model, x, y, rate, lam):
    """Take one step of plain gradient descent on the mean squared error plus the penalty.

    Change the model's parameters in place. They may hold gradients from an earlier step.
    """
    model.zero_grad()
    loss = torch.mean((model(x) - y) ** 2) + l2_penalty(model, lam)
    loss.backward()
    with torch.no_grad():
        for parameter in model.parameters():
            parameter -= rate * parameter.grad
