"""Profiles in a database: ranks, steps, reloading, rivals and trend_data."""

import json
import shutil

import pytest
from builders import write, write_grid, write_monitor
from contents import assert_same, global_stats, sql_dump, tag_rows
from peak_memory import LIMIT, peak_bytes_of_load
from profile_builders import (
    EPOCH,
    HARDWARE,
    OP_SUMMARY,
    PYTHON,
    TABLES,
    assert_same_profiles,
    at,
    cann,
    collective,
    event,
    gpu,
    group,
    npu,
    op,
    span,
    step,
    task,
    training,
    us,
    write_ascend,
    write_csv,
    write_kineto,
)
from support import column, load, load_error, loaded, plain, rows, trenddb, value

PLACES = "SELECT rank, step, dur_ns FROM kernels ORDER BY 1, 2"


def write_rich(run, rank=0, steps=(1, 2), name="Add", dur=100):
    """A profile that puts rows into every table."""
    events = group("dp")
    for n in steps:
        t = n * 10_000
        events += [
            *(step(n, t, 10_000, "cpu_op"), op("aten::add", t + 10, 90)),
            *(cann("Node@launch", t + 20, 5, n), npu(name, t + 200, dur, connection=n)),
            *(
                collective(f"hcom_allReduce__1_{n}_1", t + 900, 50, connection_id=n),
                task("Memcpy", t + 900, 50, 8),
            ),
            span("forward", t + 5, 500, args={"event_type": "start/end", "domain": "model"}),
            event("C", "HBM", t + 1, (HARDWARE, 0), args={"KB": n}),
        ]
    output = write_ascend(run, events, rank)
    times = [at(n * 10_000 + 50) for n in steps]
    header = "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Device Type"
    write_csv(output / "memory_record.csv", header, *(("PTA", t, 1, 2, "NPU:0") for t in times))
    header = "Name,Size(KB),Allocation Time(us),Release Time(us),Device Type"
    write_csv(output / "operator_memory.csv", header, *(("a", 1, t, t, "NPU:0") for t in times))
    return output


def test_a_rank_that_a_file_tells_beats_as_rank(db, run):
    write_kineto(run / "told.json", training(1, dur=1), rank=3)
    write_kineto(run / "untold.json", training(1, dur=2), distributedInfo={"backend": "gloo"})
    load(db, run, as_rank=5)
    assert rows(db, PLACES) == [(3, 1, 1), (5, 1, 2)]


def test_several_rankless_profiles_are_numbered_by_path_with_a_warning(db, run):
    for dur, name in enumerate("cab", 1):
        write_kineto(run / f"{name}.json", training(1, dur=dur))
    assert load(db, run)["warnings"]
    assert rows(db, PLACES) == [(0, 1, 2), (1, 1, 3), (2, 1, 1)]


def test_a_rankless_profile_that_appears_later_takes_the_next_rank(db, run):
    for dur, name in enumerate("bca", 1):
        write_kineto(run / f"{name}.json", training(1, dur=dur))
        load(db, run)
    assert rows(db, PLACES) == [(0, 1, 1), (1, 1, 2), (2, 1, 3)]


def test_filters_select_the_same_rows_of_every_table(db, run, tmp_path):
    for rank in (0, 1):
        write_rich(run, rank, (1, 2, 3))
    load(db, run, ranks="1", steps="2")
    assert_same_profiles(db, loaded(write_rich(tmp_path / "part", 1, [2]).parent))


def test_a_rank_after_the_events_is_filtered_too(db, run):
    for rank in range(3):
        write_kineto(run / f"{rank}.json", training(1), rank)
    load(db, run, ranks="0,2")
    assert column(db, "SELECT DISTINCT rank FROM events ORDER BY 1") == [0, 2]


def test_a_wider_load_after_a_filtered_one_equals_a_fresh_load(db, run):
    write_rich(run)
    load(db, run, steps="2")
    load(db, run)
    assert_same_profiles(db, loaded(run))


def test_loading_one_step_after_another_keeps_both(db, run):
    write_kineto(run / "trace.json", training(1, 2, 3), 0)
    load(db, run, steps="1")
    load(db, run, steps="2")
    assert rows(db, PLACES) == [(0, 1, 300), (0, 2, 300)]


def test_step_offset_moves_only_the_profile_so_that_timing_joins_numerics(db, run):
    write_grid(run / "dump", [0], [11, 12])
    write_monitor(run / "monitor", "0,fc.weight,11,0.5", "0,fc.weight,12,8")
    write_kineto(run / "trace.json", [*training(1), *training(2, dur=700), op("before", 0, 1)], 0)
    load(db, run, step_offset=10)
    sql = """SELECT step, norm, stage_ns FROM trends JOIN step_breakdown USING (rank, step)
             WHERE metric = 'grad_reduced' ORDER BY step"""
    assert rows(db, sql) == [(11, 0.5, 300), (12, 8, 700)]
    assert column(db, "SELECT step FROM tensors ORDER BY 1") == [11, 12]
    assert value(db, "SELECT step FROM events WHERE name = 'before'") == -1


