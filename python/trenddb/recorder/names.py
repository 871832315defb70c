"""The names of a model's parts, which are the same with and without its wrappers."""

from collections.abc import Iterator

import torch
from torch.nn.parallel import DataParallel, DistributedDataParallel

COMPILED = "_orig_mod"
CHECKPOINTED = "_checkpoint_wrapped_module"


def unwrap(module: torch.nn.Module) -> torch.nn.Module:
    """The module within DDP, torch.compile and activation checkpointing."""
    if isinstance(module, (DistributedDataParallel, DataParallel)):
        return unwrap(module.module)
    for name, child in module.named_children():
        if name in (COMPILED, CHECKPOINTED):
            return unwrap(child)
    return module


def join(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix else name


def _walk(module: torch.nn.Module, name: str) -> Iterator[tuple[str, torch.nn.Module]]:
    module = unwrap(module)
    yield name, module
    for child_name, child in module.named_children():
        yield from _walk(child, join(name, child_name))


def module_names(model: torch.nn.Module) -> dict[torch.nn.Module, str]:
    """A module that is used in several places has the first of its names."""
    names: dict[torch.nn.Module, str] = {}
    for name, module in _walk(model, ""):
        names.setdefault(module, name)
    return names


def parameter_names(model: torch.nn.Module) -> dict[torch.Tensor, str]:
    """A tied parameter has the first of its names."""
    names: dict[torch.Tensor, str] = {}
    for module, prefix in module_names(model).items():
        for name, parameter in module.named_parameters(recurse=False):
            names.setdefault(parameter, join(prefix, name))
    return names
