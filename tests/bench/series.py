"""The statistics of generated tensors: each keeps its own scale, and jitters from step to step."""

import random
from array import array

JITTER = 0.1


def typical_statistics(rng, spread, elements):
    """The maximum, minimum, mean and norm of a tensor whose elements are about `spread` in size."""
    deviation = spread * rng.lognormvariate(0, 1)
    return {
        "max": deviation * rng.uniform(3, 6),
        "min": -deviation * rng.uniform(3, 6),
        "mean": deviation * rng.gauss(0, 0.01),
        "norm": deviation * elements**0.5,
    }


def jittered(typical, *seed):
    """One step's values, in float32 as a device computes them. A seed always gives the same."""
    draw = random.Random(repr(seed)).random
    return array("f", [value * (1 + JITTER * (draw() - draw())) for value in typical])
