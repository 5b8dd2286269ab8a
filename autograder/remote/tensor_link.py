"""Tensors of which both sides hold a copy. Both ends run this code.

A tensor that crosses gets a number. From then on, each message says which tensors its sender has
changed (their values, their `grad`, or `requires_grad`), so a test's optimiser can train the
student's parameters. The sandbox drops the number when its code no longer holds the tensor.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from autograder.remote.codec import Parts
from autograder.remote.edits import Attribute, Change, Place, change_at_once
from autograder.remote.numpy_codec import as_view
from autograder.remote.shared_values import differs, snapshot
from autograder.remote.tensor_graphs import Graphs
from autograder.remote.torch_codec import (
    as_array,
    contents_of,
    has_other_holders,
    has_plain_memory,
    tensor_from,
)
from autograder.sandbox.wire import WireError

if TYPE_CHECKING:
    import torch


class _Values:
    """The numbers in a tensor, as a place that can be edited."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self.key = id(tensor)
        self._tensor = tensor

    def read(self) -> torch.Tensor:
        return self._tensor.detach().clone()

    def write(self, state: torch.Tensor) -> None:
        tensor = self._tensor
        alike = (tensor.shape, tensor.dtype) == (state.shape, state.dtype)
        if alike and tensor.layout is sys.modules["torch"].strided and 0 not in tensor.stride():
            tensor.data.copy_(state)
        else:
            tensor.data = state.clone()

    def holds(self, state: torch.Tensor) -> bool:
        same_type = self._tensor.dtype == state.dtype
        return same_type and not differs(as_array(self._tensor), snapshot(as_array(state)))


@dataclass(slots=True)
class _Linked:
    """A tensor, and how it was when the two sides last agreed on it."""

    tensor: torch.Tensor
    values: Any = None  # None while its values have not crossed
    dtype: Any = None
    grad: Any = None
    requires_grad: bool = False

    def note_values(self) -> None:
        self.values = snapshot(as_array(self.tensor))
        self.dtype = self.tensor.dtype

    def values_changed(self) -> bool:
        if self.values is None:
            return False
        return self.dtype != self.tensor.dtype or differs(as_array(self.tensor), self.values)

    def note_gradient(self) -> None:
        self.grad = _grad(self.tensor)
        self.requires_grad = self.tensor.requires_grad

    def gradient_changed(self) -> bool:
        tensor = self.tensor
        return _grad(tensor) is not self.grad or tensor.requires_grad != self.requires_grad


def _grad(tensor: torch.Tensor) -> Any:
    return tensor.grad if tensor.is_leaf else None


