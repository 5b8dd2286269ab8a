"""You offer the same actions whatever the diagnosis is. Is one of your conditions always true?"""

from model_selection import next_steps as right


def next_steps(diagnosis):
    return right("high bias")
