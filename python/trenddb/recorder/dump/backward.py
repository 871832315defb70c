"""Follows the backward pass through the subgraph of one call, with hooks on its nodes."""

from collections.abc import Sequence
from functools import partial

import torch

from trenddb.recorder.dump.graph import Subgraph
from trenddb.recorder.dump.nested import Place
from trenddb.recorder.dump.step import Call, Step
from trenddb.recorder.runtime import after_backward_pass

Gradients = Sequence[torch.Tensor | None]


class Backward:
    """The backward of `forward`. It runs again if the graph is kept, and then has a new number.

    It holds no node, so that it keeps no graph alive. Subclasses write the entry.
    """

    def __init__(self, step: Step, forward: Call, graph: Subgraph) -> None:
        self.step = step
        self.forward = forward
        self.call: Call | None = None  # while it runs
        self.arriving: dict[Place, torch.Tensor] = {}  # by the place of the forward's output
        self.leaving: dict[Place, torch.Tensor] = {}  # by the place of its input
        self._runs = 0
        self._exits = self._exits_to_run = len(graph.exits)
        for number, node in enumerate(dict.fromkeys([*graph.entries, *graph.exits])):
            before = partial(self._before_node, graph.entries.get(node, []))
            after = partial(self._after_node, number, graph.exits.get(node))
            step.hooks += (node.register_prehook(before), node.register_hook(after))
        if forward.is_module:
            forward.begin_backward = self._begin

    def note_node(self, call: Call, number: int, inputs: Gradients, outputs: Gradients) -> None:
        """A node has run. That of the forward's first output has the number 0."""

    def write(self, call: Call) -> None:
        raise NotImplementedError

    def _begin(self) -> Call:
        if self.call is None:
            self.call = self.step.enter_backward(self.forward, is_repeated=self._runs > 0)
            self._runs += 1
            self._exits_to_run = self._exits
            after_backward_pass(self._end_early)
        return self.call

    def _before_node(self, places: list[tuple[int, Place]], gradients: Gradients) -> None:
        if not self.step.is_recording():
            return
        with self.step.own_work(self.forward.key):
            self._begin()
            for number, place in places:
                if (gradient := gradients[number]) is not None:
                    self.arriving[place] = gradient

    def _after_node(
        self,
        number: int,
        places: list[tuple[int, Place]] | None,
        outputs: Gradients,
        inputs: Gradients,
    ) -> None:
        if self.call is None or not self.step.is_recording():
            return
        with self.step.own_work(self.call.key):
            self.note_node(self.call, number, inputs, outputs)
            if places is None:
                return
            for index, place in places:
                self._add_leaving(place, outputs[index])
            self._exits_to_run -= 1
            if self._exits_to_run == 0:
                self._end()

    def _add_leaving(self, place: Place, gradient: torch.Tensor | None) -> None:
        if gradient is not None:
            earlier = self.leaving.get(place)
            self.leaving[place] = gradient if earlier is None else earlier + gradient

    def _end_early(self) -> None:
        """Nodes that lead from an unused output, or to an unwanted gradient, never run."""
        if self.call is not None:
            with self.step.own_work(self.call.key):
                self._end()

    def _end(self) -> None:
        call, self.call = self.call, None
        try:
            if call is not None and self.step.leave(call):
                self.write(call)
        finally:
            self.arriving, self.leaving = {}, {}
