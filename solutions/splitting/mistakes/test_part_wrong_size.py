"""Your test part does not hold the fraction test_size of the rows. Work out that number, and take
exactly so many different rows."""

from splitting import train_test_split as right


def train_test_split(X, y, test_size=0.3, seed=0):
    return right(X, y, test_size * 0.8, seed)
