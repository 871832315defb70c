"""A step's statistics, written as the CSV files of msprobe's monitor v1."""

import time
import uuid
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import torch

from trenddb.recorder.faults import Faults
from trenddb.recorder.files import RECORDS_PER_FILE, GrowingFile
from trenddb.recorder.scalars import Scalars
from trenddb.recorder.statistics import BASIC, COUNTS, Measurement, measure

MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def starts_of(root: Path, rank: int) -> list[Path]:
    return list(root.glob(f"*-rank{rank}-*"))


def name_start(root: Path, rank: int) -> Path:
    """The folder for a new start of a rank. The second in its name tells a load which start is the
    later, so it is one that no other has."""
    taken = {folder.name.rpartition("-")[0] for folder in starts_of(root, rank)}
    second = int(time.time())
    while True:
        utc = time.gmtime(second)
        name = MONTHS[utc.tm_mon - 1] + time.strftime(f"%d_%H-%M-%S-rank{rank}", utc)
        if name not in taken:
            return root / f"{name}-{uuid.uuid4().hex[:8]}"
        second += 1


@dataclass
class Row:
    measurement: Measurement
    place: int
    unless_zero: bool


class Monitor:
    """Holds the rows of the current step until they are written."""

    def __init__(
        self,
        folder: Path,
        every: int,
        with_counts: bool,
        scalars: Scalars,
        faults: Faults,
        undumped: Callable[[], AbstractContextManager[object]],
    ) -> None:
        self.is_due = False  # whether the current step is recorded
        self._folder = folder
        self._every = every
        self._with_counts = with_counts
        self._scalars = scalars
        self._faults = faults
        self._undumped = undumped
        self._rows: dict[tuple[str, str, int], Row] = {}
        self._files: dict[str, tuple[GrowingFile, int]] = {}  # with the last step that each takes

    def begin(self, step: int) -> None:
        self.is_due = step % self._every == 0
        self._rows = {}

    def add(
        self,
        metric: str,
        name: str,
        tensor: torch.Tensor,
        *,
        place: int = 0,
        micro_step: int = 0,
        scale: torch.Tensor | None = None,
        unless_zero: bool = False,
    ) -> None:
        """Measures `tensor` as it is now, divided by `scale`, in place of an earlier such row.

        Rows are written in the order of `place`, and then in that in which they were added.
        """
        try:
            with self._undumped():
                measurement = measure(tensor, self._with_counts, scale, self._scalars)
        except Exception as error:  # a subclass of Tensor may raise anything
            self._faults.warn(f"measure {metric}", f"{metric} of {name} is left out: {error}")
            return
        if measurement is not None:
            self._rows[metric, name, micro_step] = Row(measurement, place, unless_zero)

    def write(self, step: int) -> None:
        """The scalars must have been fetched."""
        lines: dict[str, list[tuple[int, str]]] = {}
        for (metric, name, micro_step), row in self._rows.items():
            values = row.measurement.finish(self._scalars)
            if row.unless_zero and values["norm"] == 0:
                continue
            quoted = name.replace('"', '""')
            numbers = ",".join(map(repr, values.values()))
            form = f'"{row.measurement.shape}",{row.measurement.dtype}'
            line = f'0,"{quoted}",{step},{micro_step},{numbers},{form}\n'
            lines.setdefault(metric, []).append((row.place, line))
        for metric, placed in lines.items():
            placed.sort(key=lambda pair: pair[0])
            self._file(metric, step, len(placed)).append([line for _, line in placed])

    def _file(self, metric: str, step: int, rows: int) -> GrowingFile:
        file, last_step = self._files.get(metric, (None, -1))
        if file is None or step > last_step or file.records >= 2 * RECORDS_PER_FILE:
            last_step = step + self._every * max(RECORDS_PER_FILE // rows, 1) - 1
            statistics = ",".join(BASIC + COUNTS if self._with_counts else BASIC)
            file = GrowingFile(
                self._folder / f"{metric}_{step}-{last_step}.csv",
                self._faults,
                head=f"vpp_stage,name,step,micro_step,{statistics},shape,dtype\n",
            )
            self._files[metric] = file, last_step
        return file
