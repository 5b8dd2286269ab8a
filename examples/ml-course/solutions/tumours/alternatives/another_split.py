"""Any stratified split is right, and the later answers follow from it."""

from sklearn.model_selection import StratifiedShuffleSplit
from tumours import X, y

train, test = next(StratifiedShuffleSplit(1, test_size=0.3, random_state=7).split(X, y))
X_train, X_test, y_train, y_test = X[train], X[test], y[train], y[test]
