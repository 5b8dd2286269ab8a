"""Your masks have the width of each layer's inputs. A hidden layer's units are the columns of its
W."""

import numpy as np


def draw_masks(layers, n_rows, ratio):
    return [(np.random.rand(n_rows, len(W)) > ratio) / (1 - ratio) for W, _ in layers[:-1]]
