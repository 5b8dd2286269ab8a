"""Each answer is judged against the student's own earlier ones, so a slip is charged once."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from autograder import assert_close

X, y = load_breast_cancer(return_X_y=True)
KS = [1, 5, 15, 45, 135]


def classifier(k):
    return make_pipeline(StandardScaler(), KNeighborsClassifier(k))


def labelled_rows(features, labels):
    return sorted(np.column_stack([features, labels]).tolist())


@pytest.mark.question("split")
def test_parts(student):
    """Every row is in one part with its own label, and 30% are for testing."""
    train = labelled_rows(student.X_train, student.y_train)
    test = labelled_rows(student.X_test, student.y_test)
    assert_close(len(test), 0.3 * len(y), atol=1, what="the number of test rows")
    assert sorted(train + test) == labelled_rows(X, y)


@pytest.mark.question("split", hint="Read about the `stratify` argument.")
def test_classes(student):
    """Both parts have the same share of each class."""
    expected = y.mean() * len(student.y_test)
    assert_close(np.sum(student.y_test), expected, atol=1, what="the benign test rows")


@pytest.mark.question("scores")
def test_training_scores(student):
    """The accuracy on the training rows."""
    rows = student.X_train, student.y_train
    assert_close(student.train_scores, [classifier(k).fit(*rows).score(*rows) for k in KS])


@pytest.mark.question("scores", weight=2, hint="The test rows play no part yet.")
def test_cross_validation_scores(student):
    """The mean accuracy over five folds."""
    rows = student.X_train, student.y_train
    assert_close(student.cv_scores, [cross_val_score(classifier(k), *rows).mean() for k in KS])


@pytest.mark.question("choice")
def test_best_k(student):
    """The choice of k."""
    scores = dict(zip(KS, student.cv_scores, strict=True))
    if scores.get(student.best_k) != max(scores.values()):
        pytest.fail("best_k is not the k with the best cross-validation score.")


@pytest.mark.question("choice")
def test_test_score(student):
    """The accuracy of the chosen model on the test rows."""
    model = classifier(student.best_k).fit(student.X_train, student.y_train)
    assert_close(student.test_score, model.score(student.X_test, student.y_test))
