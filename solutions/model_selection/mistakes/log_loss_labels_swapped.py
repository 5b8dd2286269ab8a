"""Your two terms have each other's labels. An example labelled 1 is charged by log(p)."""

from model_selection import log_loss as right


def log_loss(y, p):
    return right(1 - y, p)
