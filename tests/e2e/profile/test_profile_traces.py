"""Chrome traces: their phases, times, launches and steps."""

import json

import pytest
from builders import compress, write
from profile_builders import (
    BREAKDOWN,
    EPOCH,
    PYTHON,
    event,
    gpu,
    launch,
    named,
    op,
    span,
    step,
    timed,
    training,
    write_kineto,
)
from support import column, load, load_error, only_warning, rows, value


@pytest.fixture
def trace(db, run):
    """Loads some events as a trace of Kineto's."""
    return lambda *events, **top: load(db, write_kineto(run / "trace.json", events, **top))


@pytest.mark.parametrize(
    ("ts", "dur", "expected"),
    [
        ("1712195495505582.988", "79089.52021875", (1712195495505582988, 79089520)),
        ('"1736408883704643.212"', '"0.0006"', (1736408883704643212, 1)),
        ("56635864652.490005", "0.9996", (56635864652490, 1000)),
        ("1.712195495505582988e15", "9.5e-02", (1712195495505582988, 95)),
        ("1712195495505582", "2E3", (1712195495505582000, 2000000)),
    ],
)
def test_times_are_converted_from_their_digits(db, run, ts, dur, expected):
    text = f'[{{"ph": "X", "name": "a", "pid": 1, "tid": 1, "ts": {ts}, "dur": {dur}}}]'
    load(db, write(run / "trace.json", text))
    assert rows(db, "SELECT start_ns, dur_ns FROM events") == [expected]


def test_a_time_base_after_the_events_of_a_gzip_file_moves_everything(db, run):
    counter = event("C", "HBM", 5, args={"KB": 1})
    memory = event("i", "[memory]", 7, args={"Total Allocated": 1, "Device Type": 0})
    path = write_kineto(run / "t.json", [*training(0), counter, memory], baseTimeNanoseconds=1000)
    load(db, compress(path))
    assert timed(db, "kernels", "step") == [(0, 2000, 300)]
    assert column(db, "SELECT time_ns FROM counters") == [EPOCH + 1005]
    assert column(db, "SELECT time_ns FROM memory_samples") == [EPOCH + 1007]


def test_gzip_is_known_by_its_bytes_not_by_its_name(db, run):
    archive = compress(write_kineto(run / "trace.json", training(1)))
    archive.rename(run / "trace.json")
    load(db, run)
    assert column(db, "SELECT name FROM kernels") == ["gemm"]


def test_begin_and_end_pair_as_a_stack_for_each_thread(db, trace):
    other = (PYTHON, 2)
    trace(
        *(event("B", "outer", 0), event("B", "beside", 5, other), event("B", "inner", 10)),
        *(event("E", "", 20, other), event("E", "", 30), event("E", "", 100)),
    )
    assert timed(db, "events") == [("outer", 0, 100), ("beside", 5, 15), ("inner", 10, 20)]


def test_begin_and_end_pair_by_time_when_the_file_is_not_sorted(db, trace):
    trace(event("E", "", 100), event("B", "inner", 10), event("E", "", 30), event("B", "outer", 0))
    assert timed(db, "events") == [("outer", 0, 100), ("inner", 10, 20)]


def test_a_begin_without_an_end_is_unfinished_and_enters_no_total(db, trace):
    trace(op("done", 0, 5), event("B", "open", 10))
    assert timed(db, "events") == [("done", 0, 5), ("open", 10, None)]
    assert column(db, "SELECT target FROM trends") == ["done"]
    assert only_warning(db)["count"] == 1


def test_async_spans_pair_by_category_and_id_across_threads(db, trace):
    trace(
        event("b", "one", 0, cat="net", id=1),
        event("b", "two", 10, cat="net", id="0x2"),
        event("b", "disk", 20, cat="io", id=1),
        event("e", "one", 30, (PYTHON, 2), cat="net", id=1),
        event("e", "two", 70, cat="net", id="0x2"),
        event("e", "disk", 90, cat="io", id=1),
    )
    assert timed(db, "events") == [("one", 0, 30), ("two", 10, 60), ("disk", 20, 70)]


