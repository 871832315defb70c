"""Constructed training curves: a healthy loss that falls, with noise, to plant faults in."""

import json
import random


def healthy(steps=400, seed=0, noise=0.01):
    """A dict for each step, from 1."""
    generator = random.Random(seed)
    return [
        {
            "step": step,
            "loss": (2.5 + 8 * 0.97**step) * generator.lognormvariate(0, noise),
            "grad_norm": generator.lognormvariate(-1, 0.2),
            "step_time": 2 * generator.lognormvariate(0, 0.02) * (30 if step == 1 else 1),
        }
        for step in range(1, steps + 1)
    ]


def scale(log, name, first, last, factor):
    """Multiplies some steps. `factor` may be a function of the steps since `first`."""
    for row in log:
        if first <= row["step"] <= last:
            row[name] *= factor(row["step"] - first) if callable(factor) else factor
    return log


def write_log(folder, log):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "metrics.jsonl").write_text("".join(json.dumps(row) + "\n" for row in log))
    return folder


def write_megatron(folder, *launches):
    """Each launch is such a list. A NaN loss is left out, as Megatron does."""
    lines = []
    for row in (row for launch in launches for row in launch):
        fields = {
            "consumed samples": 8 * row["step"],
            "elapsed time per iteration (ms)": 1000 * row["step_time"],
            "global batch size": row.get("batch", 8),
            "lm loss": row["loss"] if row["loss"] > 0 else None,
            "loss scale": row.get("scale", 1.0),
            "grad norm": row["grad_norm"],
            "number of skipped iterations": row.get("skipped", 0),
            "number of nan iterations": 0,
        }
        cells = "".join(f" {name}: {cell} |" for name, cell in fields.items() if cell is not None)
        lines.append(f" iteration {row['step']:8}/    1000 |{cells}\n")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "train.log").write_text("".join(lines))
    return folder
