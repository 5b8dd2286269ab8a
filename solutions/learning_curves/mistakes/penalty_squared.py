"""Your penalty has the strength lam², not lam. Rows that are added to a least-squares problem get
squared."""

from learning_curves import fit as right


def fit(X, y, lam=0.0):
    return right(X, y, lam**2)
