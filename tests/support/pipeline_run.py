"""Simulates a job with pipeline, data and tensor parallelism, and writes Kineto's traces of it.

A rank runs a program of three kinds of instruction: it computes, joins a collective, or posts a
batch of sends and receives. A transfer begins when both of its ends are posted.
"""

import collections
import dataclasses
import functools
import json
import random

MS = 1_000_000
FORWARD, BACKWARD, TRANSFER = 10 * MS, 20 * MS, MS
SCHEDULES = ("1f1b", "gpipe", "interleaved")
CHUNKS = 2  # of the model on each rank, in the interleaved schedule

Compute = collections.namedtuple("Compute", "name ns micro_batch")
Collective = collections.namedtuple("Collective", "op group members ns")
Batch = collections.namedtuple("Batch", "transfers blocks")
Transfer = collections.namedtuple("Transfer", "sender receiver what")
# The kinds are worker, loader, pause, stage, uneven, link and group. The size is a factor.
Fault = collections.namedtuple("Fault", "kind rank size", defaults=("", -1, 1))


@dataclasses.dataclass(frozen=True)
class Job:
    stages: int = 4
    replicas: int = 16
    tensor_ranks: int = 1
    schedule: str = "1f1b"
    micro_batches: int = 8
    steps: int = 4
    jitter: float = 0.02
    has_directions: bool = True  # or else a batch is one kernel, as NCCL runs it
    pipeline_groups: bool = True  # or else all pipelines use the default group
    seed: int = 0

    @classmethod
    def draw(cls, rng):
        """Of 64 ranks."""
        stages, tensor_ranks = rng.choice([2, 4, 8]), rng.choice([1, 2])
        schedule = rng.choice(SCHEDULES)
        return cls(
            stages,
            64 // stages // tensor_ranks,
            tensor_ranks,
            schedule,
            steps=rng.choice([2, 4]),
            jitter=rng.uniform(0.005, 0.04),
            has_directions=schedule != "1f1b" or rng.random() < 0.5,
            pipeline_groups=stages == 2 or rng.random() < 0.7,
            seed=rng.randrange(2**32),
        )

    @functools.cached_property
    def width(self):
        return self.replicas * self.tensor_ranks

    @property
    def ranks(self):
        return self.stages * self.width


