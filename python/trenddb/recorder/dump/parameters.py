"""Dumps the gradients of parameters as they are accumulated, and again once they are reduced."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch.nn import Module
from torch.utils.hooks import RemovableHandle

from trenddb.recorder.dump.modules import module_name
from trenddb.recorder.dump.step import Step, after_backward_pass

# DDP reduces in C++, where no mode sees it. Its whole reduction becomes one call of this name.
REDUCTION = "Distributed.reduce_gradients"


def _state(gradient: torch.Tensor) -> tuple[int, int]:
    return id(gradient), gradient._version


@dataclass
class LocalGradient:
    parameter: torch.Tensor
    state: tuple[int, int]
    description: Any


class Parameters:
    def __init__(self, step: Step, model: Module) -> None:
        self._step = step
        self._model = model
        self._local: dict[str, LocalGradient] = {}
        self._passes: set[int] = set()

    def attach(self) -> Iterator[RemovableHandle]:
        for path, module in self._model.named_modules():
            for name, parameter in module.named_parameters(recurse=False):
                if parameter.requires_grad and parameter.is_leaf:
                    hook = partial(self._accumulated, module_name(path, module), path, name)
                    yield parameter.register_post_accumulate_grad_hook(hook)

    def _accumulated(self, owner: str, path: str, name: str, parameter: torch.Tensor) -> None:
        step = self._step
        if not step.is_recording():
            return
        with step.own_work(owner):
            gradient = parameter.grad
            if gradient is None:
                return
            key = f"{owner}.parameters_grad.{step.next_number(f'{owner} {name}')}"
            description = None
            if step.options.has_modules and step.selects_gradients(owner, key):
                description = step.describe(gradient, f"{key}.{name}")
                step.entries.setdefault(key, {})[name] = [description]
            if step.options.has_operators and _is_distributed():
                self._await_reduction(f"{path}.{name}".lstrip("."), parameter, description)

    def _await_reduction(self, name: str, parameter: Any, description: Any) -> None:
        if description is None:
            description = self._step.describe(parameter.grad, name, "statistics")
        self._local[name] = LocalGradient(parameter, _state(parameter.grad), description)
        backward_pass = torch._C._current_graph_task_id()
        if backward_pass not in self._passes:
            self._passes.add(backward_pass)
            # DDP waits for its collectives in a callback, so this one must be queued after that.
            after_backward_pass(partial(after_backward_pass, self._add_reduction))

    def _add_reduction(self) -> None:
        """A gradient that has been written to since it was accumulated has been reduced."""
        step = self._step
        with step.own_work(REDUCTION):
            reduced = {
                name: local.parameter.grad
                for name, local in self._local.items()
                if local.parameter.grad is not None and _state(local.parameter.grad) != local.state
            }
            if not reduced:
                return
            inputs = {name: self._local.pop(name).description for name in reduced}
            call = step.enter_forward(REDUCTION)
            if call.is_selected:
                outputs = step.describe([reduced], f"{call.key}.output")
                step.add(call, {"input_args": [inputs], "input_kwargs": {}, "output": outputs})


def _is_distributed() -> bool:
    return torch.distributed.is_available() and torch.distributed.is_initialized()
