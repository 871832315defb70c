"""The names of a model's parts, which are the same with and without its wrappers."""

from collections.abc import Iterator

import torch
from torch.nn.parallel import DataParallel, DistributedDataParallel

# What torch.compile, FullyShardedDataParallel and the checkpoint wrapper call the module within.
COMPILED = "_orig_mod"
WRAPPED = (COMPILED, "_fsdp_wrapped_module", "_checkpoint_wrapped_module")


def unwrap(module: torch.nn.Module) -> torch.nn.Module:
    """The module within all of its wrappers."""
    if isinstance(module, (DistributedDataParallel, DataParallel)):
        return unwrap(module.module)
    for name, child in module.named_children():
        if name in WRAPPED:
            return unwrap(child)
    return module


def has_compiled_part(model: torch.nn.Module) -> bool:
    """Through torch.compile(module) or module.compile()."""
    return any(
        hasattr(module, COMPILED) or module._compiled_call_impl is not None
        for module in model.modules()
    )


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
