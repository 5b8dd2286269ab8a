"""Shares of n independent draws get a tolerance t with 2 exp(-2 n t^2) < 1e-10 (Hoeffding)."""

import json
from copy import deepcopy
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import tinynet

from autograder import assert_close

# The training, validation and fresh reports for `cure`, and the network that it is given:
# train(tinynet.new_network(2, seed=9), *SURVEYS[:2], epochs=1000, rate=0.2), to four decimals.
SURVEYS = tinynet.survey(60, 18), tinynet.survey(60, 19), tinynet.survey(2000, 99)
OVERFITTED = Path(__file__).with_name("overfitted.json")


def network(rng, *sizes):
    return [(rng.normal(0, a**-0.5, (a, b)), rng.normal(0, 0.3, b)) for a, b in pairwise(sizes)]


def data_set(rng, m, inputs):
    return rng.normal(size=(m, inputs)), rng.permutation(np.resize([1.0, -1.0], m))


def call(function, *arguments):
    """Call the student's function, which must leave its arrays and lists as they were."""
    before = deepcopy(arguments)
    result = function(*arguments)
    assert_close(arguments, before, rtol=0, atol=0, what="the arguments after the call")
    return result


def numerical_gradient(layers, X, y, lam=0.0, masks=None):
    """Central differences, good to about 1e-9."""
    layers = deepcopy(layers)

    def slopes(array):
        result = np.empty_like(array)
        for index, value in np.ndenumerate(array.copy()):
            ends = []
            for array[index] in value + 1e-5, value - 1e-5:
                penalty = lam * sum(np.vdot(W, W) for W, _ in layers)
                ends.append(tinynet.loss(layers, X, y, masks) + penalty)
            array[index] = value
            result[index] = (ends[0] - ends[1]) / 2e-5
        return result

    return [(slopes(W), slopes(b)) for W, b in layers]


def check_backward(student, rng, sizes, *lam, masked=False):
    arguments = [network(rng, *sizes), *data_set(rng, 7, sizes[0]), *lam]
    if masked:
        entries = [np.resize([0, 1.5, 1.5], 7 * units) for units in sizes[1:-1]]
        arguments.append([rng.permutation(mask).reshape(7, -1) for mask in entries])
    actual, expected = call(student.backward, *arguments), numerical_gradient(*arguments)
    assert_close(actual, expected, rtol=1e-5, atol=1e-6, what="the gradients")


@pytest.mark.question("backward")
@pytest.mark.parametrize("sizes", [(2, 4, 1), (3, 3, 3, 2, 1)])
def test_plain_gradient(student, rng, sizes):
    """With no decay and no masks, the gradient matches a numerical one."""
    check_backward(student, rng, sizes)


@pytest.mark.question("backward", hint="The penalty covers every W and no b.")
@pytest.mark.parametrize(("sizes", "lam"), [((4, 1), 0.3), ((2, 3, 2, 1), 0.07)])
def test_gradient_with_decay(student, rng, sizes, lam):
    """With weight decay, the gradient matches a numerical one."""
    check_backward(student, rng, sizes, lam)


@pytest.mark.question("backward", hint="What the forward pass multiplies by, so does the backward.")
@pytest.mark.parametrize(("sizes", "lam"), [((3, 4, 1), 0.0), ((2, 3, 3, 1), 0.15)])
def test_gradient_with_masks(student, rng, sizes, lam):
    """With dropout masks, the gradient matches a numerical one."""
    check_backward(student, rng, sizes, lam, masked=True)


def checked_masks(student, layers, n_rows, ratio):
    """Where the masks are zero, once their shapes, shares and values have been checked."""
    masks = [np.asarray(mask, float) for mask in call(student.draw_masks, layers, n_rows, ratio)]
    assert_close(len(masks), len(layers) - 1, what="the number of masks")
    shapes = [(n_rows, b.size) for _, b in layers[:-1]]
    assert_close([mask.shape for mask in masks], shapes, what="the shapes of the masks")
    for mask in masks:
        assert_close(np.mean(mask == 0), ratio, atol=0.03, what="the share of zeros")
        kept = mask[mask != 0]
        assert_close((kept.min(), kept.max()), [1 / (1 - ratio)] * 2, what="the nonzero entries")
    return [mask == 0 for mask in masks]


