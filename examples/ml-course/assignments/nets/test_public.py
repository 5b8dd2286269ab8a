"""Public checks: run them with `autograder check`. Hidden checks try other inputs."""

import numpy as np
import pytest

from autograder import assert_close


@pytest.mark.question("gradient_check")
def test_sum_of_squares(student):
    """The gradient of a sum of squares at (1, -2)."""
    assert_close(student.checking.numerical_gradient(lambda v: v @ v, np.array([1.0, -2])), [2, -4])


@pytest.mark.question("layers")
def test_one_input_one_output(student):
    """An affine layer with the weight 3, on the inputs 1 and 2."""
    found = student.layers.affine_backward(
        np.ones((2, 1)), np.array([[1.0], [2]]), np.array([[3.0]])
    )
    assert_close(found, ([[3], [3]], [[3]], [2]))


@pytest.mark.question("network")
def test_all_ones(student, reference):
    """A network in which every parameter is 1."""
    params = {"w1": np.ones((2, 3)), "b1": np.ones(3), "w2": np.ones((3, 1)), "b2": np.ones(1)}
    problem = params, np.eye(2), np.zeros((2, 1)), 0.5
    assert_close(student.models.fc.gradients(*problem), reference.models.fc.gradients(*problem))
