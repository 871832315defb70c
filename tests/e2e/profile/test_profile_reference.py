"""Real profiles, against the figures of the vendors' own tools."""

import functools
import gzip
import json
import re
import shutil
import statistics
from collections import Counter, defaultdict

import pytest
from contents import assert_same
from profile_builders import BREAKDOWN, profile_tables, read_csv, scaled, union_length
from support import (
    REFERENCE,
    column,
    loaded,
    needs_reference,
    plain,
    rows,
    trenddb,
    value,
)

pytestmark = needs_reference
PROFILES = REFERENCE / "profile"
ASCEND = ["ascend-text", "ascend-db"]
KINETO = [f"kineto/{n}" for n in ("amd", "cpu-only", "nccl-args", "ns-resolution", "two-rank")]
MILLION = 10**6
EXACT = (0,) * 9
ROUNDED = (25, 25, 25, 25, 25, 300, 0, 25, 300)
PARTS = (
    *("computing", "comm_not_overlapped", "overlapped", "communication", "free", "stage"),
    *("bubble", "comm_not_overlapped_excl_receive", "preparing"),
)
TIMES = ("Elapse", "Transit", "Wait", "Synchronization", "Idle")
each_rank = pytest.mark.parametrize("rank", [0, 1])


@functools.cache
def sample(name):
    return loaded(PROFILES / name)


def document(path):
    return json.loads((PROFILES / path).read_text())


def derived(name):
    """The expected figures of each rank of a sample."""
    family, _, case = name.partition("/")
    figures = document(f"{family}/expected/{case}{'.' * bool(case)}derived.json").values()
    assert figures
    return [(expected["rank"] or 0, expected) for expected in figures]


def output(rank, name="ascend-text"):
    return PROFILES / name / f"rank{rank}_ascend_pt" / "ASCEND_PROFILER_OUTPUT"


def writable_copy(source, target):
    shutil.copytree(source, target, copy_function=shutil.copyfile)
    for folder in (target, *filter(lambda path: path.is_dir(), target.rglob("*"))):
        folder.chmod(0o755)
    return target


@pytest.fixture
def within(record_property):
    """Compares figures, each with its own tolerance. The errors go into the JUnit report."""

    def compare(actual, expected, tolerances):
        errors = [abs(a - e) for a, e in zip(actual, expected, strict=True)]
        record_property("errors", json.dumps(errors))
        assert all(e <= t for e, t in zip(errors, tolerances, strict=True)), (actual, expected)

    return compare


def breakdown(db, rank, step):
    (row,) = rows(
        db, f"SELECT {BREAKDOWN} FROM step_breakdown WHERE (rank, step) = (?, ?)", rank, step
    )
    return row


def comm_times(db, rank, key):
    (row,) = rows(
        db,
        """SELECT dur_ns, transit_ns, wait_ns, sync_ns, idle_ns FROM comm_ops
           WHERE rank = ? AND step = 50 AND name || '@' || comm_group = ?""",
        rank,
        key,
    )
    return row


def link(db, *ends):
    (row,) = rows(
        db,
        """SELECT transport, bytes, transit_ns, gb_per_s FROM comm_matrix
           WHERE (step, comm_group, src_rank, dst_rank) = (50, ?, ?, ?)""",
        *ends,
    )
    return row


