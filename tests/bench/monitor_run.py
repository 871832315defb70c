"""The CSV files of msprobe's monitor, version 1, for a Megatron GPT."""

import itertools
import math
import random

from series import jittered, typical_statistics

STEPS_PER_FILE = 10
DECIMALS = 6  # the monitor's default
STATISTICS = ["norm", "min", "max", "mean"]

# Each module with the shape of its weight.
MODULES = {
    "input_norm": [1024],
    "attn.linear_qkv": [384, 1024],
    "attn.linear_proj": [1024, 128],
    "pre_mlp_norm": [1024],
    "mlp.linear_fc1": [512, 1024],
    "mlp.linear_fc2": [1024, 512],
}
ACTIVATION = [512, 1, 1024]

# Each metric with the size of its elements, and whether its files have the column micro_step.
METRICS = {
    "actv": (0.5, True),
    "actv_grad": (1e-4, True),
    "grad_unreduced": (1e-3, True),
    "grad_reduced": (1e-3, False),
    "exp_avg": (1e-4, False),
    "exp_avg_sq": (1e-7, False),
}


def tensors(metric, layers):
    """Each as (name, shape, dtype)."""
    for layer, (module, weight) in itertools.product(range(layers), MODULES.items()):
        if metric.startswith("actv"):
            yield f"layers.{layer}.{module}.input", ACTIVATION, "torch.bfloat16"
            yield f"layers.{layer}.{module}.output", ACTIVATION, "torch.bfloat16"
        else:
            yield f"layers.{layer}.{module}.weight", weight, "torch.float32"


class Metric:
    """The lines of one step, with a place for the step and for each statistic."""

    def __init__(self, name, layers):
        spread, has_micro_step = METRICS[name]
        rng = random.Random(name)
        labels = ["vpp_stage", "name", "step"] + ["micro_step"] * has_micro_step
        self.name = name
        self.header = ",".join([*labels, *STATISTICS, "shape", "dtype"]) + "\n"
        self.template, self.typical = "", []
        for tensor, shape, dtype in tensors(name, layers):
            cells = ["0", tensor, "{step}"] + ["0"] * has_micro_step + ["%r"] * len(STATISTICS)
            cells += [f'"{shape}"' if len(shape) > 1 else f"{shape}", dtype]
            self.template += ",".join(cells) + "\n"
            statistics = typical_statistics(rng, spread, math.prod(shape))
            self.typical += [statistics[key] for key in STATISTICS]

    def values(self, rank, step):
        return jittered(self.typical, self.name, rank, step)

    def lines(self, rank, step):
        values = self.values(rank, step)
        return self.template.format(step=step) % tuple(round(value, DECIMALS) for value in values)


def write(folder, ranks, steps, layers):
    """Returns the number of rows."""
    return write_metrics(folder, ranks, steps, [Metric(name, layers) for name in METRICS])


def write_metrics(folder, ranks, steps, metrics):
    for rank, metric in itertools.product(ranks, metrics):
        place = folder / f"Mar14_09-26-53-rank{rank}-{0x5EED0000 + rank:08x}"
        place.mkdir(parents=True, exist_ok=True)
        for bucket, its_steps in itertools.groupby(steps, lambda step: step // STEPS_PER_FILE):
            first = bucket * STEPS_PER_FILE
            text = metric.header + "".join(metric.lines(rank, step) for step in its_steps)
            (place / f"{metric.name}_{first}-{first + STEPS_PER_FILE - 1}.csv").write_text(text)
    return len(ranks) * len(steps) * sum(metric.template.count("\n") for metric in metrics)
