"""Describes a tensor as a dump has it: its form, and its statistics, checksum or file."""

import ctypes
import hashlib
import re
import zlib
from collections import Counter
from pathlib import Path
from typing import Any

import torch

from trenddb.recorder.dump.options import Content
from trenddb.recorder.dump.transfer import Transfer

STATISTICS = ("Max", "Min", "Mean", "Norm")
LONGEST_FILE_STEM = 200  # bytes; file systems allow 255
# Most kernels are missing for these types, so their statistics are taken in a wider one.
WIDER_TYPES = {"float8": torch.float32, "uint16": torch.int64, "uint32": torch.int64}
TYPES_WITHOUT_KERNELS = ("bits", "float4", "uint64")


def why_unreadable(tensor: torch.Tensor) -> str | None:
    """The kind of a tensor whose elements cannot be read, or must not be."""
    if type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        return type(tensor).__name__
    if torch.nn.parameter.is_lazy(tensor):
        return "uninitialized"
    if tensor.is_meta:
        return "meta"
    if tensor.is_nested:
        return "nested"
    if tensor.is_quantized:
        return "quantized"
    if tensor.is_mkldnn:
        return "mkldnn"
    if any(name in str(tensor.dtype) for name in TYPES_WITHOUT_KERNELS):
        return str(tensor.dtype)
    if tensor.layout == torch.strided and tensor.numel() and not tensor.untyped_storage().size():
        return "freed"  # as FSDP leaves a parameter between its uses
    return None


def is_discrete(tensor: torch.Tensor) -> bool:
    return not (tensor.is_floating_point() or tensor.is_complex())


def _placement(placement: Any) -> dict[str, Any]:
    if placement.is_shard():
        return {"Shard": {"dim": placement.dim}}
    if placement.is_partial():
        return {"Partial": {"reduce_op": str(placement.reduce_op)}}
    return {type(placement).__name__: {}}


def _sharding(dtensor: Any) -> dict[str, Any]:
    return {
        "type": "torch.distributed.tensor.DTensor",
        "device_mesh": dtensor.device_mesh.mesh.tolist(),
        "placements": [_placement(placement) for placement in dtensor.placements],
    }


def _statistics(tensor: torch.Tensor) -> torch.Tensor:
    """The first two or all four of STATISTICS, in the tensor's own precision as in msprobe."""
    if tensor.dtype == torch.bool:
        return torch.stack([tensor.any(), tensor.all()])
    if tensor.is_complex():
        tensor = tensor.abs()
    for name, wider in WIDER_TYPES.items():
        if name in str(tensor.dtype):
            tensor = tensor.to(wider)
    if tensor.dim() == 0:
        return torch.stack([tensor] * len(STATISTICS))
    if is_discrete(tensor):
        return torch.stack([tensor.max(), tensor.min()])
    norm = torch.linalg.vector_norm(tensor)
    return torch.stack([tensor.max(), tensor.min(), tensor.mean(), norm])


def _contiguous_copy(tensor: torch.Tensor, device: torch.device | str) -> torch.Tensor:
    return torch.empty(tensor.shape, dtype=tensor.dtype, device=device).copy_(tensor)


def _checksum(data: torch.Tensor) -> str:
    """msprobe calls it `md5`, but it is the CRC-32 of the elements."""
    return f"{zlib.crc32((ctypes.c_char * len(data)).from_address(data.data_ptr())):08x}"


def _file_name(name: str) -> str:
    """The names of modules and keys are the user's, and may hold anything."""
    stem = re.sub(r"[^\w.\-]", "_", name, flags=re.ASCII)[:LONGEST_FILE_STEM]
    if stem != name:
        stem += "." + hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]
    return stem + ".pt"


class Tensors:
    """The descriptions of one step. Their numbers are filled in by finish(), or earlier."""

    def __init__(self, folder: Path, skipped: Counter[str]) -> None:
        self.folder = folder / "dump_tensor_data"
        self._skipped = skipped
        self._transfer = Transfer()

    def describe(self, tensor: torch.Tensor, name: str, content: Content) -> dict[str, Any]:
        item: dict[str, Any] = {"type": "torch.Tensor", "dtype": str(tensor.dtype), "shape": []}
        item |= dict.fromkeys(STATISTICS) | {"requires_grad": tensor.requires_grad}
        if hasattr(tensor, "_local_tensor"):
            item |= _sharding(tensor)
            tensor = tensor._local_tensor
        if not tensor.is_nested:
            item["shape"] = [int(length) for length in tensor.shape]

        kind = why_unreadable(tensor)
        if kind is not None:
            item["skipped"] = kind
            self._skipped[f"{kind} tensors"] += 1
            return item
        is_sparse = tensor.layout != torch.strided
        elements = tensor.to_sparse().coalesce().values() if is_sparse else tensor
        if elements.numel():
            self._add_statistics(item, elements)
        if content == "checksums" or is_discrete(elements):
            self._add_checksum(item, elements)
        if content == "tensors" and is_sparse:
            self._skipped["files of sparse tensors"] += 1
        elif content == "tensors":
            self._add_file(item, tensor, name)
        return item

    def finish(self) -> None:
        self._transfer.flush()

    def _add_statistics(self, item: dict[str, Any], tensor: torch.Tensor) -> None:
        statistics = _statistics(tensor)
        dtype = statistics.dtype

        def receive(data: torch.Tensor) -> None:
            aligned = data.clone()
            item.update(zip(STATISTICS, aligned.view(dtype).tolist(), strict=False))

        self._transfer.add(statistics, receive)

    def _add_checksum(self, item: dict[str, Any], tensor: torch.Tensor) -> None:
        copy = _contiguous_copy(tensor, tensor.device)
        self._transfer.add(copy, lambda data: item.update(md5=_checksum(data)))

    def _add_file(self, item: dict[str, Any], tensor: torch.Tensor, name: str) -> None:
        path = self.folder / _file_name(name)
        self.folder.mkdir(parents=True, exist_ok=True)
        torch.save(_contiguous_copy(tensor, "cpu"), path)
        item["data_name"] = path.name
