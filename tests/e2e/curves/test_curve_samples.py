"""Real logs, against what TensorBoard's loader and a separate script read from them."""

import json

import pytest
from curve_builders import all_curves
from support import REFERENCE, column, connect, load, loaded, needs_reference, rows

pytestmark = needs_reference
CURVES = REFERENCE / "curves"
EXPECTED = json.loads((CURVES / "expected.json").read_text()) if CURVES.is_dir() else {}
MONITORS = ("msprobe-tb", "msprobe-csv")

FIGURES = """
    SELECT name, count(*) AS count, min(step) AS first_step, max(step) AS last_step,
           total(finite) AS sum, min(finite) AS min, max(finite) AS max, sum(is_nan) AS nans,
           total(abs(value) = 9e999) AS infs
    FROM (SELECT *, iif(abs(value) < 9e999, value, NULL) AS finite FROM {})
    GROUP BY name"""


def assert_figures(db, table, expected):
    cursor = db.execute(FIGURES.format(table))
    keys = [description[0] for description in cursor.description][1:]
    found = {name: dict(zip(keys, figures, strict=True)) for name, *figures in cursor}
    found.pop("step_time", None)  # the milliseconds again, as seconds
    assert found.keys() == expected.keys()
    for name, figures in expected.items():
        assert found[name] == pytest.approx({"infs": 0} | figures, rel=1e-9, abs=0), name


@pytest.mark.parametrize("case", [case for case in EXPECTED if case not in MONITORS])
def test_every_series_of_a_sample(case):
    db = connect()
    warnings = [warning["kind"] for warning in load(db, CURVES / case)["warnings"]]
    assert warnings == (["cut"] if case == "tb-cut" else [])
    expected = EXPECTED[case]
    assert_figures(db, "curves", expected["series"])
    assert_figures(db, "curves WHERE is_latest", expected.get("resolved", expected["series"]))
    all_curves(db)
    restarts = case in ("megatron-relaunch", "tb-restart-plain", "tb-restart-purge")
    attempts = column(db, "SELECT DISTINCT attempt FROM curves ORDER BY 1")
    assert attempts == ([1, 2] if restarts else [1])


LOG = ("lm loss", "learning rate", "grad norm", "loss scale", "step_time")
EVENTS = ("lm loss", "learning-rate", "grad-norm")
TRAINER = ("loss", "learning_rate", "grad_norm", None, None, None)
TITAN = ("loss_metrics/global_avg_loss", "lr/AdamW", "grad_norm")
QUANTITIES = {
    "megatron-spikes": (*LOG, "throughput per GPU (TFLOP/s/GPU)"),
    "megatron-fp16": (*LOG, None),
    "mindspeed-tb-spikes": (*EVENTS, "loss-scale", "iteration-time", "throughput"),
    "titan-npu-a": ("loss", None, "grad_norm", None, None, "tps"),
    "jsonl-nested": (
        *(f"metrics.{name}" for name in TITAN),
        None,
        "metrics.time_metrics/end_to_end(s)",
        "metrics.throughput(tps)",
    ),
    "mindformers-made": (
        *("loss", "lr", "global_norm", "loss_scale", "step_time"),
        "train_throughput_per_npu",
    ),
    "verl-made": (None, "actor/lr", "actor/grad_norm", None, "timing_s/step", "perf/throughput"),
    "hf-nan-log": TRAINER,
    "hf-nan-state": TRAINER,
    "hf-nan-tb": tuple(name and f"train/{name}" for name in TRAINER),
    "lightning": ("train_loss_step", "lr-Adam", None, None, None, None),
    "tb-download": ("Value", None, None, None, None, None),
}


@pytest.mark.parametrize("case", QUANTITIES)
def test_each_writers_names_have_their_quantities(case):
    quantities = ("loss", "lr", "grad_norm", "loss_scale", "step_time", "throughput")
    expected = {pair for pair in zip(quantities, QUANTITIES[case], strict=True) if pair[1]}
    query = "SELECT DISTINCT quantity, name FROM curves WHERE quantity NOTNULL"
    assert set(rows(loaded(CURVES / case), query)) == expected


def test_a_log_and_its_event_file_load_side_by_side():
    log, events = CURVES / "megatron-twin-log", CURVES / "megatron-twin-tb"
    db = loaded(log, more_paths=[str(events)])
    query = """SELECT format, count(*), sum(is_latest), max(attempt)
               FROM curves JOIN sources USING (source_id) WHERE name = 'lm loss' GROUP BY 1"""
    assert rows(db, query) == [("log", 344, 0, 1), ("tensorboard", 344, 344, 1)]
    assert rows(db, "SELECT min_step, max_step, curve FROM global_stats") == [(1, 344, "mean")]
    in_turn = loaded(events)
    load(in_turn, log)
    assert all_curves(in_turn) == all_curves(db)


def test_the_monitors_event_files_give_the_rows_of_its_csv_files():
    events, tables = (loaded(CURVES / case) for case in MONITORS)
    order = "FROM trends ORDER BY rank, step, metric, target, micro_step"
    labels = "rank, step, metric, target, vpp_stage, micro_step, layer, has_nan, has_inf, nan_mask"
    assert rows(events, f"SELECT {labels} {order}") == rows(tables, f"SELECT {labels} {order}")
    for statistic in ("norm", "min", "max", "mean", "nans"):
        query = f"SELECT {statistic} {order}"
        assert column(events, query) == pytest.approx(column(tables, query), rel=1e-7, abs=1e-12)
    assert rows(events, "SELECT count(*) FROM curves") == [(0,)]


def test_every_series_of_the_monitors_csv_files():
    expected = {
        name.split("-")[3] + name[name.index("|") :]: figures
        for name, figures in EXPECTED["msprobe-csv"]["series"].items()
    }
    name = """'rank' || rank || '|' || metric || '/' || vpp_stage || ':' || target
              || iif(metric GLOB 'actv*', ':' || micro_step, '')"""
    values = " UNION ALL ".join(
        f"SELECT {name} || '/{each}' AS name, step, {each} AS value, {each} ISNULL AS is_nan"
        " FROM trends"
        for each in ("norm", "min", "max", "mean", "nans")
    )
    assert_figures(loaded(CURVES / "msprobe-csv"), f"({values})", expected)
