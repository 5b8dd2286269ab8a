"""Gradients across the boundary. Both ends run this code.

A result's graph stays on the side that computed it. The other side gets a copy whose graph is one
node, with the leaves as its inputs. When `backward` reaches that node, it asks the first side for
the gradients of those inputs.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from autograder.sandbox.wire import WireError

if TYPE_CHECKING:
    import torch


@dataclass(eq=False)
class _Ticket:
    """Kept on a copy's node, to name the graph on the other side. It dies with the node."""

    graphs: Graphs
    number: int
    inputs: int
    stopped: bool = False  # the other side will take the gradient on from here

    def __del__(self) -> None:
        self.graphs.unused.append(self.number)


def _forward(node: Any, ticket: _Ticket, values: list[torch.Tensor], *_: Any) -> torch.Tensor:
    node.ticket = ticket
    return values.pop()  # in a list, or it would count as an input


def _backward(node: Any, grad: torch.Tensor) -> tuple[Any, ...]:
    import torch

    ticket = node.ticket
    if ticket.stopped:
        return (None,) * (2 + ticket.inputs)
    return None, None, *ticket.graphs.ask_gradient(ticket.number, grad, torch.is_grad_enabled())


@cache
def _function() -> Any:
    """Made when first needed: a sandbox loads this file at its start, and torch only if used."""
    import torch

    steps = {"forward": staticmethod(_forward), "backward": staticmethod(_backward)}
    return type("FromOtherProcess", (torch.autograd.Function,), steps)


@dataclass
class _Graph:
    """The part of an autograd graph that lies on this side, behind one result."""

    result: torch.Tensor
    leaves: list[torch.Tensor]
    copies: list[Any]  # the nodes of the other side's results, where this graph ends


class Graphs:
    """One side's graphs during one check. `ask_gradient` calls the other side's `gradient`."""

    def __init__(self, ask_gradient: Callable[..., Any]) -> None:
        self.ask_gradient = ask_gradient
        self.unused: list[int] = []  # the other side's graphs, of which no copy is left here
        self._kept: dict[int, _Graph] = {}

    def _ticket(self, node: Any) -> _Ticket | None:
        ticket = getattr(node, "ticket", None)
        return ticket if isinstance(ticket, _Ticket) and ticket.graphs is self else None

    def number_of_copy(self, tensor: torch.Tensor) -> int | None:
        """The number of the other side's result, if this tensor is its copy."""
        ticket = self._ticket(tensor.grad_fn)
        return ticket.number if ticket else None

    def keep(self, number: int, result: torch.Tensor) -> tuple[list[torch.Tensor], list[int]]:
        """Keep a result's graph, so that the other side can ask for its gradient.

        Returns what the result depends on: leaves, and the other side's results by number.
        """
        graph = self._kept[number] = _Graph(result, [], [])
        seen = set()
        waiting: list[Any] = [result.grad_fn]
        while waiting:
            node = waiting.pop()
            if node is None or node in seen:
                continue
            seen.add(node)
            if self._ticket(node):
                graph.copies.append(node)
            elif hasattr(node, "variable"):
                graph.leaves.append(node.variable)
            else:
                waiting.extend(following for following, _ in node.next_functions)
        return graph.leaves, [node.ticket.number for node in graph.copies]

    def result(self, number: Any) -> torch.Tensor:
        if number not in self._kept:
            raise WireError("a tensor that it was not given")
        return self._kept[number].result

    def attach(
        self, number: int, values: torch.Tensor, leaves: list[torch.Tensor], results: list[int]
    ) -> torch.Tensor:
        """A copy of the other side's result, through which gradients flow."""
        inputs = [*leaves, *map(self.result, results)]
        return _function().apply(_Ticket(self, number, len(inputs)), [values], *inputs)

    def gradient(self, number: int, grad: torch.Tensor, create_graph: bool) -> list[Any]:
        """The gradient of each of a result's inputs, with the others held fixed."""
        import torch

        result = self.result(number)
        graph = self._kept[number]
        inputs: list[Any] = [leaf for leaf in graph.leaves if leaf.requires_grad]
        inputs += [torch.autograd.graph.GradientEdge(node, 0) for node in graph.copies]
        for node in graph.copies:
            node.ticket.stopped = True
        try:
            grads = torch.autograd.grad(
                result, inputs, grad, True, bool(create_graph), allow_unused=True
            )
        finally:
            for node in graph.copies:
                node.ticket.stopped = False
        found = iter(grads)
        return [next(found) if leaf.requires_grad else None for leaf in graph.leaves] + list(found)

    def take_unused(self) -> list[int]:
        unused, self.unused = self.unused, []
        return unused

    def drop(self, numbers: list[int]) -> None:
        for number in numbers:
            self._kept.pop(number, None)
