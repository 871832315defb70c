"""Dumps the calls of a model's modules, forward and backward."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch.nn import Module
from torch.utils.hooks import RemovableHandle

from trenddb.recorder.dump.backward import Backward
from trenddb.recorder.dump.graph import Boundary, Subgraph
from trenddb.recorder.dump.nested import (
    Place,
    as_outputs,
    dotted,
    map_leaves,
    tensors_in,
    tensors_of_call,
)
from trenddb.recorder.dump.step import Call, Entry, Step


def module_name(path: str, module: Module) -> str:
    return ".".join(filter(None, ("Module", path, type(module).__name__)))


def _do_nothing(*arguments: object) -> None:
    pass


class _Hook(partial[None]):
    """A model that is copied or pickled takes its hooks along. There this one does nothing."""

    def __reduce__(self) -> Any:
        return partial, (_do_nothing,)


def _layout(value: Any) -> Any:
    """The nesting of `value`, without holding on to its tensors."""
    return map_leaves(value, lambda leaf, place: None)


def _filled(layout: Any, gradients: dict[Place, torch.Tensor]) -> Any:
    return map_leaves(layout, lambda leaf, place: gradients.get(place))


class ModuleBackward(Backward):
    """The gradients are nested as the forward's outputs and inputs were."""

    def __init__(
        self, step: Step, forward: Call, graph: Subgraph, args: tuple[Any, ...], outputs: Any
    ) -> None:
        super().__init__(step, forward, graph)
        self._args = _layout(args)
        self._outputs = _layout(outputs)

    def write(self, call: Call) -> None:
        leaving = _filled(self._args, self.leaving)
        by_keyword = {
            dotted(place): gradient
            for place, gradient in self.leaving.items()
            if isinstance(place[0], str)
        }
        if by_keyword:
            leaving.append(by_keyword)
        entry = {
            "input": self.step.describe(_filled(self._outputs, self.arriving), f"{call.key}.input"),
            "output": self.step.describe(leaving, f"{call.key}.output"),
        }
        self.step.add(call, entry)


@dataclass
class Running:
    """What is known of a forward call before it runs."""

    entry: Entry
    boundary: Boundary
    args: Any


class Modules:
    """The outermost module gets no entry, as in msprobe."""

    def __init__(self, step: Step, model: Module) -> None:
        self._step = step
        self._model = model
        self._running: dict[Call, Running] = {}

    def attach(self) -> Iterator[RemovableHandle]:
        for path, module in self._model.named_modules():
            if module is self._model:
                continue
            if isinstance(module, torch.jit.ScriptModule):
                self._step.skipped["TorchScript modules"] += 1
                continue
            name = module_name(path, module)
            yield module.register_forward_pre_hook(_Hook(self._before, name), with_kwargs=True)
            yield module.register_forward_hook(_Hook(self._after, name), prepend=True)
            yield module.register_forward_hook(_Hook(self._after_failure, name), always_call=True)

    def _before(
        self, name: str, module: Module, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        step = self._step
        if torch.compiler.is_compiling() or not step.is_recording():
            return
        call = step.enter_forward(name)
        with step.own_work(call.key):
            may_be_dumped = call.is_selected or call.is_listed and not step.selection.has_begun
            entry = step.describe_inputs(call, args, kwargs) if may_be_dumped else {}
            boundary = Boundary(tensors_of_call(args, kwargs))
            self._running[call] = Running(entry, boundary, _layout(args))

    def _innermost(self, name: str) -> Call | None:
        call = self._step.innermost_module()
        if call is None or not self._step.is_recording():
            return None
        return call if (call.name, call.direction) == (name, "forward") else None

    def _after(self, name: str, module: Module, args: Any, result: Any) -> None:
        if torch.compiler.is_compiling() or (call := self._innermost(name)) is None:
            return
        step = self._step
        is_dumped = step.leave(call)
        running = self._running.pop(call, None)
        if running is None:
            return
        with step.own_work(call.key):
            outputs = as_outputs(result)
            graph = running.boundary.subgraph(tensors_in(outputs))
            if graph.entries:
                ModuleBackward(step, call, graph, running.args, outputs)
            if is_dumped:
                self._add(call, running.entry, module, outputs)

    def _add(self, call: Call, entry: Entry, module: Module, outputs: Any) -> None:
        entry["output"] = self._step.describe(outputs, f"{call.key}.output")
        parameters = dict(module.named_parameters(recurse=False))
        if parameters:
            entry["parameters"] = self._step.describe(parameters, f"{call.key}.parameters")
        self._step.add(call, entry)

    def _after_failure(self, name: str, module: Module, args: Any, result: Any) -> None:
        """Also a recomputation ends in an exception, once it has all that the backward needs."""
        if torch.compiler.is_compiling() or result is not None:
            return
        if (call := self._innermost(name)) is not None:
            self._step.leave(call)
            self._running.pop(call, None)
