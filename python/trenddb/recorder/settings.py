"""The learning rates and the loss scale that a step used.

A scheduler and a scaler change them before the step ends, so they are copied when they are used.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

import torch
from torch.optim import Optimizer


class Settings:
    def __init__(
        self,
        optimizers: Sequence[Optimizer],
        scaler: torch.amp.GradScaler | None,
        undumped: Callable[[], AbstractContextManager[object]],
    ) -> None:
        self._optimizers = optimizers
        self._scaler = scaler if scaler is not None and scaler.is_enabled() else None
        self._undumped = undumped
        self._rates: dict[Optimizer, list[object]] = {}
        self._scale: torch.Tensor | None = None

    def begin(self) -> None:
        """An optimizer that is skipped keeps the rates with which the step began."""
        self._scale = None
        for optimizer in self._optimizers:
            self.note_rates(optimizer)

    def note_rates(self, optimizer: Optimizer) -> None:
        rates = (group.get("lr") for group in optimizer.param_groups)
        with self._undumped():
            self._rates[optimizer] = [r.clone() if torch.is_tensor(r) else r for r in rates]

    def loss_scale(self, device: torch.device) -> torch.Tensor | None:
        """Is called in the backward pass, and does not wait for the device."""
        if self._scale is None and self._scaler is not None:
            with self._undumped():
                self._scale = self._scaler.scale(torch.ones((), device=device))
        return self._scale

    def values(self) -> dict[str, object]:
        """By the names of their curves. None stands for no value."""
        rates = (rate for some in self._rates.values() for rate in some)
        named = {f"lr_{group}" if group else "lr": rate for group, rate in enumerate(rates)}
        return {**named, "loss_scale": self._scale}
