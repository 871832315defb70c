"""What the summary tables must hold, worked out from the rows of `trends`."""

import math
from collections import defaultdict

from support import rows

KEYS = {
    "step_summary": "metric, rank, step",
    "layer_summary": "metric, layer, step",
    "target_summary": "metric, target, vpp_stage, micro_step",
}
FIGURES = "tensors, max_norm, with_nan, with_inf, norm"


def expected(db, table, where="true"):
    """Maps each key to its FIGURES."""
    groups = defaultdict(list)
    for row in rows(db, f"SELECT {KEYS[table]}, norm, has_nan, has_inf FROM trends WHERE {where}"):
        groups[row[:-3]].append(row[-3:])
    return {key: figures(*zip(*group, strict=True)) for key, group in groups.items()}


def figures(norms, nans, infinities):
    known = [abs(norm) for norm in norms if norm is not None]
    norm = math.hypot(*known) if known else None
    return len(norms), max(known, default=None), sum(nans), sum(infinities), norm


def assert_matches(found, wanted):
    """`found` has rows of a key and FIGURES. All are exact but for the rounding of the norm."""
    width = len(FIGURES.split())
    assert sorted((row[:-width] for row in found), key=repr) == sorted(wanted, key=repr)
    for row in found:
        *exact, norm = wanted[row[:-width]]
        assert list(row[-width:-1]) == exact, row
        assert row[-1] == norm or math.isclose(row[-1], norm, rel_tol=1e-12), (row, norm)


def assert_current(db):
    for table, key in KEYS.items():
        assert_matches(rows(db, f"SELECT {key}, {FIGURES} FROM {table}"), expected(db, table))
