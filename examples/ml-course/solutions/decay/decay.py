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
        ### BEGIN SOLUTION
        if not self.training:
            return x
        kept = torch.rand_like(x) >= self.p
        return x * kept / (1 - self.p)
        ### END SOLUTION


def l2_penalty(model, lam):
    """Return lam times the sum of the model's squared weights, as a tensor that has a gradient.

    Biases, which are the parameters with one dimension, are not penalised.
    """
    ### BEGIN SOLUTION
    return lam * sum(w.square().sum() for w in model.parameters() if w.ndim != 1)
    ### END SOLUTION


def train_step(model, x, y, rate, lam):
    """Take one step of plain gradient descent on the mean squared error plus the penalty.

    Change the model's parameters in place. They may hold gradients from an earlier step.
    """
    ### BEGIN SOLUTION
    optimizer = torch.optim.SGD(model.parameters(), lr=rate)
    optimizer.zero_grad()
    loss = nn.functional.mse_loss(model(x), y) + l2_penalty(model, lam)
    loss.backward()
    optimizer.step()
    ### END SOLUTION
