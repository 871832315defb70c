"""Watches gradients, weights and optimizer state, each at the moment that its metric stands for."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch.optim import Optimizer

from trenddb.recorder.faults import Faults
from trenddb.recorder.monitor import Monitor
from trenddb.recorder.names import parameter_names
from trenddb.recorder.runtime import after_backward_pass, current_backward_pass
from trenddb.recorder.settings import Settings
from trenddb.recorder.statistics import is_sharded

# The diagnosis knows an optimizer's state by Adam's names for the first and the second moment.
MOMENTS = {
    "exp_avg": "exp_avg",
    "momentum_buffer": "exp_avg",
    "exp_avg_sq": "exp_avg_sq",
    "square_avg": "exp_avg_sq",
}
OTHER_STATE = "exp_avg_other"

Arguments = tuple[tuple[Any, ...], dict[str, Any]]


class Parameters:
    def __init__(
        self,
        model: torch.nn.Module,
        optimizers: Sequence[Optimizer],
        settings: Settings,
        monitor: Monitor,
        faults: Faults,
    ) -> None:
        self._names = parameter_names(model)
        self._places = {parameter: place for place, parameter in enumerate(self._names)}
        self._optimizers = optimizers
        self._settings = settings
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
        self._returned: set[Optimizer] = set()  # from their step(), which may call that of a base
        self._kept_gradients: dict[torch.Tensor, torch.Tensor] = {}
        self._newly_reached: list[torch.Tensor] = []
        self._awaited_backward: int | None = None

    def begin(self) -> None:
        for parameter in self._names:
            is_ready = parameter.requires_grad and not torch.nn.parameter.is_lazy(parameter)
            if is_ready and parameter not in self._trained:
                self._trained.add(parameter)
                hook = parameter.register_post_accumulate_grad_hook(self._on_gradient)  # type: ignore[no-untyped-call]
                self._handles.append(hook)

    def finish(self) -> None:
        """Measures what no optimizer has updated, because there is none or it was skipped."""
        if self._reached or self._stepped:
            # A scaler takes its scale out of an optimizer's gradients before it decides to skip.
            unscaled = {p for optimizer in self._optimizers for p in self._parameters_of(optimizer)}
            for parameter, gradient in self._kept_gradients.items():
                scale = None if parameter in unscaled else self._loss_scale(parameter)
                self._add_gradient(parameter, gradient, scale, may_be_cleared=True)
            for optimizer in self._optimizers:
                if optimizer not in self._stepped:
                    self._add_origin(optimizer)
            for parameter in self._trained - self._updated:
                self._add("param_updated", parameter, parameter)
        self._reached.clear()
        self._updated.clear()
        self._stepped.clear()
        self._returned.clear()
        self._kept_gradients.clear()
        self._newly_reached.clear()

    def close(self) -> None:
        for handle in self._handles:
            handle.remove()

    def _loss_scale(self, parameter: torch.Tensor) -> torch.Tensor | None:
        return self._settings.loss_scale(parameter.device)

    def _add(
        self,
        metric: str,
        parameter: torch.Tensor,
        tensor: torch.Tensor,
        suffix: str = "",
        **options: Any,
    ) -> None:
        name, place = self._names[parameter] + suffix, self._places[parameter]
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

    def _add_origin(self, optimizer: Optimizer) -> None:
        """The weights and the state from which the update starts."""
        states = getattr(optimizer, "optim", optimizer).state  # ZeroRedundancyOptimizer has its own
        for parameter in self._parameters_of(optimizer):
            self._add("param_origin", parameter, parameter)
            for key, value in states.get(parameter, {}).items():
                if not isinstance(value, torch.Tensor):
                    continue
                if key in MOMENTS:
                    self._add(MOMENTS[key], parameter, value)
                elif value.dim() > 0:  # a scalar is a counter, such as Adam's `step`
                    self._add(OTHER_STATE, parameter, value, suffix=f".{key}")

    def _on_gradient(self, parameter: torch.Tensor) -> None:
        """Runs before DDP takes the gradient. Of several micro-batches the last has their sum."""
        scale = self._loss_scale(parameter)
        if not self._monitor.is_due or parameter.grad is None or parameter in self._updated:
            return
        self._reached.add(parameter)
        self._newly_reached.append(parameter)
        if not is_sharded(parameter):  # FSDP shows a shard's gradient only after the reduction
            self._add("grad_unreduced", parameter, parameter.grad, scale=scale)
        backward = current_backward_pass()
        if backward not in (None, self._awaited_backward):
            self._awaited_backward = backward
            after_backward_pass(self._keep_gradients)

    def _keep_gradients(self) -> None:
        """If the step is skipped, no hook runs before zero_grad(), so the gradients are kept.

        That waits for the end of the backward pass, since DDP may put a view in their place.
        """
        while self._newly_reached:
            parameter = self._newly_reached.pop()
            if parameter.grad is not None and parameter not in self._updated:
                self._kept_gradients[parameter] = parameter.grad

    def _on_step(
        self, optimizer: Optimizer, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Arguments | None:
        self._settings.note_rates(optimizer)
        if not self._monitor.is_due:
            return None
        if optimizer in self._returned:
            self._faults.warn(
                "second step",
                "an optimizer stepped twice without a call of recorder.step() between; "
                "the gradients of its first step are recorded",
            )
        if optimizer in self._stepped:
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
        self._add_origin(optimizer)
        # A scaler leaves it to a fused optimizer to take the scale out.
        scale = getattr(optimizer, "grad_scale", None)
        for parameter in self._parameters_of(optimizer):
            self._updated.add(parameter)
            self._kept_gradients.pop(parameter, None)
            if parameter.grad is not None:
                self._add_gradient(parameter, parameter.grad, scale, parameter not in self._reached)

    def _after_step(self, optimizer: Optimizer, args: object, kwargs: object) -> None:
        if self._monitor.is_due:
            self._returned.add(optimizer)
            for parameter in self._parameters_of(optimizer):
                self._add("param_updated", parameter, parameter)
