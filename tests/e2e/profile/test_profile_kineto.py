"""What Kineto writes on other back ends and in unusual runs, and what is derived from its args."""

import json
import sqlite3

import pytest
from builders import compress, write
from profile_builders import (
    PYTHON,
    event,
    gpu,
    launch,
    op,
    span,
    step,
    timed,
    training,
    write_kineto,
)
from support import column, load, load_error, loaded, only_warning, rows, trenddb, value

LINKS = "SELECT step, launched_by FROM kernels ORDER BY start_ns"
PLACES = "SELECT rank, step FROM kernels ORDER BY 1, 2"
SECOND = 10**9


@pytest.fixture
def trace(db, run):
    return lambda *events: load(db, write_kineto(run / "trace.json", events))


@pytest.mark.parametrize(
    "category",
    ["xpu_runtime", "xpu_driver", "mtia_runtime", "privateuse1_runtime", "privateuse1_driver"],
)
def test_launches_of_other_back_ends(db, trace, category):
    trace(step(1, 0, 100), op("mm", 10, 30), launch(20, 5, cat=category), gpu("k", 500, 5, 5))
    assert rows(db, LINKS) == [(1, "mm")]


def test_what_an_mtia_does_has_one_category(db, trace):
    names = ["fc-dtype_Float", "dma_request", "event_wait", "event_record"]
    trace(*(gpu(name, 10 * n, 5, n + 1, "mtia_ccp_events") for n, name in enumerate(names)))
    assert column(db, "SELECT kind FROM events ORDER BY id") == ["kernel", "copy", "other", "other"]


def test_device_work_of_an_unknown_category_is_not_passed_over_in_silence(db, trace):
    trace(launch(0, 1), gpu("k", 100, 5, 1, "new_chip_events"))
    assert only_warning(db)["kind"] == "no_kernels"


def test_a_launch_belongs_to_the_operator_in_which_it_began(db, trace):
    trace(op("linear", 0, 100), op("addmm", 10, 15), launch(20, 1), gpu("k", 500, 5, 1))
    assert rows(db, LINKS) == [(-1, "addmm")]


def two_steps():
    """The device runs a whole step behind the host: step 1 at 2000-2400, step 2 at 3000-3400."""
    events = [step(1, 0, 1000), step(2, 1000, 1000)]
    for link, (called, begun) in enumerate([(10, 2000), (50, 2400), (1010, 3000), (1050, 3400)], 1):
        events += [launch(called, link), gpu("gemm", begun, 10, link)]
    return events


@pytest.mark.parametrize("link", [0, None, 99], ids=["zero", "none", "of no launch"])
def test_a_kernel_without_a_launch_has_the_step_of_those_around_it(db, trace, link):
    lost = [gpu("lost", 2200, 10, link), gpu("lost", 3200, 10, link)]
    assert trace(*two_steps(), launch(20, 0), *lost)["warnings"] == []
    assert column(db, "SELECT step FROM kernels WHERE name = 'lost' ORDER BY id") == [1, 2]


def test_without_neighbours_its_step_is_that_of_the_device_with_a_warning(db, trace):
    trace(
        *two_steps(),
        gpu("lost", 2500, 10, 0),
        *(gpu("lost", t, 10, 0, stream=9) for t in (2200, 3500)),
    )
    assert column(db, "SELECT step FROM kernels WHERE name = 'lost' ORDER BY id") == [1, 1, 2]
    assert only_warning(db)["count"] == 3


def test_a_kernel_launched_before_the_recording_has_no_step(db, trace):
    early = [gpu("early", 500, 10, 98), gpu("early", 2200, 10, 99, stream=9)]
    assert trace(*two_steps(), *early)["warnings"] == []
    assert column(db, "SELECT step FROM kernels WHERE name = 'early'") == [-1, -1]


@pytest.mark.parametrize(
    "dur",
    ["7512372036852975.808", "9221661036854775807", "-9223372036854775808", "1711000000000000"],
)
def test_an_overflowed_duration_is_unknown(db, run, dur):
    text = json.dumps([op("done", 0, 5), op("running", 10, 7777)]).replace("7.777", dur)
    load(db, write(run / "trace.json", text))
    assert timed(db, "events") == [("done", 0, 5), ("running", 10, None)]
    assert only_warning(db)["kind"] == "unfinished"


def rank_events(name, pid=str):
    events = [op(name, 10, 30), launch(20, 1), gpu(f"{name}_kernel", 100, 5, 1)]
    return [item | {"pid": pid(item["pid"])} for item in events]


def labelled():
    return rank_events("mm", "[TP00] {}".format) + rank_events("silu", "[TP01] {}".format)


