"""msprobe's names for PyTorch's functions, such as `Functional.linear` and `Tensor.__add__`."""

import functools
from typing import Any

import torch

from trenddb.recorder.dump.call_site import CallSite
from trenddb.recorder.dump.replaced import Function, Replacement


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These read or set what a tensor is, and compute nothing with its elements.
UNDUMPED = _words("""
    __get__ __set__ __delete__ __len__ __dir__ __format__ __repr__ __hash__ __iter__ __deepcopy__
    __reduce_ex__ __setstate__ __array__ __dlpack__ __dlpack_device__ __int__ __float__ __index__
    size dim ndimension numel nelement stride storage_offset element_size data_ptr get_device
    storage untyped_storage _typed_storage is_contiguous is_floating_point is_complex is_signed
    is_conj is_neg is_inference is_pinned is_shared is_same_size is_set_to is_coalesced _is_view
    has_names result_type sparse_dim dense_dim _nnz requires_grad_ retain_grad register_hook
    register_post_accumulate_grad_hook record_stream share_memory_ detach detach_ item tolist
    _has_compatible_shallow_copy_type _set_grad_enabled _parse_to device
""")
# These give another view, type or device of the same values.
REARRANGING = _words("""
    __getitem__ view view_as view_as_real view_as_complex as_strided reshape reshape_as flatten
    unflatten squeeze unsqueeze expand expand_as broadcast_to t transpose permute movedim narrow
    select split chunk unbind contiguous to type type_as cpu cuda npu xpu numpy pin_memory
""")
OPERATORS = {
    "div": "truediv", "remainder": "mod", "floor_divide": "floordiv", "bitwise_not": "invert",
    **{name: name for name in _words("add sub mul pow matmul neg eq ne lt le gt ge")},
}  # fmt: skip
REFLECTED = _words("add mul")  # the mode is given the others under their own names
# PyTorch has renamed these, and keeps the old names as aliases.
OLD_NAMES = {
    "all_gather_single": "all_gather_into_tensor",
    "reduce_scatter_single": "reduce_scatter_tensor",
}
LIBRARY_KINDS = {"aten": "Aten", "npu": "NPU", "c10d": "Distributed"}
# These are ranges of the profiler, and calls whose buffers are written only later.
UNDUMPED_LIBRARIES = ("profiler::", "_c10d_functional::", "fsdp::")
SUBMODULES = ("fft", "special")
FUNCTIONAL = {
    id(function): name for name, function in vars(torch.nn.functional).items() if callable(function)
}


def _library_name(qualified: str) -> tuple[str, str] | None:
    """For an operator that is called through `torch.ops`."""
    if qualified.startswith(UNDUMPED_LIBRARIES):
        return None
    library, _, name = qualified.partition("::")
    if library in LIBRARY_KINDS:
        return LIBRARY_KINDS[library], name
    return "Custom", f"{library}.{name}"


@functools.lru_cache(maxsize=4096)
def _kind_and_name(function: Function) -> tuple[str, str] | None:
    if isinstance(function, Replacement):
        return function.kind, function.name
    packet = getattr(function, "overloadpacket", function)
    if hasattr(packet, "_qualified_op_name"):
        return _library_name(packet._qualified_op_name)
    name = getattr(function, "__name__", type(function).__name__)
    module = getattr(function, "__module__", None) or ""
    if name in UNDUMPED:
        return None
    if id(function) in FUNCTIONAL or module == "torch.nn.functional":
        return "Functional", FUNCTIONAL.get(id(function), name)
    if getattr(function, "__qualname__", "").startswith(("TensorBase.", "Tensor.")):
        return "Tensor", name
    if module.startswith("torch.distributed"):
        return "Distributed", OLD_NAMES.get(name, name)
    prefix, _, rest = name.partition("_")
    if prefix == "linalg":
        return "Torch", rest
    if prefix in SUBMODULES:
        return "Torch", f"{prefix}.{rest}"
    if name == "lstm":
        return "VF", name
    return ("Torch" if module.partition(".")[0] == "torch" else "Custom"), name


def is_dumped(function: Function) -> bool:
    return _kind_and_name(function) is not None


def operator_name(function: Function, args: tuple[Any, ...], site: CallSite) -> str:
    kind, name = _kind_and_name(function) or ("Custom", "unknown")
    symbol = OPERATORS.get(name.removesuffix("_"))
    if kind != "Tensor" or symbol is None or not site.is_operator:
        return f"{kind}.{name}"
    if name.endswith("_"):
        return f"Tensor.__i{symbol}__"
    has_number = symbol in REFLECTED and not isinstance(args[1], torch.Tensor)
    is_reflected = has_number and site.is_right_operand(args[0])
    return f"Tensor.__r{symbol}__" if is_reflected else f"Tensor.__{symbol}__"


def bare_name(name: str) -> str:
    """`linear` for `Functional.linear`."""
    return name.rpartition(".")[2]
