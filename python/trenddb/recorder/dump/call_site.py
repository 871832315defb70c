"""How a call was written, read from the caller's bytecode.

msprobe wraps each function, so it sees `a + b` as `__add__` and the arguments as they were passed.
A function mode sees `add`, and all the options of a Python function by name. Dumps are paired by
these names, so the spelling is recovered here. Where it cannot be, the mode's own is kept.
"""

import dis
import functools
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import Any

from trenddb.recorder.dump.stacks import TORCH

OPERATOR_INSTRUCTIONS = ("BINARY_", "INPLACE_", "UNARY_", "COMPARE_OP")
CONSTANT_INSTRUCTIONS = ("LOAD_CONST", "LOAD_SMALL_INT")
VARIABLE_INSTRUCTIONS = ("LOAD_FAST", "LOAD_FAST_CHECK", "LOAD_FAST_BORROW", "LOAD_DEREF")
CALL_INSTRUCTIONS = ("CALL", "CALL_KW", "CALL_FUNCTION", "CALL_FUNCTION_KW", "CALL_METHOD")
PADDING_INSTRUCTIONS = ("EXTENDED_ARG", "PRECALL")
# Frames of these files lie between a caller and its function, and hand the arguments on.
FORWARDERS = [
    TORCH + file for file in ("overrides.py", "_jit_internal.py", "distributed/c10d_logger.py")
]


@dataclass(frozen=True)
class Syntax:
    is_operator: bool = False
    has_constant_left: bool = False
    right_variable: str | None = None
    positional: int | None = None  # how many arguments of a plain call have no keyword
    keywords: tuple[str, ...] = ()


def _operator_syntax(before: list[dis.Instruction]) -> Syntax:
    """The right operand's instructions are the last ones that together push one value."""
    start, pushed = len(before), 0
    while start > 0 and pushed < 1:
        start -= 1
        pushed += dis.stack_effect(before[start].opcode, before[start].arg, jump=False)
    has_constant_left = start > 0 and before[start - 1].opname in CONSTANT_INSTRUCTIONS
    variable = before[-1].argval if before[-1].opname in VARIABLE_INSTRUCTIONS else None
    return Syntax(True, has_constant_left, variable)


def _call_syntax(code: CodeType, call: dis.Instruction, before: list[dis.Instruction]) -> Syntax:
    last = next(one for one in reversed(before) if one.opname not in PADDING_INSTRUCTIONS)
    has_keywords = call.opname.endswith("_KW") or last.opname == "KW_NAMES"
    keywords = code.co_consts[last.arg or 0] if has_keywords else ()
    return Syntax(positional=(call.arg or 0) - len(keywords), keywords=keywords)


@functools.lru_cache(maxsize=4096)
def _syntax(code: CodeType, offset: int) -> Syntax:
    *before, current = (one for one in dis.get_instructions(code) if one.offset <= offset)
    if current.opname.startswith(OPERATOR_INSTRUCTIONS):
        return _operator_syntax(before)
    if current.opname in CALL_INSTRUCTIONS:
        return _call_syntax(code, current, before)
    return Syntax()


def _skip_forwarders(frame: FrameType) -> FrameType:
    while frame.f_code.co_filename in FORWARDERS and frame.f_back is not None:
        frame = frame.f_back
    return frame


class CallSite:
    """Is made from the frame above the mode's, and must not outlive the call."""

    def __init__(self, frame: FrameType) -> None:
        self._function: FrameType | None = None  # of a function that is written in Python
        if frame.f_code.co_filename in FORWARDERS:
            self._function = _skip_forwarders(frame)
            frame = _skip_forwarders(self._function.f_back or frame)
        self._caller = frame
        self._syntax = _syntax(frame.f_code, frame.f_lasti)

    @property
    def is_operator(self) -> bool:
        return self._syntax.is_operator

    def is_right_operand(self, tensor: object) -> bool:
        """Shows if the left one is a literal, or the right one a variable of a module's forward.

        A frame keeps the variables that were read alive, so no frame that may last is asked.
        """
        name = self._syntax.right_variable
        if self._syntax.has_constant_left:
            return True
        is_readable = name is not None and self._caller.f_code.co_name == "forward"
        return is_readable and self._caller.f_locals.get(name or "") is tensor

    def arguments(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The arguments as the caller passed them."""
        positional, keywords = self._syntax.positional, self._syntax.keywords
        if self._function is None or positional is None:
            return args, kwargs
        code = self._function.f_code
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        if names[:1] == ("self",):
            positional += 1
        if positional > code.co_argcount or not set(keywords) <= set(names):
            return args, kwargs
        values = self._function.f_locals
        by_position = tuple(values[name] for name in names[:positional])
        return by_position, {name: values[name] for name in keywords}
