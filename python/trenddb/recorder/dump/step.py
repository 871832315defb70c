"""The dump of one step on one rank, while it is recorded."""

import contextlib
import os
import threading
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.utils.hooks import RemovableHandle

from trenddb.recorder.dump.checks.results import Results
from trenddb.recorder.dump.nested import Place, dotted, map_leaves
from trenddb.recorder.dump.options import Content, Options
from trenddb.recorder.dump.selection import Selection
from trenddb.recorder.dump.stacks import Stack, current_stack, phase_of
from trenddb.recorder.dump.tensors import Tensors
from trenddb.recorder.dump.values import describe_value
from trenddb.recorder.runtime import current_backward_pass

Entry = dict[str, Any]


@dataclass(eq=False)
class Call:
    """One direction of one call of a module or an operator."""

    name: str  # `Module.fc.Linear`, or `Functional.linear`
    number: int
    direction: str
    parent: "Call | None"
    stack: Stack = ()
    is_listed: bool = False
    is_in_scope: bool = False
    is_recompute: bool = False
    begin_backward: "Callable[[], Call] | None" = None  # of a module, for its children

    @property
    def is_module(self) -> bool:
        return self.name.startswith("Module.")

    @property
    def is_selected(self) -> bool:
        return self.is_listed and self.is_in_scope

    @property
    def key(self) -> str:
        if self.is_module:
            return f"{self.name}.{self.direction}.{self.number}"
        return f"{self.name}.{self.number}.{self.direction}"


class ThreadState(threading.local):
    """A pause holds for one thread, since each device has its own in a backward pass."""

    def __init__(self) -> None:
        self.pauses = 0

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        self.pauses += 1
        try:
            yield
        finally:
            self.pauses -= 1


def _is_recomputing() -> bool:
    """Activation checkpointing builds a graph within a backward pass."""
    return current_backward_pass() is not None and torch.is_grad_enabled()


