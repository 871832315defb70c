"""Dumps the gradients of parameters as they are accumulated, and again once they are reduced."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from torch.nn import Module
from torch.utils.hooks import RemovableHandle

from trenddb.recorder.dump.modules import module_name
from trenddb.recorder.dump.step import Step
from trenddb.recorder.dump.tensors import why_unreadable
from trenddb.recorder.runtime import after_backward_pass, current_backward_pass, is_distributed

# DDP reduces in C++, where no mode sees it. Its whole reduction becomes one call of this name.
REDUCTION = "Distributed.reduce_gradients"


def _memory(gradient: torch.Tensor) -> int:
    """Gradients that are views of one bucket share their version."""
    is_plain = gradient.layout == torch.strided and why_unreadable(gradient) is None
    return gradient.untyped_storage().data_ptr() if is_plain else id(gradient)


class ParameterGradients:
    def __init__(self, step: Step, model: Module) -> None:
        self._step = step
        self._model = model
        self._local: dict[str, tuple[torch.Tensor, Any]] = {}  # parameters and descriptions
        self._versions: dict[int, int] = {}  # of each memory, after its latest accumulation
        self._passes: set[int | None] = set()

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
            if step.options.has_operators and is_distributed():
                self._await_reduction(f"{path}.{name}".lstrip("."), parameter, description)

    def _await_reduction(self, name: str, parameter: Any, description: Any) -> None:
        if description is None:
            description = self._step.describe(parameter.grad, name, "statistics")
        self._local[name] = parameter, description
        self._versions[_memory(parameter.grad)] = parameter.grad._version
        backward_pass = current_backward_pass()
        if backward_pass not in self._passes:
            self._passes.add(backward_pass)
            # DDP waits for its collectives in a callback, so this one must be queued after that.
            after_backward_pass(partial(after_backward_pass, self._add_reduction))

    def _add_reduction(self) -> None:
        """A gradient that has been written to since it was accumulated has been reduced."""
        step = self._step
        with step.own_work(REDUCTION):
            reduced = {
                name: gradient
                for name, (parameter, _) in self._local.items()
                if (gradient := parameter.grad) is not None
                and gradient._version != self._versions.get(_memory(gradient))
            }
            if not reduced:
                return
            inputs = {name: self._local.pop(name)[1] for name in reduced}
            call = step.enter_forward(REDUCTION)
            if call.is_selected:
                outputs = step.describe([reduced], f"{call.key}.output")
                step.add(call, {"input_args": [inputs], "input_kwargs": {}, "output": outputs})
