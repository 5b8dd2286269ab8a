"""You count a training error exactly on the target as high bias. Only one above it is."""

from model_selection import diagnose as right


def diagnose(train_error, val_error, target, max_gap):
    return right(train_error, val_error, target - 1e-12, max_gap)
