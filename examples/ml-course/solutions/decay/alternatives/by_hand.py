"""A mask from `bernoulli`, and a step with no optimizer."""

import torch
from decay import l2_penalty


class Dropout:
    def forward(self, x):
        keep = 1 - self.p
        return x * torch.bernoulli(torch.full_like(x, keep)) / keep if self.training else x


def train_step(model, x, y, rate, lam):
    parameters = list(model.parameters())
    total = ((model(x) - y) ** 2).mean() + l2_penalty(model, lam)
    with torch.no_grad():
        for parameter, slope in zip(
            parameters, torch.autograd.grad(total, parameters), strict=True
        ):
            parameter -= rate * slope
