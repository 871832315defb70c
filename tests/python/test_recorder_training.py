"""The recorder in real training on two gloo ranks, which recorder_job.py runs once for all."""

import csv

import pytest
import torch
import trenddb
from recorder_support import loaded_cleanly, run_job
from support import ROOT, column, rows, value

FAULT = (1, 9, "layers.1.up.weight")  # the rank, step and weight that recorder_job.py spoils
PARAMETERS = 15
SCALED = ["scaled", "scaled-told", "scaled-fused"]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return run_job("recorder_job.py", tmp_path_factory.mktemp("runs"))


def alarms(db, **options):
    findings = [each for each in db.diagnose(**options) if each["severity"] != "info"]
    return [(each["kind"], each["rank"], each["step"], each["subject"]) for each in findings]


def norms(db, metric, condition="true"):
    query = f"SELECT rank, step, target, norm FROM trends WHERE metric = ? AND {condition}"
    return {tuple(key): norm for *key, norm in rows(db, query, metric)}


def test_a_planted_nan_is_the_only_alarm(runs):
    assert alarms(loaded_cleanly(runs / "nan")) == [("nonfinite", *FAULT)]


def test_a_corrupted_replica_is_the_only_alarm(runs):
    assert alarms(loaded_cleanly(runs / "replica")) == [("replicas_differ", *FAULT)]


@pytest.mark.parametrize("run", ["healthy", "sharded", "sharded-flat", *SCALED])
def test_a_healthy_run_has_no_warning(runs, run):
    assert alarms(loaded_cleanly(runs / run)) == []


@pytest.mark.parametrize(
    ("run", "unrecorded"),
    [
        ("healthy", "unrecorded"),
        ("scaled", "scaled-unrecorded"),
        ("scaled-told", "scaled-unrecorded"),
        ("sharded", "sharded-unrecorded"),
    ],
)
@pytest.mark.parametrize("rank", [0, 1])
def test_recording_changes_no_bit_of_the_losses_or_weights(runs, run, unrecorded, rank):
    results = [torch.load(runs / f"{name}-{rank}.pt") for name in (run, unrecorded)]
    torch.testing.assert_close(*results, rtol=0, atol=0)


def test_the_loss_of_a_step_is_the_mean_of_its_micro_batches(runs):
    losses = torch.load(runs / "healthy-1.pt")["losses"].double().view(-1, 2).mean(1)
    query = "SELECT value FROM curves WHERE rank = 1 AND quantity = 'loss' ORDER BY step"
    assert column(loaded_cleanly(runs / "healthy"), query) == losses.tolist()


def test_the_statistics_equal_msprobes(runs):
    statistics = ["norm", "min", "max", "mean", "nans", "zeros"]
    expected = {}
    for path in (ROOT / "tests/data/msprobe-monitor").glob("*/*.csv"):
        metric = path.name.rpartition("_")[0]
        for row in csv.DictReader(path.read_text().splitlines()):
            key = (metric, row["name"], int(row["step"]), int(row.get("micro_step", 0)))
            numbers = [pytest.approx(float(row[name]), rel=1e-9, abs=1e-16) for name in statistics]
            if not (metric == "actv_grad" and row["name"].endswith(".input")):
                expected[key] = [row["shape"].replace(" ", ""), row["dtype"], *numbers]
    query = f"""SELECT metric, target, step, micro_step, shape, dtype, {", ".join(statistics)}
                FROM trends WHERE rank = 1 AND metric <> 'curve'"""
    found = {row[:4]: list(row[4:]) for row in rows(loaded_cleanly(runs / "beside-msprobe"), query)}
    assert len({key[0] for key in found}) == 8
    assert found == expected


def test_ranks_differ_before_the_reduction_and_agree_after_it(runs):
    """The job's gradients are views of DDP's buckets, which are reduced in place."""
    db = loaded_cleanly(runs / "healthy")
    query = """SELECT DISTINCT count(DISTINCT norm) FROM trends WHERE metric = ?
               GROUP BY step, target"""
    assert column(db, query, "grad_unreduced") == [2]
    assert column(db, query, "grad_reduced") == [1]


@pytest.mark.parametrize("run", SCALED)
def test_a_skipped_step_keeps_its_number_and_shows_its_overflow(runs, run):
    db = loaded_cleanly(runs / run)
    weights = norms(db, "param_updated", "rank = 0 AND target = 'head.weight'")
    origins = norms(db, "param_origin", "rank = 0 AND target = 'head.weight'")
    assert sorted(step for _, step, _ in weights) == list(range(24))
    skipped = sorted(key[1] for key in weights if weights[key] == origins[key])
    assert len(skipped) >= 3
    query = """SELECT DISTINCT step FROM trends WHERE metric = ? AND (has_inf OR has_nan)
               ORDER BY step"""
    assert column(db, query, "grad_unreduced") == skipped
    assert column(db, query, "grad_reduced") == skipped
    assert "loss_scaler" in [finding["kind"] for finding in db.diagnose()]


@pytest.mark.parametrize("run", SCALED)
def test_a_record_that_ends_in_a_skipped_step_has_no_warning(runs, run):
    db = trenddb.connect(":memory:")
    last = value(loaded_cleanly(runs / run), "SELECT max(step) FROM trends WHERE has_inf")
    db.load(runs / run, steps=f"0-{last}")
    assert alarms(db) == []


def test_a_scaler_that_is_given_is_taken_out_of_the_gradients(runs):
    scaled, told = loaded_cleanly(runs / "scaled"), loaded_cleanly(runs / "scaled-told")
    scales = dict(rows(told, "SELECT step, value FROM curves WHERE quantity = 'loss_scale'"))
    assert scales[0] == 2**19 and len(set(scales.values())) > 1
    with_scale = norms(scaled, "grad_unreduced", "NOT has_nan")
    expected = {key: norm / scales[key[1]] for key, norm in with_scale.items()}
    assert norms(told, "grad_unreduced", "NOT has_nan") == expected
    assert norms(told, "grad_reduced") == norms(scaled, "grad_reduced")


def test_a_fused_optimizers_gradients_are_without_the_scale(runs):
    """Adam's first moment, after its first step, is a tenth of the true gradient."""
    db = loaded_cleanly(runs / "scaled-fused")
    second = value(db, "SELECT min(step) FROM trends WHERE metric = 'exp_avg' AND norm > 0")
    moments = norms(db, "exp_avg", f"step = {second}").values()
    gradients = norms(db, "grad_reduced", f"step = {second - 1}").values()
    assert len(gradients) == 2 * PARAMETERS
    assert sorted(gradients) == pytest.approx(sorted(10 * norm for norm in moments), rel=1e-5)


@pytest.mark.parametrize("run", ["sharded", "sharded-flat"])
def test_each_rank_of_fsdp_records_its_own_shards(runs, run):
    db = loaded_cleanly(runs / run)
    expected = {
        (rank, 15, name): pytest.approx(shard.double().norm().item(), rel=1e-14)
        for rank in (0, 1)
        for name, shard in torch.load(runs / f"{run}-{rank}.pt")["weights"].items()
        if shard.numel() > 0
    }
    assert norms(db, "param_updated", "step = 15") == expected
    assert norms(db, "grad_reduced", "step = 15").keys() == expected.keys()
    assert norms(db, "grad_unreduced") == {}


def test_a_killed_job_leaves_every_finished_step(runs):
    db = loaded_cleanly(runs / "killed")
    finished = list(range(FAULT[1]))
    for table in ("trends WHERE metric = 'param_updated'", "trends", "curves", "marks"):
        assert column(db, f"SELECT DISTINCT step FROM {table} ORDER BY step") == finished
