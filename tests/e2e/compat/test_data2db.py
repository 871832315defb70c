"""`trenddb data2db` is a drop-in for msprobe's, quirks included."""

import json
import math
import shutil

import pytest
from builders import (
    ADD,
    cut,
    damage,
    entries,
    forward,
    tensor,
    write,
    write_debug,
    write_dump,
    write_grid,
    write_monitor,
)
from contents import (
    assert_same_tables,
    column_names,
    data_rows,
    global_stats,
    msprobe_tables,
    sql_dump_of,
    tag_rows,
)
from support import (
    REFERENCE,
    SAMPLES,
    column,
    needs_reference,
    plain,
    rows,
    trenddb,
    unpacked,
    untouched,
)

DUMP_FILE, MONITOR_FILE = "dump_data.trend.db", "monitor_data.trend.db"
VARIANTS = ("dtensor", "l1-proc", "md5", "megatron", "recompute-unmarked")
RECORDED = (
    *(f"dump/{name}" for name in ("tiny-gpt", "nan-run", "resnet50-gpu", "mindspore-sample")),
    *(f"dump/variants/{name}" for name in VARIANTS),
    *("monitor/tiny-gpt", "monitor/extras"),
)
MICRO_HEADER = "vpp_stage,name,step,micro_step,norm"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def data2db(run, out):
    def data2db(*flags, status=0):
        return trenddb("data2db", "--data", run, "--db", out, *flags, status=status)

    return data2db


@pytest.fixture
def convert(data2db, out):
    """Converts the run, and reads the one file that must result."""

    def convert(*flags, micro_step="false", read=lambda db: data_rows(db, ["norm"])):
        data2db("--micro_step", micro_step, *flags)
        (path,) = out.iterdir()
        with plain(path) as db:
            return read(db)

    return convert


def copy_sample(name, run):
    """msprobe reads no gzip, so the copy is unpacked."""
    shutil.copytree(SAMPLES / name, run)
    for archive in run.rglob("*.gz"):
        unpacked(archive, archive.with_suffix(""))
        archive.unlink()


def by_norm(found, *positions):
    return [tuple(row[p] for p in positions) for row in sorted(found, key=lambda row: row[-1])]


def layout(db):
    """Tables, columns and metric ids. msprobe's metric columns come in no fixed order."""
    tables = column(db, "SELECT name FROM sqlite_master WHERE sql NOT NULL ORDER BY name")
    query = 'SELECT name, type, "notnull", pk FROM pragma_table_info(?)'
    columns = {table: rows(db, query, table) for table in tables}
    columns["global_stats"][3:] = sorted(columns["global_stats"][3:])
    metrics = rows(db, "SELECT * FROM monitoring_metrics ORDER BY metric_id")
    return columns, metrics, rows(db, "PRAGMA user_version")


@needs_reference
@pytest.mark.parametrize("micro_step", ["true", "false"])
@pytest.mark.parametrize("name", RECORDED)
def test_the_output_equals_msprobes(out, tmp_path, name, micro_step):
    trenddb("data2db", "--data", REFERENCE / name, "--db", out, "--micro_step", micro_step)
    archive = REFERENCE / name / "expected" / f"data2db-micro-{micro_step}.db.gz"
    path = out / (DUMP_FILE if name.startswith("dump") else MONITOR_FILE)
    assert list(out.iterdir()) == [path]
    with plain(path) as ours, plain(unpacked(archive, tmp_path / "expected.db")) as theirs:
        assert layout(ours) == layout(theirs)
        assert_same_tables(msprobe_tables(ours), msprobe_tables(theirs))
        if name.startswith("dump"):
            query = "SELECT * FROM global_stats"
            assert rows(ours, query) == rows(theirs, query)


@pytest.mark.parametrize(("flags", "count"), [((), 3744), (("--micro_step", "false"), 5304)])
def test_micro_step_is_true_by_default(run, out, data2db, flags, count):
    copy_sample("nan-run", run)
    result = data2db("--json", *flags)
    assert json.loads(result.stdout)["files"] == [{"path": str(out / DUMP_FILE), "rows": count}]


@pytest.mark.parametrize("sample", ["nan-run", "spike-run"])
def test_the_number_of_processes_changes_nothing(run, out, sample):
    copy_sample(sample, run)
    for n in ("1", "8"):
        trenddb("data2db", "--data", run, "--db", out / n, "--process_num", n)
    one, eight = (sql_dump_of(path) for path in sorted(out.glob("*/*")))
    assert one == eight


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        (1e9, 1e9),
        (-3e15, -1e9),
        (math.inf, 1_000_000_001),
        (-math.inf, -1_000_000_001),
        (math.nan, None),
        (None, None),
        (True, 1),
        ([1.5], None),
        (" 2.5 ", 2.5),
        ("-inf", -1_000_000_001),
        ("many", None),
    ],
)
def test_dump_values_are_clamped(run, convert, given, stored):
    write_dump(run, {ADD: forward(tensor(given))})
    assert convert() == [(0, 0, "forward", "Torch.add.output.0", 0, 0, stored)]


