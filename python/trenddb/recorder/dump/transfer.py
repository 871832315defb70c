"""Brings many small results from the devices to the host at once."""

import threading
from collections import defaultdict
from collections.abc import Callable

import torch

# Statistics take 16 bytes a tensor, but a checksum needs a copy of the whole.
MOST_WAITING_BYTES = 64 << 20

Receiver = Callable[[torch.Tensor], None]


class Transfer:
    """Holds tensors on their devices until flush(), or until they take too much memory."""

    def __init__(self) -> None:
        self._lock = threading.RLock()  # each device has its own thread in a backward pass
        self._waiting: defaultdict[torch.device, list[tuple[torch.Tensor, Receiver]]]
        self._waiting = defaultdict(list)
        self._bytes = 0

    def add(self, tensor: torch.Tensor, receive: Receiver) -> None:
        """`tensor` must be contiguous and stay unchanged. `receive` gets its bytes on the host."""
        with self._lock:
            self._waiting[tensor.device].append((tensor.view(-1).view(torch.uint8), receive))
            self._bytes += tensor.nbytes
            if self._bytes > MOST_WAITING_BYTES:
                self.flush()

    def flush(self) -> None:
        with self._lock:
            waiting, self._waiting, self._bytes = self._waiting, defaultdict(list), 0
        for device, items in waiting.items():
            getattr(torch, device.type).synchronize(device)  # they may come from any stream
            parts = [part for part, _ in items]
            arrived = torch.split(torch.cat(parts).cpu(), [len(part) for part in parts])
            for (_, receive), data in zip(items, arrived, strict=True):
                receive(data)