def test_another_step_offset_moves_a_loaded_profile(db, run):
    write_rich(run)
    load(db, run)
    load(db, run, step_offset=5)
    assert_same_profiles(db, loaded(run, step_offset=5))
    for table in set(TABLES) - {"op_stats", "api_stats"}:
        assert column(db, f"SELECT DISTINCT step FROM {table} ORDER BY 1") == [6, 7], table


@pytest.mark.parametrize("at_once", [True, False], ids=["together", "in turn"])
def test_files_of_successive_steps_load_side_by_side(db, run, at_once):
    for n in (1, 2):
        write_kineto(run / f"{n}.json", [*training(n), op("warmup", n, 10 * n)], 0)
        if n == 2 or not at_once:
            assert load(db, run)["refused"] == 0
    assert rows(db, PLACES) == [(0, 1, 300), (0, 2, 300)]
    assert rows(db, "SELECT count, total_ns FROM op_stats") == [(2, 600)]
    sql = "SELECT sum(count), sum(total) FROM trends WHERE target = 'warmup' AND step = -1"
    assert rows(db, sql) == [(2, 30)]


def test_changing_one_of_two_files_with_work_outside_steps_equals_a_fresh_load(db, run):
    for n, name in ((1, "warmup"), (2, "warmup"), (1, "other")):
        write_kineto(run / f"{n}.json", [*training(n), op(name, n, 10 * n)], 0)
        load(db, run)
    assert_same_profiles(db, loaded(run))


def test_an_unchanged_profile_is_skipped(db, run):
    write_rich(run)
    load(db, run)
    before = sql_dump(db)
    assert load(db, run)["loaded"] == 0
    assert sql_dump(db) == before


