"""For "both" you treat the variance. The docstring says which problem comes first."""

from model_selection import next_steps as right


def next_steps(diagnosis):
    return right("high variance" if diagnosis == "both" else diagnosis)
