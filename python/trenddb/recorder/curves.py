"""The values that the job logs, written as JSON Lines with one line for each step."""

import json
import numbers
import os
import re
from pathlib import Path

import torch

from trenddb.recorder.faults import Faults
from trenddb.recorder.files import GrowingFile
from trenddb.recorder.scalars import Place, Scalars
from trenddb.recorder.statistics import local_part

# A load takes these for the place of a line, and not for values.
RESERVED_NAMES = ("step", "rank")
LONGEST_NAME = 1000  # bytes


class Curves:
    def __init__(self, folder: Path, scalars: Scalars, faults: Faults) -> None:
        """Each start has a file of its own in `folder`. A load orders them by name."""
        earlier = re.findall(r"curves-(\d+)-", " ".join(path.name for path in folder.glob("*")))
        number = max(map(int, earlier), default=0) + 1
        self._file = GrowingFile(folder / f"curves-{number:06}-{os.getpid()}.jsonl", faults)
        self._scalars = scalars
        self._faults = faults
        self._values: dict[str, list[float | Place]] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._values

    def add(self, name: str, value: object) -> None:
        """A tensor is copied, and stays on its device until the step ends."""
        if value is None:
            return
        if name in RESERVED_NAMES or not 0 < len(name.encode(errors="replace")) <= LONGEST_NAME:
            self._faults.warn(f"log {name}", f"log() cannot take the name {name!r}; it is left out")
        elif isinstance(value, numbers.Real):
            self._values.setdefault(name, []).append(float(value))
        elif isinstance(value, torch.Tensor) and _is_number(local := local_part(value)):
            self._values.setdefault(name, []).append(self._scalars.add([local.reshape(())]))
        else:
            self._faults.warn(
                f"log {name}", f"log() takes one real number for {name!r}; its value is left out"
            )

    def write(self, step: int) -> None:
        """The scalars must have been fetched. A name that was logged several times, as for each
        micro-batch, gets the mean."""
        line: dict[str, float] = {"step": step}
        for name, values in self._values.items():
            total = sum(v if isinstance(v, float) else self._scalars.read(v)[0] for v in values)
            line[name] = total / len(values)
        if self._values:
            self._file.append([json.dumps(line) + "\n"])
        self._values = {}


def _is_number(tensor: torch.Tensor) -> bool:
    is_plain = tensor.layout == torch.strided and not tensor.is_meta
    return is_plain and tensor.numel() == 1 and not tensor.is_complex()
