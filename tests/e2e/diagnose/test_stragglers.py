"""What holds a job up: small jobs whose answers are worked out by hand, and real ones."""

import json

import pytest
from pipeline_run import Fault, Job, Simulation
from profile_builders import gpu, op, span, step, write_kineto
from support import REFERENCE, load, loaded, needs_reference, rows

MS = 1_000_000
CAUSES = "SELECT pattern, rank, cause, activity, delay_ns FROM trend_stragglers()"
ALARMS = "SELECT kind, rank, subject FROM trend_diagnose() WHERE severity <> 'info'"


def write_job(run, prelude, ranks=4, steps=4, on_device=True):
    """In each step a rank does prelude(rank, step, start), works 10 ms and all-reduces in 1 ms.

    The prelude returns its duration and its events.
    """
    events, now = [[] for _ in range(ranks)], 0
    for number in range(steps):
        preludes = [prelude(rank, number, now) for rank in range(ranks)]
        end = now + max(ns for ns, _ in preludes) + 11 * MS
        for rank, (ns, own) in enumerate(preludes):
            came = now + ns + 10 * MS
            events[rank] += [step(number, now, end - now), *own]
            if on_device:
                events[rank].append(gpu("gemm", now + ns, 10 * MS))
                events[rank].append(gpu("ncclKernel_AllReduce", came, end - came, stream=1))
            else:
                events[rank].append(op("aten::mm", now + ns, 10 * MS))
                events[rank].append(span("gloo:all_reduce", came, end - came, "user_annotation"))
        now = end
    for rank in range(ranks):
        write_kineto(run / f"{rank}.json", events[rank], rank)
    return run


@pytest.mark.parametrize("on_device", [True, False])
@pytest.mark.parametrize(
    ("name", "activity"),
    [
        ("enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", "data loader"),
        ("Python GC", "garbage collection"),
        ("cudaDeviceSynchronize", "synchronisation"),
        ("write_log", "write_log"),
        (None, None),
    ],
)
def test_late_rank_is_told_with_what_it_did(run, on_device, name, activity):
    def prelude(rank, _, start):
        ns = 6 * MS if rank == 2 else MS
        outer = span("train_step", start, ns + 10 * MS, "user_annotation")
        return ns, [outer, span(name, start, ns, "user_annotation")] if name else []

    db = loaded(write_job(run, prelude, on_device=on_device))
    assert rows(db, CAUSES) == [("worker", 2, "host", activity, 4 * 5 * MS)]
    assert rows(db, "SELECT score FROM trend_stragglers()") == [(pytest.approx(5 / 17),)]
    assert rows(db, ALARMS) == [("slow_rank", 2, "host")]


def test_kernel_that_explains_little_is_not_blamed(run):
    def prelude(rank, _, start):
        kernels = [gpu(f"k{'x' * n}", start + n * MS, MS) for n in range(6)]
        return (6 * MS, kernels) if rank == 0 else (0, [])

    assert rows(loaded(write_job(run, prelude)), CAUSES) == [
        ("worker", 0, "compute", None, 24 * MS)
    ]


def test_pause_is_told_from_a_slow_worker(run):
    db = loaded(write_job(run, lambda *at: (30 * MS * (at[:2] == (3, 2)), []), steps=6))
    assert rows(db, CAUSES) == [("pause", 3, "host", None, 30 * MS)]
    ((at, evidence),) = rows(db, "SELECT step, evidence FROM trend_slow_ranks()")
    assert at == 2
    assert "idle for 30.000 ms in 1 of 6 steps" in evidence


def test_ranks_of_one_slow_machine_are_one_finding(run):
    def prelude(rank, _, start):
        return (5 * MS, [gpu("gemm", start, 5 * MS)]) if rank >= 4 else (0, [])

    db = loaded(write_job(run, prelude, ranks=8))
    assert rows(db, CAUSES) == [("worker", rank, "compute", "gemm", 5 * MS) for rank in range(4, 8)]
    ((message,),) = rows(db, "SELECT message FROM trend_diagnose()")
    assert "ranks 4, 5, 6, 7 costs the job 31.3% of its time, 20.000 ms" in message


def test_wait_that_was_not_recorded_is_no_fault(db, run):
    """Ranks 1 and 2 lack the record of a collective in which they waited for rank 0."""
    for rank in range(5):
        events = []
        for number, start in enumerate(range(0, 4 * 32 * MS, 32 * MS)):
            came = (30, 29, 29, 10, 10)[rank] * MS
            events += [step(number, start, 32 * MS), gpu("gemm", start, (10 if rank else 30) * MS)]
            events.append(gpu("ncclKernel_AllReduce", start + came, 32 * MS - came, stream=1))
        write_kineto(run / f"{rank}.json", events, rank)
    load(db, run)
    assert rows(db, CAUSES) == [("worker", 0, "compute", "gemm", 4 * 20 * MS)]


def test_collectives_in_opposite_orders_do_not_stall_the_replay(db, run):
    for rank, names in enumerate([("Broadcast", "AllReduce"), ("AllReduce", "Broadcast")]):
        calls = [gpu(f"ncclKernel_{name}", n * MS, MS) for n, name in enumerate(names)]
        write_kineto(run / f"{rank}.json", [step(0, 0, 2 * MS), *calls], rank)
    load(db, run)
    assert rows(db, CAUSES) == []


def test_stages_are_found_though_a_rank_is_missing(run):
    Simulation(Job(stages=4, replicas=4), Fault("worker", 9, 2)).write(run)
    (run / "rank5.json").unlink()
    query = "SELECT pattern, rank, stage FROM trend_stragglers() WHERE score > 0.02"
    assert rows(loaded(run), query) == [("worker", 9, 2)]


def upstream_saving(case):
    truth = json.loads((case / "truth.json").read_text())
    return 1 - 1 / truth["upstream_over_all_steps"]["blocking_slowdown"]


@needs_reference
@pytest.mark.parametrize(
    ("name", "alarms"),
    [
        ("one-worker", [("slow_rank", 0, "compute")]),
        ("heavy-last-stage", [("slow_rank", 6, "stage")]),
        # Upstream also finds its second stage slower than its first.
        ("sequence-lengths", [("uneven_work", None, "compute"), ("slow_rank", 32, "stage")]),
    ],
)
def test_real_pipeline_has_the_published_cause_and_cost(name, alarms):
    case = REFERENCE / "timing/pipeline" / f"{name}-b"
    db = loaded(case / "traces")
    assert rows(db, ALARMS) == alarms
    saved = pytest.approx(upstream_saving(case), rel=0.15)
    assert rows(db, "SELECT total(score) FROM trend_stragglers()") == [(saved,)]
