"""Marks and ranges, as mstx has them, written as Chrome traces."""

import itertools
import json
import os
import threading
import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path

import torch

from trenddb.recorder.faults import Faults
from trenddb.recorder.files import RECORDS_PER_FILE, GrowingFile

NO_RANGE = 0  # the id that mstx gives for a range that was not started
NS_PER_MS = 1_000_000


@dataclass
class Moment:
    host_ns: int
    event: torch.Event | None  # until the step ends, when it gives `device_ns`
    device_ns: int | None = None


@dataclass
class Mark:
    message: str
    domain: str
    step: int
    thread: int
    stream: torch.Stream | None
    start: Moment
    end: Moment | None = None  # `start` itself for a mark


def _microseconds(ns: int) -> str:
    """Exact, which a float of the time since 1970 would not be."""
    return f"{ns // 1000}.{ns % 1000:03}"


def _take_all(queue: deque[Mark]) -> list[Mark]:
    """Another thread may add more meanwhile."""
    return [queue.popleft() for _ in range(len(queue))]


class Marks:
    """`mark`, `start` and `end` may be called from any thread."""

    def __init__(self, folder: Path, rank: int, model: torch.nn.Module, faults: Faults) -> None:
        self._folder = folder
        self._rank = rank
        self._weight = next(model.parameters(), torch.empty(0))  # it tells the job's device
        self._faults = faults
        self._epoch_ns = time.time_ns() - time.perf_counter_ns()
        self._ids = itertools.count(NO_RANGE + 1)
        self._open: dict[int, Mark] = {}
        self._ended: deque[Mark] = deque()
        self._file: GrowingFile | None = None

    def mark(self, step: int, message: str, stream: torch.Stream | None, domain: str) -> None:
        mark = self._begin(step, message, stream, domain)
        if mark is not None:
            mark.end = mark.start
            self._ended.append(mark)

    def start(self, step: int, message: str, stream: torch.Stream | None, domain: str) -> int:
        mark = self._begin(step, message, stream, domain)
        if mark is None:
            return NO_RANGE
        range_id = next(self._ids)
        self._open[range_id] = mark
        return range_id

    def end(self, range_id: int) -> None:
        mark = self._open.pop(range_id, None) if type(range_id) is int else None
        if mark is None:
            self._faults.warn("range id", f"range_end(): no open range has the id {range_id!r}")
            return
        mark.end = self._now(mark.stream)
        self._ended.append(mark)

    def write(self, step: int) -> None:
        """Writes what has ended. A range belongs to the step in which it began."""
        ended = _take_all(self._ended)
        moments = [mark.start for mark in [*ended, *self._open.values()]]
        self._read_device_times(moments + [mark.end for mark in ended if mark.end])
        if not ended:
            return
        if self._file is None or self._file.records >= RECORDS_PER_FILE:
            header = json.dumps({"rank": self._rank})
            self._file = GrowingFile(
                self._folder / f"step{step}.marks.json",
                self._faults,
                head=f'{{"distributedInfo": {header}, "traceEvents": [\n',
                separator=",\n",
                tail="\n]}\n",
            )
        self._file.append([self._as_json(mark) for mark in ended])

    def abandon_open_ranges(self) -> None:
        """The next `write` gives them without an end."""
        while self._open:
            _, mark = self._open.popitem()
            self._faults.warn("open range", f"the range {mark.message!r} was never ended")
            self._ended.append(mark)

    def _begin(
        self, step: int, message: str, stream: torch.Stream | None, domain: str
    ) -> Mark | None:
        for what, text in (("message", message), ("domain", domain)):
            if not isinstance(text, str) or not text:
                self._faults.warn(what, f"a mark needs a text as its {what}, and got {text!r}")
                return None
        if stream is not None and not isinstance(stream, torch.Stream):
            self._faults.warn("stream", f"a mark needs a torch.Stream or None, and got {stream!r}")
            return None
        return Mark(message, domain, step, threading.get_native_id(), stream, self._now(stream))

    def _host_ns(self) -> int:
        return self._epoch_ns + time.perf_counter_ns()

    def _now(self, stream: torch.Stream | None) -> Moment:
        moment = Moment(self._host_ns(), None)
        device = self._weight.device
        if device.type not in ("cpu", "meta"):
            try:
                backend = torch.get_device_module(device)
                event = backend.Event(enable_timing=True)
                event.record(backend.current_stream(device) if stream is None else stream)
                moment.event = event
            except (AttributeError, RuntimeError) as error:
                self._faults.warn("device time", f"a mark has no time on the device: {error}")
        return moment

    def _read_device_times(self, moments: list[Moment]) -> None:
        """A device tells only the time between two events. So each is measured against one more,
        whose time the host knows because it has waited for it."""
        waiting = [moment for moment in moments if moment.event is not None]
        anchor = self._now(None).event if waiting else None
        if anchor is None:
            return
        try:
            anchor.synchronize()
            anchor_ns = self._host_ns()
            for moment in waiting:
                event, moment.event = moment.event, None
                if event is not None:
                    event.synchronize()
                    moment.device_ns = anchor_ns - round(event.elapsed_time(anchor) * NS_PER_MS)
        except RuntimeError as error:
            self._faults.warn("device time", f"a mark has no time on the device: {error}")

    def _as_json(self, mark: Mark) -> str:
        start, end = mark.start, mark.end
        fields = {"kind": "mark", "rank": self._rank, "step": mark.step, "domain": mark.domain}
        if end is not None and start.device_ns is not None and end.device_ns is not None:
            fields["device_start_ns"] = start.device_ns
            fields["device_dur_ns"] = max(end.device_ns - start.device_ns, 0)
        duration = "null" if end is None else _microseconds(end.host_ns - start.host_ns)
        return (
            f'{{"ph": "X", "name": {json.dumps(mark.message)}, "pid": {os.getpid()}, '
            f'"tid": {mark.thread}, "ts": {_microseconds(start.host_ns)}, "dur": {duration}, '
            f'"trenddb": {json.dumps(fields)}}}'
        )
