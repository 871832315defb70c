"""How folders and file names give ranks and steps, and which files count as input."""

import shutil

import pytest
from builders import (
    ADD,
    compress,
    entries,
    forward,
    tensor,
    write,
    write_debug,
    write_dump,
    write_graph,
    write_grid,
    write_monitor,
    write_monitor_v2,
    write_msprobe_db,
)
from contents import assert_same_data, norms
from support import column, load, load_error, loaded, only_warning, rows, trenddb, value


def write_processes(run, *names, step=0):
    """The norm tells the position among the names, from 1."""
    for norm, name in enumerate(names, 1):
        write_dump(run, {ADD: forward(norm)}, step, name)


def write_every_format(run):
    write_dump(run / "dump", construct={ADD: "optimizer"}, stack={ADD: ["File a.py"]})
    write_debug(run / "debug", {"x.0.debug": tensor(2)})
    write_graph(run / "graph", "L2Norm Value", 'Mul,op,0,0,1,output,0,4,float32,"(1)",3', step=1)
    write_monitor(run / "v1", "0,w,0,4")
    write_monitor_v2(run / "v2", "param", "-1,1,w,param_origin,5")


def test_steps_may_start_anywhere_have_gaps_and_be_padded(db, run):
    for step in ("007", 10, 4_000_000):
        write_dump(run, step=step, process="rank12")
    load(db, run)
    assert set(norms(db, "rank, step")) == {(12, 7), (12, 10), (12, 4_000_000)}


@pytest.mark.parametrize(("options", "rank"), [({}, 0), ({"as_rank": 5}, 5)])
def test_a_folder_without_a_number_is_rank_0_or_the_given_rank(db, run, options, rank):
    write_processes(run, "rank")
    load(db, run, **options)
    assert norms(db, "rank") == {rank: 1}


def test_as_rank_leaves_known_ranks_alone(db, run):
    write_processes(run, "rank2")
    load(db, run, as_rank=5)
    assert norms(db, "rank") == {2: 1}


def test_proc_folders_follow_the_highest_rank_in_order_of_pid(db, run):
    write_processes(run, "rank3", "proc100", "proc99")
    write_processes(run, "proc100", step=1)
    load(db, run)
    assert norms(db, "step, rank") == {(0, 3): 1, (0, 4): 3, (0, 5): 2, (1, 0): 1}


def test_a_rank_filter_does_not_renumber_proc_folders(db, run):
    write_processes(run, "proc7", "proc8")
    load(db, run, ranks="1")
    assert norms(db, "rank") == {1: 2}


@pytest.mark.parametrize("newcomer", ["proc5", "rank0"])
def test_proc_folders_are_renumbered_when_another_process_appears(db, run, newcomer):
    write_processes(run, "proc7")
    load(db, run)
    write_dump(run, {ADD: forward(9)}, process=newcomer)
    load(db, run)
    assert norms(db, "rank") == {0: 9, 1: 1}


@pytest.mark.parametrize("part", ["step3", "step3/rank1", "step3/rank1/dump.json"])
def test_a_part_of_a_run_loads_with_its_rank_step_and_parents(db, run, part):
    write_dump(run, step=3, process="rank1", construct={ADD: "optimizer"})
    write_dump(run, step=4)
    load(db, run / part)
    assert rows(db, "SELECT rank, step, parent FROM ops") == [(1, 3, "optimizer")]


def test_a_relative_path_still_tells_rank_and_step(db, run, monkeypatch):
    monkeypatch.chdir(write_dump(run, step=3, process="rank1").parent)
    load(db, "dump.json")
    assert norms(db, "rank, step") == {(1, 3): 1}


def test_a_loose_dump_takes_the_given_rank_and_step(db, run, tmp_path):
    loose = shutil.copy(write_dump(run), tmp_path / "saved.json")
    load(db, loose, as_rank=2, step_offset=40)
    assert norms(db, "rank, step") == {(2, 40): 1}


def test_odd_characters_in_a_path_do_no_harm(db, run):
    assert load(db, write_grid(run / "it's 100% #1? 运行", [0], [0]))["rows"] == 1


