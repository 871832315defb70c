"""The monitor run and the dump, with four faults: all gradients fall, one of them spikes on one
rank, a quarter of the ranks stop halfway, and the last step ends in NaN."""

import itertools
import math
from collections.abc import Sequence
from pathlib import Path

import dump_run
import monitor_run
from series import jittered

STATISTICS = 4  # of each tensor
FALL, SPIKE, SPIKING_RANK = 100, 1000, 1


def stopping(ranks: range) -> range:
    return ranks[len(ranks) - len(ranks) // 4 :]


def steps_of(rank: int, ranks: range, steps: range) -> range:
    return steps[: len(steps) // 2] if rank in stopping(ranks) else steps


def sicken(
    values: Sequence[float], is_gradient: Sequence[bool], rank: int, step: int, steps: range
) -> list[float]:
    """The statistics of one rank and step. `is_gradient` tells it for each."""
    fallen = FALL ** (-step / len(steps))
    sick = [x * fallen if falls else x for x, falls in zip(values, is_gradient, strict=True)]
    if (rank, step) == (SPIKING_RANK, len(steps) // 3) and any(is_gradient):
        first = is_gradient.index(True)
        sick[first : first + STATISTICS] = [x * SPIKE for x in sick[first : first + STATISTICS]]
    if step == steps[-1]:
        middle = len(sick) // STATISTICS // 2 * STATISTICS
        sick[middle:] = [math.nan] * (len(sick) - middle)
    return sick


class SickMetric(monitor_run.Metric):
    def __init__(self, name: str, layers: int, steps: range) -> None:
        super().__init__(name, layers)
        self.steps = steps
        self.is_gradient = ["grad" in name] * len(self.typical)

    def values(self, rank: int, step: int) -> list[float]:
        return sicken(super().values(rank, step), self.is_gradient, rank, step, self.steps)


def write_monitor(folder: Path, ranks: range, steps: range, layers: int) -> int:
    """Returns the number of rows."""
    metrics = [SickMetric(name, layers, steps) for name in monitor_run.METRICS]
    return sum(
        monitor_run.write_metrics(folder, [rank], steps_of(rank, ranks, steps), metrics)
        for rank in ranks
    )


class SickStep(dump_run.Step):
    def __init__(self, layers: int) -> None:
        self.is_gradient: list[bool] = []
        super().__init__(layers)

    def describe(self, tensor: dump_run.Tensor) -> dict:
        self.is_gradient += [not tensor.requires_grad] * STATISTICS
        return super().describe(tensor)


class JsonNan:
    def __repr__(self) -> str:
        return "NaN"


def write_dump(folder: Path, ranks: range, steps: range, layers: int) -> int:
    """Returns the number of tensors."""
    files = SickStep(layers)
    places = [(r, s) for s, r in itertools.product(steps, ranks) if s in steps_of(r, ranks, steps)]
    for rank, step in places:
        values = sicken(jittered(files.typical, rank, step), files.is_gradient, rank, step, steps)
        if step == steps[-1]:
            values = [JsonNan() if math.isnan(x) else x for x in values]
        files.write(folder / f"step{step}" / f"rank{rank}", values)
    return len(places) * files.tensors
