"""The same products, by their indices."""

import numpy as np


def affine_backward(dout, x, w):
    return (
        np.einsum("mk,nk->mn", dout, w),
        np.einsum("mk,mn->nk", dout, x),
        np.einsum("mk->k", dout),
    )