class Step:
    """Numbers the calls, selects among them, and keeps their entries in order."""

    def __init__(self, number: int, folder: Path, thread: ThreadState) -> None:
        self.number = number
        self.folder = folder
        self._thread = thread
        self.entries: dict[str, Entry] = {}
        self.parents: dict[str, str | None] = {}
        self.keys_by_stack: dict[Stack, list[str]] = {}
        self.forward_names: list[str] = []  # of all calls in order, even those not selected
        self.skipped: Counter[str] = Counter()
        self.errors: dict[str, str] = {}  # a traceback for each message
        self.results = Results(self.skipped)
        self.tensors = Tensors(folder, self.skipped)
        self.hooks: list[RemovableHandle] = []  # on nodes, which a later block may run
        self.blocks: list[Options] = []
        self.selections: dict[object, Selection] = {}
        self.is_in_block = False
        self._counts: Counter[str] = Counter()
        self._latest_backwards: dict[str, Call] = {}
        self._running: defaultdict[int, list[Call]] = defaultdict(list)  # modules, by thread
        self._process = os.getpid()

    def begin_block(self, options: Options) -> None:
        """A scope that one block opens stays open in the next that has the same filters."""
        filters = (options.level, tuple(options.scope), tuple(options.list))
        self.options = options
        self.selection = self.selections.setdefault(filters, Selection(options))
        self.blocks.append(options)
        self.is_in_block = True

    def end_block(self) -> None:
        self.is_in_block = False
        self._running.clear()

    def remove_hooks(self) -> None:
        while self.hooks:
            self.hooks.pop().remove()

    def is_recording(self) -> bool:
        """The workers of a data loader inherit the hooks, if they are forked within a block."""
        if not self.is_in_block or self._thread.pauses or os.getpid() != self._process:
            return False
        if torch._C._are_functorch_transforms_active():
            self.skipped["calls within torch.func"] += 1
            return False
        return True

    @contextlib.contextmanager
    def own_work(self, subject: str) -> Iterator[None]:
        """Hides the work from the job's modes and from autograd, and its failure from the job."""
        try:
            with (
                self._thread.paused(),
                torch._C.DisableTorchFunction(),
                torch._C._DisableTorchDispatch(),
                torch._C._DisableAutocast(),
                torch.no_grad(),
            ):
                yield
        except Exception as error:
            self.skipped["failures of the recorder"] += 1
            message = f"{type(error).__name__}: {error}".partition("\n")[0]
            self.errors.setdefault(message, f"{subject}: {message}\n{traceback.format_exc()}")

    def innermost_module(self) -> Call | None:
        modules = self._running[threading.get_ident()]
        return modules[-1] if modules else None

    def next_number(self, name: str) -> int:
        self._counts[name] += 1
        return self._counts[name] - 1

    def enter_forward(self, name: str) -> Call:
        """Must be called in the job's own grad mode."""
        call = Call(name, self.next_number(name), "forward", self.innermost_module())
        self.forward_names.append(name)
        call.is_recompute = _is_recomputing()
        self._enter(call)
        if call.is_selected or call.is_module:
            call.stack = current_stack()
        return call

    def enter_backward(self, forward: Call, is_repeated: bool) -> Call:
        """It has its forward's number. A repeat takes an unused one, so that both are kept."""
        outer = forward.parent
        parent = outer.begin_backward() if outer and outer.begin_backward else None
        number = self.next_number(forward.name) if is_repeated else forward.number
        call = Call(forward.name, number, "backward", parent)
        self._enter(call)
        if call.is_module:
            self._latest_backwards[call.name] = call
        return call

    def leave(self, call: Call) -> bool:
        """Returns whether the call is to be dumped. A backward may end in another thread."""
        if call.is_module:
            for modules in list(self._running.values()):
                if call in modules:
                    modules.remove(call)
            call.is_in_scope |= self.selection.leave(call.key)
        return call.is_selected

    def selects_gradients(self, module: str, key: str) -> bool:
        """The gradients of a module's parameters may come just after its backward has ended."""
        backward = self._latest_backwards.get(module)
        if backward is not None and backward.is_selected:
            return True
        return self.selection.is_listed(key, False) and self.selection.enter(key)

    def describe(self, value: Any, name: str, content: Content | None = None) -> Any:
        """`name` is that of the entry and its member, and begins the names of tensor files."""

        def describe_leaf(leaf: Any, place: Place) -> Any:
            if not isinstance(leaf, torch.Tensor):
                return describe_value(leaf)
            item_name = dotted((name, *place))
            return self.tensors.describe(leaf, item_name, content or self.options.content)

        return map_leaves(value, describe_leaf)

    def describe_inputs(self, call: Call, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Entry:
        """A module that begins before the scope may yet end in it, but gets no files for that."""
        saves_in_vain = not call.is_in_scope and self.options.content == "tensors"
        content: Content | None = "statistics" if saves_in_vain else None
        return {
            "input_args": [self.describe(arg, f"{call.key}.input.{i}", content)
                           for i, arg in enumerate(args)],
            "input_kwargs": self.describe(kwargs, f"{call.key}.input", content),
        }  # fmt: skip

    def add(self, call: Call, entry: Entry) -> None:
        self.entries[call.key] = entry
        if call.is_recompute:
            entry["is_recompute"] = True
        if call.stack:
            self.keys_by_stack.setdefault(call.stack, []).append(call.key)
        if not call.is_module and self.options.has_modules:
            phase = phase_of(call.stack)
            if phase is not None:
                self.parents[phase] = None
            self.parents[call.key] = call.parent.key if call.parent else phase

    def _enter(self, call: Call) -> None:
        parent = call.parent
        is_inside_listed = self.options.level == "mix" and parent is not None and parent.is_listed
        call.is_listed = self.selection.is_listed(call.key, is_inside_listed)
        call.is_in_scope = self.selection.enter(call.key)
        if call.is_module:
            self._running[threading.get_ident()].append(call)
            self.parents[call.key] = parent.key if parent else None
