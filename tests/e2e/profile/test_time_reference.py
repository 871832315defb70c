"""trend_calls and trend_idle against the answers of torch.profiler, TraceLens, HTA and
msprof-analyze. docs/time.md says where the definitions differ."""

import collections
import json

import pytest
from profile_builders import read_csv, scaled
from support import REFERENCE, loaded, needs_reference, rows, value

pytestmark = needs_reference
TIMING = REFERENCE / "timing"
GPU = TIMING / "gpu-analysis"


@pytest.mark.parametrize("cycle", [0, 1])
def test_self_times_are_torchs(cycle):
    case = TIMING / "single-process" / "train-a"
    db = loaded(sorted((case / "traces").iterdir())[cycle])
    averages = json.loads((case / "expected" / f"cycle{cycle}.key_averages.json").read_text())
    sql = """SELECT iif(kind = 'step', 'ProfilerStep*', name), sum(self_ns)
             FROM trend_calls() GROUP BY 1"""
    assert dict(rows(db, sql)) == {
        row["name"]: round(row["self_cpu_time_total_us"] * 1000) for row in averages
    }


def test_each_linear_module_has_two_products_backward_for_one_forward():
    """Those are the gradients of its input and of its weight."""
    db = loaded(min((TIMING / "single-process" / "train-a" / "traces").iterdir()))
    counts = rows(
        db,
        """SELECT sum(name = 'aten::addmm'), sum(name = 'aten::mm' AND is_backward)
           FROM trend_calls() WHERE module GLOB 'Linear_*' GROUP BY module_path""",
    )
    assert (
        counts
        == [(2, 4)]
        * value(db, "SELECT count(*) FROM event_types WHERE name GLOB 'nn.Module: Linear_*'")
        != []
    )


@pytest.mark.parametrize("case", ["bert-h100-a", "qwen-h100-a", "custom-allreduce-a"])
def test_kernel_time_by_operator_is_tracelens(case):
    db = loaded(GPU / case / "trace.json.gz")
    ours = dict(rows(db, "SELECT name, sum(self_device_ns) / 1e3 FROM trend_calls() GROUP BY name"))
    theirs = read_csv(GPU / case / "tracelens" / "ops_summary.csv")
    assert len(theirs) > 5
    for row in theirs:
        expected = float(row["total_direct_kernel_time_sum"])
        assert ours[row["name"]] == pytest.approx(expected, rel=0.002), row["name"]


def test_idle_time_is_tracelens():
    timeline = read_csv(GPU / "bert-h100-a" / "tracelens" / "gpu_timeline.csv")
    (expected,) = [float(row["time ms"]) for row in timeline if row["type"] == "idle_time"]
    db = loaded(GPU / "bert-h100-a" / "trace.json.gz")
    assert value(db, "SELECT sum(dur_ns) / 1e6 FROM trend_idle()") == pytest.approx(expected, 1e-5)


def hta_time(case, column):
    return scaled(read_csv(GPU / case / "hta" / "temporal_breakdown.csv")[0][f"{column}(us)"])


def test_idle_time_is_htas_without_the_work_that_has_no_launch():
    db = loaded(GPU / "overlapping-steps-a" / "trace.json.gz")
    db.execute("DELETE FROM profile_events WHERE step = -1")
    assert rows(db, "SELECT sum(dur_ns), sum(dur_ns + busy_ns) FROM trend_idle()") == [
        (
            hta_time("overlapping-steps-a", "idle_time"),
            hta_time("overlapping-steps-a", "kernel_time"),
        )
    ]


def test_idle_time_is_htas_if_synchronisations_count_as_work():
    db = loaded(GPU / "alexnet-a" / "trace.json.gz")
    db.execute(
        """INSERT INTO task_details (id, device)
           SELECT id, 0 FROM events WHERE category = 'cuda_sync'"""
    )
    assert value(db, "SELECT sum(dur_ns) FROM trend_idle()") == hta_time("alexnet-a", "idle_time")


def test_idle_time_of_a_single_stream_is_htas():
    streams = read_csv(GPU / "event-sync-a" / "hta" / "idle_time_breakdown.csv")
    db = loaded(GPU / "event-sync-a" / "trace.json.gz")
    assert rows(db, "SELECT cause, sum(dur_ns) FROM trend_idle() GROUP BY cause") == [
        ("slow dispatch", scaled(streams[0]["idle_time"]))
    ]


def test_gaps_are_those_of_msprof_analyze():
    """Its gaps take in copies, and it then gives the longest time without one."""
    case = TIMING / "ascend-recipes" / "level2-a"
    gaps = collections.defaultdict(list)
    for rank, *gap in rows(
        loaded(case / "input"), "SELECT rank, start_ns, dur_ns FROM trend_idle()"
    ):
        gaps[rank].append(gap)
    theirs = read_csv(case / "expected" / "FreeAnalysis.csv")
    assert len(theirs) == 20
    for row in theirs:
        start, end = scaled(row["startTime(us)"]), scaled(row["endTime(us)"])
        within = [dur for at, dur in gaps[int(row["rankId"])] if start <= at < end]
        if "MEMCPY" in row["reason"]:
            assert max(within) == scaled(row["reason"].split()[-2])
        else:
            assert within == [end - start]
