"""Ten checks of one point each, on PyTorch."""

import pytest
import torch
from torch.testing import assert_close

shapes = pytest.mark.parametrize("shape", [(200, 20), (300, 30)])


def normal(rng, *shape):
    return torch.from_numpy(rng.normal(size=shape))


@pytest.mark.question("dropout")
@shapes
def test_dropout(student, rng, shape):
    x = normal(rng, *shape)
    out = student.dropout(x, 0.2, True)
    assert abs((out == 0).double().mean() - 0.2) < 0.05
    assert_close(out[out != 0], x[out != 0] / 0.8)
    assert_close(student.dropout(x, 0.2, False), x)


@pytest.mark.question("penalty")
@shapes
def test_penalty(student, reference, rng, shape):
    w = normal(rng, *shape)
    assert_close(student.penalty(w, 0.3), reference.penalty(w, 0.3))


@pytest.mark.question("forward")
@shapes
def test_forward(student, reference, rng, shape):
    theirs, ours = student.Net(shape[1]), reference.Net(shape[1])
    weights = {name: normal(rng, *value.shape) for name, value in ours.state_dict().items()}
    theirs.load_state_dict(weights)
    ours.load_state_dict(weights)
    x = normal(rng, *shape)
    assert_close(theirs.eval()(x), ours.eval()(x))


@pytest.mark.question("gradients")
@shapes
def test_gradients(student, rng, shape):
    w = normal(rng, *shape).requires_grad_()
    student.penalty(w, 0.3).backward()
    assert_close(w.grad, 0.6 * w.detach())


@pytest.mark.question("training")
@shapes
def test_training(student, reference, rng, shape):
    X, y = normal(rng, *shape), normal(rng, shape[0])
    assert_close(student.train(X, y, 0.1), reference.train(X, y, 0.1))