@pytest.mark.parametrize("name", ASCEND + KINETO)
class TestDerivedFigures:
    def test_a_sample_loads_as_its_ranks_without_a_warning(self, name):
        db = sample(name)
        ranks = column(db, "SELECT DISTINCT rank FROM events ORDER BY 1")
        assert ranks == [rank for rank, _ in derived(name)]
        assert rows(db, "SELECT * FROM load_warnings") == []

    def test_each_kernel_and_collective_is_stored_once(self, name):
        db = sample(name)
        for rank, expected in derived(name):
            sql = "SELECT kind FROM events WHERE rank = ? AND name NOT GLOB 'gloo:*'"  # on the host
            kinds = Counter(column(db, sql, rank))
            assert kinds["kernel"] + kinds["comm"] == expected["device_kernels"]
            assert kinds["comm_task"] == expected.get("comm_tasks", 0)
            for table, figure in (("kernels", "compute_kernels"), ("comm_ops", "comm_ops")):
                sql = f"SELECT count(*) FROM {table} WHERE rank = ? AND name NOT GLOB 'gloo:*'"
                assert value(db, sql, rank) == expected[figure]

    def test_the_costliest_op_types(self, name):
        for rank, expected in derived(name):
            top = [(t["op_type"], t["count"], t["total_ns"]) for t in expected["top_op_types"]]
            sql = """SELECT op_type, count, total_ns FROM op_stats WHERE rank = ?
                     ORDER BY total_ns DESC LIMIT ?"""
            assert_same(rows(sample(name), sql, rank, len(top) or 1), top)

    def test_the_breakdown_of_every_step(self, name, within):
        db = sample(name)
        for rank, expected in derived(name):
            steps = column(db, "SELECT step FROM step_breakdown WHERE rank = ? ORDER BY 1", rank)
            assert steps == sorted(map(int, expected["steps"]))
            tolerances = ROUNDED if name == "ascend-text" else EXACT
            for key in ("steps", "steps_vendor"):
                for step, parts in expected.get(key, {}).items():
                    within(breakdown(db, rank, int(step)), [parts[p] for p in PARTS], tolerances)


def temporal(db, rank, below_step):
    sql = "SELECT start_ns, dur_ns FROM events WHERE (rank, kind) = (?, ?) AND step < ?"
    compute, comm, copies = (
        rows(db, sql, rank, kind, below_step) for kind in ("kernel", "comm", "copy")
    )
    work = compute + comm + copies
    span = max(map(sum, work)) - min(work)[0]
    c, m, busy = map(union_length, (compute, comm, work))
    overlap = round(100 * (c + m - union_length(compute + comm)) / m, 2) if m else None
    times = {"idle": span - busy, "compute": c, "non_compute": busy - c, "span": span}
    return times | {"overlap_pct": overlap}


@pytest.mark.parametrize("name", KINETO)
def test_kinetos_first_start_steps_and_temporal_breakdown(name):
    db = sample(name)
    for rank, expected in derived(name):
        sql = "SELECT min(start_ns) FROM events WHERE rank = ? AND dur_ns IS NOT NULL"
        assert value(db, sql, rank) == expected["first_x_start_ns"]
        sql = """SELECT count(*) FROM events
                 WHERE (rank, step) = (?, -1) AND kind IN ('kernel', 'comm')
                       AND name NOT GLOB 'gloo:*'"""
        assert value(db, sql, rank) == expected["kernels_outside_steps"]
        if "temporal_ns" in expected:
            last = value(db, "SELECT max(step) FROM events WHERE (rank, kind) = (?, 'step')", rank)
            assert expected["temporal_ns"] == {
                "all_steps": temporal(db, rank, last + 1),
                "without_last_step": temporal(db, rank, last),
            }


