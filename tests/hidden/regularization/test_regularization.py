"""Hidden checks for `regularization`."""

import numpy as np
import pytest

from autograder import assert_close

CLOSE = {"rtol": 1e-5, "atol": 1e-6}  # wide enough for code that works in float32
PARTS = ("total", "l1", "l2")
# No first axis has length 2, or dividing by it would look like a missing factor of 2.
KINDS = [("float", (5, 3, 4)), ("float", (1, 6, 2)), ("int", (3, 5, 2))]
each_kind = pytest.mark.parametrize(("kind", "shape"), KINDS, ids=["float", "thin", "int"])


def draw(rng, shape, kind="float"):
    """Weights of both signs. None is zero, so that a wrong sign(0) fails only its own checks."""
    sizes = rng.integers(2, 7, shape) if kind == "int" else 10 ** rng.uniform(-2, 0.6, shape)
    return sizes * rng.permutation(np.resize([1, 1, -1], sizes.size)).reshape(shape)


def models(student, reference, rng, weights, lambdas=None):
    """The student's model and the reference's, with lambdas that are in no simple ratio."""
    lambdas = lambdas or (rng.uniform(0.71, 0.79), rng.uniform(0.21, 0.23))
    return (
        student.RegularizedWeightUpdate(weights, *lambdas),
        reference.RegularizedWeightUpdate(weights.copy(), *lambdas),
    )


def unchanged(array, before, name):
    if not np.array_equal(array, before):
        pytest.fail(f"Your code changed {name}.")


def gradients(model):
    model.forward()
    return dict(zip(PARTS, model.backward(), strict=True))


def compare_penalty(student, reference, rng, weights, method):
    before = weights.copy()
    model, expected = models(student, reference, rng, weights)
    penalty = getattr(expected, method)()
    assert_close(getattr(model, method)(), penalty, **CLOSE, what="the penalty")
    unchanged(weights, before, "the weights")
    assert_close(getattr(model, method)(), penalty, **CLOSE, what="the penalty, asked for again")


def compare_step(model, expected, data_grad, rate):
    before = data_grad.copy()
    wanted = expected.step(before, rate)
    assert_close(model.step(data_grad, rate), wanted, **CLOSE, what="the new weights")
    unchanged(data_grad, before, "data_grad")


@pytest.mark.question("penalties", hint="Negative weights are charged as much as positive ones.")
@each_kind
def test_l1_penalty(student, reference, rng, kind, shape):
    """The L1 penalty."""
    compare_penalty(student, reference, rng, draw(rng, shape, kind), "l1_regularization")


@pytest.mark.question("penalties", hint="Compare with the lesson's formula, symbol by symbol.")
@each_kind
def test_l2_penalty(student, reference, rng, kind, shape):
    """The L2 penalty."""
    compare_penalty(student, reference, rng, draw(rng, shape, kind), "l2_regularization")


@pytest.mark.question("gradient", hint="backward returns (total, l1, l2), in that order.")
@pytest.mark.parametrize("kind", ["float", "int"])
@pytest.mark.parametrize("part", PARTS)
def test_gradient(student, reference, rng, part, kind):
    """Each of the three gradients."""
    weights = draw(rng, (5, 3, 4) if kind == "float" else (3, 6, 1), kind)
    before = weights.copy()
    model, expected = models(student, reference, rng, weights)
    assert_close(gradients(model)[part], gradients(expected)[part], **CLOSE, what=part)
    unchanged(weights, before, "the weights")


@pytest.mark.question("gradient", weight=2, hint="Only a weight of exactly 0 is not pushed.")
def test_zero_weights(student, reference, rng):
    """The L1 gradient when some weights are zero, or nearly so."""
    for kind in ("float", "int"):
        weights = draw(rng, (3, 4, 2), kind)
        zero = rng.permutation(weights.size).reshape(weights.shape) < 8
        weights[zero] = 0
        model, expected = models(student, reference, rng, weights)
        found, wanted = gradients(model), gradients(expected)
        if np.shape(found["l1"]) == zero.shape and np.any(np.asarray(found["l1"])[zero] != 0):
            pytest.fail("The L1 gradient of a zero weight is not zero.")
        assert_close(found["l1"], wanted["l1"], **CLOSE, what="l1")
        assert_close(np.asarray(found["total"])[zero], np.zeros(8), what="total at zero weights")
    # The tolerance allows the usual guard against dividing by zero, W / (abs(W) + 1e-8).
    tiny = np.geomspace(2e-6, 0.02, 12) * rng.uniform(1, 2, 12) * np.resize([1, -1], 12)
    model, expected = models(student, reference, rng, tiny.reshape(3, 2, 2))
    found, wanted = gradients(model), gradients(expected)
    for part in ("l1", "total"):
        assert_close(found[part], wanted[part], rtol=0.02, what=f"{part} at tiny weights")


