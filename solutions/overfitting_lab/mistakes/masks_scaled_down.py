"""Your masks multiply by the keep probability, which weakens the signal further. Inverted dropout
divides by it."""

from overfitting_lab import draw_masks as right


def draw_masks(layers, n_rows, ratio):
    return [mask * (1 - ratio) ** 2 for mask in right(layers, n_rows, ratio)]