def test_the_top_level_may_come_in_any_order_and_lack_the_framework(db, run):
    path = write_dump(run)
    head, _, data = path.read_text().partition('"data": ')
    write(path, '{"data": ' + data[:-1] + ', "level": "L1", "task": "statistics"}')
    assert load(db, run)["rows"] == 1


def test_every_format_is_found_in_one_tree(db, run):
    write_every_format(run)
    summary = load(db, run)
    assert summary == {
        "rows": 5,
        "events": 0,
        "loaded": 5,
        "unchanged": 0,
        "refused": 0,
        "ignored": 0,
        "warnings": [],
    }
    assert column(db, "SELECT norm FROM trends ORDER BY norm") == [1, 2, 3, 4, 5]


def test_every_format_may_be_gzipped(db, run):
    write_every_format(run)
    expected = loaded(run)
    for path in list(run.rglob("*.*")):
        compress(path)
    assert load(db, run)["warnings"] == []
    assert_same_data(db, expected)


def test_a_gzip_file_may_have_several_members(db, run):
    path = write_dump(run, entries(ADD, "Torch.mul.0.forward"))
    text = path.read_bytes()
    members = [compress(write(path, half)).read_bytes() for half in (text[:200], text[200:])]
    write(path.with_name("dump.json.gz"), b"".join(members))
    assert load(db, run)["rows"] == 2


def test_the_format_option_picks_one_family(db, run):
    write_every_format(run)
    load(db, run, format="monitor")
    assert norms(db, "metric") == {"grad_reduced": 4, "param_origin": 5}


def test_more_paths_load_together_and_overlap_harmlessly(db, run):
    dumps = write_grid(run / "a", [0], [0])
    monitor = write_monitor(run / "b", "0,w,0,4")
    assert load(db, dumps, more_paths=[str(monitor), str(dumps / "step0")])["rows"] == 2


def test_unknown_files_and_trend_databases_in_a_folder_are_ignored(db, run):
    write_dump(run)
    others = [
        write(run / "notes.txt", "lr 3e-4"),
        write(run / "config.json", '{"task": "statistics"}'),
        write(run / "labels.csv", "class,count\n0,1\n"),
        write_msprobe_db(run / "dump_data.trend.db", (0, 9, "forward", "a.b.c", 0, 1, 1)),
    ]
    summary = load(db, run, strict=True)
    assert (summary["rows"], summary["ignored"], summary["warnings"]) == (1, 4, [])
    listed = column(db, "SELECT path FROM sources WHERE status = 'ignored'")
    assert set(listed) == set(map(str, others))


def test_the_database_may_lie_in_the_folder_that_it_holds(run):
    write_dump(run)
    trenddb("load", run / "run.trend.db", run)
    before = (run / "run.trend.db").read_bytes()
    trenddb("load", run / "run.trend.db", run)
    assert (run / "run.trend.db").read_bytes() == before


def test_linked_folders_are_followed_but_not_in_circles(db, run, tmp_path):
    write_dump(run)
    (run / "step1").symlink_to(write_grid(tmp_path / "elsewhere", [0], [1]) / "step1")
    (run / "step0" / "loop").symlink_to(run)
    load(db, run)
    assert set(norms(db, "step")) == {0, 1}


def test_an_error_log_becomes_a_warning(db, run):
    log = write(write_dump(run).with_name("dump_error_info.log"), "RuntimeError: out of memory\n")
    assert load(db, run)["refused"] == 0
    assert only_warning(db)["path"] == str(log)
    assert "out of memory" in only_warning(db)["message"]
    assert value(db, "SELECT count(*) FROM tensors") == 1


def test_a_named_file_of_no_known_format_is_an_error(db, run):
    assert "notes.txt" in load_error(db, write(run / "notes.txt", "lr 3e-4"))


def test_a_load_leaves_its_input_as_it_was(db, run):
    def state():
        return {p: (p.stat().st_mtime_ns, p.is_file() and p.read_bytes()) for p in run.rglob("*")}

    write_every_format(run)
    msprobe = write_msprobe_db(run / "a.trend.db", (0, 9, "forward", "a.b.c", 0, 1, 1))
    before = state()
    assert load(db, run, more_paths=[str(msprobe)])["rows"] == 6
    assert state() == before