@pytest.mark.parametrize("name", ["kineto/amd", "kineto/nccl-args", "kineto/two-rank"])
def test_a_real_kineto_kernel_names_the_innermost_operator_around_its_launch(name):
    path = min((PROFILES / name).iterdir())
    spans, calls = defaultdict(list), {}
    for e in json.loads(gzip.decompress(path.read_bytes()), parse_float=str)["traceEvents"]:
        if e.get("cat") == "cpu_op":
            start = scaled(e["ts"])
            spans[e["tid"]].append((start, -start - scaled(e["dur"]), e["name"]))
        elif e.get("cat") == "cuda_runtime":
            calls[e["args"]["correlation"]] = (e["tid"], scaled(e["ts"]), scaled(e["dur"]))
    kernels = rows(
        sample(name),
        "SELECT json_extract(args, '$.correlation'), launched_by FROM kernels WHERE rank = 0",
    )
    assert kernels
    for correlation, launched_by in kernels[:: 1 + len(kernels) // 1000]:
        tid, time, dur = calls[correlation]
        around = [span for span in spans[tid] if span[0] <= time <= -span[1] - dur]
        innermost = [span[2] for span in around if span[:2] == max(around)[:2]]
        assert launched_by in (innermost or [None])


def test_ascends_text_and_database_link_the_same_kernels_to_the_same_operators():
    sql = "SELECT rank, step, op_type, core, shapes, dtypes, launched_by FROM kernels"
    sql += " UNION ALL SELECT rank, step, op_type, 0, 0, bytes, launched_by FROM comm_ops"
    text, database = (rows(sample(name), sql) for name in ASCEND)
    assert None not in [row[-1] for row in text]
    assert_same(database, text)


@pytest.mark.parametrize("name", [*ASCEND, "mindspore/msprof-2023"])
def test_a_planes_task_is_not_stored_again_as_a_task_of_the_hardware(name):
    sql = "SELECT rank, start_ns, dur_ns FROM events WHERE kind "
    tasks = set(rows(sample(name), sql + "= 'comm_task'"))
    assert tasks
    assert_same(tasks.intersection(rows(sample(name), sql + "IN ('copy', 'other')")), [])


def test_every_row_of_the_database_tables_is_an_event():
    for rank, expected in derived("ascend-db"):
        counts = expected["row_counts"]
        kinds = Counter(column(sample("ascend-db"), "SELECT kind FROM events WHERE rank = ?", rank))
        assert kinds["api"] == counts["CANN_API"]
        assert kinds["kernel"] == counts["COMPUTE_TASK_INFO"]
        assert kinds["comm"] == counts["COMMUNICATION_OP"]
        assert kinds["comm_task"] == counts["COMMUNICATION_TASK_INFO"]
        tables = ("TASK", "COMMUNICATION_OP", "CANN_API", "PYTORCH_API")
        assert kinds.total() == sum(counts[table] for table in tables)


@pytest.mark.parametrize("name", ASCEND)
def test_the_bytes_of_each_link(name):
    for rank, expected in derived(name):
        sql = "SELECT src_rank || '-' || dst_rank, bytes FROM comm_matrix WHERE rank = ?"
        assert_same(rows(sample(name), sql, rank), expected["matrix_bytes"].items())


@pytest.mark.parametrize(
    ("name", "rank"), [("ascend-text", 0), ("ascend-text", 1), ("msprof-csv/constructed", 0)]
)
def test_op_statistic(name, rank, within):
    db, lines = sample(name), read_csv(output(rank) / "op_statistic.csv")
    total = value(db, "SELECT sum(total_ns) FROM op_stats WHERE rank = ?", rank)
    types = column(db, "SELECT op_type FROM op_stats WHERE rank = ?", rank)
    assert_same(types, {line["OP Type"] for line in lines})
    figures = "count(*), sum(dur_ns), min(dur_ns), avg(dur_ns), max(dur_ns)"
    for line in lines:
        key = (rank, line["OP Type"])
        sql = f"SELECT {figures} FROM kernels WHERE (rank, op_type) = (?, ?)"
        (found,) = rows(db, sql + " AND core = ?", *key, line["Core Type"])
        times = [scaled(line[f"{n} Time(us)"]) for n in ("Total", "Min", "Avg", "Max")]
        expected = (int(line["Count"]), *times, float(line["Ratio(%)"]))
        within((*found, 100 * found[1] / total), expected, (0, 7, 0, 1, 0, 0.00051))
        stats = "SELECT count, total_ns, min_ns, mean_ns, max_ns FROM op_stats"
        assert rows(db, stats + " WHERE (rank, op_type) = (?, ?)", *key) == rows(db, sql, *key)


@each_rank
def test_api_statistic(rank, within):
    sql = """SELECT level, name, count, total_ns, mean_ns, min_ns, max_ns, variance_ns2 / 1e6
             FROM api_stats WHERE rank = ?"""
    found = {row[:2]: row[2:] for row in rows(sample("ascend-text"), sql, rank)}
    lines = {(r["Level"], r["API Name"]): r for r in read_csv(output(rank) / "api_statistic.csv")}
    assert_same(list(found), list(lines))
    for key, line in lines.items():
        times = [scaled(line[f"{n}(us)"]) for n in ("Time", "Avg", "Min", "Max")]
        expected = (int(line["Count"]), *times, float(line["Variance"]))
        within(found[key], expected, (0, 0, 0.501, 0, 0, 0.001))


@each_rank
def test_step_trace_time(rank, within):
    (line,) = read_csv(output(rank) / "step_trace_time.csv")
    step, *times = line.values()
    within(breakdown(sample("ascend-text"), rank, int(step)), [*map(scaled, times)], ROUNDED)


@pytest.mark.parametrize(("name", "tolerances"), [("ascend-text", ROUNDED), ("ascend-db", EXACT)])
def test_the_clusters_step_trace_time(name, tolerances, within):
    lines = read_csv(PROFILES / name / "expected" / "cluster_step_trace_time.csv")
    assert len(lines) == 2
    for step, _, rank, *times in (line.values() for line in lines):
        found = breakdown(sample(name), int(rank), int(step))
        within(found, [*map(scaled, times[:9])], tolerances)


def assert_communication(db, rank, key, entry, within):
    times = [scaled(entry["Communication Time Info"][f"{n} Time(ms)"], MILLION) for n in TIMES]
    within(comm_times(db, rank, key), times, (1,) * 5)
    links = entry["Communication Bandwidth Info"]
    size = sum(scaled(links[n]["Transit Size(MB)"], MILLION) for n in ("SDMA", "RDMA"))
    sql = "SELECT bytes FROM comm_ops WHERE rank = ? AND name || '@' || comm_group = ?"
    assert value(db, sql, rank, key) == size


def assert_links(db, entries, within):
    """Checks the totals of a matrix, and returns how many links they have."""
    (key,) = (key for key in entries if "-total@" in key)
    for ends, entry in entries[key].items():
        transport, *figures = link(db, key.split("@")[1], *map(int, ends.split("-")))
        assert transport == entry["Transport Type"]
        sums = [scaled(entry[n], MILLION) for n in ("Transit Size(MB)", "Transit Time(ms)")]
        bandwidth = entry["Bandwidth(GB/s)"]
        within(figures, (*sums, bandwidth), (0, 3, 0.0001 + bandwidth * 3 / sums[1]))
    return len(entries[key])


@each_rank
@pytest.mark.parametrize("with_tasks", [True, False], ids=["derived", "reported"])
def test_communication_json_and_its_matrix(rank, with_tasks, run, within):
    writable_copy(output(rank).parent, run / "worker_ascend_pt")
    for path in run.rglob("communication*.json" if with_tasks else "trace_view.json"):
        path.unlink()
    db = loaded(run)

    def collectives(file):
        """The trace alone knows its group by number, not by hash."""
        text = (output(rank) / file).read_text()
        return json.loads(re.sub(r"@\d+", "@0", text) if with_tasks else text)["step50"][
            "collective"
        ]

    ops = collectives("communication.json")
    del ops["Total Op Info"]
    assert value(db, "SELECT count(*) FROM comm_ops") == len(ops)
    sql = "SELECT name, comm_group FROM comm_ops"
    assert_same(rows(db, sql), (tuple(key.split("@")) for key in ops))
    for key, entry in ops.items():
        assert_communication(db, rank, key, entry, within)
    matrix = collectives("communication_matrix.json")
    assert assert_links(db, matrix, within) == value(db, "SELECT count(*) FROM comm_matrix")


def test_the_clusters_communication_from_text(within):
    db = sample("ascend-text")
    ops = document("ascend-text/expected/cluster_communication.json")["(0, 1)"]["step50"]
    named = {key: ranks for key, ranks in ops.items() if key.startswith("hcom")}
    assert len(named) == 4
    for key, ranks in named.items():
        for rank, entry in ranks.items():
            assert_communication(db, int(rank), key, entry, within)
    matrix = document("ascend-text/expected/cluster_communication_matrix.json")["(0, 1)"]["step50"]
    assert assert_links(db, matrix, within) == 4


@pytest.fixture(scope="module")
def without_analysis(tmp_path_factory):
    root = writable_copy(PROFILES / "ascend-db", tmp_path_factory.mktemp("db") / "run")
    for rank in (0, 1):
        (
            root / output(rank, "ascend-db").relative_to(PROFILES / "ascend-db") / "analysis.db"
        ).unlink()
    return loaded(root)


def cluster_lines(table, keep):
    path = PROFILES / "ascend-db" / "expected" / f"cluster_communication_{table}.csv"
    lines = [line for line in read_csv(path) if keep in line["hccl_op_name"]]
    assert lines
    return lines


def test_analysis_db_adds_nothing(without_analysis):
    assert profile_tables(without_analysis) == profile_tables(sample("ascend-db"))


def test_the_clusters_communication_times_without_analysis_db(without_analysis, within):
    for line in cluster_lines("time", "hcom"):
        key = f"{line['hccl_op_name']}@{line['group_name']}"
        names = ("elapsed", "transit", "wait", "synchronization", "idle")
        times = [scaled(line[f"{name}_time"], MILLION) for name in names]
        within(comm_times(without_analysis, int(line["rank_id"]), key), times, (1,) * 5)


def test_the_clusters_bandwidth_without_analysis_db(without_analysis, within):
    sql = """SELECT o.bytes, sum(t.dur_ns) FROM comm_ops AS o
             JOIN comm_transfers AS t ON t.collective_id = o.id
             WHERE (rank, name, transport) = (?, ?, 'HCCS')"""
    for line in cluster_lines("bandwidth", "hcom"):
        (found,) = rows(without_analysis, sql, int(line["rank_id"]), line["hccl_op_name"])
        within(found, [scaled(line[f"transit_{n}"], MILLION) for n in ("size", "time")], (0, 7))


def test_the_clusters_matrix_without_analysis_db(without_analysis, within):
    for line in cluster_lines("matrix", "-total"):
        ends = (float(line["src_rank"]), float(line["dst_rank"]))
        transport, *figures, _ = link(without_analysis, line["group_name"], *ends)
        assert transport == line["transport_type"]
        within(figures, [scaled(line[f"transit_{n}"], MILLION) for n in ("size", "time")], (0, 3))


@each_rank
def test_every_memory_record_and_counter_of_the_text_export(rank):
    db, folder = sample("ascend-text"), output(rank)
    lines = read_csv(folder / "memory_record.csv") + read_csv(folder / "npu_module_mem.csv")
    assert_same(
        rows(
            db, "SELECT component, time_ns, reserved_bytes FROM memory_samples WHERE rank = ?", rank
        ),
        (
            (r["Component"], scaled(r["Timestamp(us)"]), scaled(r["Total Reserved(MB)"], 2**20))
            for r in lines
        ),
    )
    assert_same(
        rows(db, "SELECT time_ns, value FROM counters WHERE rank = ?", rank),
        (
            (scaled(e["ts"]), float(number))
            for e in document(folder / "trace_view.json")
            if e["ph"] == "C"
            for key, number in e["args"].items()
            if key != "acc_id"
        ),
    )


@pytest.mark.parametrize("name", ["graph-run1", "graph-run2"])
def test_mindspores_mean_of_each_op(name, within):
    durations = defaultdict(list)
    for op, dur in rows(
        sample(f"mindspore/{name}"), "SELECT name, dur_ns FROM kernels WHERE rank = 1"
    ):
        durations[op].append(dur)
    text = (PROFILES / "mindspore" / name / "expected" / "output_op_compute_time_1.txt").read_text()
    means = {f[0]: float(f[1]) for f in map(str.split, text.splitlines()) if f and "/" in f[0]}
    assert_same(list(durations), list(means))
    for op, mean in means.items():
        within([statistics.fmean(durations[op])], [mean * MILLION], [1e-6])


@each_rank
def test_pynative_rows_move_to_the_host_clock_and_getnext_opens_a_step(rank):
    folder = PROFILES / "mindspore" / "pynative-constructed"
    clocks = (folder / f"start_time_{rank}.txt").read_text().splitlines()
    host, device = (int(line.split(":")[1]) for line in clocks)
    expected, step = [], 0
    for line in (folder / f"output_timeline_data_{rank}.txt").read_text().splitlines()[1:]:
        name, _, start, dur = line.rsplit(",", 3)
        step += "GetNext" in name
        op_type = name.split("/")[-1].rsplit("-op")[0]
        start_ns = scaled(start, MILLION) - (device * 1000 - host)
        expected.append((step, name, op_type, start_ns, scaled(dur, MILLION)))
    sql = "SELECT step, name, op_type, start_ns, dur_ns FROM kernels WHERE rank = ?"
    assert_same(rows(sample("mindspore/pynative-constructed"), sql, rank), expected)


@pytest.mark.parametrize("name", ["op_summary_1.csv", "older-headers"])
def test_older_headers_give_every_row(name):
    path = PROFILES / "msprof-csv" / name
    expected = [
        (int(cells[0]), cells[4], cells[5], scaled(cells[7]), scaled(cells[8]))
        for line in read_csv(path / "kernel_details.csv" if path.is_dir() else path)
        for cells in [list(line.values())]
    ]
    sql = "SELECT step, name, op_type, start_ns, dur_ns FROM events"
    assert_same(rows(sample(f"msprof-csv/{name}"), sql), expected)


@each_rank
def test_the_2023_layout_gives_the_kernels_of_both_iterations_once(rank):
    expected = [
        (int(path.stem[-1]), e["name"], scaled(e["ts"]), scaled(e["dur"]))
        for path in PROFILES.glob(f"mindspore/msprof-2023/*/device_{rank}/timeline/msprof_*")
        for e in json.loads(path.read_text(), parse_float=str)
        if e.get("args", {}).get("Task Type") in ("AI_CORE", "AI_CPU")
    ]
    assert expected
    sql = "SELECT step, name, start_ns, dur_ns FROM kernels WHERE rank = ?"
    assert_same(rows(sample("mindspore/msprof-2023"), sql, rank), expected)


def test_a_database_of_the_old_schema_gives_its_tasks(tmp_path):
    copy = shutil.copyfile(PROFILES / "msprof-db" / "msprof_0.db", tmp_path / "copy.db")
    sql = "SELECT startNs, endNs - startNs FROM TASK JOIN COMPUTE_TASK_INFO USING (globalTaskId)"
    with plain(copy) as source:
        expected = rows(source, sql)
    assert expected
    assert_same(rows(sample("msprof-db"), "SELECT start_ns, dur_ns FROM kernels"), expected)


@pytest.mark.parametrize(
    "name",
    [
        "constructed-text",
        "constructed-text/msprof_tx_20250725161444.json",
        "constructed-text/msprof_tx_20250725161444.csv",
        "constructed-db",
    ],
)
def test_mstx_marks_and_ranges(name):
    db, expected = sample(f"mstx/{name}"), document("mstx/expected/events.json")
    found = rows(
        db,
        """SELECT message, iif(dur_ns, 'range', 'mark'), domain, 0 + replace(thread, 'Thread', ''),
                  start_ns, start_ns + ifnull(dur_ns, 0),
                  device_start_ns, device_start_ns + ifnull(device_dur_ns, 0)
           FROM marks""",
    )
    assert_same(found, (tuple(mark.values()) for mark in expected))
    assert column(db, "SELECT kind FROM events") == ["mark"] * len(expected)


def test_source_databases_are_untouched_and_get_no_side_files(run, db_path):
    def state():
        return {p: (p.stat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in run.rglob("*")}

    writable_copy(PROFILES / "ascend-db", run)
    before = state()
    trenddb("load", db_path, run)
    assert state() == before
    with plain(db_path) as db:
        assert column(db, "SELECT DISTINCT rank FROM kernels ORDER BY 1") == [0, 1]


ROUND_TRIP = {
    "events": "rank, step, kind, name, op_type, thread, start_ns, dur_ns, args",
    "kernels": "rank, name, device, core, stream, start_ns, shapes, dtypes, launched_by",
    "marks": "message, domain, start_ns, device_start_ns, device_dur_ns",
    "counters": "rank, name, time_ns, value",
    "step_breakdown": f"rank, step, {BREAKDOWN}",
    "comm_ops": "rank, name, comm_group, transit_ns, wait_ns, sync_ns, idle_ns, bytes",
    "comm_matrix": "rank, step, comm_group, src_rank, dst_rank, transport, bytes, transit_ns",
}


@pytest.mark.parametrize(
    "name",
    [
        *ASCEND,
        *(name for name in KINETO if "ns-resolution" not in name),
        *("mindspore/msprof-2023", "mindspore/pynative-constructed", "mindspore/graph-run2"),
        *("mstx/constructed-text", "mstx/constructed-db", "msprof-db", "msprof-csv/constructed"),
    ],
)
def test_an_exported_timeline_loads_back_to_the_nanosecond(name, tmp_path):
    db, path = sample(name), tmp_path / "timeline.json"
    value(db, "SELECT trend_export('timeline', ?)", str(path))
    assert json.loads(path.read_text())["traceEvents"]
    again = loaded(path)
    for table, columns in ROUND_TRIP.items():
        sql = f"SELECT '{table}', {columns} FROM {table}"
        assert_same(rows(again, sql), rows(db, sql))
