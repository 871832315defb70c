"""How much rounding may change the result of an operator."""

from collections.abc import Iterable

import torch

# These are the tolerances with which `trenddb compare` begins.
TOLERANCES = {torch.float64: 1e-9, torch.float32: 1e-4, torch.float16: 0.01, torch.bfloat16: 0.03}
GRADIENT_FACTOR = 2  # a backward also takes in the rounding of what its forward saved

CONVOLUTIONS = ("conv", "lstm", "gru", "rnn")
PRODUCTS = ("linear", "matmul", "mm", "einsum", "tensordot", "attention")


def coarsest(dtypes: Iterable[torch.dtype]) -> torch.dtype:
    """Among the floating-point types and the parts of complex ones."""
    rounded = [dtype.to_real() for dtype in dtypes if dtype.is_floating_point or dtype.is_complex]
    return max(rounded, key=lambda dtype: torch.finfo(dtype).eps, default=torch.float64)


def precision_of_float32(name: str, device: torch.device) -> torch.dtype:
    """The type whose digits float32 has in this operator. TF32 and HF32 have float16's."""
    if device.type != "cpu" and any(word in name for word in CONVOLUTIONS):
        return torch.float16
    if any(word in name for word in PRODUCTS):
        setting = torch.get_float32_matmul_precision()
        return {"high": torch.float16, "medium": torch.bfloat16}.get(setting, torch.float32)
    return torch.float32


def tolerance_of(precision: torch.dtype, direction: str) -> float:
    return TOLERANCES[precision] * (GRADIENT_FACTOR if direction == "backward" else 1)


def widened(tensor: torch.Tensor) -> torch.Tensor:
    """A copy on the CPU in float64 or complex128, or in its own type if that is not rounded."""
    tensor = tensor.detach().cpu()
    if tensor.is_complex():
        return tensor.to(torch.complex128, copy=True)
    return tensor.to(torch.float64 if tensor.is_floating_point() else tensor.dtype, copy=True)


def with_noise(tensor: torch.Tensor, size: float, seed: int) -> torch.Tensor:
    """Each element is moved up or down by that share of itself. The job's generator is not used."""
    if not (tensor.is_floating_point() or tensor.is_complex()):
        return tensor
    generator = torch.Generator().manual_seed(seed)
    signs = torch.randint(2, tensor.shape, generator=generator, dtype=torch.int8) * 2 - 1
    noisy = (widened(tensor) * (1 + size * signs.double())).to(tensor.dtype)
    return torch.where(noisy.isfinite(), noisy, tensor.cpu()).to(tensor.device)


def largest(tensor: torch.Tensor) -> float:
    """The largest finite magnitude."""
    return float(tensor.abs().nan_to_num(0, 0, 0).max()) if tensor.numel() else 0.0
