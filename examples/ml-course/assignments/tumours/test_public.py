"""Public checks. They look only at the form of each answer, and hidden checks at its value."""

import numpy as np
import pytest

from autograder import assert_close


@pytest.mark.question("split")
def test_sizes(student):
    """The parts hold 569 rows of 30 columns between them."""
    assert_close(np.vstack([student.X_train, student.X_test]).shape, (569, 30), what="the shape")


@pytest.mark.question("scores")
def test_one_score_for_each_k(student):
    """Each list has one number for each k."""
    assert_close(np.shape(student.train_scores), (5,), what="the shape of train_scores")
    assert_close(np.shape(student.cv_scores), (5,), what="the shape of cv_scores")


@pytest.mark.question("choice")
def test_a_k_and_an_accuracy(student):
    """best_k is one of KS, and test_score is better than guessing."""
    assert student.best_k in student.KS
    assert student.baseline < student.test_score <= 1