class TensorLink:
    """One side's tensors during one check.

    The judge numbers its own from 1 and the sandbox from -1, as `sign` says. `change` is asked
    to make each change to this side's own tensors, `ask_gradient` is Graphs', and `gives_views`
    is as in Terms.
    """

    def __init__(
        self, sign: int, change: Change, ask_gradient: Callable[..., Any], gives_views: bool = False
    ) -> None:
        self.graphs = Graphs(ask_gradient)
        self._sign = sign
        self._change = change
        self._linked: dict[int, _Linked] = {}
        self._numbers: dict[int, int] = {}  # by the tensor's id
        self._by_memory: dict[int, int] = {}  # the numbers of the test's leaves, in the sandbox
        self._gives_views = gives_views
        self._count = 0
        self.unsent: list[int] = []  # numbered for a frame that has not left yet

    def take_apart(self, tensor: torch.Tensor) -> Parts:
        if tensor.is_leaf:
            if self._sign < 0 and (view := self._as_view(tensor)):
                return "tensor", *view
            return "tensor", *self._leaf(tensor, with_values=True)
        if (number := self.graphs.number_of_copy(tensor)) is not None:
            return "tensor", "your result", number
        number = self._new_number()
        self._link_result(number, tensor)
        leaves, results = self.graphs.keep(number, tensor)
        # A leaf's values stay here unless it crosses in its own right: they may be a secret.
        sources = [self._leaf(leaf, with_values=False) for leaf in leaves]
        return "tensor", "result", number, contents_of(tensor), sources, results

    def _as_view(self, tensor: torch.Tensor) -> Parts | None:
        """A new tensor in the memory of one of the test's. It follows that one, so has no link."""
        if id(tensor) in self._numbers or tensor.requires_grad or not has_plain_memory(tensor):
            return None
        address = tensor.untyped_storage().data_ptr()
        number = self._by_memory.get(address, 0)
        if number not in self._linked or self._linked[number].tensor.data_ptr() != address:
            return None  # the address has been used again
        offset = tensor.data_ptr() - address
        return "view", number, offset, as_array(tensor).strides, contents_of(tensor)

    def _view_from(self, number: int, offset: int, strides: Any, contents: Any) -> torch.Tensor:
        tensor, linked = tensor_from(contents), self._linked.get(number)
        if not (self._gives_views and linked and linked.values and has_plain_memory(tensor)):
            return tensor
        array = as_view(as_array(tensor), as_array(linked.tensor), offset, strides)
        return sys.modules["torch"].from_numpy(array)

    def _leaf(self, tensor: torch.Tensor, with_values: bool) -> Parts:
        number = self._numbers.get(id(tensor))
        if number is None:
            number = self._new_number()
            linked = self._link(number, tensor)
            is_parameter = isinstance(tensor, sys.modules["torch"].nn.Parameter)
            traits = tensor.shape, tensor.dtype, tensor.requires_grad, is_parameter, tensor.grad
        else:
            linked, traits = self._linked[number], None
        if not with_values or linked.values is not None:
            return "leaf", number, traits, None
        linked.note_values()
        return "leaf", number, traits, contents_of(tensor)

    def _new_number(self) -> int:
        self._count += 1
        self.unsent.append(self._sign * self._count)
        return self._sign * self._count

    def _link(self, number: int, tensor: torch.Tensor) -> _Linked:
        self.drop([number])
        linked = self._linked[number] = _Linked(tensor)
        linked.note_gradient()
        self._numbers[id(tensor)] = number
        return linked

    def _link_result(self, number: int, tensor: torch.Tensor) -> None:
        """Only its values are watched. To hold its graph would keep the other side's alive too."""
        self._link(number, tensor.detach()).note_values()

    def _is_own(self, number: int) -> bool:
        return number * self._sign > 0

    def put_together(self, parts: Parts) -> torch.Tensor:
        match parts:
            case ("leaf", int(number), traits, contents):
                tensor = self._leaf_from(number, traits, contents)
                if self._linked[number].values is not None:  # or it could return a secret unseen
                    return tensor
            case ("view", int(number), int(offset), strides, contents):
                return self._view_from(number, offset, strides, contents)
            case ("your result", int(number)):
                return self.graphs.result(number)
            case ("result", int(number), contents, list(leaves), list(results)):
                if not self._is_own(number):
                    return self._result_from(number, tensor_from(contents), leaves, results)
        raise WireError("a malformed tensor")

    def _result_from(
        self, number: int, values: torch.Tensor, leaves: list[Parts], results: list[int]
    ) -> torch.Tensor:
        import torch

        sources = [self._leaf_from(*leaf[1:]) for leaf in leaves]
        # The sandbox computed under the test's `no_grad`, but the test knew nothing of the code's.
        with torch.set_grad_enabled(self._sign > 0 or torch.is_grad_enabled()):
            tensor = self.graphs.attach(number, values, sources, results)
        self._link_result(number, tensor)
        return tensor

    def _leaf_from(self, number: int, traits: Any, contents: Any) -> torch.Tensor:
        import torch

        if self._is_own(number):  # whatever was said, its values are not the other side's to give
            return self._linked[number].tensor
        values = None if contents is None else tensor_from(contents)
        if traits is not None:
            shape, dtype, requires_grad, is_parameter, grad = traits
            tensor = torch.zeros((), dtype=dtype).expand(shape) if values is None else values
            if is_parameter:
                tensor = torch.nn.Parameter(tensor, requires_grad)
            tensor.requires_grad_(requires_grad).grad = grad
            self._link(number, tensor)
        elif values is not None:
            self._linked[number].tensor.data = values
        if values is not None:
            self._linked[number].note_values()
            if self._sign < 0 and has_plain_memory(values):
                self._by_memory[values.untyped_storage().data_ptr()] = number
        return self._linked[number].tensor

    def changes(self) -> list[Parts]:
        """What this side has done to the tensors since it last said."""
        changes: list[Parts] = []
        for number, linked in list(self._linked.items()):
            if linked.values_changed():
                linked.note_values()
                changes.append(("values", number, contents_of(linked.tensor)))
            if linked.gradient_changed():
                linked.note_gradient()
                changes.append(("gradient", number, linked.requires_grad, linked.grad))
        return changes

    def hear(self, changes: Any) -> None:
        for change in changes:
            match change:
                case (_, number, *_) if number not in self._linked:
                    pass
                case ("values", int(number), contents):
                    self._take_values(number, tensor_from(contents))
                case ("gradient", int(number), bool(requires_grad), grad):
                    self._take_gradient(number, requires_grad, grad)
                case _:
                    raise WireError("a malformed tensor")

    def _take_values(self, number: int, values: torch.Tensor) -> None:
        linked = self._linked[number]
        if linked.values is None:
            raise WireError("a change to a tensor that it never had")
        if not self._write(number, _Values(linked.tensor), values):
            # The test's own is to stay as it was, so from now on the number means another tensor.
            linked = self._link(number, values.requires_grad_(linked.tensor.requires_grad))
        linked.note_values()

    def _take_gradient(self, number: int, requires_grad: bool, grad: Any) -> None:
        linked = self._linked[number]
        tensor = linked.tensor
        if tensor.is_leaf and tensor.requires_grad != requires_grad:
            self._write(number, Attribute(tensor, "requires_grad"), requires_grad)
        if tensor.is_leaf and tensor.grad is not grad:
            self._write(number, Attribute(tensor, "grad"), grad)
        linked.note_gradient()

    def _write(self, number: int, place: Place, state: Any) -> bool:
        change = self._change if self._is_own(number) else change_at_once
        return change(place, state)

    def unheld(self) -> list[int]:
        """Drop the tensors that nothing else on this side holds, and return their numbers."""
        numbers = [
            number
            for number, linked in self._linked.items()
            if sys.getrefcount(linked.tensor) <= 2 and not has_other_holders(linked.tensor)
        ]
        self.drop(numbers)
        return numbers

    def drop(self, numbers: list[int]) -> None:
        for number in numbers:
            if linked := self._linked.pop(number, None):
                self._numbers.pop(id(linked.tensor), None)

    def size(self) -> int:
        """The bytes in the other side's tensors that this side keeps."""
        return sum(
            len(linked.values.data)
            for number, linked in self._linked.items()
            if linked.values is not None and not self._is_own(number)
        )
