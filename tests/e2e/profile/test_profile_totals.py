"""The totals of profiles: exact, and kept up at the cost of what is added."""

import collections
import random
import statistics

import pytest
from profile_builders import (
    OP_SUMMARY,
    at,
    gpu,
    span,
    step,
    write_csv,
    write_kineto,
    write_msprof,
)
from support import instructions, load, loaded, rows

STEP_NS = 10**12
OP_STATS = "SELECT * FROM op_stats ORDER BY rank, op_type"
API_STATS = "SELECT * FROM api_stats ORDER BY rank, level, name"


def write_step(run, rank, number, names=range(3)):
    """Returns the durations of each name, which is that of a kernel and of an API call."""
    rng = random.Random(f"{rank} {number}")
    durations = {f"f{name}": [rng.randrange(1, 9000) for _ in range(2)] for name in names}
    start = number * STEP_NS
    events = [step(number, start, STEP_NS - 1)]
    for name, own in durations.items():
        events += [gpu(name, start, dur) for dur in own]
        events += [span(name, start, dur, "cuda_runtime") for dur in own]
    write_kineto(run / f"{number}" / f"rank{rank}.pt.trace.json", events, rank)
    return durations


def summary(durations):
    return len(durations), sum(durations), min(durations), max(durations)


def test_many_types_in_interleaved_steps_are_each_added_up_once(run):
    rng = random.Random(1)
    events = [step(number, number * STEP_NS, STEP_NS - 1) for number in range(2)]
    durations = collections.defaultdict(list)
    for _ in range(40_000):
        number, name, dur = rng.randrange(2), f"f{rng.randrange(6000)}", rng.randrange(9000)
        events.append(span(name, number * STEP_NS, dur, "cuda_runtime"))
        durations[number, name].append(dur)
    db = loaded(write_kineto(run / "trace.json", events))
    assert rows(
        db,
        "SELECT step, name, count, total_ns, min_ns, max_ns FROM event_totals"
        " JOIN event_types USING (type_id) WHERE kind = 'api' ORDER BY 1, 2",
    ) == [(*key, *summary(own)) for key, own in sorted(durations.items())]


def test_the_variance_of_long_and_nearly_equal_calls_is_exact(run):
    durations = [9 * 10**6 + 1, 9 * 10**6 + 2, 9 * 10**6 + 4, 9 * 10**6 + 5]
    for base in (0, 10**12):
        events = [span("sync", 0, base + dur, "cuda_runtime") for dur in durations]
        db = loaded(write_kineto(run / "trace.json", events))
        assert rows(db, "SELECT variance_ns2 FROM api_stats") == [(2.5,)]


def test_steps_that_are_added_or_replaced_one_by_one_give_the_totals_of_all(run, db):
    written = {}
    for number, ranks in [(0, [0, 1]), (1, [1, 2]), (2, [0, 1, 2]), (1, [1]), (3, [3])]:
        for rank in ranks:
            names = range(len(written) % 3, 3 + len(written))
            written[rank, number] = write_step(run, rank, number, names)
        load(db, run)

        durations = collections.defaultdict(list)
        for (rank, _), by_name in written.items():
            for name, own in by_name.items():
                durations[rank, name] += own
        expected = sorted(durations.items())
        assert rows(db, OP_STATS) == [
            (*key, *summary(own), statistics.fmean(own)) for key, own in expected
        ]
        assert rows(db, API_STATS) == [
            (rank, "cuda_runtime", name, *summary(own), statistics.fmean(own), variance)
            for (rank, name), own in expected
            for variance in [pytest.approx(statistics.pvariance(own), rel=1e-13)]
        ]


def instructions_to_add_a_step(run, steps):
    for number in range(steps):
        write_step(run, 0, number, range(200))
    db = loaded(run)
    write_step(run, 0, steps, range(200))
    return instructions(db, lambda: load(db, run / f"{steps}"))


def test_a_further_step_costs_no_more_after_many(run):
    after_few = instructions_to_add_a_step(run / "few", 2)
    assert 0 < instructions_to_add_a_step(run / "many", 40) < 1.2 * after_few


def test_a_task_that_is_named_by_its_type_counts_once_as_the_kernel_of_its_row(run):
    output = write_msprof(run)
    write_csv(
        output / "task_time_20250101120000.csv",
        "Device_id,kernel_name,kernel_type,stream_id,task_id,task_time(us),task_start(us)",
        (0, "KERNEL_AICPU", "KERNEL_AICPU", 2, 9, "0.1", at(200)),
    )
    write_csv(
        output / "op_summary_20250101120000.csv",
        f"{OP_SUMMARY},Stream ID,Task ID",
        (0, "Sort1", "Sort", "AI_CPU", at(200), "0.1", 2, 9),
    )
    assert rows(loaded(run), "SELECT kind, name FROM events") == [("kernel", "Sort1")]