@pytest.mark.question("masks")
@pytest.mark.parametrize(("sizes", "ratio"), [((3, 30, 40, 1), 0.2), ((2, 35, 1), 0.7)])
def test_masks(student, rng, sizes, ratio):
    """Each hidden layer gets a mask that drops the right share and scales up the rest."""
    layers = network(rng, *sizes)
    checked_masks(student, layers, 500, ratio)
    ones = [np.ones((3, units)) for units in sizes[1:-1]]
    unmasked = [np.asarray(mask, float) for mask in student.draw_masks(layers, 3, 0.0)]
    assert_close(unmasked, ones, what="the masks for a ratio of 0")
    assert_close(
        len(student.draw_masks(layers[-1:], 3, ratio)), 0, what="masks with no hidden layer"
    )


@pytest.mark.question("masks", hint="Every entry of every mask needs a random draw of its own.")
def test_masks_are_independent(student, rng):
    """Entries are independent across rows, units, layers and calls."""
    layers, ratio = network(rng, 2, 40, 40, 1), 0.4
    first, second = checked_masks(student, layers, 500, ratio)
    again = np.asarray(student.draw_masks(layers, 500, ratio)[0]) == 0
    both = ratio**2
    assert_close(np.mean(first[::2] & first[1::2]), both, atol=0.04, what="zeros shared by rows")
    assert_close(np.mean(first & second), both, atol=0.03, what="zeros shared by layers")
    assert_close(np.mean(first & again), both, atol=0.03, what="zeros shared by calls")
    # A row's count of zeros is binomial. Over 500 rows its variance is known to within about 6%.
    spread = first.sum(axis=1).var() / (40 * ratio * (1 - ratio))
    assert_close(spread, 1, atol=0.7, what="the variance of zeros per row, over a binomial's")


@pytest.mark.question("curve")
@pytest.mark.parametrize(
    ("sizes", "settings"),
    [((2, 4, 1), (6, 0.3)), ((3, 4, 2, 1), (4, 0.2, 0.1)), ((3, 1), (1, 1, 0.2))],
)
def test_curve(student, reference, rng, sizes, settings):
    """Without dropout: the trained network, and both losses after every epoch."""
    arguments = network(rng, *sizes), data_set(rng, 9, sizes[0]), data_set(rng, 5, sizes[0])
    trained, *curves = call(student.train, *arguments, *settings)
    expected, *expected_curves = reference.train(*arguments, *settings)
    assert_close(trained, expected, what="the trained network")
    assert_close(curves, expected_curves, what="(train_losses, val_losses)")


def train_with_dropout(student, rng, epochs, lam):
    """Train on X = I, where W[i, j] feels the data only if row i keeps unit j: the mask shows."""
    units, rate, ratio = 4000, 0.01, 0.3
    layers = [
        (rng.uniform(-1, 1, (2, units)), np.zeros(units)),
        (rng.permutation(np.resize([0.005, -0.005], units))[:, None], np.zeros(1)),
    ]
    sets = (np.eye(2), np.array([1.0, -1.0])), data_set(rng, 3, 2)
    trained, *curves = student.train(layers, *sets, epochs, rate, lam, ratio)
    trained = [(np.asarray(W), np.asarray(b)) for W, b in trained]
    dropped = abs(trained[0][0] - layers[0][0] * (1 - 2 * rate * lam) ** epochs) < 1e-13
    assert_close(dropped.mean(), ratio**epochs, atol=0.04, what="the share dropped in every epoch")
    in_both = dropped.all(axis=0).mean()
    assert_close(in_both, ratio ** (2 * epochs), atol=0.055, what="the share dropped in both rows")
    recorded = [curve[-1] for curve in curves]
    losses = [tinynet.loss(trained, *data) for data in sets]
    same = np.isclose(recorded, losses, rtol=1e-6, atol=0)
    assert_close(same, [True, True], what="whether each last loss is the trained network's own")
    return layers, sets[0], rate, [~dropped / (1 - ratio)], trained


