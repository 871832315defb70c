"""The generated inputs. Each is written once, and kept until its generator changes."""

import collections
import concurrent.futures
import dataclasses
import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

import dump_run
import monitor_run
import trace_run
from measure import tell, warm_up

Data = collections.namedtuple("Data", "folder rows")


@dataclasses.dataclass(frozen=True)
class Workload:
    name: str
    write: Callable
    ranks: range
    steps: range
    layers: int
    files: str  # those whose size counts
    table: str  # the rows that trenddb must have of it

    def tiny(self):
        return dataclasses.replace(self, ranks=range(2), steps=range(2), layers=1)

    def ten_times(self):
        return dataclasses.replace(self, steps=range(10 * len(self.steps)))

    def next_step(self):
        return dataclasses.replace(self, steps=range(self.steps.stop, self.steps.stop + 1))

    def generate(self, root):
        label = f"{self.name}-steps-{self.steps[0]}-{self.steps[-1]}"
        return generate(root / label, self.write, self.ranks, self.steps, self.layers)


DUMP = Workload("dump", dump_run.write, range(8), range(5), 28, "dump.json", "trend_data")
MONITOR = Workload("monitor", monitor_run.write, range(8), range(200), 14, "*.csv", "trend_data")
TRACE = Workload("trace", trace_run.write, range(2), range(5), 30, "*.json", "events")


def generate(folder, write, *arguments):
    """Has `write` fill `folder`, unless the same code has done so with the same arguments."""
    recipe = hashlib.sha256(repr(arguments).encode())
    for source in (write.__module__, "series", "dump_run", "monitor_run"):
        recipe.update(Path(__file__).with_name(f"{source}.py").read_bytes())
    receipt = folder.with_name(f"{folder.name}.rows")
    digest, _, rows = receipt.read_text().partition(" ") if receipt.exists() else ("", "", "")
    if digest != recipe.hexdigest() or not folder.exists():
        tell(f"generating {folder}")
        receipt.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        # Our own peak memory would count towards that of every command that we start.
        with concurrent.futures.ProcessPoolExecutor(1) as child:
            rows = child.submit(write, folder, *arguments).result()
        receipt.write_text(f"{recipe.hexdigest()} {rows}")
    warm_up(folder)
    return Data(folder, int(rows))
