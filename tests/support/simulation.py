"""Seeded training runs, healthy or with one planted fault and all that follows from it."""

import math
import random
from dataclasses import dataclass

from builders import tensor, write_dump, write_monitor
from profile_builders import gpu, launch, step, write_kineto

RANKS, STEPS, LAYERS = 8, 24, 4


@dataclass
class Fault:
    kind: str
    rank: int
    step: int
    layer: int
    size: float

    @classmethod
    def draw(cls, kind, rng, steps=range(STEPS), sizes=(10, 1e4)):
        size = math.exp(rng.uniform(*map(math.log, sizes)))
        return cls(kind, rng.randrange(RANKS), rng.choice(steps), rng.randrange(LAYERS), size)

    def factor(self, kind, rank, now, layer):
        """What it multiplies by, at the place where it is planted."""
        if (kind, rank, layer) != (self.kind.split()[0], self.rank, self.layer):
            return 1
        how = self.kind.split()[1]
        if how == "drift":
            return self.size ** (max(now - self.step + 1, 0) / (STEPS - self.step))
        if how == "offset":
            return self.size
        return 1 if now != self.step else math.nan if how == "nan" else self.size


HEALTHY = Fault("no fault", -1, -1, -1, 1)


class MonitoredRun:
    """Data-parallel Adam. Each layer has its own scale, each value its noise, and all gradients
    decay. What goes wrong in a pass reaches the layers after it, and the gradients."""

    def __init__(self, rng, fault):
        self.rng, self.fault = rng, fault
        self.noise = rng.uniform(0.02, 0.2)
        self.decay = rng.uniform(0.95, 1)
        self.scales = [10 ** rng.uniform(-1.5, 0.5) for _ in range(LAYERS)]
        self.lines = {}

    def jitter(self):
        return self.rng.lognormvariate(0, self.noise)

    def record(self, rank, metric, name, now, norm):
        line = f"0,{name},{now},{norm:.6f},{norm / 4:.6f},{-norm / 4:.6f},{int(math.isnan(norm))}"
        self.lines.setdefault((rank, metric), []).append(line)

    def one_pass(self, metric, rank, now, layers, carried, sides):
        """Returns the factor that has built up behind each layer."""
        factors = {}
        for layer in layers:
            given = carried
            carried *= self.fault.factor(metric, rank, now, layer)
            factors[layer] = carried
            for side in ("input", "output"):
                norm = (given, carried)[sides.index(side)] * 10 * self.jitter()
                self.record(rank, metric, f"layers.{layer}.mlp.{side}", now, norm)
        return factors

    def gradients(self, rank, now):
        forward = self.one_pass("actv", rank, now, range(LAYERS), 1, ("input", "output"))
        backward = self.one_pass(
            "actv_grad", rank, now, range(LAYERS)[::-1], forward[LAYERS - 1], ("output", "input")
        )
        return [
            scale
            * self.decay**now
            * self.jitter()
            * backward[layer]
            * self.fault.factor("grad_unreduced", rank, now, layer)
            for layer, scale in enumerate(self.scales)
        ]

    def write(self, root):
        first, second = [0] * LAYERS, [0] * LAYERS
        for now in range(STEPS):
            own = [self.gradients(rank, now) for rank in range(RANKS)]
            for layer in range(LAYERS):
                reduced = sum(norms[layer] for norms in own) / RANKS
                for rank in range(RANKS):
                    norms = {"grad_unreduced": own[rank][layer], "grad_reduced": reduced}
                    if now > 0:
                        norms |= {"exp_avg": first[layer], "exp_avg_sq": second[layer]}
                    for metric, norm in norms.items():
                        self.record(rank, metric, f"layers.{layer}.mlp.weight", now, norm)
                first[layer] = 0.9 * first[layer] + 0.1 * reduced
                second[layer] = 0.999 * second[layer] + 0.001 * reduced**2
        for (rank, metric), lines in self.lines.items():
            header = "vpp_stage,name,step,norm,max,min,nans"
            write_monitor(root, *lines, header=header, file=f"{metric}_0-99.csv", rank=rank)
        return root


def scaled(factor, rng):
    size = factor * rng.lognormvariate(0, 0.1)
    return tensor(4 * size, Max=size, Min=-size, Mean=0 * size)


def write_dumped_run(root, rng, fault, steps=2):
    """Each layer has a -inf mask and a buffer of garbage before its linear, which may go wrong."""
    garbage = scaled(math.nan, rng) | {"shape": [7]}
    masked = tensor(math.inf, Min=-math.inf, Mean=-math.inf)
    for now in range(steps):
        factors = [fault.factor("linear", fault.rank, now, fault.layer) for _ in range(RANKS)]
        for rank in range(RANKS):
            data, construct, carried = {}, {}, 1
            for layer in range(LAYERS):
                given = scaled(carried, rng)
                carried *= fault.factor("linear", rank, now, layer)
                scores = masked if not math.isnan(given["Max"]) else given
                calls = {
                    "Torch.empty": ([], garbage),
                    "Tensor.view": ([garbage], garbage),
                    "Tensor.copy_": ([garbage, given], given),
                    "Tensor.masked_fill": ([given], scores),
                    "Functional.softmax": ([scores], given),
                    "Functional.linear": ([given], scaled(carried, rng)),
                }
                for api, (inputs, output) in calls.items():
                    data[f"{api}.{layer}.forward"] = {"input_args": inputs, "output": [output]}
                    construct[f"{api}.{layer}.forward"] = f"Module.layers.{layer}.Block.forward.0"
            data["Distributed.all_reduce.0.forward"] = {
                "input_args": [scaled(carried, rng)],
                "output": [scaled(factors[rank], random.Random(now))],
            }
            write_dump(root, data, now, f"rank{rank}", construct)
    return root


def write_profiled_run(root, rng, cause=None, straggler=None, steps=3):
    """Ranks with their own clocks, speeds and jitter compute, and meet at an all-reduce."""
    jitter, slowdown = rng.uniform(0.005, 0.04), rng.uniform(0.15, 1)
    clocks = [rng.randrange(10**9) for _ in range(RANKS)]
    speeds = [rng.gauss(1, 0.005) for _ in range(RANKS)]
    events = [[] for _ in range(RANKS)]
    now = 0
    for number in range(steps):
        began = now
        for layer in range(LAYERS):
            arrivals = []
            for rank in range(RANKS):
                extra = int(slowdown * 10**6) * (rank == straggler)
                start = now + 20_000 + extra * (cause == "host")
                dur = int(speeds[rank] * rng.gauss(1, jitter) * 10**6)
                dur += extra * (cause == "compute")
                call = 2 * (number * LAYERS + layer) + 1
                events[rank] += [launch(clocks[rank] + now + 10, call + n) for n in (0, 1)]
                events[rank].append(gpu("gemm", clocks[rank] + start, dur, call))
                arrivals.append(start + dur)
            now = max(arrivals) + 200_000
            for rank, arrival in enumerate(arrivals):
                dur = now - arrival - rng.randrange(5000)
                name = "ncclDevKernel_AllReduce_Sum_f32"
                events[rank].append(gpu(name, clocks[rank] + arrival, dur, call + 1, stream=1))
        for rank in range(RANKS):
            events[rank].append(step(number, clocks[rank] + began, now - began))
    for rank in range(RANKS):
        write_kineto(root / f"rank{rank}.json", events[rank], rank)
    return root
