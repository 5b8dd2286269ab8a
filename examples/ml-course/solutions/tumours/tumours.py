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
### BEGIN SOLUTION
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=0)
### END SOLUTION

baseline = DummyClassifier().fit(X_train, y_train).score(X_test, y_test)
print(f"Always guessing the larger class scores {baseline:.2f}.")

KS = [1, 5, 15, 45, 135]


def classifier(k):
    """Scale the columns, then let the k nearest rows vote."""
    return make_pipeline(StandardScaler(), KNeighborsClassifier(k))


# For each k in KS, list the accuracy of classifier(k) on the training rows that it was fitted to,
# and its mean accuracy in cross_val_score on the training rows, with the default five folds.
### BEGIN SOLUTION
train_scores, cv_scores = [], []
for k in KS:
    model = classifier(k).fit(X_train, y_train)
    train_scores.append(model.score(X_train, y_train))
    folds = cross_val_score(classifier(k), X_train, y_train)
    cv_scores.append(folds.mean())
### END SOLUTION

# Choose a k from your scores. Fit it to the training rows, and find its accuracy on the test rows.
### BEGIN SOLUTION
best_k = KS[np.argmax(cv_scores)]
chosen = classifier(best_k).fit(X_train, y_train)
test_score = chosen.score(X_test, y_test)
### END SOLUTION

# Plot both lists of scores against k, with labelled axes and a legend.
### BEGIN SOLUTION
curves, ax = plt.subplots()
ax.semilogx(KS, train_scores, "o-", label="training")
ax.semilogx(KS, cv_scores, "o-", label="cross-validation")
ax.set(xlabel="neighbours, k", ylabel="accuracy")
ax.legend()
### END SOLUTION

# Why is the training accuracy exactly 1 at $k = 1$, and what does it tell you about new tumours?
### BEGIN SOLUTION
why = r"""
Half a point each. Every training row is its own nearest neighbour, at distance $0$. So the score
says nothing about new rows: only rows that were held out can.
"""
### END SOLUTION
