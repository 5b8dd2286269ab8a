import copy

import pytest
import torch
from torch import nn

from autograder import assert_close


def random_tensor(rng, *shape):
    return torch.from_numpy(rng.normal(size=shape))


@pytest.fixture
def model(rng):
    layers = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 2)).double()
    nn.utils.vector_to_parameters(random_tensor(rng, 26), layers.parameters())
    return layers


def squared_weights(model):
    return (model[0].weight ** 2).sum() + (model[2].weight ** 2).sum()


@pytest.mark.question("dropout", hint="p is the probability of dropping, not of keeping.")
@pytest.mark.parametrize("p", [0.2, 0.7])
def test_training(student, rng, p):
    """In training, a share p is dropped, the rest are scaled, and so are their gradients."""
    x = random_tensor(rng, 100, 200).requires_grad_()
    out = student.Dropout(p)(x)
    kept = (out != 0).double()
    assert_close(1 - kept.mean(), p, atol=0.025, what="the share that was dropped")
    assert_close(out, x * kept / (1 - p))
    out.sum().backward()
    assert_close(x.grad, kept / (1 - p), what="the gradient")


@pytest.mark.question("dropout")
def test_evaluation(student, rng):
    """After eval(), nothing is dropped."""
    x = random_tensor(rng, 20, 30)
    layer = student.Dropout(0.4)
    layer.eval()
    if not torch.equal(layer(x), x):
        pytest.fail("After eval(), the output is not the input.")


@pytest.mark.question("penalty")
def test_penalty(student, model):
    """The penalty of a model with two layers."""
    assert_close(student.l2_penalty(model, 0.3), 0.3 * squared_weights(model))


@pytest.mark.question("penalty", hint="`.item()` and `.detach()` cut the gradient off.")
def test_penalty_gradient(student, model):
    """The penalty's gradient reaches the weights."""
    student.l2_penalty(model, 0.3).backward()
    assert_close(model[0].weight.grad, 0.6 * model[0].weight, what="the first layer's gradient")


@pytest.mark.question("step", hint="Gradients add up until they are cleared.")
@pytest.mark.parametrize("leftover", [False, True])
def test_step(student, model, rng, leftover):
    """The parameters after a step, with and without gradients left over from an earlier one."""
    x, y, expected = random_tensor(rng, 8, 3), random_tensor(rng, 8, 2), copy.deepcopy(model)
    if leftover:
        model(x).sum().backward()
    student.train_step(model, x, y, 0.1, 0.05)
    (((expected(x) - y) ** 2).mean() + 0.05 * squared_weights(expected)).backward()
    torch.optim.SGD(expected.parameters(), lr=0.1).step()
    assert_close(list(model.parameters()), list(expected.parameters()), what="the parameters")