CHANGES = {
    "other kernels": lambda run, output: write_rich(run, name="Mul", dur=7),
    "fewer steps": lambda run, output: write_rich(run, steps=[2]),
    "a member less": lambda run, output: (output / "memory_record.csv").unlink(),
    "a member more": lambda run, output: write_csv(
        output / "op_summary.csv", OP_SUMMARY, (0, "Add", "Sum", "AI_CORE", at(10_200), 0.1)
    ),
    "another rank": lambda run, output: write(
        output.parent / "profiler_info_0.json", '{"rank_id": 7}'
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_reloading_a_changed_profile_equals_a_fresh_load(db, run, change):
    output = write_rich(run)
    write_rich(run, rank=1, name="Sub")
    load(db, run)
    CHANGES[change](run, output)
    assert load(db, run)["refused"] == 0
    assert_same_profiles(db, loaded(run))


def test_a_rival_run_is_refused_naming_both_unless_it_replaces_the_whole_profile(db, run):
    load(db, write_rich(run / "first").parent)
    rival = write_kineto(run / "second.json", training(2, 3), 0)
    message = load_error(db, rival)
    assert "first" in message
    assert "second.json" in message
    load(db, rival, replace=True)
    assert_same_profiles(db, loaded(rival))


def test_replacing_a_profile_spares_the_dump_and_the_other_ranks(db, run):
    write_grid(run / "kept", [0], [1])
    write_rich(run / "kept", rank=1)
    write_rich(run / "displaced")
    load(db, run)
    load(db, write_kineto(run / "kept" / "trace.json", training(1), 0), replace=True)
    assert_same_profiles(db, loaded(run / "kept"))


def test_two_runs_without_steps_do_not_mix(db, run):
    first, second = (write_kineto(run / f"{n}.json", [gpu("k", 0, n)], 0) for n in (1, 2))
    load(db, first)
    assert "1.json" in load_error(db, second)


def test_a_member_of_a_loaded_folder_is_not_counted_twice(db, run):
    member = write_rich(run) / "trace_view.json"
    load(db, run)
    load(db, member, replace=True)
    assert rows(db, PLACES) == [(0, 1, 100), (0, 2, 100)]


def test_profiles_feed_trend_data_with_tagged_targets(db, run):
    write_rich(run, steps=[1])
    load(db, run)
    parts = {"computing": 100, "communication": 50, "overlapped": 0, "comm_not_overlapped": 50}
    parts |= {"free": 600, "stage": 750, "bubble": 0, "preparing": 200}
    expected = {("step_time", part): ns for part, ns in parts.items()} | {
        ("kernel_time", "Add"): 100,
        ("comm_time", "hcom_allReduce_"): 50,
        ("api_time", "launch"): 5,
        ("op_time", "aten::add"): 90,
        ("range_time", "forward"): 500,
        ("memory", "PTA.allocated"): 2**20,
        ("memory", "PTA.reserved"): 2**21,
    }
    found = rows(db, "SELECT metric, target, step, count, total, min, max, mean FROM trends")
    assert_same(found, [(*key, 1, 1, n, n, n, n) for key, n in expected.items()])
    assert {row[:2] for row in tag_rows(db)} == set(expected)
    assert all(global_stats(db)[metric] == {"min", "max", "mean"} for metric, _ in expected)


def test_kernels_of_one_type_share_a_row_of_trend_data(db, run):
    lines = [(0, f"Add{n}", "Add", "AI_CORE", at(n * 10_000), n) for n in (1, 2, 6)]
    load(db, write_csv(run / "op_summary.csv", OP_SUMMARY, *lines))
    sql = (
        "SELECT step, target, count, total, min, max, mean FROM trends WHERE metric = 'kernel_time'"
    )
    assert rows(db, sql) == [(-1, "Add", 3, 9000, 1000, 6000, 3000)]


@pytest.mark.parametrize("table", TABLES)
def test_a_table_is_readable_without_the_extension_and_has_its_declared_types(run, db_path, table):
    trenddb("load", db_path, write_rich(run).parent)
    with plain(db_path) as db:
        assert value(db, f"SELECT count(*) FROM {table}") > 0
        for name, declared in rows(db, "SELECT name, type FROM pragma_table_info(?)", table):
            assert declared in ("INTEGER", "REAL", "TEXT"), name
            found = column(db, f'SELECT DISTINCT upper(typeof("{name}")) FROM {table}')
            assert set(found) <= {declared, "NULL"}, name


def test_a_large_trace_is_linked_and_summed_in_bounded_memory(run, db_path):
    steps, each = 20, 10_000
    total = steps * each

    def line(cat, name, start, dur, n, pid=PYTHON):
        return (
            f'{{"ph": "X", "cat": "{cat}", "name": "{name}", "pid": {pid}, "tid": 1,'
            f' "ts": {us(start)}, "dur": {us(dur)},'
            f' "args": {{"correlation": {n + 1}, "note": "{n:032}"}}}},\n'
        )

    path = write(run / "large.json", '{"traceEvents": [')
    with path.open("a") as file:
        shuffled = (n * 7919 % total for n in range(total))
        file.writelines(
            line("kernel", f"k{n % 50}", n * 1000 + 5000, 1 + n % 50, n, 0) for n in shuffled
        )
        file.writelines(line("cpu_op", f"op{n}", n * 1000 + 100, 800, n) for n in range(total))
        file.writelines(
            line("cuda_runtime", "launch", n * 1000 + 200, 9, n) for n in reversed(range(total))
        )
        spans = [step(n, n * each * 1000 - EPOCH, each * 1000) for n in range(steps)]
        file.write(f'{json.dumps(spans)[1:]}, "baseTimeNanoseconds": {EPOCH}}}')
    assert path.stat().st_size > 100e6
    peak = peak_bytes_of_load(db_path, path)
    with plain(db_path) as db:
        linked = f"""SELECT count(*)
                     FROM (SELECT *, (start_ns - {EPOCH} - 5000) / 1000 AS n FROM kernels)
                     WHERE launched_by = 'op' || n AND step = n / {each}"""
        assert value(db, linked) == total
        found = rows(db, "SELECT op_type, count, total_ns FROM op_stats")
        assert_same(found, [(f"k{n}", total // 50, total // 50 * (n + 1)) for n in range(50)])
        found = rows(db, "SELECT step, computing_ns, preparing_ns FROM step_breakdown")
        assert_same(found, [(n, each * 51 // 2, 5000) for n in range(steps)])
    shutil.rmtree(run)
    db_path.unlink()
    assert peak < LIMIT


def test_an_offset_that_makes_a_step_negative_is_refused(db, run):
    write_kineto(run / "a.json", training(2, 3))
    assert "step 2 below 0" in load_error(db, run, step_offset=-3)
    load(db, run, step_offset=-2)
    assert column(db, "SELECT step FROM kernels ORDER BY 1") == [0, 1]


def test_rankless_files_of_successive_steps_share_a_rank_if_loaded_one_by_one(db, run):
    for number in (3, 8):
        load(db, write_kineto(run / f"host_1.{number}.pt.trace.json", training(number)))
    assert rows(db, PLACES) == [(0, 3, 300), (0, 8, 300)]


def test_durations_that_no_integer_can_sum_cost_only_their_file(db, run):
    write_kineto(run / "bad.json", [op("endless", 0, 3 * 10**16)] * 400, 0)
    write_kineto(run / "good.json", training(1), 1)
    load(db, run)
    assert "bad.json" in value(db, "SELECT message FROM load_warnings WHERE kind = 'refused'")
    assert rows(db, PLACES) == [(1, 1, 300)]


def test_several_devices_in_one_rank_get_a_warning(db, run):
    load(db, write_kineto(run / "a.json", [gpu("a", 0, 5), gpu("b", 0, 5, device=2)], 0))
    assert "devices 0 and 2" in value(db, "SELECT message FROM load_warnings")
    assert column(db, "SELECT device FROM kernels ORDER BY 1") == [0, 2]
