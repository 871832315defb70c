"""Runs an operator again on its device with slightly other inputs, and sees how far it moves."""

from collections.abc import Iterator

import torch

from trenddb.recorder.dump.checks.precision import largest, tolerance_of, widened, with_noise
from trenddb.recorder.dump.checks.rerun import Rerun, Tensors
from trenddb.recorder.dump.options import Perturbation
from trenddb.recorder.dump.tensors import is_discrete

NARROW_TYPES = (torch.float16, torch.bfloat16)
INTEGER_TYPES = {2: torch.int16, 4: torch.int32, 8: torch.int64}  # by their bytes
# An output may move by this many last places when the inputs move by one.
MOST_MAGNIFICATION = 32


def _add_noise(tensor: torch.Tensor, number: int) -> torch.Tensor:
    return (
        tensor if is_discrete(tensor) else with_noise(tensor, torch.finfo(tensor.dtype).eps, number)
    )


def _flip_last_bit(tensor: torch.Tensor, number: int) -> torch.Tensor:
    """A zero would become another kind of number, and an infinity a NaN, so both stay."""
    if not tensor.is_floating_point():
        return tensor
    flipped = (tensor.view(INTEGER_TYPES[tensor.element_size()]) ^ 1).view(tensor.dtype)
    return torch.where(tensor.isfinite() & (tensor != 0), flipped, tensor)


def _improve_precision(tensor: torch.Tensor, number: int) -> torch.Tensor:
    return tensor.float() if tensor.dtype in NARROW_TYPES else tensor


def _movement(result: torch.Tensor, moved: torch.Tensor) -> float:
    """The largest change of an element, as a share of the largest magnitude."""
    result, moved = widened(result), widened(moved)
    size = max(largest(result), largest(moved))
    return largest(result - moved) / size if size else 0.0


def moved_results(
    rerun: Rerun,
    perturbation: Perturbation,
    precision: torch.dtype,
    autocast: torch.dtype | None,
    results: Tensors,
    arriving: Tensors | None,
) -> Iterator[tuple[int, torch.Tensor, float]]:
    """Yields each result that moves too far, with its index and its movement."""
    limit = tolerance_of(precision, "forward" if arriving is None else "backward")
    if perturbation != "improve_precision":
        limit = max(limit, MOST_MAGNIFICATION * torch.finfo(precision).eps)
        change = _add_noise if perturbation == "add_noise" else _flip_last_bit
        moved = rerun.run(change, on_device=True, autocast=autocast, arriving=arriving)
    elif precision in NARROW_TYPES:
        moved = rerun.run(
            _improve_precision, on_device=True, least_dtype=torch.float32, arriving=arriving
        )
    else:
        return
    for index, (place, result) in enumerate(results.items()):
        if place not in moved or is_discrete(result) or result.shape != moved[place].shape:
            continue
        movement = _movement(result, moved[place])
        if movement > limit:
            yield place[0] if isinstance(place[0], int) else index, result, movement
