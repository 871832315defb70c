"""The statistics of a tensor. They are begun on its device, and finished on the host."""

import math
import threading
from collections.abc import Iterator
from dataclasses import dataclass

import torch

from trenddb.recorder.scalars import Place, Scalars, widest_float

# A tensor is widened a piece at a time. On a CPU the piece stays in the cache. On a device it is
# large, so that there are few launches, and still takes only 128 MB.
CPU_PIECE = 1 << 18
DEVICE_PIECE = 1 << 24
ZERO_BELOW = 1e-8  # msprobe's default `eps`

BASIC = ("norm", "min", "max", "mean")
COUNTS = ("nans", "zeros")


@dataclass
class Measurement:
    """A tensor's form, and where the rest of its statistics will be."""

    shape: list[int]
    dtype: str
    names: tuple[str, ...]
    elements: int
    unstored_zeros: int  # of a sparse tensor
    is_scaled: bool
    place: Place | None  # of a number for each piece and statistic, and then of the loss scale

    def finish(self, scalars: Scalars) -> dict[str, float]:
        numbers = [] if self.place is None else scalars.read(self.place)
        divisor = numbers.pop() if self.is_scaled else 1.0
        divisor = divisor or math.nan  # a scale that has collapsed leaves nothing to tell
        width = len(self.names)
        squares, minima, maxima, sums, *counts = (numbers[i::width] for i in range(width))
        if self.unstored_zeros:
            minima.append(0.0)
            maxima.append(0.0)
        has_nan = any(map(math.isnan, maxima))
        values = {
            "norm": math.sqrt(sum(squares)) / divisor,
            "min": math.nan if has_nan else min(minima) / divisor,
            "max": math.nan if has_nan else max(maxima) / divisor,
            "mean": sum(sums) / self.elements / divisor,
        }
        if counts:
            nans, zeros = map(sum, counts)
            values |= {"nans": nans, "zeros": (zeros + self.unstored_zeros) / self.elements}
        return values


def is_sharded(tensor: torch.Tensor) -> bool:
    """Whether it is a DTensor. Importing that class would cost every other job a second."""
    return hasattr(tensor, "to_local")


def local_part(tensor: torch.Tensor) -> torch.Tensor:
    """What this rank holds of a tensor, outside the graph."""
    tensor = tensor.detach()
    return tensor.to_local() if hasattr(tensor, "to_local") else tensor


class _Scratch(threading.local):
    """Room for a widened piece on the CPU. Allocating it anew would cost page faults each time."""

    def __init__(self) -> None:
        with torch.inference_mode(False):
            self.room = torch.empty(CPU_PIECE, dtype=torch.float64, device="cpu")


_scratch = _Scratch()


def _wide_pieces(tensor: torch.Tensor) -> Iterator[torch.Tensor]:
    """Each piece is valid until the next."""
    flat = tensor.reshape(-1)
    size = CPU_PIECE if flat.is_cpu else DEVICE_PIECE
    for start in range(0, flat.numel(), size):
        piece = flat if flat.numel() <= size else flat[start : start + size]
        if piece.is_cpu:
            yield _scratch.room[: piece.numel()].copy_(piece)
        else:
            yield piece.to(widest_float(piece.device))


def measure(
    tensor: torch.Tensor, with_counts: bool, scale: torch.Tensor | None, scalars: Scalars
) -> Measurement | None:
    """Starts the work without waiting for it. `scale` is a loss scale that is to be taken out.

    A tensor without elements has no statistics.
    """
    tensor = local_part(tensor)
    if tensor.numel() == 0 or tensor.is_meta:
        return None
    stored = tensor if tensor.layout == torch.strided else tensor.to_sparse().coalesce().values()
    if stored.is_complex():
        stored = stored.abs()
    if scale is not None:
        scale = scale.to(tensor.device)
    results: list[torch.Tensor] = []
    for piece in _wide_pieces(stored):
        results += (piece.dot(piece), *piece.aminmax(), piece.sum())
        if with_counts:
            is_zero = piece.abs() < (ZERO_BELOW if scale is None else ZERO_BELOW * scale)
            results += (piece.isnan().sum(), is_zero.sum())
    if scale is not None:
        results.append(scale)
    # The range of float16 applies to a gradient with its scale, so it must not be judged without.
    is_unscaled_half = scale is not None and tensor.dtype == torch.float16
    return Measurement(
        shape=list(tensor.shape),
        dtype="" if is_unscaled_half else str(tensor.dtype),
        names=BASIC + COUNTS if with_counts else BASIC,
        elements=tensor.numel(),
        unstored_zeros=tensor.numel() - stored.numel(),
        is_scaled=scale is not None,
        place=scalars.add(results) if results else None,
    )
