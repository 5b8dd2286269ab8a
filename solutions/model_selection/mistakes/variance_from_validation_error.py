"""You compare the validation error itself with max_gap. The gap is how far it lies above the
training error."""


def diagnose(train_error, val_error, target, max_gap):
    if train_error > target:
        return "both" if val_error > max_gap else "high bias"
    return "high variance" if val_error > max_gap else "neither"
