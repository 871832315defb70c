"""Collects the numbers of a step on their devices, and brings them to the host together."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

import torch

DEVICES_WITH_FLOAT64 = ("cpu", "cuda")
BLOCK = 1 << 14  # numbers


def widest_float(device: torch.device) -> torch.dtype:
    return torch.float64 if device.type in DEVICES_WITH_FLOAT64 else torch.float32


@dataclass
class Place:
    device: torch.device
    start: int
    count: int


class _Blocks:
    """The numbers of one device. Thousands of tiny tensors that outlived the backward pass would
    fragment the job's memory, which costs as much time as computing them."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._blocks: list[torch.Tensor] = []
        self._used = 0  # of the last block
        self._earlier = 0  # the size of the others

    def reserve(self, count: int) -> tuple[int, torch.Tensor]:
        """Where the numbers will be in `fetch`, and the room for them."""
        if not self._blocks or self._used + count > len(self._blocks[-1]):
            self._earlier, self._used = sum(map(len, self._blocks)), 0
            dtype = widest_float(self._device)
            with torch.inference_mode(False):
                self._blocks.append(
                    torch.empty(max(BLOCK, count), dtype=dtype, device=self._device)
                )
        start, self._used = self._used, self._used + count
        return self._earlier + start, self._blocks[-1][start : self._used]

    def fetch(self) -> list[float]:
        return torch.cat([*self._blocks[:-1], self._blocks[-1][: self._used]]).tolist()


class Scalars:
    def __init__(self) -> None:
        self._lock = threading.Lock()  # each device has its own thread in a backward pass
        self._waiting: dict[torch.device, _Blocks] = {}
        self._fetched: dict[torch.device, list[float]] = {}

    def add(self, scalars: Sequence[torch.Tensor]) -> Place:
        """Copies tensors without dimensions, which are all on one device."""
        device = scalars[0].device
        with self._lock:
            if device not in self._waiting:
                self._waiting[device] = _Blocks(device)
            start, room = self._waiting[device].reserve(len(scalars))
        torch.stack(tuple(scalars), out=room)
        return Place(device, start, len(scalars))

    def fetch(self) -> None:
        """Makes one transfer from each device. Its numbers can be read until the next."""
        with self._lock:
            waiting, self._waiting = self._waiting, {}
        self._fetched = {device: blocks.fetch() for device, blocks in waiting.items()}

    def read(self, place: Place) -> list[float]:
        return self._fetched[place.device][place.start : place.start + place.count]
