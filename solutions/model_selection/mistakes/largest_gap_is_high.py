"""You count a gap of exactly max_gap as high variance. Only a wider one is."""

from model_selection import diagnose as right


def diagnose(train_error, val_error, target, max_gap):
    return right(train_error, val_error, target, max_gap - 1e-12)
