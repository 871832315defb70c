"""Watches what goes into and comes out of modules, and the gradients of what comes out."""

import fnmatch
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial

import torch
from torch.nn.modules.module import register_module_forward_hook, register_module_forward_pre_hook

from trenddb.recorder.monitor import Monitor
from trenddb.recorder.names import module_names
from trenddb.recorder.runtime import current_backward_pass
from trenddb.recorder.settings import Settings


def _named_tensors(name: str, value: object) -> list[tuple[str, torch.Tensor]]:
    """As in msprobe, a lone value is `name`, and several are `name_0`, `name_1` and so on."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if not isinstance(value, (tuple, list)):
        return [(name, value)] if isinstance(value, torch.Tensor) else []
    if len(value) == 1:
        return _named_tensors(name, value[0])
    return [pair for i, item in enumerate(value) for pair in _named_tensors(f"{name}_{i}", item)]


class Activations:
    """Its hooks are global, so the model can still be copied and pickled, and a copy is not
    watched. Gradients come from hooks on tensors, which leave the graph as it is."""

    def __init__(
        self,
        model: torch.nn.Module,
        patterns: Sequence[str],
        settings: Settings,
        monitor: Monitor,
    ) -> None:
        names = module_names(model)
        self._names: dict[torch.nn.Module, str] = {}
        for pattern in patterns:
            chosen = {m: name for m, name in names.items() if fnmatch.fnmatchcase(name, pattern)}
            if not chosen:
                raise ValueError(f"activations: no module of the model is called {pattern!r}")
            self._names |= chosen
        self._settings = settings
        self._monitor = monitor
        self._calls: Counter[str] = Counter()
        self._handles = [
            register_module_forward_pre_hook(self._before_forward),
            register_module_forward_hook(self._after_forward),
        ]

    def begin(self) -> None:
        self._calls.clear()

    def close(self) -> None:
        for handle in self._handles:
            handle.remove()

    def _is_watched(self, module: torch.nn.Module) -> bool:
        """Not in compiled code, which it would change, nor in an evaluation or a recomputation."""
        if torch.compiler.is_compiling() or not self._monitor.is_due or module not in self._names:
            return False
        is_recomputation = current_backward_pass() is not None
        return not is_recomputation and (module.training or torch.is_grad_enabled())

    def _add(self, name: str, tensor: torch.Tensor) -> int:
        micro_step = self._calls[name]
        self._calls[name] += 1
        self._monitor.add("actv", name, tensor, micro_step=micro_step)
        return micro_step

    def _before_forward(self, module: torch.nn.Module, inputs: object) -> None:
        if self._is_watched(module):
            for name, tensor in _named_tensors(f"{self._names[module]}.input", inputs):
                self._add(name, tensor)

    def _after_forward(self, module: torch.nn.Module, inputs: object, outputs: object) -> None:
        if self._is_watched(module):
            for name, tensor in _named_tensors(f"{self._names[module]}.output", outputs):
                micro_step = self._add(name, tensor)
                if tensor.grad_fn is not None:  # a hook on a leaf would outlast the step
                    tensor.register_hook(partial(self._on_gradient, name, micro_step))  # type: ignore[no-untyped-call]

    def _on_gradient(self, name: str, micro_step: int, gradient: torch.Tensor | None) -> None:
        if self._monitor.is_due and gradient is not None:
            scale = self._settings.loss_scale(gradient.device)
            self._monitor.add("actv_grad", name, gradient, micro_step=micro_step, scale=scale)
