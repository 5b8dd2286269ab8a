"""Ten checks of one point each, on scikit-learn and pandas."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

shapes = pytest.mark.parametrize("shape", [(60, 3), (200, 8)])


@pytest.mark.question("clean")
@shapes
def test_clean(student, reference, rng, shape):
    table = pd.DataFrame(rng.normal(size=shape)).mask(rng.random(shape) < 0.2)
    pd.testing.assert_frame_equal(student.clean(table), reference.clean(table))


@pytest.mark.question("summary")
@shapes
def test_summary(student, reference, rng, shape):
    values, groups = rng.normal(size=shape[0]), rng.integers(shape[1], size=shape[0])
    assert_allclose(student.summary(values, groups), reference.summary(values, groups))


@pytest.mark.question("classify")
@shapes
def test_classify(student, reference, rng, shape):
    X, new = rng.normal(size=(2, *shape))
    y = X[:, 0] + rng.normal(size=shape[0]) > 0
    assert_allclose(student.classify(X, y, new), reference.classify(X, y, new))


@pytest.mark.question("cluster")
@shapes
def test_cluster(student, reference, rng, shape):
    X = rng.normal(size=shape)
    assert_allclose(student.cluster(X, 3), reference.cluster(X, 3))


@pytest.mark.question("validate")
@shapes
def test_validate(student, reference, rng, shape):
    X = rng.normal(size=shape)
    y = X.sum(axis=1) + rng.normal(size=shape[0])
    assert_allclose(student.validate(X, y, 2.0), reference.validate(X, y, 2.0))
