"""Ascend's folders and files, in the forms that no recording shows."""

import json

import pytest
from builders import cut, write, write_lines
from profile_builders import (
    EPOCH,
    HARDWARE,
    KERNEL_DETAILS,
    OP_SUMMARY,
    PYTHON,
    assert_same_profiles,
    at,
    cann,
    collective,
    flow,
    group,
    named,
    npu,
    op,
    span,
    step,
    timed,
    write_ascend,
    write_csv,
    write_msprof,
    write_timeline,
)
from support import column, load, load_error, loaded, only_warning, plain, rows, trenddb, value

EARLIER, LATER = "20250101120000", "20250102120000"
TASK_TIME = (
    "Device_id,kernel_name,kernel_type,stream_id,task_id,task_time(us),task_start(us),task_stop(us)"
)


def summary_line(name, start, device=0):
    return (device, name, "Add", "AI_CORE", at(start) + "\t", "0.1")


def test_all_slices_are_read_and_of_two_exports_the_newer(db, run):
    output = write_msprof(run)
    files = {
        f"0_{EARLIER}": "stale",
        f"0_{LATER}": "a",
        f"1_{LATER[:-1]}1": "b",
        f"10_{LATER}": "c",
    }
    for n, (suffix, name) in enumerate(files.items()):
        write_csv(output / f"op_summary_slice_{suffix}.csv", OP_SUMMARY, summary_line(name, n))
    load(db, run)
    assert timed(db, "kernels") == [("a", 1, 100), ("b", 2, 100), ("c", 3, 100)]


def test_a_newer_export_in_slices_displaces_an_older_whole_one(db, run):
    output = write_msprof(run)
    for suffix in (EARLIER, f"slice_0_{LATER}"):
        write_csv(output / f"op_summary_{suffix}.csv", OP_SUMMARY, summary_line("a", 0))
    load(db, run)
    assert timed(db, "kernels") == [("a", 0, 100)]


def test_links_reach_across_the_slices_of_a_timeline(db, run):
    output, host, kernel = write_msprof(run), op("aten::add", 10, 50), npu("Add", 2000, 5)
    start, end = flow("async_npu", 2**62, host, kernel)
    write_timeline(
        output / f"msprof_slice_0_{LATER}.json", [step(7, 0, 100, "cpu_op"), host, start]
    )
    write_timeline(output / f"msprof_slice_1_{LATER}.json", [end, kernel])
    write_timeline(output / f"msprof_slice_1_{EARLIER}.json", [npu("stale", 0, 1)])
    load(db, run)
    assert rows(db, "SELECT name, step, launched_by FROM kernels") == [("Add", 7, "aten::add")]


@pytest.mark.parametrize(
    "header",
    [
        "Step ID,Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us)",
        "step id,op name,op type,task type,start time(us),task duration(us)",
        "Step Id,Op Name,OP Type,Task Type,Task Start Time,Task Duration(us)",
    ],
)
@pytest.mark.parametrize("order", [1, -1], ids=["forwards", "backwards"])
def test_columns_are_found_by_any_of_their_names(db, run, header, order):
    cells = (3, 'a,"b"\nc', "Add", "AI_CPU", at(5) + "\t", "1.5")
    reordered = ",".join(header.split(",")[::order])
    load(db, write_csv(run / "op_summary.csv", reordered, cells[::order]))
    assert timed(db, "kernels", "step, name, op_type, core") == [(*cells[:4], 5, 1500)]


def test_level0_has_no_types_so_names_stand_in(db, run):
    output = write_ascend(
        run, [npu("Add1", 10, 100), *group("0"), collective("hcom_allReduce__1_0_1", 200, 50)]
    )
    header = "Name,Type,Accelerator Core,Start Time(us),Duration(us)"
    lines = [
        ("Add1", "N/A", "N/A", at(10), "0.1"),
        ("hcom_allReduce__1_0_1", "N/A", "N/A", at(201), "0.05"),
    ]
    write_csv(output / "kernel_details.csv", header, *lines)
    load(db, run)
    assert rows(db, "SELECT name, op_type, shapes FROM kernels") == [("Add1", "Add1", None)]
    assert value(db, "SELECT count(*) FROM comm_ops") == 1