@pytest.mark.question("gradient", hint="Only step changes the weights. Either lambda can be 0.")
def test_repeated_passes(student, reference, rng):
    """forward returns the weights, and a second pass gives the same gradient."""
    for lambdas in (None, (0.0, 0.3), (0.3, 0.0)):
        weights = draw(rng, (3, 3, 3))
        before = weights.copy()
        model, expected = models(student, reference, rng, weights, lambdas)
        assert_close(model.forward(), before, **CLOSE, what="forward()")
        total = gradients(expected)["total"]
        assert_close(gradients(model)["total"], total, **CLOSE, what="total")
        assert_close(gradients(model)["total"], total, **CLOSE, what="total in a second pass")


# The checks of `update` reach the penalties and backward only through total_loss and step, so that
# the reference can stand in for them when an earlier question is wrong.


@pytest.mark.question("update", hint="The total has three terms.")
@pytest.mark.parametrize("kind", ["float", "int"])
def test_total_loss(student, reference, rng, kind):
    """The total loss."""
    model, expected = models(student, reference, rng, draw(rng, (3, 2, 4), kind))
    for data_loss in (rng.uniform(5, 9), 0.0):
        assert_close(model.total_loss(data_loss), expected.total_loss(data_loss), **CLOSE)


@pytest.mark.question("update", hint="Make a new array: the old one is not yours, and may be int.")
@pytest.mark.parametrize("kind", ["float", "int"])
def test_step(student, reference, rng, kind):
    """One step of gradient descent, which leaves the caller's arrays alone."""
    weights = draw(rng, (5, 2, 3), kind)
    before = weights.copy()
    compare_step(*models(student, reference, rng, weights), rng.normal(size=weights.shape), 0.15)
    unchanged(weights, before, "the array that was given to the constructor")


@pytest.mark.question("update", hint="Each step starts where the last one ended.")
def test_several_steps(student, reference, rng):
    """Several steps in a row."""
    model, expected = models(student, reference, rng, draw(rng, (3, 2, 5)))
    for rate in (0.1, 0.3, 0.05):
        # No weight may land nearer to zero than `gradient` looks: that is its question.
        data_grad = rng.normal(size=(3, 2, 5))
        landing = expected.forward() - rate * (data_grad + gradients(expected)["total"])
        data_grad[np.abs(landing) < 0.05] += 0.2 / rate
        compare_step(model, expected, data_grad, rate)


@pytest.mark.question("update", hint="Work from the current weights on every call.")
def test_later_calls(student, reference, rng):
    """Later calls see the new weights."""
    model, expected = models(student, reference, rng, draw(rng, (3, 2, 2)))
    model.total_loss(1.5)
    compare_step(model, expected, rng.normal(size=(3, 2, 2)), 0.2)
    assert_close(model.forward(), expected.forward(), **CLOSE, what="forward() after the step")
    assert_close(model.total_loss(1.5), expected.total_loss(1.5), **CLOSE, what="the new loss")


def on_every_shape(compare, rng):
    """Three axes go first, so that another mistake is never diagnosed as trouble with the shape."""
    compare(draw(rng, (3, 2, 4)))
    for shape in [(7,), (5, 6), (3, 2, 4, 2)]:
        try:
            compare(draw(rng, shape))
        except (IndexError, TypeError, ValueError):
            pytest.fail(f"Your code raised an error on {len(shape)}-D weights.")


@pytest.mark.question("any_shape", hint="numpy can work on a whole array, whatever its axes.")
def test_any_shape(student, reference, rng):
    """Penalties and gradients for 1-D, 2-D and 4-D weights."""

    def compare(weights):
        model, expected = models(student, reference, rng, weights)
        for name in ("l1_regularization", "l2_regularization", "forward", "backward"):
            assert_close(getattr(model, name)(), getattr(expected, name)(), **CLOSE, what=name)

    on_every_shape(compare, rng)


@pytest.mark.question("any_shape", hint="The update needs no loop over the axes either.")
def test_update_of_any_shape(student, reference, rng):
    """The total loss and a step for 1-D, 2-D and 4-D weights."""

    def compare(weights):
        model, expected = models(student, reference, rng, weights)
        assert_close(model.total_loss(2.5), expected.total_loss(2.5), **CLOSE, what="the loss")
        compare_step(model, expected, rng.normal(size=weights.shape), 0.1)

    on_every_shape(compare, rng)
