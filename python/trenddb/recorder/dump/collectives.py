"""Dumps the results of collectives, which they write into their arguments, at once or later."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import torch

from trenddb.recorder.dump.names import REARRANGING, bare_name
from trenddb.recorder.dump.nested import tensors_in
from trenddb.recorder.dump.step import Call, Entry, Step
from trenddb.recorder.dump.tensors import why_unreadable

SENDS = ("Distributed.isend",)  # asynchronous, but they write nothing


def _storages(tensors: Iterable[torch.Tensor]) -> set[int]:
    dense = (tensor for tensor in tensors if tensor.layout == torch.strided and tensor.numel())
    return {tensor.untyped_storage().data_ptr() for tensor in dense if not why_unreadable(tensor)}


@dataclass(eq=False)
class Pending:
    call: Call
    entry: Entry
    arguments: tuple[Any, ...]
    work: Any
    storages: set[int]


class Collectives:
    """As in msprobe, the outputs of a collective are all of its arguments.

    Waiting for an asynchronous one could deadlock the job. Its entry is written when the job next
    computes with what it wrote, since the job must have waited for it by then.
    """

    def __init__(self, step: Step) -> None:
        self._step = step
        self._pending: list[Pending] = []

    def add(self, call: Call, entry: Entry, arguments: tuple[Any, ...], result: Any) -> None:
        if not call.is_selected:
            return
        if isinstance(result, torch.distributed.Work) and call.name not in SENDS:
            storages = _storages(tensors_in(arguments[:1]).values())
            self._pending.append(Pending(call, entry, arguments, result, storages))
        else:
            self._write(call, entry, arguments)

    def finish_those_used(self, user: Call, inputs: Iterable[torch.Tensor]) -> None:
        """A view may be taken before the wait, and another collective may fill another part."""
        if not self._pending:
            return
        is_harmless = bare_name(user.name) in REARRANGING or user.name.startswith("Distributed.")
        used = _storages(inputs)
        for pending in [one for one in self._pending if one.storages & used]:
            if not is_harmless or pending.work.is_completed():
                self._pending.remove(pending)
                self._write(pending.call, pending.entry, pending.arguments)

    def finish_all(self) -> None:
        """One that is still running is left without outputs."""
        while self._pending:
            pending = self._pending.pop(0)
            if pending.work.is_completed():
                self._write(pending.call, pending.entry, pending.arguments)
            else:
                self._step.skipped["outputs of unfinished collectives"] += 1
                self._step.add(pending.call, pending.entry)

    def _write(self, call: Call, entry: Entry, arguments: tuple[Any, ...]) -> None:
        entry["output"] = self._step.describe(arguments, f"{call.key}.output")
        self._step.add(call, entry)
