import numpy as np
import pytest

from autograder import assert_close


@pytest.mark.question("gradient_check", hint="Nudge both ways, and leave x as it was.")
@pytest.mark.parametrize("shape", [(4,), (2, 3)])
def test_numerical_gradient(student, rng, shape):
    """The gradient of a steep function, on which a one-sided difference is too rough."""
    x = rng.normal(size=shape)
    before = x.copy()
    found = student.checking.numerical_gradient(lambda v: np.sin(20 * v).sum(), x)
    assert_close(found, 20 * np.cos(20 * before), atol=1e-5)
    assert_close(x, before, what="x after the call")


@pytest.mark.question("layers")
def test_affine(student, reference, rng):
    """The gradients of an affine layer."""
    arrays = rng.normal(size=(5, 2)), rng.normal(size=(5, 3)), rng.normal(size=(3, 2))
    assert_close(student.layers.affine_backward(*arrays), reference.layers.affine_backward(*arrays))


@pytest.mark.question("layers")
def test_relu(student, reference, rng):
    """The gradient of a ReLU, also at 0."""
    dout, x = rng.normal(size=(2, 4, 5))
    x[0, :2] = 0, 0.5
    assert_close(student.layers.relu_backward(dout, x), reference.layers.relu_backward(dout, x))


@pytest.mark.question("network")
@pytest.mark.parametrize("lam", [0, 0.3])
def test_gradient_check(student, reference, rng, lam):
    """Each gradient agrees with a numerical one."""
    shapes = {"w1": (3, 4), "b1": (4,), "w2": (4, 2), "b2": (2,)}
    params = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    x, y = rng.normal(size=(5, 3)), rng.normal(size=(5, 2))
    while np.abs(x @ params["w1"] + params["b1"]).min() < 0.01:  # a nudge must not cross a kink
        x = rng.normal(size=(5, 3))

    def numerical(name):
        def loss_at(value):
            return reference.models.fc.loss(params | {name: value}, x, y, lam)

        nudges = 1e-4 * np.eye(params[name].size).reshape(-1, *shapes[name])
        rises = [loss_at(params[name] + nudge) - loss_at(params[name] - nudge) for nudge in nudges]
        return np.reshape(rises, shapes[name]) / 2e-4

    expected = {name: numerical(name) for name in params}
    assert_close(student.models.fc.gradients(params, x, y, lam), expected, atol=1e-6)
