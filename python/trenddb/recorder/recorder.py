"""The class that a job calls. It counts the steps, and leaves each kind of data to its module."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import torch
from torch.optim import Optimizer

from trenddb.recorder.activations import Activations
from trenddb.recorder.curves import Curves
from trenddb.recorder.dump import Content, Dumper, Level, Perturbation
from trenddb.recorder.faults import Faults
from trenddb.recorder.marks import NO_RANGE, Marks
from trenddb.recorder.monitor import Monitor, name_start, starts_of
from trenddb.recorder.names import has_compiled_part
from trenddb.recorder.parameters import Parameters
from trenddb.recorder.runtime import is_distributed
from trenddb.recorder.scalars import Scalars
from trenddb.recorder.settings import Settings

NOTHING = contextlib.nullcontext()


def _own_rank() -> int:
    return torch.distributed.get_rank() if is_distributed() else int(os.environ.get("RANK", 0))


def _check_count(name: str, value: object, least: int) -> None:
    if not isinstance(value, int) or value < least:
        raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}")


def _as_optimizers(given: object) -> list[Optimizer]:
    """Accelerate and Lightning wrap an optimizer, and keep the real one as `optimizer`."""
    if given is None:
        return []
    if isinstance(given, (list, tuple)):
        return [optimizer for item in given for optimizer in _as_optimizers(item)]
    inner = getattr(given, "optimizer", None)
    if isinstance(inner, Optimizer):
        return _as_optimizers(inner)
    if not isinstance(given, Optimizer):
        raise TypeError(f"optimizer must be a torch.optim.Optimizer, not {type(given).__name__}")
    return [given]


class Recorder:
    """Records a training job into `folder`, which all ranks and restarts may share.

    optimizer    one, a list, or None
    scaler       the job's GradScaler; gradients are then recorded without its scale
    every        statistics are taken in the steps whose number is a multiple of this
    start_step   the number of the first step, for a job that resumes
    activations  True for all modules, or patterns of their names, such as "layers.*.mlp"
    counts       also counts each tensor's NaNs and zeros
    marks        False switches marks and ranges off
    rank         by default that of torch.distributed, or else $RANK, or else 0
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        model: torch.nn.Module,
        optimizer: Optimizer | Sequence[Optimizer] | None = None,
        *,
        scaler: torch.amp.GradScaler | None = None,
        every: int = 1,
        start_step: int = 0,
        activations: bool | str | Sequence[str] = False,
        counts: bool = False,
        marks: bool = True,
        rank: int | None = None,
    ) -> None:
        if not isinstance(model, torch.nn.Module):
            raise TypeError(f"model must be a torch.nn.Module, not {type(model).__name__}")
        self._rank = _own_rank() if rank is None else rank
        _check_count("rank", self._rank, 0)
        _check_count("every", every, 1)
        _check_count("start_step", start_step, 0)
        self._folder = Path(folder).absolute()
        optimizers = _as_optimizers(optimizer)
        self._step = start_step
        self._is_closed = False
        self._faults = faults = Faults()
        self._dumper = Dumper(self._folder / "dump", model, self._rank)

        if start_step == 0 and starts_of(self._folder, self._rank):
            faults.warn(
                "restart",
                f"{self._folder} holds a run already, which a load will take for an earlier start "
                "of this one. Give a new run its own folder, and a resumed one its start_step.",
            )
        start_folder = name_start(self._folder, self._rank)
        self._scalars = scalars = Scalars()
        self._curves = Curves(self._folder / f"rank{self._rank}", scalars, faults)
        self._marks = Marks(start_folder, self._rank, model, faults) if marks else None
        monitor = Monitor(start_folder, every, counts, scalars, faults, self._undumped)
        self._monitor = monitor
        self._settings = settings = Settings(optimizers, scaler, self._undumped)
        self._activations = None
        if activations:
            chosen = "*" if activations is True else activations
            patterns = [chosen] if isinstance(chosen, str) else chosen
            self._activations = Activations(model, patterns, settings, monitor)
            if has_compiled_part(model):
                faults.warn("compiled", "the activations of compiled modules are left out")
        self._parameters = Parameters(model, optimizers, settings, monitor, faults)
        self._begin_step()

    @property
    def current_step(self) -> int:
        """The number under which all that happens before the next step() is recorded."""
        return self._step

    def log(self, values: Mapping[str, object] | None = None, /, **named: object) -> None:
        """Adds numbers, or tensors of one element, to the step's curves. It does not wait."""
        if self._is_closed:
            return
        with self._undumped():
            for name, value in {**(values or {}), **named}.items():
                self._curves.add(str(name), value)

    def dump(
        self,
        enabled: bool = True,
        *,
        level: Level = "mix",
        content: Content = "statistics",
        scope: Sequence[str] = (),
        list: Sequence[str] = (),
        replay: bool = False,
        perturb: Sequence[Perturbation] = (),
    ) -> AbstractContextManager[None]:
        """Dumps the calls within a `with` block, forward and backward. step() writes them.

        level    "L0" for modules, "L1" for operators, or "mix" for both
        content  "statistics"; "checksums" or "tensors" add those to the statistics
        scope    the keys of the first and the last call to dump
        list     only the calls whose key contains one of these, and all within such a module
        replay   compares each operator with its replay on the CPU in float64
        perturb  reruns each operator with "add_noise", "bit_noise" or "improve_precision"
        """
        if not enabled or self._is_closed:
            return NOTHING
        return self._dumper.record(
            self._step,
            level=level,
            content=content,
            scope=scope,
            list=list,
            replay=replay,
            perturb=perturb,
        )

    def mark(
        self, message: str, stream: torch.Stream | None = None, domain: str = "default"
    ) -> None:
        """Records an instant on the host, and on `stream` or else the device's current one."""
        if self._marks is not None:
            self._marks.mark(self._step, message, stream, domain)

    def range_start(
        self, message: str, stream: torch.Stream | None = None, domain: str = "default"
    ) -> int:
        """Returns the id for range_end(), which is 0 if no range was started."""
        if self._marks is None:
            return NO_RANGE
        return self._marks.start(self._step, message, stream, domain)

    def range_end(self, range_id: int, domain: str = "default") -> None:
        """Ranges may overlap, and end in another thread or step. The id alone tells which it is;
        `domain` is taken because mstx has it."""
        if self._marks is not None:
            self._marks.end(range_id)

    def range(
        self, message: str, stream: torch.Stream | None = None, domain: str = "default"
    ) -> AbstractContextManager[None]:
        """A range around a `with` block."""
        return NOTHING if self._marks is None else self._range(message, stream, domain)

    def step(self) -> None:
        """Ends the step and writes it. Call it also after a step that the loss scaler skipped."""
        if not self._is_closed:
            self._log_settings()
            self._write_step()
            self._step += 1
            self._begin_step()

    def close(self) -> None:
        """Writes what an unfinished step has, and removes all hooks. Later calls do nothing."""
        if self._is_closed:
            return
        self._is_closed = True
        if self._marks is not None:
            self._marks.abandon_open_ranges()
        self._write_step()
        self._monitor.is_due = False
        self._marks = None
        self._parameters.close()
        if self._activations is not None:
            self._activations.close()

    def __enter__(self) -> Recorder:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _undumped(self) -> AbstractContextManager[object]:
        """Keeps the recorder's own tensor operations out of a dump."""
        return self._dumper.paused()

    @contextlib.contextmanager
    def _range(self, message: str, stream: torch.Stream | None, domain: str) -> Iterator[None]:
        range_id = self.range_start(message, stream, domain)
        try:
            yield
        finally:
            if range_id != NO_RANGE:
                self.range_end(range_id)

    def _begin_step(self) -> None:
        self._monitor.begin(self._step)
        self._settings.begin()
        self._parameters.begin()
        if self._activations is not None:
            self._activations.begin()

    def _log_settings(self) -> None:
        values = self._settings.values()
        self.log({name: value for name, value in values.items() if name not in self._curves})

    def _write_step(self) -> None:
        self._dumper.finish_step()
        with self._undumped():
            self._parameters.finish()
            self._scalars.fetch()
        self._monitor.write(self._step)
        self._curves.write(self._step)
        if self._marks is not None:
            self._marks.write(self._step)