def test_a_kernel_in_four_files_is_stored_once_with_what_each_adds(db, run):
    host, kernel = op("aten::add", 10, 50), npu("Add1", 200, 100)
    output = write_ascend(run, [host, kernel, *flow("async_npu", 1, host, kernel)])
    line = (4, "Add1", "Add", "AI_VECTOR_CORE", at(200), "0.101", '"2,3;;4"')
    write_csv(output / "kernel_details.csv", KERNEL_DETAILS, line)
    write_csv(output / "op_summary.csv", OP_SUMMARY, summary_line("Add1", 200))
    write_csv(
        output / "task_time.csv", TASK_TIME, (0, "Add1", "AI_CORE", 2, 1, 0.1, at(200), at(300))
    )
    write_timeline(write_msprof(output.parent) / f"msprof_{LATER}.json", [kernel])
    load(db, run)
    found = rows(db, "SELECT step, op_type, core, shapes, launched_by FROM kernels")
    assert found == [(4, "Add", "AI_VECTOR_CORE", "2,3;;4", "aten::add")]


def test_a_kernel_that_the_trace_calls_other_is_known_by_its_row(db, run):
    output = write_ascend(run, [npu("Add1", 200, 100, "Other"), npu("EVENT_WAIT", 400, 1, "Other")])
    write_csv(output / "op_summary.csv", OP_SUMMARY, summary_line("Add1", 200))
    load(db, run)
    assert timed(db, "events", "kind") == [("kernel", 200, 100), ("other", 400, 1)]


def test_mindspores_folder_matches_rows_despite_the_operator_in_their_names(db, run):
    output = write_ascend(run, [npu("aclnnAdd_Add", 200, 100)], rank=3, suffix="ms")
    line = (1, "Default/Add-op0/aclnnAdd_Add", "Add", "AI_CORE", at(200), "0.1", "N/A")
    write_csv(output / "kernel_details.csv", KERNEL_DETAILS, line)
    load(db, run)
    assert timed(db, "kernels", "rank, step, op_type, shapes") == [(3, 1, "Add", None, 200, 100)]


def test_one_export_may_hold_two_devices(db, run):
    lines = [summary_line("Add1", 0, device) for device in (4, 5)]
    write_csv(write_msprof(run) / f"op_summary_{LATER}.csv", OP_SUMMARY, *lines)
    load(db, run)
    assert rows(db, "SELECT rank, device FROM kernels ORDER BY device") == [(0, 4), (0, 5)]


def test_task_time_and_step_trace_csv_give_tasks_in_their_iterations(db, run):
    output = write_msprof(run)
    tasks = [("Add1", "AI_CORE", 100), ("MEMCPY_ASYNC", "SDMA_SQE", 300), ("Mul1", "AI_CPU", 1200)]
    lines = [(0, name, kind, 2, 9, "0.05", at(t) + "\t", at(t + 50)) for name, kind, t in tasks]
    write_csv(output / f"task_time_{LATER}.csv", TASK_TIME, *lines)
    write_csv(
        output / f"step_trace_{LATER}.csv",
        "Device_id,Iteration ID,FP Start(us),BP End(us),Iteration End(us),Iteration Time(us)",
        (0, 1, at(50), at(900), at(1000), "1.0"),
        (0, 2, "N/A", "N/A", at(2000), "1.0"),
    )
    load(db, run)
    assert timed(db, "events", "kind, step") == [
        *(("step", 1, 0, 1000), ("kernel", 1, 100, 50), ("copy", 1, 300, 50)),
        *(("step", 2, 1000, 1000), ("kernel", 2, 1200, 50)),
    ]


def test_the_vendors_lanes_and_iterations_are_not_work(db, run):
    lanes = [
        named("process", 77, 0, "Overlap Analysis"),
        named("thread", HARDWARE, 9, "Step Trace(Model ID:2)"),
    ]
    spans = [
        span("Iteration 3", 0, 900, lane=(HARDWARE, 9)),
        span("Computing", 50, 500, lane=(77, 0)),
    ]
    write_ascend(run, [*spans, npu("Add", 100, 10), *lanes])
    load(db, run)
    assert timed(db, "events", "kind, step") == [
        ("step", 3, 0, 900),
        ("derived", 3, 50, 500),
        ("kernel", 3, 100, 10),
    ]


