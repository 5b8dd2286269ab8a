"""Choosing the number of neighbours for a classifier of tumours."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

X, y = load_breast_cancer(return_X_y=True)

# Hold out 30% of the rows, at random, with the same share of each class in both parts.
# Pass a random_state, so that every run gives the same split.
X_train, X_test, y_train, y_test = None, None, None, None  # Put your answer here.

baseline = DummyClassifier().fit(X_train, y_train).score(X_test, y_test)
print(f"Always guessing the larger class scores {baseline:.2f}.")

KS = [1, 5, 15, 45, 135]


def classifier(k):
    """Scale the columns, then let the k nearest rows vote."""
    return make_pipeline(StandardScaler(), KNeighborsClassifier(k))


# For each k in KS, list the accuracy of classifier(k) on the training rows that it was fitted to,
# and its mean accuracy in cross_val_score on the training rows, with the default five folds.
train_scores, cv_scores = None, None  # Put your answer here.

# Choose a k from your scores. Fit it to the training rows, and find its accuracy on the test rows.
best_k = None  # Put your answer here.
test_score = None  # Put your answer here.

# Plot both lists of scores against k, with labelled axes and a legend.
curves = None  # Put your figure here: curves, ax = plt.subplots()

# Why is the training accuracy exactly 1 at $k = 1$, and what does it tell you about new tumours?
why = r""  # Write your answer here. Triple quotes let it span lines.
