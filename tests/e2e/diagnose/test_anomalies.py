"""trend_spikes, trend_drift and trend_rank_outliers: their arithmetic and their options."""

import json
import math
import random
import sqlite3
from statistics import median

import pytest
from builders import forward, tensor, write_dump, write_monitor
from support import REFERENCE, SAMPLES, column, connect, loaded, needs_reference, rows


def write_series(run, values, rank=0, metric="grad_reduced", statistic="norm", stride=1):
    lines = [f"0,w,{stride * step},{value!r}" for step, value in enumerate(values)]
    header = f"vpp_stage,name,step,{statistic}"
    return write_monitor(run, *lines, header=header, file=f"{metric}_0-9999.csv", rank=rank)


def found(db, function, columns="step", **options):
    return rows(db, f"SELECT {columns} FROM trend_{function}(?)", json.dumps(options))


def robust_score(value, others):
    middle = median(others)
    deviation = 1.4826 * median(abs(math.log(other / middle)) for other in others)
    return pytest.approx((value, middle, abs(math.log(value / middle)) / deviation))


@pytest.mark.parametrize(
    "path",
    [SAMPLES / "spike-run", pytest.param(REFERENCE / "monitor/tiny-gpt", marks=needs_reference)],
)
def test_origin_stands_above_its_echoes(path):
    spikes = found(loaded(path), "spikes", "rank, step, metric, target, incident, is_origin")
    name = "layers.0.mlp.fc1.weight"
    assert spikes[0] == (1, 17, "grad_unreduced", name, 1, 1)
    assert set(spikes[1:3]) == {(rank, 17, "grad_reduced", name, 1, 0) for rank in (0, 1)}
    assert all(row[2].startswith("exp_avg") and row[4:] == (1, 0) for row in spikes[3:])


@pytest.mark.parametrize("window", [5, 12])
def test_spike_is_scored_by_median_and_mad_of_its_window(run, window):
    rng = random.Random(window)
    values = [rng.lognormvariate(0, 0.3) for _ in range(30)]
    values[20] = 500.0
    db = loaded(write_series(run, values))
    assert found(db, "spikes", "value, baseline, score", window=window, ratio=50) == [
        robust_score(500, values[20 - window : 20])
    ]


def test_outlier_is_scored_against_the_other_ranks(run):
    values = [1.0, 1.25, 0.75, 1.5, 0.001, 0.875]
    for rank, value in enumerate(values):
        write_series(run, [value], rank)
    db = loaded(run)
    assert found(db, "rank_outliers", "rank") == [(4,)]
    assert found(db, "rank_outliers", "value, baseline, score") == [
        robust_score(0.001, values[:4] + values[5:])
    ]
    assert found(db, "rank_outliers", ranks="0-3") == []


@pytest.mark.parametrize(("others", "expected"), [(1e-6, []), (0.25, [(0,)])])
def test_zero_is_an_outlier_unless_rounding_explains_it(run, others, expected):
    for rank in range(6):
        write_series(run, [others if rank else 0], rank)
    assert found(loaded(run), "rank_outliers", "rank") == expected


def test_outliers_among_many_ranks(run):
    for rank in range(40):
        write_series(run, [{7: 50, 8: 90}.get(rank, 1 + rank / 400)], rank)
    assert found(loaded(run), "rank_outliers", "rank, incident") == [(8, 1), (7, 2)]


