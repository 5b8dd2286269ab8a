"""Hidden checks for `dropout`. The mask is always read from the output, never from an attribute.

Each statistical comparison fails correct code with probability below 2e-12, as its comment shows.
A run makes fewer than 100 of them, so correct code fails less than once in 5e9 runs.

The helpers test one property at a time, in a fixed order, and fail with a fixed sentence or one
number. All code with the same fault then fails alike, however it draws its random numbers.
"""

import contextlib

import numpy as np
import pytest

from autograder import assert_close

RISK = 1e-12
RTOL = 1e-5  # wide enough for a float32 mask
MATRIX = (60, 70)
both_kinds = pytest.mark.parametrize(
    "kind",
    [
        pytest.param("Dropout", marks=pytest.mark.question("training")),
        pytest.param("InvertedDropout", marks=pytest.mark.question("inverted")),
    ],
)


def signal(rng, shape=MATRIX):
    """Values of both signs and away from zero, so that a zero in the output is a dropped one."""
    values = rng.uniform(-2, 2, shape)
    return values + np.copysign(0.5, values)


def factors(method, array, *args, **options):
    """Call the method on a copy of `array`, and return what it multiplied each element by."""
    given = array.copy()
    result = method(given, *args, **options)
    if not np.array_equal(given, array):
        pytest.fail("Your code changed the array that it was given.")
    if np.shape(result) != array.shape:
        assert_close(result, array)
    return np.asarray(result, dtype=float) / array


def assert_scale(found, scale, what):
    if not np.ptp(found) <= RTOL * scale:
        pytest.fail(f"There is no single factor on {what}.")
    assert_close(found.flat[0], scale, rtol=RTOL, what=f"the factor on {what}")


def survivors(found):
    # 1,000 elements or more, a ratio in [0.1, 0.95]: all alike with probability < 2 * 0.95^1000.
    kept = found != 0
    if kept.all() or not kept.any():
        pytest.fail("A training pass dropped either nothing or everything.")
    return kept


def scale_of(kind, ratio):
    return 1 / (1 - ratio) if kind == "InvertedDropout" else 1.0


def train(layer, kind, ratio, x):
    return judge_training(factors(layer.forward, x, True), kind, ratio)


def judge_training(found, kind, ratio):
    """Check all that one training pass can show, and return its mask."""
    kept = survivors(found)
    # Two elements agree with probability <= 0.905, and every axis has 500 disjoint pairs or more.
    if any((kept == kept.take([0], axis)).all() for axis in range(kept.ndim)):
        pytest.fail("One random draw is shared along a whole axis of x.")
    # Bernstein's inequality: the share strays further than this with probability < RISK.
    log = np.log(2 / RISK) / kept.size
    slack = log / 3 + np.sqrt(log**2 / 9 + 2 * log * ratio * (1 - ratio))
    assert_close(1 - kept.mean(), ratio, rtol=0, atol=slack, what="the share dropped")
    assert_scale(found[kept], scale_of(kind, ratio), "the survivors")
    return kept


def two_passes(layer, kind, ratio, x):
    masks = [train(layer, kind, ratio, x) for _ in range(2)]
    if np.array_equal(*masks):  # probability < 0.55^1440
        pytest.fail("Two training passes used the same mask.")
    return masks


def assert_backward(layer, kept, scale, dout):
    found = factors(layer.backward, dout)
    passed = found != 0
    if passed.all():
        pytest.fail("The gradient gets through everywhere, also where x was dropped.")
    if np.array_equal(passed, ~kept):
        pytest.fail("The gradient gets through only where x was dropped.")
    if not passed.any():
        pytest.fail("The gradient is zero everywhere.")
    if not np.array_equal(passed, kept):
        pytest.fail("The gradient's mask is not that of the last training pass.")
    assert_scale(found[kept], scale, "the survivors' gradient")