def passes(job, stage):
    """The rank's order of (is_forward, micro-batch, chunk)."""
    count, depth = job.micro_batches, job.stages
    if job.schedule == "interleaved":
        rounds = [range(first, first + depth) for first in range(0, count, depth)]
        order = [(n, chunk) for group in rounds for chunk in range(CHUNKS) for n in group]
        warm_up = 2 * (depth - 1 - stage) + (CHUNKS - 1) * depth
        backward = [(False, n, CHUNKS - 1 - chunk) for n, chunk in order]
    else:
        order = [(n, 0) for n in range(count)]
        warm_up = count if job.schedule == "gpipe" else depth - 1 - stage
        backward = [(False, *each) for each in order]
    forward = [(True, *each) for each in order]
    steady = [each for pair in zip(forward[warm_up:], backward, strict=False) for each in pair]
    return forward[:warm_up] + steady + backward[len(steady) // 2 :]


def pipeline_program(job, rank):
    stage, place = divmod(rank, job.width)
    chunks = CHUNKS if job.schedule == "interleaved" else 1
    first = rank - rank % job.tensor_ranks
    tensor_group = range(first, first + job.tensor_ranks)
    program = []
    for is_forward, n, chunk in passes(job, stage):
        layer, way = chunk * job.stages + stage, 1 if is_forward else -1
        before, after = ((layer + by) % job.stages * job.width + place for by in (-way, way))
        if 0 <= layer - way < chunks * job.stages:
            receive = Transfer(before, rank, (is_forward, n, layer))
            # Megatron posts a send together with the next receive from the same neighbour.
            last = program[-1] if program and job.schedule == "1f1b" else None
            if isinstance(last, Batch) and last.transfers[0].receiver == before:
                last.transfers.append(receive)
            else:
                program.append(Batch([receive], blocks=True))
        name, ns = ("forward", FORWARD) if is_forward else ("backward", BACKWARD)
        program.append(Compute(name, ns / chunks, n))
        if job.tensor_ranks > 1:
            program.append(Collective("allreduce", f"tp{first}", tensor_group, MS / 5))
        if 0 <= layer + way < chunks * job.stages:
            send = Transfer(rank, after, (is_forward, n, layer + way))
            program.append(Batch([send], blocks=job.schedule == "1f1b"))
    return program


@functools.lru_cache(64)
def program_of(job, rank):
    stage, place = divmod(rank, job.width)
    first = stage * job.width + rank % job.tensor_ranks
    replicas = range(first, (stage + 1) * job.width, job.tensor_ranks)
    model = range(place, job.ranks, job.width)
    return [
        Compute("load", 0, 0),
        *pipeline_program(job, rank),
        Collective("allreduce", f"dp{first}", replicas, 8 * MS),
        Collective("allreduce", f"mp{place}", model, MS / 10),
        Compute("optimizer", 2 * MS, 0),
    ]


class Simulation:
    """`time` is how long the job took. The same job has the same noise with any fault."""

    def __init__(self, job, fault=None):
        self.job, self.fault = job, fault or Fault()
        self.rngs = [random.Random(f"{job.seed} {rank}") for rank in range(job.ranks)]
        self.speeds = [rng.gauss(1, 0.005) for rng in self.rngs]
        self.offsets = [rng.randrange(10**10) for rng in self.rngs]
        self.clocks = [0] * job.ranks
        self.events = [[] for _ in range(job.ranks)]
        programs = [program_of(job, rank) for rank in range(job.ranks)]
        for self.step in range(job.steps):
            self.run_step(programs)
        self.time = max(self.clocks)

    def run_step(self, programs):
        starts = list(self.clocks)
        self.posted, self.sends = collections.defaultdict(dict), []
        running = [self.run(rank, program) for rank, program in enumerate(programs)]
        while running := [each for each in running if next(each, False)]:
            pass
        for rank, start, transfer in self.sends:
            self.record_batch(rank, start, self.end_of(transfer), [transfer], stream=21)
        for rank, start in enumerate(starts):
            name = f"ProfilerStep#{self.step}"
            self.record(rank, name, "user_annotation", start, self.clocks[rank])

    def run(self, rank, program):
        """Yields whenever the rank has to wait."""
        calls = collections.Counter()
        for instruction in program:
            start = self.clocks[rank]
            if isinstance(instruction, Compute):
                self.compute(rank, instruction)
            elif isinstance(instruction, Collective):
                calls[instruction.group] += 1
                arrivals = self.posted[instruction.group, calls[instruction.group]]
                arrivals[rank] = start
                while len(arrivals) < len(instruction.members):
                    yield True
                self.finish_collective(rank, instruction, max(arrivals.values()))
            else:
                for transfer in instruction.transfers:
                    self.posted[transfer][rank] = start
                if not instruction.blocks:
                    self.sends.append((rank, start, instruction.transfers[0]))
                    continue
                while any(len(self.posted[each]) < 2 for each in instruction.transfers):
                    yield True
                end = max(map(self.end_of, instruction.transfers)) + self.rngs[rank].randrange(9999)
                self.record_batch(rank, start, end, instruction.transfers)
                self.clocks[rank] = end

    def slowdown(self, rank, micro_batch):
        kind, at, size = self.fault
        width = self.job.width
        if kind == "uneven":
            replica = rank % width // self.job.tensor_ranks
            data = random.Random(f"{self.job.seed} {self.step} {replica} {micro_batch}")
            return data.lognormvariate(0, size)
        is_hit = {"worker": rank == at, "stage": rank // width == at // width}.get(kind)
        return size if is_hit else 1

    def compute(self, rank, work):
        start = self.clocks[rank] + self.rngs[rank].randrange(10_000, 30_000)
        if work.name == "load":
            kind = self.fault.kind if rank == self.fault.rank else ""
            stall = self.fault.size * self.job.micro_batches * (FORWARD + BACKWARD)
            end = start + MS + stall * (kind == "loader")
            name = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
            self.record(rank, name, "user_annotation", start, end)
            if kind == "pause" and self.step == 1:
                self.record(rank, "Python GC", "user_annotation", end, end + stall)
                end += stall
        else:
            noise = self.speeds[rank] * self.rngs[rank].gauss(1, self.job.jitter)
            end = start + work.ns * noise * self.slowdown(rank, work.micro_batch)
            self.record(rank, work.name, "kernel", start, end, stream=7)
        self.clocks[rank] = end

    def finish_collective(self, rank, call, ready):
        is_slow = self.fault.kind == "group" and call.group.startswith("dp")
        factor = self.fault.size if is_slow and self.fault.rank in call.members else 1
        end = ready + call.ns * factor * self.rngs[rank].uniform(1, 1.1)
        args = {"Collective name": call.op, "Process Group Name": call.group}
        args |= {"Group size": len(call.members), "In msg nelems": int(call.ns), "dtype": "Float"}
        self.record(rank, "ncclDevKernel_AllReduce", "kernel", self.clocks[rank], end, 22, args)
        self.clocks[rank] = end

    def end_of(self, transfer):
        """The slow link is that from the fault's rank to the next stage, in both directions."""
        link = {self.fault.rank, self.fault.rank + self.job.width}
        is_slow = self.fault.kind == "link" and {transfer.sender, transfer.receiver} == link
        ready = max(self.posted[transfer].values())
        noise = 1 + hash(transfer) % 100 / 500
        return ready + TRANSFER * noise * (self.fault.size if is_slow else 1)

    def record_batch(self, rank, start, end, transfers, stream=20):
        group = f"pp{rank % self.job.width}" if self.job.pipeline_groups else "0"
        ops = ["send" if each.sender == rank else "recv" for each in transfers]
        for op in ops if self.job.has_directions else ["coalesced"]:
            args = {"Collective name": op, "Process Group Name": group}
            self.record(rank, "ncclDevKernel_SendRecv", "kernel", start, end, stream, args)

    def record(self, rank, name, category, start, end, stream=None, args=None):
        event = {"ph": "X", "cat": category, "name": name, "pid": 1, "tid": 1}
        event |= {"ts": int(start + self.offsets[rank]) / 1000, "dur": int(end - start) / 1000}
        if stream:
            event |= {
                "pid": 0,
                "tid": stream,
                "args": {"device": 0, "stream": stream} | (args or {}),
            }
        self.events[rank].append(event)

    def write(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        for rank, events in enumerate(self.events):
            info = {"backend": "nccl", "rank": rank, "world_size": self.job.ranks}
            trace = {"distributedInfo": info, "traceEvents": events}
            (folder / f"rank{rank}.json").write_text(json.dumps(trace))
        return folder
