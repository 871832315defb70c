"""The Python stacks from which a step's calls were made. Calls with one stack share it."""

import linecache
import os
import sys
from types import FrameType
from typing import Any

import torch

Stack = tuple[tuple[str, int, str], ...]  # file, line and function, the innermost first

TORCH = os.path.dirname(torch.__file__) + os.sep
# These frames are in every stack, and tell nothing.
HIDDEN = (
    os.path.dirname(__file__) + os.sep,
    TORCH + "overrides.py",
    TORCH + "nn/modules/module.py",
)
# msprobe gives these as the parents of operators that run in no module.
PHASES = {TORCH + "optim/optimizer.py": "optimizer", TORCH + "nn/utils/clip_grad.py": "clip_grad"}


def current_stack() -> Stack:
    frames = []
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        code = frame.f_code
        if not code.co_filename.startswith(HIDDEN):
            frames.append((code.co_filename, frame.f_lineno, code.co_name))
        frame = frame.f_back
    return tuple(frames)


def phase_of(stack: Stack) -> str | None:
    return next((PHASES[path] for path, _, _ in stack if path in PHASES), None)


def _frame_text(path: str, line: int, function: str) -> str:
    return f"File {path}, line {line}, in {function}, \n {linecache.getline(path, line).strip()}"


def stack_json(keys_by_stack: dict[Stack, list[str]]) -> dict[str, Any]:
    return {
        str(number): [keys, [_frame_text(*frame) for frame in stack]]
        for number, (stack, keys) in enumerate(keys_by_stack.items())
    }
