"""What a report tells of profiles."""

import pytest
from profile_builders import (
    collective,
    gpu,
    group,
    launch,
    span,
    step,
    task,
    write_ascend,
    write_kineto,
)
from report_page import write_wide_profile
from support import REFERENCE, ROOT, loaded, needs_reference, rows

EXAMPLES = ROOT / "tests/data/examples"
PARTS = ["computing_ms", "communication_ms", "idle_ms", "before_ms", "after_ms"]


@pytest.fixture
def overlapped(run):
    """A step of 1 ms. Kernels run from 0.2 to 0.4 and 0.7 to 0.8, a collective from 0.3 to 0.55."""
    events = [
        step(0, 0, 1_000_000),
        launch(100, 1),
        gpu("gemm", 200_000, 200_000, 1),
        gpu("gemm", 250_000, 50_000, stream=2),
        gpu("ncclKernel_AllReduce_RING_LL", 300_000, 250_000, stream=1),
        gpu("gelu", 700_000, 100_000),
    ]
    return loaded(write_kineto(run / "trace.json", events, 0))


def test_the_parts_of_a_step_add_up_to_it_and_mean_the_same_everywhere(overlapped, report):
    profile = report(overlapped)["profile"]
    assert [profile["step_time"][0][part] for part in PARTS] == [0.3, 0.15, 0.15, 0.2, 0.2]
    assert [profile["time_map"][0][part] for part in PARTS[:3]] == [0.3, 0.15, 0.15]
    totals = [sum(profile["strips"].column(part)) for part in PARTS[:2]]
    assert totals == pytest.approx([0.3, 0.15], rel=1e-4)


def test_a_strip_has_the_work_and_the_gaps_in_their_places(overlapped, report):
    profile = report(overlapped)["profile"]
    width = profile["strips"][0]["slice_ms"]
    waiting = [row["slice"] * width for row in profile["strips"] if row["communication_ms"]]
    assert (waiting[0], waiting[-1]) == pytest.approx((0.4, 0.55), abs=width)
    assert [(gap["at_ms"], gap["idle_ms"]) for gap in profile["gaps"]] == [(0.55, 0.15)]


@needs_reference
def test_nothing_is_omitted_of_a_real_step(report):
    db = loaded(REFERENCE / "profile/ascend-db")
    lengths = rows(db, "SELECT dur_ns / 1e6 FROM events WHERE kind = 'step' ORDER BY rank")
    shown = [sum(row[part] for part in PARTS) for row in report(db)["profile"]["step_time"]]
    assert shown == pytest.approx([length for (length,) in lengths], rel=1e-4)


def test_a_job_on_a_cpu_shows_its_time_in_collectives(run, report):
    for rank, start in enumerate([100_000, 800_000]):
        reduce = span("gloo:all_reduce", start, 900_000 - start, "user_annotation")
        write_kineto(run / f"{rank}.json", [step(0, 0, 1_000_000), reduce], rank)
    profile = report(loaded(run))["profile"]
    assert profile["step_time"].column("communication_ms") == [0.8, 0.1]
    assert profile["step_time"].column("idle_ms") == [0.2, 0.9]
    assert set(profile["strips"].column("rank")) == {0, 1}


def test_the_gaps_have_their_causes_and_the_flame_its_modules(report):
    profile = report(loaded(EXAMPLES / "idle-device"))["profile"]
    assert profile["gaps"].column("cause")[:2] == ["data loader", "synchronisation"]
    on_device = {
        (row["module_path"], row["is_backward"]): row["device_ms"]
        for row in profile["flame"]
        if row["device_ms"]
    }
    assert (on_device["MLP_0/Linear_0", 0], on_device["MLP_0/Linear_0", 1]) == (1, 2)
    assert sum(on_device.values()) == pytest.approx(profile["step_time"][0]["computing_ms"])


def test_the_blocks_at_the_peak_add_up_to_it(report):
    db = loaded(EXAMPLES / "cpu-steps/wide.pt.trace.json.gz")
    ((peak,),) = rows(db, "SELECT max(allocated_bytes) / 1e6 FROM memory_samples")
    blocks = report(db)["profile"]["memory_peak"]
    assert sum(blocks.column("megabytes")) == pytest.approx(peak, rel=1e-4)


def test_a_straggler_among_many_ranks_is_in_every_figure(run, report):
    profile = report(loaded(write_wide_profile(run, 128, slow_rank=77)))["profile"]
    assert len(profile["step_time"]) == 64
    assert [row["rank"] for row in profile["step_time"] if row["computing_ms"] > 0.3] == [77]
    waited_for = [row for row in profile["time_map"] if row["communication_ms"] < 0.5]
    assert [(row["first_rank"], row["communication_ms"]) for row in waited_for] == [(76, 0.1)] * 3
    assert set(profile["strips"].column("rank")) == {*range(0, 128, 8), 77}
    (slow,) = [row for row in profile["kernels_by_rank"] if row["ratio"] > 1]
    assert (slow["first"], slow["last"], slow["ratio"]) == (76, 77, pytest.approx(7 / 3, 1e-4))


def test_the_matrix_has_each_link_with_its_rate(run, report):
    tasks = [task("Memcpy", 0, 500, 4000, (0, 1)), task("Memcpy", 500, 100, 2000, (0, 2))]
    write_ascend(run, [*tasks, collective("hcom_allReduce__1_0_1", 0, 1000), *group("world")])
    links = report(loaded(run))["profile"]["links"]
    shown = [(row["first_rank"], row["first"], row["megabytes"], row["gb_per_s"]) for row in links]
    assert shown == [(0, 1, 0.004, 8), (0, 2, 0.002, 20)]
