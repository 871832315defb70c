"""Switches the hooks on and off, and has each step written."""

import contextlib
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import torch

from trenddb.recorder.dump import replaced
from trenddb.recorder.dump.files import write_step
from trenddb.recorder.dump.gradients import ParameterGradients
from trenddb.recorder.dump.modules import Modules
from trenddb.recorder.dump.operators import Operators
from trenddb.recorder.dump.options import Options
from trenddb.recorder.dump.step import Step, ThreadState
from trenddb.recorder.faults import Faults


class Dumper:
    """Writes `folder/step<N>/rank<R>/`. Between steps that it dumps, it has no hooks."""

    def __init__(self, folder: Path, model: torch.nn.Module, rank: int) -> None:
        self._folder = folder.absolute()
        self._model = model
        self._rank = rank
        self._thread = ThreadState()
        self._faults = Faults()
        self._step: Step | None = None
        self._operators: Operators | None = None  # within a block

    @contextlib.contextmanager
    def record(self, step: int, **options: Any) -> Iterator[None]:
        """Dumps what runs in the block. Within another block, that one's options hold."""
        checked = Options(**options)
        dump = self._open(step)
        if dump.is_in_block:
            yield
            return
        try:
            with self._block(dump, checked):
                yield
        except BaseException:
            # The job may end here, and what led to that is worth having.
            dump.remove_hooks()
            if dump is self._step:
                self._write(dump)
            raise

    def paused(self) -> AbstractContextManager[None]:
        """What this thread computes within it is not dumped."""
        return self._thread.paused()

    def finish_step(self) -> None:
        """Writes the step, if any of it was dumped. A block that is still open dumps no more."""
        dump, self._step = self._step, None
        if dump is None:
            return
        self._end_block(dump)
        dump.remove_hooks()
        self._write(dump)
        if not all(selection.has_begun for selection in dump.selections.values()):
            self._faults.warn("scope", f"step {dump.number} has no call that begins the scope")

    def _open(self, number: int) -> Step:
        if self._step is not None and self._step.number != number:
            self.finish_step()
        if self._step is None:
            folder = self._folder / f"step{number}" / f"rank{self._rank}"
            shutil.rmtree(folder, ignore_errors=True)  # what the job dumped before a restart
            self._step = Step(number, folder, self._thread)
        return self._step

    @contextlib.contextmanager
    def _block(self, dump: Step, options: Options) -> Iterator[None]:
        with contextlib.ExitStack() as undo:
            dump.begin_block(options)
            undo.callback(self._end_block, dump)
            with dump.own_work("the model"):
                for hook in ParameterGradients(dump, self._model).attach():
                    undo.callback(hook.remove)
                for hook in Modules(dump, self._model).attach() if options.has_modules else ():
                    undo.callback(hook.remove)
            if options.has_operators:
                self._operators = Operators(dump)
                undo.enter_context(self._operators)
                undo.enter_context(replaced.shown_to(self._operators))
                if options.replay:
                    undo.enter_context(self._operators.derivatives.attached())
            yield

    def _end_block(self, dump: Step) -> None:
        if not dump.is_in_block:
            return
        operators, self._operators = self._operators, None
        if operators is not None:
            with dump.own_work("the collectives"):
                operators.collectives.finish_all()
        dump.end_block()

    def _write(self, dump: Step) -> None:
        with dump.own_work("the transfer from the device"):
            dump.tensors.finish()
        try:
            write_step(dump, self._rank)
        except OSError as error:
            self._faults.warn(f"write {error.errno}", f"cannot write {dump.folder}: {error}")
        for message in dump.errors:
            self._faults.warn(message, f"the dump in {dump.folder} lacks data: {message}")
