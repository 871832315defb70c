"""When two long runs began to part."""

import json
import math
import random
import sqlite3

import pytest
from builders import write_monitor
from comparing import attached
from logged_runs import healthy, scale, write_log, write_megatron
from support import REFERENCE, needs_reference, rows, trenddb


def partings(folder, target, golden, columns="step, target", **options):
    db = attached(folder, target, golden)
    query = f"SELECT {columns} FROM trend_run_divergence('main', 'golden', ?)"
    return rows(db, query, json.dumps(options))


def logs(folder, target, golden=None):
    return write_log(folder / "target", target), write_log(folder / "golden", golden or healthy())


def rounded_otherwise(log, first):
    generator = random.Random(1)
    return scale(log, "loss", first, len(log), lambda _: generator.lognormvariate(0, 1e-4))


def test_rounding_differs_but_does_not_part(tmp_path):
    target, golden = rounded_otherwise(healthy(), 6), healthy()
    paths = logs(tmp_path, target)
    result = json.loads(trenddb("compare", *paths, "--json").stdout)
    errors = [abs(a["loss"] - b["loss"]) for a, b in zip(target, golden, strict=True)]
    (loss,) = result["losses"]
    assert (result["divergences"], loss["first_difference"]) == ([], 6)
    assert loss["mean_error"] == pytest.approx(sum(errors) / len(errors))
    assert loss["max_error"] == pytest.approx(max(errors))
    assert loss["max_error_step"] == errors.index(max(errors)) + 1
    assert "They first differ at step 6, in loss" in trenddb("compare", *paths).stdout
    assert partings(tmp_path, *paths, rule="exact") == [(6, "loss")]


def test_other_batches_alone_do_not_part_two_runs(tmp_path):
    assert partings(tmp_path, *logs(tmp_path, healthy(seed=1))) == []


@pytest.mark.parametrize(
    ("last", "factor", "reason"),
    [
        (400, 1.08, "beyond the noise"),
        (400, 1.025, "on one side"),
        (150, 2, "a jump"),
        (400, math.nan, "only one run is finite"),
    ],
)
def test_they_part_where_the_fault_began(tmp_path, last, factor, reason):
    target = scale(rounded_otherwise(healthy(), 6), "loss", 150, last, factor)
    columns = "step, first_difference, golden_value, reason"
    (found,) = partings(tmp_path, *logs(tmp_path, target), columns)
    assert found[:3] == (150, 6, healthy()[149]["loss"]) and reason in found[3]


def test_the_losses_of_two_trainers_meet_by_their_meaning(tmp_path):
    target = write_megatron(tmp_path / "target", scale(healthy(), "loss", 150, 400, 1.5))
    golden = write_log(tmp_path / "golden", healthy())
    assert partings(tmp_path, target, golden) == [(150, "lm loss")]


def monitored(folder, is_faulty):
    """From step 12 on rank 1, layer 2 gives twice as much, and so do the layers after it."""
    generator = random.Random(0)
    for rank in range(2):
        for step in range(20):
            lines = []
            for layer in range(5):
                norm = generator.lognormvariate(0, 0.05)
                norm *= layer if is_faulty and rank == 1 and step >= 12 and layer >= 2 else 1
                lines.append(f"0,layers.{layer}.output,{step},{norm:.6f}")
            write_monitor(folder, *lines, rank=rank, file=f"actv_{step}-{step}.csv")
    return folder


def test_of_two_monitor_runs_it_names_the_layer_that_went_first(tmp_path):
    paths = monitored(tmp_path / "target", True), monitored(tmp_path / "golden", False)
    assert "They part at step 12, first in layers.2." in trenddb("compare", *paths).stdout
    assert "are equal" in trenddb("compare", *paths, "--ranks", "0").stdout
    found = partings(tmp_path, *paths, "rank, step, layer")
    assert found == [(1, 12, f"layers.{layer}") for layer in (2, 3, 4)]


def test_what_the_golden_run_lacks_is_counted(tmp_path):
    golden = [{"step": row["step"], "loss": row["loss"]} for row in healthy(100)]
    printed = trenddb("compare", *logs(tmp_path, healthy(), golden)).stdout
    assert "Compared 1 series, in steps 1 to 100. The golden run lacks 1 more" in printed


def test_a_run_that_ended_early_or_lacks_a_rank_is_told(tmp_path):
    paths = logs(tmp_path, healthy(100)[:30], healthy(100))
    ended = "The target ends at step 30, and the golden run at step 100."
    assert ended in trenddb("compare", *paths).stdout
    assert "ends at" not in trenddb("compare", *paths, "--steps", "1-50").stdout

    for name, ranks in [("one", 1), ("two", 2)]:
        for rank in range(ranks):
            write_monitor(tmp_path / name, "0,w,0,1", rank=rank)
    printed = trenddb("compare", tmp_path / "one", tmp_path / "two").stdout
    assert "ranks differ: 1, against the golden run's 2." in printed


def test_runs_without_a_step_in_common_are_an_error_and_no_all_clear(tmp_path):
    with pytest.raises(sqlite3.DatabaseError, match="of the same rank and step"):
        partings(tmp_path, *logs(tmp_path, healthy()[200:], healthy(100)))


@needs_reference
def test_two_real_runs_of_one_seed():
    paths = [REFERENCE / "curves" / name for name in ("titan-npu-a", "titan-npu-b")]
    result = json.loads(trenddb("compare", *paths, "--json").stdout)
    (loss,) = result["losses"]
    assert (loss["first_difference"], result["parted"]) == (6, 0)
    assert loss["max_error"] == pytest.approx(0.02723)
