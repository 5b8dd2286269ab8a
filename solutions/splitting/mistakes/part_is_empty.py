"""One of your parts has no rows at all. The sizes are fractions, so multiply them by the number of
rows, and check where each slice starts and ends."""

from splitting import train_test_split as right_two
from splitting import train_val_test_split as right_three


def train_test_split(X, y, test_size=0.3, seed=0):
    return right_two(X, y, 0, seed)


def train_val_test_split(X, y, val_size=0.2, test_size=0.2, seed=0):
    return right_three(X, y, 0, test_size, seed)
