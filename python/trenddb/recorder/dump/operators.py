"""Dumps the calls of PyTorch's functions and of tensors' methods, forward and backward."""

import sys
from dataclasses import dataclass
from types import FrameType
from typing import Any

import torch
import torch.overrides

from trenddb.recorder.dump import names
from trenddb.recorder.dump.backward import Backward, Gradients
from trenddb.recorder.dump.call_site import CallSite
from trenddb.recorder.dump.checks import Check
from trenddb.recorder.dump.checks.derivative import Derivatives
from trenddb.recorder.dump.collectives import Collectives
from trenddb.recorder.dump.graph import Boundary, Subgraph
from trenddb.recorder.dump.nested import Place, as_outputs, dotted, tensors_in, tensors_of_call
from trenddb.recorder.dump.replaced import Function, function_called
from trenddb.recorder.dump.step import Call, Entry, Step

BACKWARD_PASSES = (torch.Tensor.backward, torch.autograd.backward, torch.autograd.grad)
# Older releases lack it, but there torch.autograd.backward() leaves a mode on.
redispatch = getattr(torch.overrides, "redispatch_function", None)


class OperatorBackward(Backward):
    """msprobe's entry has the gradients of one node, that of the operator's first output.

    That is only a view or a mean for many operators, and would hide a NaN that their other nodes
    make. So the gradients of the other outputs and inputs follow, in a dict at the end of the list.
    """

    def __init__(self, step: Step, forward: Call, graph: Subgraph, check: Check | None) -> None:
        super().__init__(step, forward, graph)
        self._check = check
        self._entry: Entry = {}
        self._described: list[torch.Tensor | None] = []

    def note_node(self, call: Call, number: int, inputs: Gradients, outputs: Gradients) -> None:
        """The entry takes its place now, before those of the parameters that it feeds."""
        if not call.is_selected or (self._described and number != 0):
            return
        self._described = [*inputs, *outputs]
        self._entry = {
            "input": self.step.describe(inputs, f"{call.key}.input"),
            "output": self.step.describe(outputs, f"{call.key}.output"),
        }
        self.step.add(call, self._entry)

    def write(self, call: Call) -> None:
        described, self._described = self._described, []
        if not described:
            return
        self._append(call, "input", "of_output", self.arriving, described)
        self._append(call, "output", "of_input", self.leaving, described)
        check, self._check = self._check, None
        if check is not None:
            check.backward(self.arriving, self.leaving)

    def _append(
        self,
        call: Call,
        member: str,
        label: str,
        gradients: dict[Place, torch.Tensor],
        described: Gradients,
    ) -> None:
        items = self._entry[member]
        others = {
            dotted((label, *place)): gradient
            for place, gradient in gradients.items()
            if not any(gradient is known for known in described)
        }
        if others:
            items.append(self.step.describe(others, f"{call.key}.{member}.{len(items)}"))


@dataclass
class Running:
    """What is known of a call before it runs."""

    call: Call
    args: tuple[Any, ...]  # as the caller wrote them
    kwargs: dict[str, Any]
    entry: Entry
    boundary: Boundary
    check: Check | None
    has_tensors: bool


class Operators(torch.overrides.TorchFunctionMode):
    """PyTorch switches a mode off while it runs, so the calls within an operator are not seen."""

    def __init__(self, step: Step) -> None:
        self._step = step
        self.collectives = Collectives(step)
        self.derivatives = Derivatives(step, self)

    def __torch_function__(
        self,
        func: Function,
        types: Any,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        step = self._step
        if torch.compiler.is_compiling():
            return func(*args, **kwargs)
        func = function_called(func, sys._getframe(1))
        if not names.is_dumped(func) or not step.is_recording():
            return func(*args, **kwargs)
        if func in BACKWARD_PASSES:
            return self._run_backward_pass(func, types, args, kwargs)

        running = self._before(func, args, kwargs, sys._getframe(1))
        result = func(*args, **kwargs)
        if running is not None:
            with step.own_work(running.call.key):
                self._after(running, result)
                self.derivatives.note(func, args, kwargs, result)
        return result

    def _run_backward_pass(
        self, func: Function, types: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        """The mode must stay on, as recomputations, hooks and custom functions call operators."""
        if redispatch is not None:
            with self:
                return redispatch(func, types, args, kwargs)
        if func is not torch.Tensor.backward:
            return func(*args, **kwargs)
        others = {name: value for name, value in kwargs.items() if name != "gradient"}
        with self:
            return torch.autograd.backward(args[0], kwargs["gradient"], **others)

    def _before(
        self, func: Function, args: tuple[Any, ...], kwargs: dict[str, Any], frame: FrameType
    ) -> Running | None:
        step = self._step
        name = None
        with step.own_work("the name of a call"):
            site = CallSite(frame)
            name = names.operator_name(func, args, site)
        if name is None:
            return None
        call = step.enter_forward(name)
        check = None
        if call.is_selected and step.options.has_checks:
            check = Check(f"{call.name}.{call.number}", step.options, step.results)
        with step.own_work(call.key):
            written_args, written_kwargs = site.arguments(args, kwargs)
            inputs = tensors_of_call(written_args, written_kwargs)
            self.collectives.finish_those_used(call, inputs.values())
            entry = {}
            if call.is_selected:
                entry = step.describe_inputs(call, written_args, written_kwargs)
            if check is not None:
                check.keep_inputs(func, args, kwargs, inputs)
            boundary = Boundary(inputs)
            return Running(call, written_args, written_kwargs, entry, boundary, check, bool(inputs))
        return None

    def _after(self, running: Running, result: Any) -> None:
        step, call = self._step, running.call
        if call.name.startswith("Distributed."):
            arguments = (*running.args, *running.kwargs.values())
            self.collectives.add(call, running.entry, arguments, result)
            if running.check is not None:
                running.check.forward({})
            return
        # `__setitem__` returns nothing, and its result is its first argument.
        outputs = running.args[:1] if call.name == "Tensor.__setitem__" else as_outputs(result)
        tensors = tensors_in(outputs)
        graph = running.boundary.subgraph(tensors)
        if graph.entries:
            OperatorBackward(step, call, graph, running.check)
        if not call.is_selected or not (tensors or running.has_tensors):
            return
        running.entry["output"] = step.describe(outputs, f"{call.key}.output")
        step.add(call, running.entry)
        if running.check is not None:
            running.check.forward(tensors, graph.has_dependent_outputs)