@pytest.mark.parametrize("name", ["merged-17.5.trace.json", "merged_trace.json"])
def test_a_merged_trace_beside_those_of_its_ranks_is_left_out(db, run, name):
    for rank, operator in enumerate(["mm", "silu"]):
        compress(write_kineto(run / f"17.5-TP-{rank}.trace.json", rank_events(operator), rank))
    compress(write_kineto(run / name, labelled(), 0))
    load(db, run)
    assert rows(db, "SELECT rank, launched_by FROM kernels ORDER BY 1") == [(0, "mm"), (1, "silu")]
    assert name in only_warning(db)["path"]


def test_alone_its_labels_keep_the_launches_of_its_ranks_apart(db, run):
    write_kineto(run / "merged-17.5.trace.json", labelled(), 0)
    load(db, run)
    found = rows(db, "SELECT name, launched_by FROM kernels ORDER BY 1")
    assert found == [("mm_kernel", "mm"), ("silu_kernel", "silu")]
    assert "several ranks" in only_warning(db)["message"]


def test_without_labels_colliding_ids_give_no_operator(db, trace):
    trace(*rank_events("mm"), *rank_events("silu", lambda pid: pid + 1))
    assert column(db, "SELECT launched_by FROM kernels") == [None, None]
    assert "collide" in only_warning(db)["message"]


@pytest.mark.parametrize("name", ["host_10.{}.pt.trace.json", "trace_{}.json", "{}/trace.json"])
@pytest.mark.parametrize("at_once", [True, False], ids=["together", "in turn"])
def test_the_cycles_of_one_process_are_one_rank(db, run, name, at_once):
    for n in (2, 6, 10):
        write_kineto(run / name.format(n), training(n, n + 1))
        if n == 10 or not at_once:
            assert load(db, run)["warnings"] == []
    assert rows(db, PLACES) == [(0, n) for n in (2, 3, 6, 7, 10, 11)]


@pytest.mark.parametrize("ranks", ["0-1", "1"])
def test_the_cycles_of_two_processes_are_two_ranks(db, run, ranks):
    for worker in ("a_1", "b_2"):
        for n in (2, 6):
            write_kineto(run / f"{worker}.{n}.pt.trace.json", training(n))
    load(db, run, ranks=ranks)
    assert rows(db, PLACES) == [(r, n) for r in range(int(ranks[0]), 2) for n in (2, 6)]


def write_cycle(path, start, pid=PYTHON, dur=100, rank=0):
    """A profile without steps. With no pid, it has nothing of the host."""
    host = [span("mm", start, 10, "cpu_op", (pid, 1))] if pid else []
    return write_kineto(path, [*host, gpu("k", start, dur)], rank)


def test_profiles_without_steps_are_of_one_run_if_they_follow_each_other(db, run):
    for name, start in (("rollout", 0), ("update", 5 * SECOND)):
        write_cycle(run / f"{name}.json", start)
    assert load(db, run)["warnings"] == []
    assert rows(db, "SELECT rank, count, total_ns FROM op_stats") == [(0, 2, 200)]
    for start in (50, 86_400 * SECOND):
        assert "already taken" in load_error(db, write_cycle(run / "other.json", start))
    load(db, write_cycle(run / "other.json", 7 * SECOND))
    assert column(db, "SELECT dur_ns FROM kernels") == [100] * 3
    load(db, write_cycle(run / "last.json", 9 * SECOND, dur=7), replace=True)
    assert column(db, "SELECT dur_ns FROM kernels") == [7]


@pytest.mark.parametrize(
    ("names", "pids"),
    [
        (("a/host_7.1.pt.trace.json", "b/host_7.2.pt.trace.json"), (7, 7)),
        (("one_7.1.pt.trace.json", "two_7.2.pt.trace.json"), (7, 7)),
        (("1.json", "2.json"), (7, 8)),
        (("1.json", "2.json"), (None, None)),
    ],
    ids=["folders", "hosts", "pids", "unknown processes"],
)
def test_two_runs_without_steps_do_not_mix_however_close_in_time(db, run, names, pids):
    first = write_cycle(run / names[0], 0, pids[0])
    second = write_cycle(run / names[1], 5 * SECOND, pids[1])
    assert "already taken" in load_error(db, run)
    load(db, first)
    assert "already taken" in load_error(db, second)


