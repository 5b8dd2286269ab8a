"""You offer actions for "neither", when there is nothing to treat."""

from model_selection import next_steps as right


def next_steps(diagnosis):
    return right("high bias" if diagnosis == "neither" else diagnosis)