def assert_inference(layer, scale, x):
    found = factors(layer.forward, x, False)
    if (found == 0).any() and found.any():
        pytest.fail("Inference dropped some elements.")
    assert_scale(found, scale, "x at inference")


def assert_zero_inputs_get_gradient(layer, rng):
    """A zero in x is kept or dropped like any other value, so backward cannot go by the output."""
    x = signal(rng)
    zero = rng.permutation(x.size).reshape(x.shape) < x.size // 2
    layer.forward(np.where(zero, 0, x), True)
    passed = factors(layer.backward, signal(rng))[zero] != 0
    # 2,100 elements at a ratio of 0.35: all alike with probability < 2 * 0.65^2100.
    if passed.all() or not passed.any():
        pytest.fail("Where x is zero, the gradient does not follow the mask that was drawn.")


# Training, for both layers


@both_kinds
@pytest.mark.parametrize("ratios", [(0.35, 0.1), (0.65, 0.95)], ids=["low", "high"])
def test_share_dropped(student, rng, kind, ratios):
    """Training drops the right share, and the survivors have the right size."""
    x = signal(rng, (70, 80))
    for ratio in ratios:
        train(getattr(student, kind)(ratio), kind, ratio, x)


@both_kinds
def test_any_shape(student, rng, kind):
    """One layer takes 4-D, 3-D and 1-D inputs in turn."""
    layer = getattr(student, kind)(0.35)
    two_passes(layer, kind, 0.35, signal(rng, (10, 12, 6, 7)))
    for shape in [(14, 15, 16), (3000,)]:
        train(layer, kind, 0.35, signal(rng, shape))


@both_kinds
def test_independent_masks(student, rng, kind):
    """Every call draws a new mask, each element independently of all the others."""
    layer, x = getattr(student, kind)(0.5), signal(rng, (36, 40))
    masks = two_passes(layer, kind, 0.5, x)
    masks = np.array([*masks, *(factors(layer.forward, x, True) != 0 for _ in range(7))])
    # No count of 1,440 fair draws has probability over 0.0211, and 0.0211^8 < RISK.
    if np.ptp(masks.sum(axis=(1, 2))) == 0:
        pytest.fail("Every training pass dropped exactly the same number of elements.")
    # 76 rows and columns of at least 324 draws each: one is all alike with probability < 2^-316.
    if any(np.isin(masks.mean(axis=(0, axis)), (0, 1)).any() for axis in (1, 2)):
        pytest.fail("Some row or column is treated alike in every pass.")
    # For fair signs, the products at one distance are again independent fair signs. Hoeffding's
    # inequality bounds their sum; RISK is shared among all distances, within and across passes.
    signs = 2.0 * masks.ravel() - 1
    sums = np.fft.irfft(np.abs(np.fft.rfft(signs, 2 * signs.size)) ** 2)[1 : signs.size]
    if np.abs(sums).max() > np.sqrt(2 * signs.size * np.log(2 * signs.size / RISK)):
        pytest.fail("The masks follow a pattern.")


@both_kinds
def test_defaults(student, rng, kind):
    """The default arguments, the keywords, and a ratio of 0."""
    Layer, x = getattr(student, kind), signal(rng)
    judge_training(factors(Layer(dropout_ratio=0.35).forward, x, train_flg=True), kind, 0.35)
    # Bernstein's bound for 4,200 elements is 0.061.
    if abs(np.mean(factors(Layer().forward, x) == 0) - 0.5) > 0.061:
        pytest.fail("With the arguments left out, forward does not train at a ratio of 0.5.")
    # A float32 draw is exactly 0 once in 2^24, so one loss is allowed: two have probability < RISK.
    found = factors(Layer(0.0).forward, x[:4, :5], True)
    if np.count_nonzero(found == 0) > 1:
        pytest.fail("A ratio of 0 dropped some elements.")
    assert_scale(found[found != 0], 1.0, "the survivors")


# Inference


