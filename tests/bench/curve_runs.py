"""The parts of the benchmark that load curves: event files, and a log that is mostly noise."""

import random
import shlex
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import (
    MOST_MEMORY,
    Cost,
    against,
    bytes_in,
    duration,
    megabytes,
    print_table,
    require_equal,
    tell,
    warm_up,
)
from tools import Tools

sys.path.append(str(Path(__file__).parents[1] / "support"))
import curve_records  # noqa: E402

TAGS = ("learning-rate", "batch-size", "lm loss", "loss-scale", "grad-norm", "iteration-time")
TENSORBOARD_SHARE = 1 / 20
GREP_TIMES = 3

# It prints the number of values, and its CPU time without that of the imports.
TENSORBOARD = """import sys, time
from tensorboard.backend.event_processing.event_file_loader import EventFileLoader
start = time.process_time()
values = sum(len(event.summary.value) for event in EventFileLoader(sys.argv[1]).Load())
print(values, time.process_time() - start)
"""

NOISE = (
    "{rank}: node{rank}:{n}:{n} [3] NCCL INFO Channel 0{rank}/0 : 3[3] -> 4[4] via P2P/CUMEM\n",
    "{rank}: [2026-01-05 09:00:02,{rank}] [INFO] [checkpointing.py:{n}:forward] Activation "
    "checkpointing information for the pipeline stage, partition {n} of the training data\n",
    "{rank}: /opt/venv/lib/python3.11/site-packages/torch/distributed/c10d_logger.py:{n}: "
    "FutureWarning: `torch.distributed._all_gather_base` is a private function, use another\n",
    "{rank}: [Rank {rank}] (after {n} iterations) memory (MB) | allocated: 21633.0859375 | "
    "max allocated: 24432.009765625 | reserved: 29316.0\n",
    "{rank}:     forward-backward ...............................: ({n}.41, {n}.92)\n",
)
LINES_OF_NOISE = 1000  # for each step


def event_chunks(steps: int) -> Iterator[bytes]:
    """As Megatron writes them: each value by its step, and again by the samples consumed."""
    values = random.Random(0)
    yield curve_records.VERSION
    for step in range(1, steps + 1):
        for tag in TAGS:
            value = values.random()
            yield curve_records.scalar(step, tag, value)
            yield curve_records.scalar(step * 64, f"{tag} vs samples", value)


def log_chunks(size: int) -> Iterator[bytes]:
    numbers = random.Random(0)
    noise = "".join(
        numbers.choice(NOISE).format(rank=numbers.randrange(64), n=numbers.randrange(9999))
        for _ in range(LINES_OF_NOISE)
    )
    for step in range(1, size // len(noise) + 2):
        yield (noise + curve_records.megatron(step, numbers.random(), prefix="63:")).encode()


def generate(path: Path, chunks: Callable[[int], Iterator[bytes]], size: int) -> Path:
    if not path.exists():
        tell(f"writing {path}")
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.parent.with_suffix(".part")
        with unfinished.open("wb") as file:
            file.writelines(chunks(size))
        unfinished.rename(path)
    warm_up(path.parent)
    return path


def load(tools: Tools, path: Path, rows: str) -> tuple[Cost, int]:
    db = path.parent.with_suffix(".trend.db")
    cost = tools.time([tools.trenddb, "load", db, path.parent], fresh=db)
    return cost, tools.count(tools.sqlite(db), rows)


def print_costs(title: str, ours: Cost, peer: tuple[str, Cost] | None, limit: float) -> None:
    memory = megabytes(ours.peak_bytes, MOST_MEMORY)
    rows = [["trenddb", duration(ours.cpu_seconds), memory, ""]]
    if peer:
        name, theirs = peer
        ratio = against(ours.cpu_seconds / max(theirs.cpu_seconds, 1e-3), limit)
        rows.append([name, duration(theirs.cpu_seconds), megabytes(theirs.peak_bytes), ratio])
    print_table(title, ["Tool", "CPU time", "Peak memory", "trenddb's CPU time over this"], rows)


def event_files(tools: Tools, steps: int) -> None:
    folder = tools.options.data / f"events-{steps}"
    path = generate(folder / "events.out.tfevents.1700000000.host.1.0", event_chunks, steps)
    ours, values = load(tools, path, "curves")
    require_equal(f"values of {path} in trenddb", values, steps * len(TAGS) * 2)
    peer = None
    if tools.options.tensorboard:
        theirs = tools.time([*shlex.split(tools.options.tensorboard), "-c", TENSORBOARD, path])
        count, seconds = theirs.output.split()[-2:]
        require_equal(f"values of {path} in TensorBoard", int(count), values)
        peer = "TensorBoard's `EventFileLoader`", theirs._replace(cpu_seconds=float(seconds))
    title = f"Event file: {megabytes(bytes_in(path))}, {values:,} values"
    print_costs(title, ours, peer, TENSORBOARD_SHARE)


def noisy_log(tools: Tools, size: int) -> None:
    path = generate(tools.options.data / f"log-{size}" / "train.log", log_chunks, size)
    ours, steps = load(tools, path, "curves WHERE quantity = 'loss'")
    theirs = tools.time(["grep", "-c", "lm loss", path])
    require_equal(f"losses of {path} in trenddb", steps, int(theirs.output))
    title = f"Log: {megabytes(bytes_in(path))}, {steps:,} steps"
    print_costs(title, ours, ("`grep -c 'lm loss'`", theirs), GREP_TIMES)
