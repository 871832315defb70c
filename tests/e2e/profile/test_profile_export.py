"""export summary, export timeline and trend_profile_diff."""

import json
import sqlite3

import pytest
from contents import assert_same
from profile_builders import (
    EPOCH,
    SUMMARIES,
    assert_same_profiles,
    event,
    gpu,
    op,
    read_csv,
    step,
    training,
    write_kineto,
)
from support import connect, load, loaded, rows, trenddb, untouched


@pytest.fixture
def export(db, db_path, run, tmp_path):
    """Exports two ranks of three steps, whose kernels last 100 * rank + step."""
    for rank in (0, 1):
        events = [item for n in (1, 2, 3) for item in training(n, dur=100 * rank + n)]
        write_kineto(run / f"{rank}.json", events, rank)
    load(db, run)

    def run_export(kind, name, *flags, status=0):
        with untouched(db_path):
            trenddb("export", kind, db_path, "-o", tmp_path / name, *flags, status=status)
        return tmp_path / name

    return run_export


def op_stats(rank, *durations):
    figures = (len(durations), sum(durations), min(durations), max(durations))
    names = ("rank", "op_type", "count", "total_ns", "min_ns", "max_ns", "mean_ns")
    return dict(zip(names, (rank, "gemm", *figures, figures[1] / figures[0]), strict=True))


OP_STATS = [op_stats(0, 1, 2, 3), op_stats(1, 101, 102, 103)]


def test_a_csv_file_holds_the_op_statistics(export):
    as_text = [{name: str(cell) for name, cell in line.items()} for line in OP_STATS]
    assert read_csv(export("summary", "out.csv")) == as_text


def test_a_json_file_holds_every_table_with_exact_times(export):
    tables = json.loads(export("summary", "out.json").read_text())
    assert set(SUMMARIES) <= set(tables)
    assert tables["op_stats"] == OP_STATS
    assert {k["start_ns"] - EPOCH for k in tables["kernels"]} == {11_000, 21_000, 31_000}


@pytest.mark.parametrize("form", ["csv", "json"])
def test_a_folder_gets_a_file_for_each_table(export, form):
    folder = export("summary", "out", "--format", form)
    assert {f"{table}.{form}" for table in SUMMARIES} <= {path.name for path in folder.iterdir()}
    path = folder / f"step_breakdown.{form}"
    lines = read_csv(path) if form == "csv" else json.loads(path.read_text())
    assert [int(line["computing_ns"]) for line in lines] == [1, 2, 3, 101, 102, 103]


def test_a_summary_of_some_ranks_and_steps_counts_only_those(export):
    tables = json.loads(export("summary", "out.json", "--ranks", "1", "--steps", "2-3").read_text())
    assert [(k["rank"], k["step"]) for k in tables["kernels"]] == [(1, 2), (1, 3)]
    assert tables["op_stats"] == [op_stats(1, 102, 103)]
    assert [api["count"] for api in tables["api_stats"]] == [2]


@pytest.mark.parametrize("flags", [("--table", "nothing"), ("--format", "xml"), ("--ranks", "x")])
def test_a_wrong_flag_is_wrong_usage_and_writes_nothing(export, flags):
    assert not export("summary", "out.csv", *flags, status=2).exists()


@pytest.mark.parametrize("kind", ["summary", "timeline"])
def test_an_export_never_overwrites_its_database(export, db_path, kind):
    assert export(
        kind, db_path.name, *(["--format", "csv"] * (kind == "summary")), status=1
    ).exists()


def test_csv_keeps_awkward_names_and_holds_no_formula(db, db_path, run, tmp_path):
    formulas, plain_names = ["=1+1", "+1+1", "-1+1", "@SUM(1)", "\t=1"], ['a,"b"', "a\nb", "前向"]
    kernels = [gpu(name, n, 1) for n, name in enumerate(formulas + plain_names)]
    load(db, write_kineto(run / "trace.json", kernels))
    trenddb("export", "summary", db_path, "-o", tmp_path / "k.csv", "--table", "kernels")
    lines = read_csv(tmp_path / "k.csv")
    assert [line["name"] for line in lines] == [f"'{name}" for name in formulas] + plain_names
    assert {line["step"] for line in lines} == {"-1"}


def test_a_timeline_gives_each_rank_its_own_processes(export):
    events = json.loads(export("timeline", "out.json").read_text())["traceEvents"]
    pids = {round(e["dur"] * 1000): e["pid"] for e in events if e["name"] == "gemm"}
    assert pids[1] == pids[3] != pids[101] == pids[103]


def test_a_timeline_of_some_ranks_and_steps_loads_back_as_those(export, run):
    path = export("timeline", "out.json", "--ranks", "1", "--steps", "1,3")
    assert_same_profiles(loaded(path), loaded(run, ranks="1", steps="1,3"))


def test_filters_and_an_offset_apply_to_an_exported_timeline(export):
    db = loaded(export("timeline", "out.json"), ranks="1", step_offset=10)
    assert rows(db, "SELECT rank, step FROM kernels") == [(1, 11), (1, 12), (1, 13)]


def test_instants_memory_and_unfinished_events_survive_the_round_trip(db, db_path, run, tmp_path):
    memory = {"Total Allocated": 5, "Total Reserved": 9, "Device Type": 1, "Device Id": 0}
    events = [
        *(step(1, 0, 100), op('a"\\\n前', 1, 0), event("i", "tick", 2), event("B", "open", 3)),
        *(event("i", "[memory]", 4, args=memory), gpu("lost", -EPOCH, 0)),
        event("C", "HBM", 5, args={"read": 0.1 + 0.2, "write": 1e300, "acc_id": 2}),
    ]
    load(db, write_kineto(run / "trace.json", events, 3))
    trenddb("export", "timeline", db_path, "-o", tmp_path / "out.json")
    assert_same_profiles(loaded(tmp_path / "out.json"), db)


def test_profile_diff_sums_ranks_and_keeps_types_that_one_side_lacks(run):
    db = connect()
    sides = {"new": [("a", 10), ("a", 30), ("b", 5)], "old": [("a", 15), ("c", 100)]}
    for side, kernels in sides.items():
        for rank, (name, dur) in enumerate(kernels):
            write_kineto(run / side / f"{rank}.json", [gpu(name, 0, dur)], rank)
        trenddb("load", run / f"{side}.db", run / side)
        db.execute(f'ATTACH ? AS "{side} run"', (str(run / f"{side}.db"),))
    assert_same(
        rows(db, "SELECT * FROM trend_profile_diff('new run', 'old run')"),
        [("a", 2, 40, 1, 15, 25), ("b", 1, 5, 0, 0, 5), ("c", 0, 0, 1, 100, -100)],
    )
    with pytest.raises(sqlite3.DatabaseError, match="absent"):
        rows(db, "SELECT * FROM trend_profile_diff('new run', 'absent')")
