"""PyTorch's dtypes and devices, and the numbers in a tensor, as tuples of simpler values.

A tensor also has an identity and a gradient, which tensor_link.py looks after. PyTorch is
imported only once one of its values is met.
"""

import sys
from typing import Any

import numpy as np

_SPARSE = ("sparse_coo", "sparse_csr", "sparse_csc")


def is_tensor_class(kind: type) -> bool:
    tensor = getattr(sys.modules.get("torch"), "Tensor", None)
    return tensor is not None and issubclass(kind, tensor)


def is_tensor(value: object) -> bool:
    return is_tensor_class(type(value))


def covers(kind: type) -> bool:
    return kind.__module__ == "torch" and kind.__name__ in ("dtype", "device", "Size")


def take_apart(value: Any) -> tuple[Any, ...]:
    if isinstance(value, tuple):
        return "Size", tuple(value)
    return type(value).__name__, _short_name(value)


def put_together(parts: Any) -> Any:
    import torch

    match parts:
        case ("Size", tuple(sides)):
            return torch.Size(sides)
        case ("dtype", str(name)) if isinstance(vars(torch).get(name), torch.dtype):
            return vars(torch)[name]
        case ("device", str(name)):
            return torch.device(name)
    raise ValueError("not a PyTorch value")


def _short_name(value: object) -> str:
    return str(value).removeprefix("torch.")


def as_array(tensor: Any) -> np.ndarray:
    """The tensor's numbers. Where it can, the array shares the tensor's memory."""
    import torch

    if tensor.layout is not torch.strided:
        tensor = tensor.detach().to_dense()
    if tensor.dtype is torch.bfloat16:  # numpy has none
        tensor = tensor.detach().float()
    return tensor.numpy(force=True)


def has_plain_memory(tensor: Any) -> bool:
    """Whether `as_array` shares its memory, and it has some."""
    torch = sys.modules["torch"]
    is_plain = tensor.layout is torch.strided and tensor.dtype is not torch.bfloat16
    return is_plain and tensor.numel() > 0


def contents_of(tensor: Any) -> tuple[Any, ...]:
    return as_array(tensor), tensor.dtype, _short_name(tensor.layout)


def tensor_from(contents: Any) -> Any:
    """A new tensor that needs no gradient."""
    import torch

    match contents:
        case (np.ndarray() as array, torch.dtype() as dtype, str(layout)):
            tensor = torch.from_numpy(np.require(array, requirements="W"))
            if dtype is torch.bfloat16:
                tensor = tensor.to(dtype)
            if layout in _SPARSE:
                return tensor.to_sparse(layout=getattr(torch, layout))
            return tensor
    raise ValueError("not a tensor")


def has_other_holders(tensor: Any) -> bool:
    """Whether a graph holds this tensor, or another tensor or an array shares its memory.

    This is our only use of PyTorch's private API.
    """
    import torch

    if tensor.layout is not torch.strided or tensor._use_count() > 1:
        return True
    if tensor._base is not None:  # a batch of a larger tensor, which is watched as a whole
        return False
    storage = tensor.untyped_storage()
    return torch._C._storage_Use_Count(storage._cdata) > 2  # the tensor, and `storage`
