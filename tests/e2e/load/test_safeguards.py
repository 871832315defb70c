"""What keeps a load from losing rows or misplacing them unnoticed."""

import json
import shutil

import pytest
from builders import ADD, damage, entries, write_dump, write_grid, write_monitor
from contents import norms, op_keys
from support import column, load, load_error, only_warning, plain, trenddb, untouched, value

MUL = "Torch.mul.0.forward"


def kinds(summary):
    return [warning["kind"] for warning in summary["warnings"]]


def test_a_filter_leaves_a_file_that_was_loaded_whole(db, db_path, run):
    write_dump(run, entries(ADD, MUL))
    load(db, run)
    with untouched(db_path):
        assert load(db, run, list=["mul"])["unchanged"] == 1
    load(db, run, list=["mul"], replace=True)
    assert op_keys(db) == [MUL]


def test_one_filter_after_another_warns_that_it_replaces(db, run):
    write_dump(run, entries(ADD, MUL))
    load(db, run, list=["add"])
    assert kinds(load(db, run, list=["mul"])) == ["refiltered"]
    assert op_keys(db) == [MUL]


def test_a_file_refused_under_a_new_mapping_keeps_its_rows(db, run):
    write_dump(run, step=0)
    path = write_dump(run, step=1)
    load(db, run)
    damage(path)
    assert load(db, run, mapping={"add": "plus"})["refused"] == 1
    assert set(norms(db, "step, target")) == {(0, "Torch.plus.output.0"), (1, "Torch.add.output.0")}


def test_a_new_run_in_the_old_folder_is_noticed(db, run):
    load(db, write_grid(run, [0], [0, 1]))
    shutil.rmtree(run)
    (warning,) = load(db, write_grid(run, [0], [0]))["warnings"]
    assert (warning["kind"], warning["path"]) == ("vanished", str(run / "step1/rank0/dump.json"))


def test_a_link_keeps_the_step_that_its_name_tells(db, run, tmp_path):
    stored = write_dump(tmp_path / "store").parents[1].rename(tmp_path / "store" / "abc")
    run.mkdir()
    (run / "step7").symlink_to(stored)
    load(db, run / "step7")
    assert load(db, run)["unchanged"] == 1
    assert column(db, "SELECT step FROM trends") == [7]


@pytest.mark.parametrize("place", [{"step": "6_old"}, {"process": "rankA"}])
def test_a_folder_that_only_looks_numbered_gives_a_warning(db, run, place):
    load(db, write_dump(run, **place))
    assert only_warning(db)["kind"] == "unsure_place"


def test_a_monitor_file_without_steps_takes_that_of_its_name(db, run):
    write_monitor(run, "0,w,1", header="vpp_stage,name,norm", file="grad_reduced_17-17.csv")
    write_monitor(run, "0,w,2", header="vpp_stage,name,norm", file="grad_reduced_20-29.csv")
    load(db, run)
    assert norms(db, "step") == {17: 1, 20: 2}
    assert only_warning(db)["path"].endswith("20-29.csv")


def test_a_module_called_input_something_can_have_a_real_nan(db, run):
    names = ["ln.input", "ln.input_1", "input_layernorm.output"]
    write_monitor(run, *(f"0,{name},0,nan" for name in names), file="actv_grad_0-0.csv")
    load(db, run)
    assert column(db, "SELECT target FROM trends WHERE has_nan") == ["input_layernorm.output"]


def test_a_load_refuses_to_run_without_a_journal(db, run):
    db.execute("PRAGMA journal_mode = OFF").fetchall()
    assert "journal_mode" in load_error(db, write_dump(run))


@pytest.mark.parametrize("pragma", ["count_changes", "foreign_keys", "reverse_unordered_selects"])
def test_the_hosts_pragmas_do_not_disturb_a_load(db, run, pragma):
    db.execute(f"PRAGMA {pragma} = ON")
    load(db, write_grid(run, [0, 1], [0]))
    load(db, run, mapping={"add": "plus"})
    assert norms(db, "rank, target") == {
        (0, "Torch.plus.output.0"): 0,
        (1, "Torch.plus.output.0"): 100,
    }


def test_a_failed_load_does_not_switch_to_wal(db_path, run):
    trenddb("load", db_path, write_dump(run / "a"))
    trenddb("load", db_path, write_dump(run / "b"), "--wal", status=1)
    with plain(db_path) as db:
        assert value(db, "PRAGMA journal_mode") == "delete"


def test_data2db_replaces_neither_file_if_one_fails(run, tmp_path):
    write_dump(run, construct={})
    write_monitor(run, "0,w,0,1,surplus")
    trenddb("data2db", "--data", run, "--db", tmp_path / "out", status=1)
    assert list((tmp_path / "out").iterdir()) == []


def test_info_names_a_monitor_file_that_one_rank_lacks(db, run):
    for rank, metric, step in [(0, "actv", 0), (0, "actv", 1), (1, "actv", 0), (1, "other", 1)]:
        write_monitor(run, f"0,w,{step},1", file=f"{metric}_{step}-{step}.csv", rank=rank)
    load(db, run)
    assert json.loads(value(db, "SELECT trend_info()"))["missing"] == [
        {"kind": "monitor", "rank": 1, "steps": "1", "metric": "actv"}
    ]