def test_names_may_follow_their_events_and_ids_may_be_text_or_large(db, trace):
    trace(
        span("a", 0, 1, lane=(4376751100, "main")),
        span("b", 1, 1, lane=("Spans", "PyTorch Profiler")),
        named("process", 4376751100, 0, "python"),
        named("thread", 4376751100, "main", "trainer"),
    )
    found = rows(db, "SELECT process, thread FROM events ORDER BY id")
    assert found == [("python", "trainer"), ("Spans", "PyTorch Profiler")]


def test_a_counter_has_a_series_for_each_argument_but_its_label(db, trace):
    sample = event("C", "HBM", 20, args={"Read(MB/s)": 1.5, "Write(MB/s)": 2, "acc_id": 3})
    trace(step(4, 0, 100), sample)
    found = rows(db, "SELECT name, series, label, value, time_ns, step FROM counters ORDER BY 2")
    series = (("Read(MB/s)", 1.5), ("Write(MB/s)", 2))
    assert found == [("HBM", name, "3", number, EPOCH + 20, 4) for name, number in series]


def test_memory_instants_are_samples_of_each_device(db, trace):
    def sample(start, allocated, device_type):
        args = {"Total Allocated": allocated, "Total Reserved": 2**40, "Bytes": -8, "Addr": 1}
        args |= {"Device Type": device_type, "Device Id": device_type - 1}
        return event("i", "[memory]", start, cat="cpu_instant_event", args=args)

    trace(step(1, 0, 100), sample(10, 512, 1), sample(20, 1536, 1), sample(30, 64, 0))
    sql = """SELECT count(*), sum(allocated_bytes), max(reserved_bytes) FROM memory_samples
             GROUP BY component ORDER BY 1"""
    assert rows(db, sql) == [(1, 64, 2**40), (2, 2048, 2**40)]
    sql = "SELECT step, min, max, mean FROM trends WHERE target LIKE '%.allocated' ORDER BY max"
    assert rows(db, sql) == [(1, 64, 64, 64), (1, 512, 1536, 1024)]


def test_kinetos_categories_become_kinds(db, trace):
    kinds = {
        **{"cpu_op": "op", "python_function": "python", "user_annotation": "mark"},
        **{"cuda_runtime": "api", "cuda_driver": "api", "kernel": "kernel"},
        **{"gpu_memcpy": "copy", "gpu_memset": "copy", "gpu_user_annotation": "derived"},
        **{"cuda_sync": "other", "Trace": "other"},
    }
    trace(*(span(cat, n, 1, cat) for n, cat in enumerate(kinds)))
    assert rows(db, "SELECT name, kind FROM events ORDER BY id") == list(kinds.items())


def test_nccl_kernels_are_collectives_with_the_size_of_their_input(db, trace):
    args = {"Collective name": "allreduce", "In msg nelems": 100, "dtype": "BFloat16"}
    trace(
        gpu("ncclDevKernel_AllReduce", 0, 5, **args, **{"Process Group Name": "7"}),
        gpu("void ncclKernel_SendRecv()", 10, 5),
        gpu("pack_for_nccl", 20, 5),
    )
    found = rows(db, "SELECT op_type, comm_group, bytes, wait_ns FROM comm_ops ORDER BY id")
    assert found == [
        ("allreduce", "7", 200, None),
        ("void ncclKernel_SendRecv()", None, None, None),
    ]
    assert rows(db, "SELECT name, device, stream FROM kernels") == [("pack_for_nccl", 0, 0)]