@pytest.mark.parametrize(("second", "ranks"), [("a/2.json", [0, 0]), ("b/2.json", [0, 1])])
def test_without_steps_or_ranks_only_one_folder_makes_one_rank(db, run, second, ranks):
    write_cycle(run / "a/1.json", 0, rank=None)
    write_cycle(run / second, 5 * SECOND, rank=None)
    load(db, run)
    assert column(db, "SELECT rank FROM kernels ORDER BY start_ns") == ranks


def test_a_merge_judges_profiles_without_steps_as_a_load_does(db, run, tmp_path):
    def merge(name, *paths):
        trenddb("load", tmp_path / name, *paths)
        value(db, "SELECT trend_merge(?)", str(tmp_path / name))

    cycles = [write_cycle(run / f"host_7.{n}.pt.trace.json", n * SECOND) for n in range(3)]
    merge("two.db", *cycles[:2])
    merge("third.db", cycles[2])
    assert rows(db, "SELECT rank, count, total_ns FROM op_stats") == [(0, 3, 300)]
    for name, start in (("other_7.3", 3 * SECOND), ("host_7.4", 86_400 * SECOND)):
        with pytest.raises(sqlite3.OperationalError, match="already taken"):
            merge(f"{name}.db", write_cycle(run / f"{name}.pt.trace.json", start))


@pytest.mark.parametrize(
    ("ranks", "missing"), [([3], []), ([4, 5, 6, 7], []), ([1, 2, 3], ["0"]), ([3, 5], ["4"])]
)
def test_ranks_below_a_few_profiled_ones_are_not_missing(db, run, ranks, missing):
    for rank in ranks:
        write_kineto(run / f"{rank}.json", training(1), rank)
    load(db, run)
    assert column(db, "SELECT ranks FROM trend_gaps()") == missing


@pytest.mark.parametrize(
    ("dims", "types", "expected"),
    [
        ([[192], [8, 64], []], ["float", "c10::Half", ""], ("192;8,64;", "float;c10::Half;")),
        ([[[2, 3], [4]], []], ["TensorList", "Scalar"], ("[2,3],[4];", "TensorList;Scalar")),
        ([], [], (None, None)),
    ],
)
def test_a_kernel_has_the_inputs_of_its_operator(db, trace, dims, types, expected):
    outer = span("linear", 0, 100, "cpu_op", args={"Input Dims": [[1]], "Input type": ["int"]})
    args = {"note": '"Input Dims":[[7]]', "Input type": types, "Input Dims": dims}
    trace(gpu("k", 500, 5, 1), outer, span("addmm", 10, 50, "cpu_op", args=args), launch(20, 1))
    assert rows(db, "SELECT shapes, dtypes FROM kernels") == [expected]


def memory(start, size, address, device=0, tid=1):
    args = {"Addr": 2**47 + address, "Bytes": size, "Device Id": device, "Total Allocated": 1}
    args |= {"Device Type": int(device >= 0)}
    return event("i", "[memory]", start, (PYTHON, tid), cat="cpu_instant_event", args=args)


@pytest.mark.parametrize("order", [1, -1], ids=["forwards", "backwards"])
def test_memory_events_become_blocks_with_their_operators(db, db_path, run, trace, order):
    events = [
        *(step(1, 0, 1000), op("linear", 10, 100), op("empty", 20, 10)),
        *(memory(5, -64, 1), memory(25, 512, 1), memory(50, 8, 1, device=-1)),
        *(memory(200, -512, 1, tid=2), memory(300, 256, 1), memory(1500, -256, 1)),
    ]
    trace(*events[::order])
    columns = "step, name, bytes, device"
    expected = [
        (1, "empty", 512, 0, 25, 175),
        (1, "linear", 8, None, 50, None),
        (1, None, 256, 0, 300, 1200),
    ]
    assert timed(db, "allocations", columns) == expected
    trenddb("export", "timeline", db_path, "-o", run / "exported.json")
    assert timed(loaded(run / "exported.json"), "allocations", columns) == expected


@pytest.mark.parametrize("order", [1, -1], ids=["forwards", "backwards"])
def test_an_operator_within_one_of_its_name_counts_once(db, trace, order):
    events = [
        *(op("mean", 0, 100), op("sum", 10, 90), op("mean", 20, 80), op("mean", 30, 5)),
        *(op("mean", 100, 7), op("mean", 40, 9, tid=2)),
        *(event("B", "mean", 200, cat="cpu_op"), op("mean", 210, 3)),
    ]
    trace(*events[::order])
    sql = "SELECT target, count, total FROM trends WHERE metric = 'op_time' ORDER BY 1"
    assert rows(db, sql) == [("mean", 4, 100 + 7 + 9 + 3), ("sum", 1, 90)]
    assert value(db, "SELECT count(*) FROM events") == len(events)
