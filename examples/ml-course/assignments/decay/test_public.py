"""Public checks: run them with `autograder check`. Hidden checks try other inputs."""

import pytest
import torch
from torch import nn

from autograder import assert_close


def line(weight, bias):
    model = nn.Linear(1, 1)
    nn.init.constant_(model.weight, weight)
    nn.init.constant_(model.bias, bias)
    return model


@pytest.mark.question("dropout")
def test_ones(student):
    """With p = 0.75, each 1 becomes 0 or 4."""
    assert_close(student.Dropout(0.75)(torch.ones(1000)).unique(), [0, 4], what="the values")


@pytest.mark.question("penalty")
def test_one_weight(student):
    """A weight of 3 and a bias of 1, with lam = 0.5."""
    assert_close(student.l2_penalty(line(3, 1), 0.5), 4.5)


@pytest.mark.question("step")
def test_perfect_fit(student):
    """Where the fit is perfect, only the decay moves the weight."""
    model = line(2, 0)
    student.train_step(model, torch.ones(1, 1), torch.full((1, 1), 2.0), rate=0.1, lam=0.5)
    assert_close(model.weight, [[1.8]], what="the weight")
