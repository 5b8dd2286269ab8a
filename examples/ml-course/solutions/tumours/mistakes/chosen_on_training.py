"""This k has the best training score, which only rewards memorising. Go by cross-validation."""

from tumours import X_test, X_train, classifier, y_test, y_train

best_k = 1
test_score = classifier(best_k).fit(X_train, y_train).score(X_test, y_test)
