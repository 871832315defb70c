"""Finds the part of the autograd graph that one call built, without adding to the graph.

Extra nodes, such as those of PyTorch's backward hooks for modules, would change the order in which
gradients are summed, and forbid in-place operators.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.autograd.graph import Node

from trenddb.recorder.dump.nested import Place

Edge = tuple[Any, int]  # a node, or the id of a leaf tensor, and the number of the output

AUTOCAST_NODE = "ToCopyBackward0"


@dataclass
class Subgraph:
    """Gradients arrive at its `entries`, and leave it through its `exits`."""

    # Each has the node's outputs that the call returned, and where.
    entries: defaultdict[Node, list[tuple[int, Place]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    # Each has the node's inputs that the call was given, and where.
    exits: dict[Node, list[tuple[int, Place]]] = field(default_factory=dict)
    # An output that another was computed from gets its gradient mixed with the other's.
    has_dependent_outputs: bool = False


def _edge_of(tensor: torch.Tensor) -> Edge:
    return (id(tensor), 0) if tensor.grad_fn is None else (tensor.grad_fn, tensor.output_nr)


def _edge_to(node: Node, number: int) -> Edge:
    return (id(node.variable), 0) if hasattr(node, "variable") else (node, number)


class Boundary:
    """Is made before the call, since one that works in place gives its input another node."""

    def __init__(self, inputs: dict[Place, torch.Tensor]) -> None:
        self._places: dict[Edge, Place] = {}
        for place, tensor in inputs.items():
            if tensor.requires_grad:
                self._places.setdefault(_edge_of(tensor), place)
        self._first_number = torch._C._autograd._get_sequence_nr()

    def subgraph(self, outputs: dict[Place, torch.Tensor]) -> Subgraph:
        graph = Subgraph()
        for place, tensor in outputs.items():
            if tensor.grad_fn is not None and self._is_new(tensor.grad_fn):
                graph.entries[tensor.grad_fn].append((tensor.output_nr, place))
        returned = {(node, n) for node, found in graph.entries.items() for n, _ in found}
        seen = set(graph.entries)
        unvisited = list(graph.entries)
        while unvisited:
            for edge in self._inner_edges(unvisited.pop(), graph):
                graph.has_dependent_outputs |= edge in returned
                if edge[0] not in seen:
                    seen.add(edge[0])
                    unvisited.append(edge[0])
        return graph

    def _is_new(self, node: Node) -> bool:
        return not hasattr(node, "variable") and node._sequence_nr() >= self._first_number

    def _place_behind(self, node: Node, number: int) -> Place | None:
        """Autocast casts a weight once for all its uses, so that cast counts as the weight."""
        place = self._places.get(_edge_to(node, number))
        if place is None and node.name() == AUTOCAST_NODE:
            source: Any = node.next_functions[0][0]
            if hasattr(source, "variable"):
                return self._places.get(_edge_to(source, 0))
        return place

    def _inner_edges(self, node: Node, graph: Subgraph) -> Iterable[Edge]:
        """Notes the other edges of `node` as exits."""
        for index, (successor, number) in enumerate(node.next_functions):
            if successor is None:
                continue
            place = self._place_behind(successor, number)
            if place is None and self._is_new(successor):
                yield successor, number
                continue
            places = graph.exits.setdefault(node, [])
            if place is not None:
                places.append((index, place))
