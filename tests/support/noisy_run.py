"""A small monitored run with noisy gradients, in which a test changes single values."""

import json
import random

from builders import write_monitor
from support import loaded, rows

NAMES = [f"{block}.{part}.weight" for block in ("a", "b") for part in "qkvop"]
HEADER = "vpp_stage,name,step,norm,max,min,mean,dtype"


class NoisyRun:
    """`norms[metric][rank][name]` lists the norms by step; None leaves a row out.

    The replicas agree, each gradient is about 1, each weight grows from 5, and the second moment
    from 0.01.
    """

    def __init__(self, *metrics, ranks=1, steps=40, names=NAMES, dtype="torch.float32"):
        self.dtype = dtype

        def series(metric, rank, name):
            rng = random.Random(f"{metric} {name} {rank if metric == 'grad_unreduced' else 0}")
            if metric.startswith("param"):
                return [5 + 0.01 * step for step in range(steps)]
            if metric == "exp_avg_sq":
                return [0.01 + 0.0001 * step for step in range(steps)]
            return [rng.lognormvariate(0, 0.1) for _ in range(steps)]

        self.norms = {
            metric: [{name: series(metric, rank, name) for name in names} for rank in range(ranks)]
            for metric in metrics
        }

    def change(self, metric, how, names=None, ranks=None, steps=None):
        """`how` is a factor, or a function of the step and the norm."""
        for rank, tensors in enumerate(self.norms[metric]):
            for name in names or tensors if ranks is None or rank in ranks else []:
                norms = tensors[name]
                for step in steps or range(len(norms)):
                    norms[step] = how(step, norms[step]) if callable(how) else how * norms[step]
        return self

    def write(self, root):
        for metric, ranks in self.norms.items():
            for rank, tensors in enumerate(ranks):
                lines = [
                    f"0,{name},{step},{n:.6f},{n / 2:.6f},{-n / 3:.6f},{n / 50:.6f},{self.dtype}"
                    for name, norms in tensors.items()
                    for step, n in enumerate(norms)
                    if n is not None
                ]
                write_monitor(root, *lines, header=HEADER, file=f"{metric}_0-999.csv", rank=rank)
        return root

    def alarms(self, root, columns="kind, rank, step, subject"):
        query = f"SELECT {columns} FROM trend_diagnose() WHERE severity <> 'info'"
        return rows(loaded(self.write(root)), query)

    def violations(self, root, **options):
        query = "SELECT rule, rank, step, target FROM trend_broken_invariants(?)"
        return rows(loaded(self.write(root)), query, json.dumps(options))
