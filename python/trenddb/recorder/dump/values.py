"""Describes an argument or result that is no tensor, as a dump has it."""

import numbers
import zlib
from typing import Any

import torch
import torch.distributed as dist


def _slice_bound(bound: Any) -> int | None:
    """A bound that is a tensor is left out, since reading it would wait for the device."""
    return int(bound) if isinstance(bound, numbers.Integral) else None


def _describe_distributed(value: Any) -> dict[str, Any] | None:
    if isinstance(value, dist.ProcessGroup):
        ranks = dist.get_process_group_ranks(value)
        group_id = f"{zlib.crc32(str(ranks).encode()):08x}"
        return {"type": "torch.ProcessGroup", "group_ranks": ranks, "group_id": group_id}
    if isinstance(value, dist.ReduceOp):
        return {"type": "torch.distributed.ReduceOp", "value": str(getattr(value, "op", value))}
    return None


def describe_value(value: Any) -> dict[str, Any] | None:
    """None stands for None, and for an object of an unknown kind."""
    kind = type(value).__name__
    if isinstance(value, bool | int | float | str):
        return {"type": kind, "value": value}
    if isinstance(value, numbers.Integral):
        return {"type": kind, "value": int(value)}
    if isinstance(value, numbers.Real):
        return {"type": kind, "value": float(value)}
    if isinstance(value, complex):
        return {"type": kind, "value": str(value)}
    if isinstance(value, slice):
        bounds = (value.start, value.stop, value.step)
        return {"type": kind, "value": [_slice_bound(bound) for bound in bounds]}
    if value is Ellipsis:
        return {"type": kind, "value": "..."}
    if isinstance(value, torch.Size):
        return {"type": "torch.Size", "value": [int(length) for length in value]}
    if isinstance(value, torch.device):
        return {"type": "torch.device", "value": f"{value.type}:{value.index}"}
    if isinstance(value, torch.dtype):
        return {"type": "torch.dtype", "value": str(value)}
    if isinstance(value, torch.memory_format):
        return {"type": "torch.memory_format", "format": str(value).removeprefix("torch.")}
    if isinstance(value, list | tuple):
        return {"type": kind, "value": f"{len(value)} items"}
    return _describe_distributed(value) if dist.is_available() else None
