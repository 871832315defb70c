"""Watches gradients, weights and optimizer state, each at the moment that its metric stands for."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch.optim import Optimizer

from trenddb.recorder.faults import Faults
from trenddb.recorder.loss_scale import LossScale
from trenddb.recorder.monitor import Monitor
from trenddb.recorder.names import parameter_names
from trenddb.recorder.statistics import is_sharded

# The diagnosis knows the first and the second moment by Adam's names.
MOMENTS = {"momentum_buffer": "exp_avg", "square_avg": "exp_avg_sq"}
METRIC_NAME = re.compile("[a-z][a-z0-9_]*")

Arguments = tuple[tuple[Any, ...], dict[str, Any]]


def _after_this_backward(callback: Callable[[], None]) -> None:
    """DDP finishes its reduction in a callback that it may not have queued yet. Ours is therefore
    queued by another, which puts it last."""
    queue = torch.autograd.Variable._execution_engine.queue_callback
    queue(lambda: queue(callback))


class Parameters:
    def __init__(
        self,
        model: torch.nn.Module,
        optimizers: Sequence[Optimizer],
        loss_scale: LossScale,
        monitor: Monitor,
        faults: Faults,
    ) -> None:
        self._names = parameter_names(model)
        self._places = {parameter: place for place, parameter in enumerate(self._names)}
        self._optimizers = optimizers
        self._loss_scale = loss_scale
        self._monitor = monitor
        self._faults = faults
        self._trained: set[torch.Tensor] = set()  # those that are or were not frozen
        self._handles = []
        uncompiled: Callable[..., Any] = torch.compiler.disable
        for optimizer in optimizers:
            self._handles += [
                optimizer.register_step_pre_hook(uncompiled(self._on_step)),
                optimizer.register_step_post_hook(uncompiled(self._after_step)),
            ]

        # These concern the current step.
        self._reached: set[torch.Tensor] = set()  # by a backward pass
        self._updated: set[torch.Tensor] = set()
        self._stepped: set[Optimizer] = set()
        self._kept_gradients: dict[torch.Tensor, torch.Tensor] = {}
        self._awaited_backward = -1

    def begin(self) -> None:
        for parameter in self._names if self._monitor.is_due else ():
            is_ready = parameter.requires_grad and not torch.nn.parameter.is_lazy(parameter)
            if is_ready and parameter not in self._trained:
                self._trained.add(parameter)
                hook = parameter.register_post_accumulate_grad_hook(self._on_gradient)  # type: ignore[no-untyped-call]
                self._handles.append(hook)

    def finish(self) -> None:
        """Measures what no optimizer has updated, because there is none or it was skipped."""
        if self._reached or self._stepped:
            for parameter, gradient in self._kept_gradients.items():
                self._add_gradient(parameter, gradient, None, may_be_cleared=True)
            for optimizer in self._optimizers:
                if optimizer not in self._stepped:
                    self._add_state(optimizer)
            for parameter in self._trained - self._updated:
                self._add("param_updated", parameter, parameter)
        self._reached.clear()
        self._updated.clear()
        self._stepped.clear()
        self._kept_gradients.clear()

    def close(self) -> None:
        for handle in self._handles:
            handle.remove()

    def _add(
        self, metric: str, parameter: torch.Tensor, tensor: torch.Tensor, **options: Any
    ) -> None:
        name, place = self._names[parameter], self._places[parameter]
        self._monitor.add(metric, name, tensor, place=place, **options)

    def _add_gradient(
        self,
        parameter: torch.Tensor,
        gradient: torch.Tensor,
        scale: torch.Tensor | None,
        may_be_cleared: bool,
    ) -> None:
        """What zero_grad(set_to_none=False) leaves behind is no gradient."""
        self._add("grad_reduced", parameter, gradient, scale=scale, unless_zero=may_be_cleared)

    def _parameters_of(self, optimizer: Optimizer) -> Iterator[torch.Tensor]:
        for group in optimizer.param_groups:
            for parameter in group["params"]:
                if parameter in self._names and (
                    parameter.requires_grad or parameter in self._trained
                ):
                    yield parameter

    def _add_state(self, optimizer: Optimizer) -> None:
        for parameter in self._parameters_of(optimizer):
            self._add("param_origin", parameter, parameter)
            state = optimizer.state.get(parameter, {})
            for key, value in state.items():
                # A scalar beside a tensor is a counter, such as Adam's `step`.
                is_counter = key == "step" or (parameter.dim() and not getattr(value, "ndim", 0))
                if torch.is_tensor(value) and not is_counter and METRIC_NAME.fullmatch(str(key)):
                    self._add(MOMENTS.get(key, key), parameter, value)

    def _on_gradient(self, parameter: torch.Tensor) -> None:
        """Runs before DDP takes the gradient. Of several micro-batches the last has their sum."""
        if not self._monitor.is_due or parameter.grad is None or parameter in self._updated:
            return
        self._reached.add(parameter)
        if not is_sharded(parameter):  # FSDP shows a shard's gradient only after the reduction
            self._add("grad_unreduced", parameter, parameter.grad, scale=self._loss_scale.get())
        backward = torch._C._current_graph_task_id()
        if backward not in (-1, self._awaited_backward):
            self._awaited_backward = backward
            _after_this_backward(self._after_backward)

    def _after_backward(self) -> None:
        """If the step is skipped, no hook runs before zero_grad(), so the gradients are kept."""
        optimized = {p for optimizer in self._optimizers for p in self._parameters_of(optimizer)}
        for parameter in self._trained - self._updated:
            if parameter.grad is None:
                continue
            if parameter in optimized:
                self._kept_gradients[parameter] = parameter.grad
            else:
                is_old = parameter not in self._reached
                self._add_gradient(parameter, parameter.grad, self._loss_scale.get(), is_old)

    def _on_step(
        self, optimizer: Optimizer, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Arguments | None:
        if not self._monitor.is_due:
            return None
        if optimizer in self._stepped:
            self._faults.warn(
                "second step",
                "an optimizer stepped twice without a call of recorder.step() between; "
                "the gradients of its first step are recorded",
            )
            return None
        closure = args[1] if len(args) > 1 else kwargs.get("closure")
        if not callable(closure):
            self._before_update(optimizer)
            return None

        def closure_then_measure() -> object:
            loss = closure()
            if optimizer not in self._stepped:
                self._before_update(optimizer)
            return loss

        if len(args) > 1:
            return (args[0], closure_then_measure, *args[2:]), kwargs
        return args, {**kwargs, "closure": closure_then_measure}

    def _before_update(self, optimizer: Optimizer) -> None:
        self._stepped.add(optimizer)
        self._add_state(optimizer)
        # A scaler leaves it to a fused optimizer to take the scale out.
        scale = getattr(optimizer, "grad_scale", None)
        for parameter in self._parameters_of(optimizer):
            self._updated.add(parameter)
            self._kept_gradients.pop(parameter, None)
            if parameter.grad is not None:
                self._add_gradient(parameter, parameter.grad, scale, parameter not in self._reached)

    def _after_step(self, optimizer: Optimizer, args: object, kwargs: object) -> None:
        if self._monitor.is_due:
            for parameter in self._parameters_of(optimizer):
                self._add("param_updated", parameter, parameter)