@pytest.mark.parametrize("order", [1, -1], ids=["forwards", "backwards"])
def test_a_kernel_has_the_step_and_the_innermost_operator_of_its_launch(db, trace, order):
    events = [
        *(step(1, 0, 1000), step(2, 1000, 1000), op("outer", 100, 800), op("inner", 100, 200)),
        *(op("elsewhere", 110, 20, tid=2), span("f.py", 112, 30, "python_function")),
        *(launch(115, 1), launch(500, 2, cat="cuda_driver"), launch(950, 3), launch(2500, 4)),
        *(launch(1000, 5), gpu("nested", 600, 5, 1), gpu("late", 1500, 5, 2)),
        *(gpu("bare", 2100, 5, 3), gpu("outside", 2600, 5, 4), gpu("on_the_edge", 2700, 5, 5)),
    ]
    trace(*events[::order])
    assert rows(db, "SELECT name, step, launched_by FROM kernels ORDER BY start_ns") == [
        ("nested", 1, "inner"),
        ("late", 1, "outer"),
        ("bare", 1, None),
        ("outside", -1, None),
        ("on_the_edge", 2, None),
    ]
    sql = (
        "SELECT e.name FROM kernels AS k JOIN events AS e ON e.id = launcher_id ORDER BY k.start_ns"
    )
    assert column(db, sql) == ["inner", "outer"]


def test_an_operator_that_ends_as_a_launch_begins_is_not_around_it(db, trace):
    trace(
        op("outer", 0, 100),
        op("before", 10, 10),
        op("empty", 20, 0),
        launch(20, 1),
        gpu("k", 500, 5, 1),
    )
    assert column(db, "SELECT launched_by FROM kernels") == ["outer"]


def test_all_kernels_of_one_graph_launch_are_linked(db, trace):
    kernels = [gpu(f"k{n}", 2000 + 10 * n, 5, 9) for n in range(3)]
    trace(step(3, 0, 1000), op("replay", 10, 100), launch(20, 9), *kernels)
    assert rows(db, "SELECT step, launched_by FROM kernels") == [(3, "replay")] * 3


def test_the_devices_copy_of_a_step_is_no_step(db, trace):
    trace(
        *training(1),
        gpu("ProfilerStep#1", 11_000, 50_000, cat="gpu_user_annotation"),
        op("after", 30_000, 1),
    )
    assert value(db, "SELECT count(*) FROM events WHERE kind = 'step'") == 1
    assert value(db, "SELECT step FROM events WHERE name = 'after'") == -1


def test_the_breakdown_unites_intervals_and_counts_copies_as_free(db, trace):
    trace(
        *(step(1, 0, 2000), gpu("a", 100, 200), gpu("b", 250, 150, stream=1)),
        *(gpu("ncclAllReduce", 350, 250, stream=2), gpu("c", 900, 100)),
        *(gpu("Memcpy", 20, 30, cat="gpu_memcpy"), gpu("Memset", 700, 900, cat="gpu_memset")),
    )
    found = rows(db, f"SELECT {BREAKDOWN} FROM step_breakdown")
    assert found == [(400, 200, 50, 250, 300, 900, 0, 200, 100)]


def test_arguments_are_kept_as_written(db, trace):
    args = {"big": 2**63 - 1, "none": None, "dims": [[1, 2], []], "text": 'a"\\\n前\U0001f600'}
    trace(span("前向\U0001f600", 0, 1, "cpu_op", args=args))
    ((name, stored),) = rows(db, "SELECT name, args FROM events")
    assert (name, json.loads(stored)) == ("前向\U0001f600", args)


def test_a_trace_without_events_is_no_quiet_success(db, run):
    assert "empty.json" in load_error(db, write_kineto(run / "empty.json", []))


def test_other_json_in_a_folder_is_ignored(db, run):
    write_kineto(run / "trace.json", training(1))
    write(run / "config.json", '{"name": "gpt", "layers": [1, 2]}')
    write(run / "samples.json", '[{"name": "a", "ts": 1}]')
    summary = load(db, run)
    assert (summary["loaded"], summary["ignored"], summary["refused"]) == (1, 2, 0)
