"""What PyTorch is doing at this moment. It has no public way to ask about a backward pass."""

from collections.abc import Callable

import torch


def is_distributed() -> bool:
    return torch.distributed.is_available() and torch.distributed.is_initialized()


def current_backward_pass() -> int | None:
    """A number that no other pass has, or None outside of one."""
    number = torch._C._current_graph_task_id()
    return None if number < 0 else number


def after_backward_pass(callback: Callable[[], None]) -> None:
    torch.autograd.Variable._execution_engine.queue_callback(callback)
