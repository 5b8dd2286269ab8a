"""All the rows of a mask are alike. Each entry needs a draw of its own."""

import numpy as np
from overfitting_lab import draw_masks as right


def draw_masks(layers, n_rows, ratio):
    return [np.repeat(mask, n_rows, axis=0) for mask in right(layers, 1, ratio)]