@pytest.mark.question("curve", hint="Masks belong in the step, and not in the recorded losses.")
def test_one_step_with_dropout(student, reference, rng):
    """With dropout and decay, one step follows the gradient under a random mask."""
    layers, train_set, rate, masks, trained = train_with_dropout(student, rng, 1, 0.1)
    gradients = reference.backward(layers, *train_set, 0.1, masks)
    for before, after, expected in zip(layers, trained, gradients, strict=True):
        step = [(old - new) / rate for old, new in zip(before, after, strict=True)]
        assert_close(step, expected, atol=1e-7, what="the step, divided by -rate")


@pytest.mark.question("curve", hint="Masks belong in the step, and not in the recorded losses.")
def test_new_masks_every_epoch(student, rng):
    """With dropout, every epoch has new masks."""
    train_with_dropout(student, rng, 2, 0.0)


@pytest.mark.question("depth")
@pytest.mark.parametrize(
    ("depths", "winner", "lam"),
    [([1, 2, 4], 2, ()), ([3, 0, 2], 1, (0.2,)), ([2, 3, 1], 0, (0.05,))],
)
def test_depth(student, reference, rng, depths, winner, lam):
    """The last validation loss of each network, and the depth of the best."""
    networks = [network(rng, 4, *[5] * depth, 1) for depth in depths]

    def labelled_by(layers):
        """Make this network confident, and return data that it gets right."""
        X = rng.normal(size=(30, 4))
        scores = tinynet.forward(layers, X)[0]
        W, b = layers[-1]
        layers[-1] = 3 * W / scores.std(), 3 * (b - np.median(scores)) / scores.std()
        return X, np.sign(scores - np.median(scores))

    sets = labelled_by(networks[winner - 1]), labelled_by(networks[winner])
    depth, val_losses = call(student.choose_depth, networks, *sets, 3, 0.002, *lam)
    expected_depth, expected = reference.choose_depth(networks, *sets, 3, 0.002, *lam)
    assert_close(val_losses, expected, what="val_losses")
    assert_close(depth, expected_depth, what="the chosen depth")


@pytest.mark.question(
    "cure", hint="Plot both losses against epoch, on several surveys.", example=False
)
def test_cure(student, rng):
    """On fresh reports of a new coast, the loss is low and close to the training loss."""
    # The luck of 60 reports would swamp any threshold, so the surveys are fixed, and the seed only
    # turns the map. The first layer turns with it, which leaves the course of training as it was.
    turn = np.linalg.qr(rng.normal(size=(2, 2)))[0]
    train_set, val_set, fresh_set = ((X @ turn, y) for X, y in SURVEYS)
    layers = json.loads(OVERFITTED.read_text(encoding="utf-8"))
    (W, b), *rest = [(np.array(W), np.array(b)) for W, b in layers]
    cured = call(student.cure, [(turn.T @ W, b), *rest], train_set, val_set)
    cured = [(np.asarray(W), np.asarray(b)) for W, b in cured]
    seen, fresh = tinynet.loss(cured, *train_set), tinynet.loss(cured, *fresh_set)
    # Verdicts are compared, not losses, so that all who miss in the same way get the same advice.
    losses = f"(training loss {seen:.2f}, fresh loss {fresh:.2f})"
    assert np.isfinite(seen + fresh), f"The losses are not finite {losses}."
    assert_close(min(seen, fresh) <= 0.6, True, what=f"whether it fits at all {losses}")
    assert_close(fresh - seen <= 0.3, True, what=f"whether the gap is at most 0.3 {losses}")
    assert fresh <= 0.6, f"The fresh loss is above 0.6 {losses}."
