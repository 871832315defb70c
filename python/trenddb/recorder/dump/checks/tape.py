"""The operators that a piece of the job's code called, to be run again without that code."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils import _pytree as pytree
from torch.utils.weak import WeakIdKeyDictionary

from trenddb.recorder.dump.checks.rerun import NotChecked
from trenddb.recorder.dump.nested import tensors_in
from trenddb.recorder.dump.replaced import Function
from trenddb.recorder.dump.tensors import is_discrete


@dataclass(frozen=True)
class Slot:
    """Stands for a tensor. The inputs come first, and then each operator's results."""

    number: int


def _is_truncation(given: object, result: object) -> bool:
    if not isinstance(given, torch.Tensor) or not isinstance(result, torch.Tensor):
        return False
    is_integer = is_discrete(result) and result.dtype != torch.bool
    return given.is_floating_point() and is_integer and given.shape == result.shape


class Tape:
    """It keeps no tensor alive."""

    def __init__(self, inputs: Iterable[torch.Tensor]) -> None:
        self._slots: Any = WeakIdKeyDictionary()
        self._count = 0
        self._calls: list[tuple[Function, Any]] = []
        self._result: Any = None
        self._flaw = ""  # why it cannot be run
        self._add_slots(inputs)

    def add(self, function: Function, args: Any, kwargs: Any, result: Any) -> None:
        if kwargs.get("generator") is not None:
            self._flaw = "it is random"
        if args and _is_truncation(args[0], result):
            self._flaw = "it turns values into integers"
        self._calls.append((function, self._with_slots((args, kwargs))))
        self._add_slots(tensors_in(result).values())

    def end(self, result: Any) -> None:
        self._result = self._with_slots(result)

    def run(self, inputs: Iterable[torch.Tensor]) -> Any:
        """Gives the result for other inputs, on the CPU."""
        if self._flaw:
            raise NotChecked(self._flaw)
        tensors = list(inputs)

        def filled(value: Any) -> Any:
            return pytree.tree_map_only(Slot, lambda slot: tensors[slot.number], value)

        for function, arguments in self._calls:
            args, kwargs = filled(arguments)
            tensors += (tensor.cpu() for tensor in tensors_in(function(*args, **kwargs)).values())
        return filled(self._result)

    def _add_slots(self, tensors: Iterable[torch.Tensor]) -> None:
        for tensor in tensors:
            self._slots[tensor] = Slot(self._count)
            self._count += 1

    def _with_slots(self, value: Any) -> Any:
        def slot_of(tensor: torch.Tensor) -> Any:
            if tensor not in self._slots:
                self._flaw = "it uses more than its inputs and its operators' results"
            return self._slots.get(tensor)

        return pytree.tree_map_only(torch.Tensor, slot_of, value)
