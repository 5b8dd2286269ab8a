"""Your gap is the training error minus the validation error. Overfitting makes the validation error
the larger one."""

from model_selection import diagnose as right


def diagnose(train_error, val_error, target, max_gap):
    return right(train_error, 2 * train_error - val_error, target, max_gap)
