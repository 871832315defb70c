"""The loss scale of the current step, read without waiting for the device."""

from collections.abc import Callable
from contextlib import AbstractContextManager

import torch


class LossScale:
    def __init__(
        self,
        scaler: "torch.amp.GradScaler | None",
        device: torch.device,
        undumped: Callable[[], AbstractContextManager[object]],
    ) -> None:
        self._scaler = scaler if scaler is not None and scaler.is_enabled() else None
        self._device = device
        self._undumped = undumped
        self._scale: torch.Tensor | None = None

    def get(self) -> torch.Tensor | None:
        """None without a scaler."""
        return self._scale

    def begin(self) -> None:
        """Copies the scale, since the scaler's update() changes it before the step ends."""
        if self._scaler is not None:
            with self._undumped():
                self._scale = self._scaler.scale(torch.ones((), device=self._device))
