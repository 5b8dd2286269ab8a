"""scipy's sparse matrices as tuples of plain values. scipy is imported only once one is met."""

import re
import sys
from typing import Any

from autograder.sandbox.wire import WireError

_CLASS = re.compile(r"(csr|csc|coo|lil|dok|dia|bsr)_(array|matrix)")
_MAX_SIDE = 10**7


def covers(kind: type) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and issubclass(kind, (sparse.sparray, sparse.spmatrix))


def is_sparse(value: Any) -> bool:
    return covers(type(value)) and value.ndim == 2


def take_apart(value: Any) -> tuple[Any, ...] | None:
    import scipy.sparse

    if value.ndim != 2:
        return None
    family = "matrix" if isinstance(value, scipy.sparse.spmatrix) else "array"
    entries = value.tocoo()
    return f"{value.format}_{family}", value.shape, entries.data, entries.row, entries.col


def put_together(parts: Any) -> Any:
    import scipy.sparse

    name, shape, data, rows, columns = parts
    if not _CLASS.fullmatch(name):
        raise ValueError("not a sparse matrix")
    if max(shape) > _MAX_SIDE:
        raise WireError("an oversized array")
    entries = scipy.sparse.coo_array((data, (rows, columns)), shape)  # it checks the indices
    return getattr(scipy.sparse, name)(entries)
