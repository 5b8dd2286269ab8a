"""You answer "both" when only one of bias and variance is high. Is there an `or` where an `and` is
wanted?"""

from model_selection import diagnose as right


def diagnose(train_error, val_error, target, max_gap):
    return "neither" if right(train_error, val_error, target, max_gap) == "neither" else "both"
