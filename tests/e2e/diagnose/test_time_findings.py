"""The findings on one rank's time, on constructed traces and on the real ones."""

import json
import re

import pytest
from profile_builders import gpu, launch, npu, op, span, step, write_ascend, write_kineto
from support import REFERENCE, loaded, needs_reference, rows

LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
MS = 1_000_000


def diagnose(path):
    """Each finding's severity and kind, and the milliseconds that it says could be saved."""
    db = loaded(path)
    found = []
    for severity, kind, message, query in rows(
        db, "SELECT severity, kind, message, query FROM trend_diagnose()"
    ):
        assert rows(db, query), query
        saving = re.search(r"could save up to ([\d.]+) ms", message)
        found.append((severity, kind, saving and float(saving[1])))
    return found


def fetching_steps(fetch, kernel=None):
    """Five steps of 10 ms that begin with a fetch. A kernel is launched right after it."""
    events = []
    for n in range(5):
        start = n * 10 * MS
        events += [step(n, start, 10 * MS), span(LOADER, start, fetch, "user_annotation")]
        events.append(op("aten::mm", start + fetch, 100))
        if kernel:
            events += [launch(start + fetch, n + 1), gpu("gemm", start + fetch, kernel, n + 1)]
    return events


@pytest.mark.parametrize(
    ("fetch", "kernel", "expected"),
    [
        (4 * MS, 6 * MS, [("warning", "slow_loader", 16)]),
        (4 * MS, 10 * MS, []),  # the device has work all the while
        (4 * MS, None, [("warning", "slow_loader", 20)]),
        (3 * MS // 2, None, [("info", "slow_loader", 7.5)]),
        (MS // 2, None, []),
    ],
)
def test_a_slow_loader_is_one_finding_with_or_without_a_device(run, fetch, kernel, expected):
    assert diagnose(write_kineto(run / "t.json", fetching_steps(fetch, kernel))) == expected


def dispatched(count, dur, period):
    """Kernels that each start as they are launched."""
    events = [step(0, 0, count * period)]
    for n in range(count):
        events += [op("aten::add", n * period, 100), launch(n * period, n + 1)]
        events.append(gpu("add", n * period, dur, n + 1))
    return events


@pytest.mark.parametrize(
    ("count", "dur", "period", "expected"),
    [
        (11, MS, MS + 1000, []),
        (11, 4 * MS, 5 * MS, [("info", "idle", 10)]),
        (11, MS, 5 * MS, [("warning", "host_bound", 40)]),
        (201, 9000, 10_000, [("info", "tiny_kernels", 0.2)]),
        (21, 9000, 10_000, []),
    ],
)
def test_slow_dispatch_by_its_share(run, count, dur, period, expected):
    assert diagnose(write_kineto(run / "t.json", dispatched(count, dur, period))) == expected


def test_a_host_that_waits_for_its_device_does_not_starve_it(run):
    events = [step(0, 0, 100 * MS), span("cudaDeviceSynchronize", 1000, 91 * MS, "cuda_runtime")]
    for n in range(10):
        events += [launch(20 * n, n + 1), gpu("gemm", 1000 + n * 10 * MS, MS, n + 1)]
    assert diagnose(write_kineto(run / "t.json", events)) == []


def test_the_gaps_between_steps_count(run):
    events = []
    for n in range(4):
        start = n * 10 * MS
        events += [step(n, start, 10 * MS), launch(start, n + 1), gpu("gemm", start, MS, n + 1)]
    assert diagnose(write_kineto(run / "t.json", events)) == [("warning", "host_bound", 27)]


def test_the_work_of_a_step_that_overlaps_is_not_idleness(run):
    """The device takes the kernels of two steps in turn, without a gap."""
    events = [step(0, 0, 1000), step(1, 1000, 1000)]
    for n in range(8):
        events += [launch(n % 2 * 1000 + 20 * n, n + 1), gpu("gemm", (n + 1) * MS, MS, n + 1)]
    assert diagnose(write_kineto(run / "t.json", events)) == []


def test_synchronisations_within_a_step(run):
    events = dispatched(11, 4 * MS, 5 * MS)
    for n in range(10):
        events.append(span("cudaStreamSynchronize", n * 5 * MS + 200, 4 * MS, "cuda_runtime"))
    assert diagnose(write_kineto(run / "t.json", events)) == [("info", "synchronisation", 10)]


@pytest.mark.parametrize(
    ("core", "expected"), [("AI_CPU", [("info", "ai_cpu", 2)]), ("AI_CORE", [])]
)
def test_operators_that_fell_back_to_the_ai_cpu(run, core, expected):
    write_ascend(run, [npu("MatMul", 0, 8 * MS), npu("Sort", 8 * MS, 2 * MS, core)])
    assert diagnose(run) == expected


@needs_reference
@pytest.mark.parametrize(("case", "findings"), [("slow-loader-a", 1), ("workers-a", 0)])
def test_real_loaders(case, findings):
    folder = REFERENCE / "timing" / "dataloader" / case
    truth = json.loads((folder / "truth.json").read_text())
    db = loaded(next(folder.glob("*.gz")))
    ((loader_ns, share),) = rows(db, "SELECT loader_ns, share FROM trend_loader_time()")
    assert loader_ns == truth["dataloader_us"] * 1000
    assert share == pytest.approx(truth["dataloader_us"] / truth["steps_us"])
    warnings = rows(db, "SELECT kind FROM trend_diagnose() WHERE severity <> 'info'")
    assert warnings == [("slow_loader",)] * findings
