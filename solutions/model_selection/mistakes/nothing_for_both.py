"""For "both" you offer nothing. The docstring says which problem to treat."""

from model_selection import next_steps as right


def next_steps(diagnosis):
    return [] if diagnosis == "both" else right(diagnosis)