def test_only_direct_float_tensors_count_but_all_positions_do(run, convert):
    skipped = [
        None,
        [tensor()],
        tensor(dtype="torch.int64"),
        tensor(dtype="torch.float64"),
        tensor(type="torch.distributed.tensor.DTensor"),
    ]
    entry = forward(
        *skipped,
        tensor(1, type="mindtorch.Tensor", dtype="BFloat16"),
        input=[tensor()],
        input_kwargs={"mask": tensor()},
        parameters={"weight": tensor(), "listed": [tensor(2), tensor()]},
    )
    write_dump(run, {ADD: entry, "Torch.add.0.backward": {"grad_input": [tensor()]}})
    assert by_norm(convert(), 3) == [("Torch.add.output.5",), ("Torch.add.parameters.listed",)]


def test_names_are_edited_as_msprobe_edits_them(run, convert):
    data = entries(
        "Module.a.forward_proj.Linear.forward.2",
        "Module.b.forward.Linear.backward.0",
        "Module.c.Linear.parameters_grad",
        "Module.d.3.parameters_grad.7",
        "Module.d.3.parameters_grad.8",
        "no.direction.0",
    )
    write_dump(run, data | {ADD: forward(9, is_recompute=True)})
    assert by_norm(convert(), 2, 3, 5, 6) == [
        ("forward", "Module.a_proj.Linear.output.0", 2, 1),
        ("forward", "Module.b.Linear.backward.output.0", 0, 2),
        ("parameters_grad", "Module.c.Linear.weight", 0, 3),
        ("parameters_grad", "Module.d.weight", 3, 4),
        ("recompute", "Torch.add.output.0", 0, 9),
    ]


def test_of_two_merged_names_the_first_wins(run, convert, tmp_path):
    write_dump(run, entries("Torch.b.0.forward", "Torch.a.0.forward"))
    mapping = write(tmp_path / "mapping.json", '{"Torch.b": "Torch.a"}')
    assert by_norm(convert("--mapping", mapping), 3, 6) == [("Torch.a.output.0", 1)]


def test_new_targets_of_a_file_get_their_ids_by_metric_and_then_by_first_sight(run, convert):
    write_dump(run, entries("Torch.a.0.forward", "Torch.b.0.backward", "Torch.c.0.forward"))
    query = "SELECT target_name FROM monitoring_targets ORDER BY target_id"
    assert convert(read=lambda db: column(db, query)) == [f"Torch.{n}.output.0" for n in "acb"]


def test_dump_tags_follow_the_data2db_rule(run, convert):
    write_dump(run)
    tags = {row[-2:] for row in convert(read=tag_rows)}
    assert tags == {("Torch.add", "function"), ("output.0", "index")}


def test_a_rank_folder_without_a_number_is_skipped_and_procs_follow(run, convert):
    for norm, process in enumerate(("rank", "rank2", "proc10", "proc9")):
        write_dump(run, {ADD: forward(norm)}, 5, process)
    assert by_norm(convert(), 0, 1, 6) == [(2, 5, 1), (4, 5, 2), (3, 5, 3)]


def test_micro_steps_are_the_roots_and_unplaced_entries_are_dropped(run, convert):
    first, second = "Module.m.Net.forward.0", "Module.m.Net.forward.1"
    construct = {
        first: None,
        "Torch.add.4.forward": [second, 9],
        "Torch.add.10.forward": second,
        second: None,
        "Torch.loose.0.forward": None,
        "Module.m.Net.backward.0": None,
    }
    keys = [first, "Torch.add.10.forward", "Torch.add.4.forward", "Module.m.Net.backward.0"]
    keys += ["Torch.loose.0.forward", "Torch.unknown.0.forward"]
    write_dump(run, entries(*keys), step=7, construct=construct)
    write_dump(run, {"Torch.next.3.forward": forward(9)}, step=20, construct={})
    assert by_norm(convert(micro_step="true"), 1, 3, 5) == [
        (0, "Module.m.Net.output.0", 0),
        (1, "Torch.add.output.0", 1),
        (1, "Torch.add.output.0", 0),
        (0, "Module.m.Net.output.0", 0),
        (2, "Torch.next.output.0", 3),
    ]


def test_the_rank_with_the_most_roots_sets_the_width_of_a_step(run, convert):
    roots = [f"Module.m.Net.forward.{call}" for call in range(3)]
    for step, rank, count in ((0, 0, 3), (0, 1, 1), (1, 1, 1)):
        write_dump(run, entries(roots[0]), step, f"rank{rank}", dict.fromkeys(roots[:count]))
    assert sorted(row[:2] for row in convert(micro_step="true")) == [(0, 0), (1, 0), (1, 3)]


def test_without_micro_steps_the_companions_are_not_opened(run, convert):
    path = write_dump(run)
    for name in ("construct.json", "stack.json"):
        write(path.with_name(name), "]]")
    assert len(convert()) == 1