def test_ranks_with_other_shapes_integers_and_garbage_are_no_outliers(run):
    for rank in range(6):
        norm = 1e6 if rank == 5 else 1
        data = {
            "Torch.matmul.0.forward": forward(tensor(norm, shape=[rank // 5])),
            "Torch.argmax.0.forward": forward(tensor(norm, dtype="torch.int64")),
            "Torch.empty.0.forward": forward(norm),
            "Tensor.__getitem__.0.forward": forward(norm),
            "Tensor.__setitem__.0.forward": forward(norm),
            "Torch.add.0.forward": forward(norm),
        }
        write_dump(run, data, process=f"rank{rank}")
    assert found(loaded(run), "rank_outliers", "name") == [("Torch.add.0.forward.output.0",)]


def test_two_faults_are_two_incidents_and_the_greater_leads(run):
    values = [1.0] * 40
    values[10], values[30], values[31] = 20, 900, 400
    db = loaded(write_series(run, values, stride=10))
    assert found(db, "spikes", "step, incident") == [(300, 1), (310, 1), (100, 2)]
    assert found(db, "spikes", steps="0-200") == [(100,)]
    assert found(db, "spikes", threshold=130) == [(300,)]


@pytest.mark.parametrize(
    "values",
    [
        [0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 1],
        [1e-6] * 10 + [3e-6],
        [5, 1, 1, 1, 1, 1, 1, 1],
        [1, 1, 1, 1, 1, math.nan, 1],
        [0.1, 0.2, 0.4, 0.6, 0.8, 1, 1, 1],
    ],
    ids=["idle expert", "rounding", "first step", "not a number", "warm-up"],
)
def test_what_is_no_spike(run, values):
    assert found(loaded(write_series(run, values)), "spikes") == []


@pytest.mark.parametrize(
    "level", [lambda n: 0.9**n, lambda n: min(n + 1, 9) ** 2], ids=["decay", "warm-up"]
)
def test_spike_on_a_steep_trend_is_seen_among_its_neighbours(run, level):
    values = [level(n) * (10 if n == 10 else 1) for n in range(16)]
    assert found(loaded(write_series(run, values)), "spikes") == [(10,)]


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("norm", "inf", [(math.inf,)]),
        ("norm,max,min", "inf,900,-900", [(65504,)]),
        ("norm,max,min", "inf,1e30,-9", [(1e30,)]),
        ("norm,max,min", "inf,inf,-9", []),
    ],
)
def test_norm_that_overflowed_is_a_spike_if_the_elements_did_not(run, header, cells, expected):
    usual = ",".join("1" for _ in header.split(","))
    lines = [f"0,w,{n},{cells if n == 5 else usual}" for n in range(8)]
    write_monitor(run, *lines, header=f"vpp_stage,name,step,{header}")
    assert found(loaded(run), "spikes", "value") == expected


@pytest.mark.parametrize(("ranks", "factor"), [(2, 500), (3, 20), (4, 5)])
def test_rank_that_is_off_in_everything_is_not_taken_for_noise(run, ranks, factor):
    rng = random.Random(ranks)
    for rank in range(ranks):
        level = factor if rank == 1 else 1
        write_series(run, [level * rng.lognormvariate(0, 0.05) for _ in range(80)], rank)
    assert set(found(loaded(run), "rank_outliers", "rank")) == {(1,)}


@pytest.mark.parametrize("ranks", [4, 8])
def test_two_stages_of_a_pipeline_are_no_outliers(run, ranks):
    for rank in range(ranks):
        write_series(run, [20 if rank < ranks / 2 else 1], rank)
    assert found(loaded(run), "rank_outliers") == []


def test_largest_magnitude_stands_in_for_the_norm(run):
    write_series(run, [-1, -1, -1, -1, -80], statistic="min")
    assert found(loaded(run), "spikes", "step, value") == [(4, 80)]


def test_profiles_are_searched_only_when_named():
    db = loaded(SAMPLES / "profile")
    options = {"metric": ["kernel_time"], "statistic": "total", "rule": "turbulence"}
    assert found(db, "spikes", rule="nan", statistic="total", threshold=0) == []
    assert found(
        db, "spikes", "rank, step, target", **options | {"statistic": "mean"}, threshold=1
    ) == [(1, 3, "gemm_kernel")]


def test_series_longer_and_more_than_a_pass_holds(run):
    names, steps = range(1100), range(130)
    planted = {(0, 129), (1023, 5), (1024, 64), (1099, 100)}
    lines = [f"0,p{n},{s},{70 if (n, s) in planted else 1}" for s in steps for n in names]
    write_monitor(run, *lines, file="grad_reduced_0-999.csv")
    assert set(found(loaded(run), "spikes", "0 + substr(target, 2), step")) == planted


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1] * 12 + [8] * 12, [(12, 8, 1)]),
        ([4] * 15 + [0] * 9, [(15, 0, 4)]),
        ([1] * 8 + [1.2] * 4 + [50] * 12, [(12, 50, 1)]),
        ([1] * 12 + [900] + [1] * 11, []),
        ([1] * 12 + [1.5] * 12, []),
    ],
    ids=["rise", "fall to zero", "rise after a trend", "spike", "small"],
)
def test_drift_gives_its_onset_and_both_levels(run, values, expected):
    assert found(loaded(write_series(run, values)), "drift", "step, value, baseline") == expected


def test_weight_that_grows_from_zero_is_no_drift(run):
    write_series(run, [step / 100 for step in range(60)], metric="param_origin")
    assert found(loaded(run), "drift") == []


@pytest.mark.parametrize(
    ("options", "fires"),
    [
        ({"rule": "turbulence", "threshold": 0.5}, lambda x, h: abs(x) > h * 1.5),
        ({"rule": "nan"}, lambda x, h: math.isnan(x)),
        ({"rule": "nan", "threshold": 2}, lambda x, h: math.isnan(x) or abs(x) > 2),
    ],
    ids=["turbulence", "nan", "nan or large"],
)
def test_rules_of_msprobe(run, options, fires):
    rng = random.Random(1)
    values = [rng.lognormvariate(0, 0.5) for _ in range(200)]
    values[150], values[170] = math.inf, math.nan
    level, expected = values[0], []
    for step, x in enumerate(values):
        if fires(x, level):
            expected.append((step, None if math.isnan(level) else pytest.approx(level)))
        level = 0.99 * level + 0.01 * abs(x)
    assert (
        sorted(found(loaded(write_series(run, values)), "spikes", "step, baseline", **options))
        == expected
    )


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        ("spikes", {"windw": 5}, "windw"),
        ("spikes", {"window": 1}, "window"),
        ("spikes", {"ratio": 0.5}, "ratio.* at least 1"),
        ("spikes", {"metric": "grads"}, 'no metric is called "grads"'),
        ("spikes", {"statistic": "norm; DROP"}, "unknown statistic"),
        ("spikes", {"rule": "turbulence"}, "needs a threshold"),
        ("spikes", {"rule": "turbulence", "threshold": 1, "statistic": "max"}, "norm and mean"),
        ("drift", {"rule": "nan"}, "only robust"),
        ("first_nonfinite", {"steps": "9-1"}, "rising ranges"),
    ],
)
def test_wrong_option_is_named(function, options, message):
    with pytest.raises(sqlite3.OperationalError, match=f"trend_{function}: .*{message}"):
        found(loaded(SAMPLES / "spike-run"), function, **options)


@pytest.mark.parametrize("function", ["spikes", "first_nonfinite", "slow_ranks", "diagnose"])
def test_database_must_hold_a_run_but_may_lack_their_data(function):
    db = connect()
    with pytest.raises(sqlite3.OperationalError, match="nothing has been loaded"):
        column(db, f"SELECT rank FROM trend_{function}()")
    db.execute("SELECT trend_init()")
    assert column(db, f"SELECT rank FROM trend_{function}()") == []