@pytest.mark.question("inference", hint="On average, what share of x gets through in training?")
@pytest.mark.parametrize(("ratio", "shape"), [(0.2, (20, 30)), (0.65, (4, 3, 6, 7)), (0.9, (500,))])
def test_inference(student, rng, ratio, shape):
    """Inference scales x and drops nothing."""
    assert_inference(student.Dropout(ratio), 1 - ratio, signal(rng, shape))
    assert_inference(student.Dropout(0.0), 1.0, signal(rng, (2, 3)))


@pytest.mark.question("inference", hint="Inference neither uses the stored mask nor replaces it.")
def test_inference_between_passes(student, rng):
    """Inference after a training pass leaves the stored mask as it was."""
    assert_inference_keeps_the_mask(student.Dropout(0.35), 0.65, rng)


def assert_inference_keeps_the_mask(layer, scale, rng):
    x, dout = signal(rng), signal(rng)

    def backward_follows(kept):
        with contextlib.suppress(Exception):
            return np.array_equal(np.asarray(layer.backward(dout.copy())) != 0, kept)

    # Only backward can show the stored mask. If it or training is broken, other checks say so.
    visible = False
    with contextlib.suppress(Exception):
        passes = (np.asarray(layer.forward(x.copy(), True)) != 0 for _ in range(3))
        visible = backward_follows(next(passes)) and backward_follows(next(passes))
        kept = next(passes)
    assert_inference(layer, scale, signal(rng))
    if visible and not backward_follows(kept):
        pytest.fail("After inference, backward no longer uses the last training mask.")


# Backward: any mask will do here, provided that it keeps some elements and drops others.


def mask_of(layer, x):
    return survivors(np.asarray(layer.forward(x.copy(), True), dtype=float))


@pytest.mark.question("backward", hint="The gradient flows only where x did.")
@pytest.mark.parametrize(("ratio", "shape"), [(0.35, MATRIX), (0.6, (20, 20, 2, 3))])
def test_backward(student, rng, ratio, shape):
    """backward applies the mask of the training pass."""
    layer = student.Dropout(ratio)
    assert_backward(layer, mask_of(layer, signal(rng, shape)), 1.0, signal(rng, shape))


@pytest.mark.question("backward", hint="Each layer keeps its own mask, and only the latest one.")
def test_backward_uses_the_last_mask(student, rng):
    """backward uses this layer's last mask."""
    layer, x = student.Dropout(0.35), signal(rng)
    mask_of(layer, x)
    kept = mask_of(layer, x)
    mask_of(student.Dropout(0.6), x)
    assert_backward(layer, kept, 1.0, signal(rng))


@pytest.mark.question("backward", hint="A zero in the output need not be a dropped element.")
def test_backward_with_zeros(student, rng):
    """backward when x itself holds zeros."""
    layer = student.Dropout(0.35)
    assert_backward(layer, mask_of(layer, signal(rng)), 1.0, signal(rng))
    assert_zero_inputs_get_gradient(layer, rng)


# The rest of InvertedDropout


@pytest.mark.question("inverted", weight=2, hint="Whatever training does to x, backward does too.")
def test_inverted_backward(student, rng):
    """backward masks and scales the gradient as the last training pass did."""
    x, dout = signal(rng), signal(rng)
    layers = {ratio: student.InvertedDropout(ratio) for ratio in (0.65, 0.35)}
    for _ in range(2):
        masks = {r: train(layer, "InvertedDropout", r, x) for r, layer in layers.items()}
        for ratio, layer in layers.items():
            assert_backward(layer, masks[ratio], 1 / (1 - ratio), dout)
    assert_zero_inputs_get_gradient(layers[0.35], rng)


@pytest.mark.question("inverted", weight=2, hint="The scaling was already done in training.")
def test_inverted_inference(student, rng):
    """Inference returns x, and leaves the stored mask as it was."""
    layer = student.InvertedDropout(0.35)
    assert_inference(layer, 1.0, signal(rng))
    assert_inference_keeps_the_mask(layer, 1.0, rng)