def test_monitor_micro_steps_widen_their_step_over_all_ranks(run, convert):
    write_monitor(run, "0,m,10,0,1", "0,m,50,0,3", header=MICRO_HEADER, file="actv_0-99.csv")
    write_monitor(run, "0,m,10,2,2", header=MICRO_HEADER, file="actv_0-99.csv", rank=1)
    write_monitor(run, "0,w,50,4")
    assert by_norm(convert(micro_step="true"), 1, 5) == [(0, 0), (2, 0), (3, 0), (3, 0)]
    limits = convert(micro_step="true", read=global_stats)
    assert (limits["min_step"], limits["max_step"], limits["max_rank"]) == (0, 3, 1)


def test_monitor_rows_are_skipped_renamed_and_clamped_as_msprobe_does(run, convert):
    lines = ["0,,0,1e12", "all_reduce,0.5,0,2", "0,b,0,True", "0,w,0,-inf", "0,w,0,5"]
    write_monitor(run, *lines)
    assert {row[3]: row[6] for row in convert()} == {"nan": 1e9, "b": None, "w": -1_000_000_001}


def test_a_missing_step_column_means_step_0(run, convert):
    write_monitor(run, "2,w,1.5", header="vpp_stage,name,norm")
    assert convert() == [(0, 0, "grad_reduced", "w", 2, 0, 1.5)]


def test_monitor_files_are_chosen_by_msprobes_pattern(run, convert):
    write_monitor(run, "0,stray,0,1", file="grad_reduced_0-0.csv.bak")
    write_monitor(run, "0,hook,0,2", file="linear_hook_0-0.csv")
    write_monitor(run, "0,old,0,3", header="vpp_stage,param_name,step,norm", file="actv_0-0.csv")
    write_monitor(run / "deeper", "0,deep,0,4", rank=1)
    assert by_norm(convert(), 3) == [("stray",)]


def test_statistic_columns_are_those_found_in_msprobes_order(run, convert):
    write_monitor(run, "0,w,0,1,2", header="vpp_stage,name,step,mean,max")
    write_monitor(run, "0,w,0,1,2", header="vpp_stage,name,step,sr,min", file="other_0-0.csv")
    names = convert(read=lambda db: column_names(db, "trend_data"))
    assert names[4:] == ["min", "max", "mean", "sr"]


@pytest.mark.parametrize(
    "starts", [("Feb28_10-00-00", "Feb29_09-00-00"), ("Dec31_23-00-00", "Jan01_01-00-00")]
)
def test_only_the_latest_start_of_a_rank_is_used(run, convert, starts):
    for step, start in enumerate(starts):
        write_monitor(run, f"0,w,{step},1", start=start)
    assert by_norm(convert(), 1) == [(1,)]


@pytest.mark.parametrize(
    ("kind", "names"),
    [("auto", [DUMP_FILE, MONITOR_FILE]), ("dump", [DUMP_FILE]), ("monitor", [MONITOR_FILE])],
)
def test_the_format_decides_which_files_are_written(run, out, data2db, kind, names):
    write_dump(run, construct={})
    write_monitor(run, "0,w,0,1")
    data2db("--format", kind)
    assert sorted(path.name for path in out.iterdir()) == names


def test_it_replaces_its_own_output_and_nothing_else(run, out, data2db):
    write_dump(run, construct={})
    write(out / DUMP_FILE, "stale")
    with untouched(write(out / MONITOR_FILE, "of another run")):
        data2db()
    with plain(out / DUMP_FILE) as db:
        assert len(data_rows(db, ["norm"])) == 1


def test_a_damaged_file_fails_the_whole_and_keeps_the_old_output(run, out, data2db):
    write_grid(run, [0], [0])
    path = damage(write_dump(run, entries(ADD, "Torch.b.0.forward"), step=1))
    with untouched(write(out / DUMP_FILE, "earlier output")):
        assert str(path) in data2db("--micro_step", "false", status=1).stderr
    assert list(out.iterdir()) == [out / DUMP_FILE]


def test_a_cut_file_is_named(run, data2db):
    path = cut(write_dump(run, entries(ADD, "Torch.b.0.forward")), '"Norm"')
    assert str(path) in data2db("--micro_step", "false").stderr


def test_micro_steps_need_the_construct_file(run, data2db):
    write_dump(run)
    assert "construct.json" in data2db(status=1).stderr


@pytest.mark.parametrize(
    "prepare",
    [
        lambda run: None,
        lambda run: run.mkdir(),
        lambda run: write_debug(run, {"x.0.debug": tensor()}),
    ],
    ids=["missing", "empty", "debug only"],
)
def test_a_folder_without_data_is_an_error_and_gives_no_database(run, out, data2db, prepare):
    prepare(run)
    assert str(run) in data2db(status=1).stderr
    assert list(out.glob("*")) == []


@pytest.mark.parametrize(
    "flags", [("--micro_step", "maybe"), ("--format", "csv"), ("--process_num", "0")]
)
def test_a_wrong_flag_value_is_wrong_usage(run, out, data2db, flags):
    write_dump(run, construct={})
    assert flags[0].lstrip("-") in data2db(*flags, status=2).stderr
    assert not out.exists()