@pytest.mark.parametrize("by", ["async_npu", "HostToDevice", "connection_id"])
def test_a_kernel_has_the_step_of_its_launch(db, run, by):
    connection = 5 if by == "connection_id" else None
    host, call = op("aten::add", 100, 500), cann("Node@launch", 200, 50, connection)
    kernel = npu("Add", 1500, 10, connection=connection)
    link = [] if connection else flow(by, "5", host if by == "async_npu" else call, kernel)
    write_ascend(
        run, [step(1, 0, 1000, "cpu_op"), step(2, 1000, 1000, "cpu_op"), host, call, kernel, *link]
    )
    load(db, run)
    assert column(db, "SELECT step FROM kernels") == [1]


def test_api_statistics_keep_levels_apart(db, run):
    calls = [
        ("AscendCL@launch", 10, "acl"),
        ("AscendCL@launch", 30, "acl"),
        ("Node@launch", 7, "node"),
    ]
    write_ascend(run, [cann(name, 100 * dur, dur, dur, level) for name, dur, level in calls])
    load(db, run)
    assert rows(db, "SELECT * FROM api_stats ORDER BY level") == [
        (0, "acl", "launch", 2, 40, 10, 30, 20, 100),
        (0, "node", "launch", 1, 7, 7, 7, 7, 0),
    ]


def test_the_variance_of_long_and_steady_calls_survives(db, run):
    write_ascend(
        run, [cann("AscendCL@sync", n * 10**11, 10**10 + 10 * n, n, "acl") for n in range(3)]
    )
    load(db, run)
    assert value(db, "SELECT variance_ns2 FROM api_stats") == pytest.approx(200 / 3, abs=1000)


def test_a_range_is_known_by_its_event_type_whatever_its_message(db, run):
    names = ["ProfilerStep#3", "hcom_allReduce_", "ncclKernel"]
    ranges = [span(name, n, 50, args={"event_type": "push/pop"}) for n, name in enumerate(names)]
    write_ascend(run, [*ranges, span("mstx_mark_op", 90, 1, "cpu_op", (PYTHON, 1))])
    load(db, run)
    assert timed(db, "marks", "message, step") == [
        (name, -1, n, 50) for n, name in enumerate(names)
    ]


@pytest.mark.parametrize(("unit", "size"), [("KB", 2**10), ("MB", 2**20)])
def test_memory_is_in_powers_of_1024_and_an_unreleased_block_has_no_duration(db, run, unit, size):
    output = write_ascend(run, [step(2, 0, 100, "cpu_op")])
    header = f"Component,Timestamp(us),Total Allocated({unit}),Total Reserved({unit}),Device"
    write_csv(
        output / "memory_record.csv",
        header,
        ("PTA", at(5), 1.5, 4, "NPU:1"),
        ("APP", at(500), "", 8, "NPU:1"),
    )
    header = "Name,Size(KB),Allocation Time(us),Release Time(us),Duration(us)"
    write_csv(
        output / "operator_memory.csv",
        header,
        ("a", 0.5, at(1), at(9), 0.008),
        ("b", 2, at(2), "", ""),
    )
    load(db, run)
    columns = "component, step, time_ns, allocated_bytes, reserved_bytes, device"
    assert rows(db, f"SELECT {columns} FROM memory_samples ORDER BY time_ns") == [
        ("PTA", 2, EPOCH + 5, 1.5 * size, 4 * size, 1),
        ("APP", -1, EPOCH + 500, None, 8 * size, 1),
    ]
    assert timed(db, "allocations", "name, bytes") == [("a", 512, 1, 8), ("b", 2048, 2, None)]


