"""Functions of PyTorch that the job has replaced, as in `F.gelu = my_gelu`.

A function mode sees only the calls within such a function, and each of those may be right. So
during a block a stand-in shows it to the mode as one operator, whose replay is PyTorch's own.
"""

import ast
import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import BuiltinFunctionType, FrameType, FunctionType, ModuleType
from typing import Any

import torch
import torch.nn.functional as F
from torch.overrides import TorchFunctionMode, handle_torch_function

from trenddb.recorder.dump.stacks import TORCH

Function = Callable[..., Any]


@dataclass(eq=False)
class Replacement:
    kind: str
    name: str
    function: Function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def original(self) -> Function:
        """PyTorch's function of that name. The job may have added a name that has none."""
        if self.kind == "Functional":
            own = _functions_in_source().get(self.name) or getattr(torch._C._nn, self.name, None)
        else:
            own = vars(torch.functional).get(self.name)
        return own or getattr(torch._C._VariableFunctions, self.name, None) or self.function


def is_innermost(mode: TorchFunctionMode) -> bool:
    """Whether a call that is made now goes to `mode` first."""
    if torch.compiler.is_compiling() or not torch._C._is_torch_function_mode_enabled():
        return False
    return torch.overrides._get_current_function_mode() is mode  # type: ignore[no-untyped-call]


def function_called(given: Function, frame: FrameType) -> Function:
    """A function of `F` names itself to a mode by its global name, which may be the replacement's
    by now. To call that would apply the replacement twice. `frame` is the one above the mode's."""
    caller = frame.f_back
    if caller is None or caller.f_globals is not vars(F) or not _is_foreign(given):
        return given
    return _functions_in_source().get(caller.f_code.co_name, given)


@contextlib.contextmanager
def shown_to(mode: TorchFunctionMode) -> Iterator[None]:
    stand_ins = [(space, one, _stand_in(one, mode)) for space, one in _replacements()]
    for space, replacement, stand_in in stand_ins:
        setattr(space, replacement.name, stand_in)
    try:
        yield
    finally:
        for space, replacement, stand_in in stand_ins:
            if getattr(space, replacement.name, None) is stand_in:
                setattr(space, replacement.name, replacement.function)


def _is_foreign(function: object) -> bool:
    if isinstance(function, FunctionType):
        return not function.__code__.co_filename.startswith(TORCH)
    return callable(function) and not isinstance(function, BuiltinFunctionType | type)


def _replacements() -> Iterator[tuple[ModuleType, Replacement]]:
    spaces = [("Functional", F, dir(F)), ("Torch", torch, dir(torch._C._VariableFunctions))]
    for kind, space, names in spaces:
        for name in names:
            function = vars(space).get(name)
            if name[0].islower() and function is not None and _is_foreign(function):
                yield space, Replacement(kind, name, function)


def _stand_in(replacement: Replacement, mode: TorchFunctionMode) -> Function:
    @functools.wraps(replacement.function)
    def stand_in(*args: Any, **kwargs: Any) -> Any:
        if is_innermost(mode):
            return handle_torch_function(replacement, (), *args, **kwargs)
        return replacement.function(*args, **kwargs)

    return stand_in


@functools.cache
def _functions_in_source() -> dict[str, Function]:
    """Those of `F` that are written in Python. Nothing else may be left of a replaced one."""
    source = ast.parse(inspect.getsource(F))
    source.body = [
        node
        for node in source.body
        if isinstance(node, ast.FunctionDef) and not node.decorator_list
    ]
    functions: dict[str, Function] = {}
    exec(compile(source, F.__file__, "exec"), vars(F), functions)
    return functions
