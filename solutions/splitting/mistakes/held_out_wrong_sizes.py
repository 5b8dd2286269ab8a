"""Your validation or test part has the wrong number of rows. Each is its own fraction of all the
rows: check where each slice starts and ends."""

from splitting import train_val_test_split as right


def train_val_test_split(X, y, val_size=0.2, test_size=0.2, seed=0):
    return right(X, y, val_size * 1.15, test_size * 0.9, seed)