def write_database(path, rank=-1):
    """One kernel, in only the tables and columns that it needs."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with plain(path) as db:
        db.executescript(f"""
            PRAGMA synchronous = OFF;
            CREATE TABLE STRING_IDS (id INTEGER PRIMARY KEY, value);
            INSERT INTO STRING_IDS VALUES (0, 'from_db'), (1, 'Add'), (2, 'AI_CORE');
            CREATE TABLE TASK AS SELECT {EPOCH} AS startNs, {EPOCH + 7} AS endNs, 6 AS deviceId,
                2 AS streamId, 2 AS taskType, 1 AS globalTaskId;
            CREATE TABLE COMPUTE_TASK_INFO AS
                SELECT 1 AS globalTaskId, 0 AS name, 1 AS opType, 2 AS taskType;
            CREATE TABLE RANK_DEVICE_MAP AS SELECT {rank} AS rankId, 6 AS deviceId;
        """)
    return path


def mindspore_timeline():
    """MindSpore's spans have an empty category, and its scopes repeat the device's time."""
    operator = span("PynativeFramework::LaunchTask::Add", 10, 50, lane=(1, 100))
    marked = span("Python::PythonObserved::ProfilerStep#4", 0, 100, lane=(1, 100))
    events = [
        item | {"cat": ""} for item in (operator, marked, span("Default", 200, 7, lane=(3, 0)))
    ]
    return [*events, named("process", 1, 0, "MindSpore"), named("process", 3, 0, "Scope Layer")]


@pytest.mark.parametrize("has_database", [False, True])
def test_mindspores_operators_steps_and_memory_are_in_its_text(db, run, has_database):
    events = mindspore_timeline()
    kernel = npu("from_text", 200, 7)
    events += [kernel, *flow("async_npu", "7", events[0], kernel)]
    output = write_ascend(run, events, suffix="ms")
    write_csv(output / "operator_memory.csv", "Name,Size(KB),Allocation Time(us)", ("a", 1, at(20)))
    if has_database:
        write_database(output / "ascend_mindspore_profiler_0.db")
    load(db, run)
    found = rows(db, "SELECT name, step, launched_by FROM kernels")
    assert found == [("from_text", 4, "PynativeFramework::LaunchTask::Add")]
    assert column(db, "SELECT kind FROM events ORDER BY id") == ["op", "step", "derived", "kernel"]
    assert rows(db, "SELECT step, preparing_ns FROM step_breakdown") == [(4, 200)]
    assert rows(db, "SELECT step, bytes FROM allocations") == [(4, 1024)]


@pytest.mark.parametrize("has_timeline", [False, True])
def test_mindspores_database_gives_the_kernels_that_no_timeline_has(db, run, has_timeline):
    output = write_ascend(run, mindspore_timeline() if has_timeline else None, suffix="ms")
    write_csv(output / "operator_memory.csv", "Name,Size(KB),Allocation Time(us)", ("a", 1, at(20)))
    write_database(output / "ascend_mindspore_profiler_0.db")
    load(db, run)
    assert rows(db, "SELECT name, step FROM kernels") == [("from_db", 4 if has_timeline else -1)]
    assert column(db, "SELECT bytes FROM allocations") == [1024]


def test_a_task_that_schedules_communication_is_named_and_is_no_kernel(db, run):
    path = write_database(write_ascend(run) / "ascend_pytorch_profiler_0.db")
    with plain(path) as source:
        source.executescript(f"""
            INSERT INTO STRING_IDS VALUES (3, 'allreduceAicpuKernel'), (4, 'KERNEL_AICPU');
            ALTER TABLE TASK ADD COLUMN taskId DEFAULT 1;
            INSERT INTO TASK VALUES ({EPOCH + 10}, {EPOCH + 90}, 6, 9, 4, 2, 2);
            CREATE TABLE COMMUNICATION_SCHEDULE_TASK_INFO AS SELECT 2 AS globalTaskId, 3 AS name;
        """)
    load(db, run)
    found = rows(db, "SELECT name, kind FROM events ORDER BY start_ns")
    assert found == [("from_db", "kernel"), ("allreduceAicpuKernel", "comm_task")]


def test_the_cycles_of_one_npu_are_one_rank(db, run):
    for n in (1, 2):
        events = [step(n, 1000 * n, 500, "cpu_op"), npu("Add", 1000 * n + 10, 5)]
        output = run / f"host_77_2025010{n}_ascend_pt" / "ASCEND_PROFILER_OUTPUT"
        write_timeline(output / "trace_view.json", events)
    assert load(db, run)["warnings"] == []
    assert rows(db, "SELECT rank, step FROM kernels ORDER BY 2") == [(0, 1), (0, 2)]


def test_a_database_is_preferred_to_the_text_beside_it(db, run):
    write_database(write_ascend(run, [npu("from_text", 0, 7)]) / "ascend_pytorch_profiler_0.db")
    load(db, run)
    assert timed(db, "events", "name, op_type") == [("from_db", "Add", 0, 7)]


@pytest.mark.parametrize(
    ("info", "content", "database", "mapped", "rank"),
    [
        ("profiler_info_2.json", {"rank_id": 1}, "ascend_pytorch_profiler_3.db", 4, 1),
        ("profiler_info_2.json", {}, "ascend_pytorch_profiler.db", 4, 2),
        ("profiler_info.json", {}, "ascend_pytorch_profiler_3.db", 4, 3),
        ("profiler_info.json", {}, "ascend_pytorch_profiler.db", 4, 4),
        ("profiler_info.json", {}, "ascend_pytorch_profiler.db", -1, 5),
    ],
)
def test_the_first_source_of_a_rank_wins(db, run, info, content, database, mapped, rank):
    folder = run / "worker_ascend_pt"
    write(folder / info, json.dumps(content))
    write_database(folder / "ASCEND_PROFILER_OUTPUT" / database, mapped)
    write_msprof(folder, rank_id=5)
    load(db, run)
    assert column(db, "SELECT rank FROM kernels") == [rank]


@pytest.mark.parametrize(("info", "rank"), [({"rank_id": 5}, 5), ({"rank_id": -1}, 0), ({}, 0)])
def test_msprofs_rank_is_in_info_json_and_is_never_its_device(db, run, info, rank):
    write_database(write_msprof(run, device=6, **info).parent / f"msprof_{LATER}.db")
    load(db, run)
    assert rows(db, "SELECT rank, device FROM kernels") == [(rank, 6)]


def test_a_prof_folder_serves_a_rank_that_has_no_output_of_its_own(db, run):
    output = write_msprof(write_ascend(run, rank=2).parent)
    write_timeline(output / f"msprof_{LATER}.json", [npu("Add", 0, 5)])
    load(db, run)
    assert rows(db, "SELECT rank, name FROM kernels") == [(2, "Add")]


def test_loose_exports_beside_a_prof_folder_are_ignored(db, run):
    for folder in (write_msprof(run), run):
        write_csv(folder / f"op_summary_{LATER}.csv", OP_SUMMARY, summary_line("a", 0))
    assert load(db, run)["refused"] == 0
    assert rows(db, "SELECT rank, name FROM kernels") == [(0, "a")]


@pytest.mark.parametrize(
    ("member", "content"),
    [
        ("trace_view.json", '[{"ph": "X", "name": "a", "ts": 1, "dur": 1}, ]]{{ "ph"}]'),
        (
            "kernel_details.csv",
            f"{KERNEL_DETAILS}\n1,a,Add,AI_CORE,noon,1,\n1,b,Add,AI_CORE,5,1,\n",
        ),
        ("kernel_details.csv", "Name,Type\na,Add\n"),
        ("ascend_pytorch_profiler_1.db", "SQLite format 3\0" + "x" * 5000),
    ],
    ids=["trace", "cell", "header", "database"],
)
def test_a_damaged_member_is_named_gives_no_rows_and_can_be_removed(run, db_path, member, content):
    _, output = (write_ascend(run, [npu("Add", 0, 5)], rank) for rank in (0, 1))
    write(output / member, content)
    assert member in trenddb("load", db_path, run, status=3).stderr
    with plain(db_path) as db:
        assert column(db, "SELECT name FROM events WHERE rank = 0 OR name != 'Add'") == ["Add"]
    write_ascend(run, [npu("Add", 0, 5)], 1)
    if member != "trace_view.json":
        (output / member).unlink()
    trenddb("load", db_path, run)
    with plain(db_path) as db:
        assert_same_profiles(db, loaded(run))
        assert rows(db, "SELECT * FROM load_warnings") == []


def test_a_member_that_is_cut_short_gives_its_complete_rows_unless_strict(db, run):
    path = write_ascend(run) / "op_summary.csv"
    cut(write_csv(path, OP_SUMMARY, summary_line("a", 0), summary_line("b", 500)), ",AI_CORE")
    assert path.name in load_error(db, run, strict=True)
    load(db, run)
    assert column(db, "SELECT name FROM kernels") == ["a"]
    assert path.name in only_warning(db)["path"] + only_warning(db)["message"]


def test_a_changed_clock_file_moves_a_mindspore_timeline(db, run):
    header = "op_name, stream_id, start_time(ms), duration(ms)"
    write_lines(run / "output_timeline_data_3.txt", header, "Default/Add-op1,1,2.5,1e-03")
    for host in (7_000_000, 9_000_000):
        clocks = (f"host_monotonic_raw_time(ns): {host}", "device_start_time(ns): 2000")
        write_lines(run / "start_time_3.txt", *clocks)
        load(db, run)
        found = rows(db, "SELECT rank, step, op_type, start_ns, dur_ns FROM kernels")
        assert found == [(3, -1, "Add", host + 500_000, 1000)]


def test_flows_pair_by_category_and_id_and_may_end_inside_a_span(db, run):
    hosts = [op(name, 100 * n, 50) for n, name in enumerate(("aten::add", "aten::mul", "backward"))]
    add, mul = npu("Add", 1000, 10), npu("Mul", 2000, 10)
    links = flow("async_npu", 1, hosts[0], add) + flow("fwdbwd", 1, hosts[1], hosts[2])
    links += flow("async_npu", "free text", hosts[1], mul | {"ts": at(2001)})
    write_ascend(run, [*hosts, add, mul, *links])
    load(db, run)
    assert column(db, "SELECT launched_by FROM kernels ORDER BY id") == ["aten::add", "aten::mul"]


def test_twin_kernels_of_two_streams_each_take_their_own_row(db, run):
    kernels = [npu("Add", 0, dur) | {"tid": dur} for dur in (100, 200)]
    for kernel in kernels:
        kernel["args"]["Physic Stream Id"] = kernel["tid"]
    lines = [(1, "Add", "Add", "AI_CORE", at(0), n / 1000, n, n) for n in (100, 200)]
    write_csv(
        write_ascend(run, kernels) / "kernel_details.csv", KERNEL_DETAILS + ",Stream ID", *lines
    )
    load(db, run)
    assert timed(db, "kernels", "stream, shapes") == [(200, "200", 0, 200), (100, "100", 0, 100)]


@pytest.mark.parametrize("name", ["Add1", "Add_kernel", "N/A"])
def test_a_row_of_task_time_is_the_kernel_of_op_summary_whatever_its_name(db, run, name):
    output = write_msprof(run)
    line = (0, name, "AI_CORE", 2, 7, "0.1", at(10), at(110))
    write_csv(output / f"task_time_{LATER}.csv", TASK_TIME, line)
    line = (*summary_line("Add1", 10), 2, 7)
    write_csv(output / f"op_summary_{LATER}.csv", OP_SUMMARY + ",Stream ID,Task ID", line)
    load(db, run)
    assert timed(db, "events", "kind, name, op_type") == [("kernel", "Add1", "Add", 10, 100)]


def test_the_runtimes_kernel_types_are_kernels_if_they_have_a_name(db, run):
    tasks = [npu("mul", 0, 5, "KERNEL_MIX_AIC"), npu("KERNEL_AICPU", 10, 5, "KERNEL_AICPU")]
    write_ascend(run, tasks)
    load(db, run)
    assert timed(db, "events", "kind") == [("kernel", 0, 5), ("other", 10, 5)]


def test_of_nested_iterations_the_outer_one_is_the_step(db, run):
    spans = [
        named("thread", HARDWARE, 8, "Step Trace(Model ID:4294967295)"),
        named("thread", HARDWARE, 9, "Step Trace(Model ID:1)"),
        span("Iteration 2", 100, 900, lane=(HARDWARE, 8)),
        span("Iteration 5", 100, 200, lane=(HARDWARE, 9)),
    ]
    write_ascend(run, [*spans, npu("in", 150, 5), npu("after", 500, 5), npu("outside", 2000, 5)])
    load(db, run)
    assert column(db, "SELECT step FROM kernels ORDER BY start_ns") == [2, 2, -1]


@pytest.mark.parametrize("cluster", ["PROF_all", "run_ascend_pt"])
def test_a_cluster_that_is_named_like_a_profile_keeps_its_ranks_apart(db, run, cluster):
    for rank in (0, 1):
        write_ascend(run / cluster, [npu("Add", 0, 5 + rank)], rank)
    load(db, run)
    assert rows(db, "SELECT rank, dur_ns FROM kernels ORDER BY 1") == [(0, 5), (1, 6)]
