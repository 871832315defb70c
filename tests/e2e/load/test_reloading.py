"""Loads are incremental, and two runs never mix by accident."""

import os
import random
import shutil

import pytest
from builders import (
    ADD,
    compress,
    cut,
    damage,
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
)
from contents import assert_same_data, norms, sql_dump
from profile_builders import op, training, write_kineto
from support import SAMPLES, column, load, load_error, loaded, trenddb, untouched, value


def scramble(path):
    """Destroys the content of a file, but keeps its size and time."""
    before = path.stat()
    path.write_bytes(b"#" * before.st_size)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(("sample", "files"), [("nan-run", 12), ("spike-run", 4)])
def test_a_second_load_leaves_the_file_byte_identical(db, db_path, sample, files):
    load(db, SAMPLES / sample)
    with untouched(db_path):
        summary = load(db, SAMPLES / sample)
        trenddb("load", db_path, SAMPLES / sample)
    assert (summary["rows"], summary["loaded"], summary["unchanged"]) == (0, 0, files)


def test_a_second_load_changes_nothing_in_a_troubled_folder_either(db, db_path, run):
    write(write_dump(run).with_name("dump_error_info.log"), "Error")
    damage(write_dump(run, step=1, construct={}))
    cut(write_dump(run, entries(ADD, "Torch.b.0.forward"), step=2), '"Norm"')
    write_dump(run, {}, step=3)
    write(run / "notes.txt", "")
    for start in ("Mar05_10-00-00", "Mar06_10-00-00"):
        write_monitor(run, "0,w,0,1", start=start)
    load(db, run)
    with untouched(db_path):
        assert load(db, run)["rows"] == 0


def test_another_spelling_of_the_path_is_the_same_run(db, db_path, run, tmp_path, monkeypatch):
    load(db, write_grid(run, [0], [0]))
    (tmp_path / "link").symlink_to(run)
    monkeypatch.chdir(tmp_path)
    with untouched(db_path):
        for spelling in ("run/", "./run/step0/..", "link"):
            assert load(db, spelling)["unchanged"] == 1


def test_only_a_new_step_is_read(db, run):
    write_dump(run, construct={ADD: None}, stack={})
    write_monitor(run, "0,w,0,1")
    load(db, run)
    for path in run.rglob("*.*"):
        scramble(path)
    write_dump(run, step=1)
    summary = load(db, run, strict=True)
    assert (summary["rows"], summary["loaded"], summary["unchanged"]) == (1, 1, 2)
    assert value(db, "SELECT count(*) FROM trends") == 3


def test_a_change_that_keeps_the_size_is_noticed(db, run):
    load(db, write_dump(run, {ADD: forward(1)}))
    load(db, write_dump(run, {ADD: forward(2)}))
    assert norms(db, "step") == {0: 2}


def test_a_changed_dump_leaves_no_stale_targets_tags_or_metrics(db, run):
    write_grid(run, [0, 1], [0, 1])
    write_dump(run, entries("Module.old.0.L.backward.0", ADD), step=1)
    load(db, run)
    write_dump(run, entries("Module.new.1.L.forward.0"), step=1)
    assert load(db, run)["loaded"] == 1
    assert_same_data(db, loaded(run))


def test_a_changed_monitor_file_gives_up_the_steps_it_no_longer_has(db, run):
    write_monitor(run, "0,a,0,1", "0,b,1,2", "0,a,9,3")
    load(db, run)
    write_monitor(run, "0,a,1,4", "0,a,2,5")
    load(db, run)
    assert norms(db, "step") == {1: 4, 2: 5}
    assert_same_data(db, loaded(run))


def test_a_dump_that_becomes_empty_gives_up_its_rows(db, run):
    load(db, write_grid(run, [0], [0, 1]))
    write_dump(run, {}, step=1)
    load(db, run)
    assert_same_data(db, loaded(run))


def test_companions_that_appear_or_change_later_reach_the_entries(db, run):
    path = write_dump(run)
    load(db, run)
    for layer in (1, 2):
        write(path.with_name("construct.json"), f'{{"{ADD}": "Module.a.{layer}.L.forward.0"}}')
        load(db, run)
        assert value(db, "SELECT layer FROM tensors") == f"a.{layer}"
    write(path.with_name("stack.json"), f'{{"{ADD}": ["File a.py"]}}')
    load(db, run)
    assert "a.py" in value(db, "SELECT stack FROM ops")


def test_rows_stay_when_their_files_are_deleted(db, run):
    load(db, write_grid(run, [0], [0, 1]))
    shutil.rmtree(run / "step0")
    load(db, run)
    assert norms(db, "step") == {0: 0, 1: 1}


@pytest.mark.parametrize("writer", [write_dump, lambda run: write_monitor(run, "0,w,0,1")])
def test_a_file_that_was_gzipped_since_is_no_second_run(db, run, writer):
    path = writer(run)
    load(db, run)
    compress(path)
    load(db, run)
    assert norms(db, "step") == {0: 1}


@pytest.mark.parametrize("seed", range(4))
def test_any_series_of_changes_ends_like_a_fresh_load(db, run, seed):
    chance = random.Random(seed)
    keys = [f"Module.a.{n}.L.{way}.0" for n in (0, 1) for way in ("forward", "parameters_grad")]
    keys += ["Module.a.0.L.backward.0", "Module.a.0.L.parameters_grad.1", ADD]
    for _ in range(12):
        data = entries(*chance.sample(keys, chance.randint(1, 4)))
        write_dump(run, data, chance.randrange(2), f"rank{chance.randrange(2)}")
        cells = [(chance.choice("abc"), chance.randrange(3), chance.random()) for _ in range(4)]
        lines = [
            f"0,{name},{step},{norm}" for name, step, norm in sorted(cells, key=lambda c: c[1])
        ]
        write_monitor(run, *lines, file=chance.choice(["actv_0-9.csv", "exp_avg_0-9.csv"]))
        load(db, run)
        assert_same_data(db, loaded(run))


@pytest.mark.parametrize("seed", range(2))
def test_files_that_depend_on_each_other_end_like_a_fresh_load_too(db, run, seed):
    """Graphs and cycles bring the same keys to one step, and starts take steps from each other."""
    chance = random.Random(seed)
    for _ in range(10):
        for number in chance.sample([1, 2, 3], chance.randint(1, 2)):
            names = chance.choices("ab", k=chance.randint(0, 3))
            lines = [f'Mul,{n},0,0,7,output,0,8,float32,"(2,)",{chance.random()}' for n in names]
            write_graph(run / "graphs", "L2Norm Value", *lines, graph=number)
            warm_up = [
                op(name, 10 * number + n, chance.randint(1, 9)) for n, name in enumerate(names)
            ]
            write_kineto(run / f"{number}.json", [*training(number), *warm_up], 0)
            lines = [f"0,w,{step},{chance.random()}" for step in sorted(chance.sample(range(4), 2))]
            write_monitor(run, *lines, start=f"Mar0{number}_10-00-00")
        load(db, run)
        assert_same_data(db, loaded(run))
        assert load(db, run)["loaded"] == 0


@pytest.mark.parametrize("sample", ["nan-run", "spike-run"])
def test_the_number_of_threads_changes_nothing_not_even_ids(sample):
    one, *others = (sql_dump(loaded(SAMPLES / sample, threads=n)) for n in (1, 2, 16))
    assert all(other == one for other in others)


SECOND_RUNS = {
    "dump": lambda root: write_dump(root, entries("Torch.other.0.backward")),
    "debug": lambda root: write_debug(root, {"y.0.debug": tensor()}),
    "monitor v1": lambda root: write_monitor(root, "0,v,0,1", file="exp_avg_0-0.csv"),
    "monitor v2": lambda root: write_monitor_v2(root, "cc", ",0,c,comm,1"),
}


def write_first_run(root):
    write_dump(root)
    write_debug(root, {"x.0.debug": tensor()})
    write_monitor(root, "0,w,0,1")


@pytest.mark.parametrize("kind", SECOND_RUNS)
def test_a_second_run_fails_the_whole_load_naming_both(db, run, kind):
    write_first_run(run / "first")
    load(db, run / "first")
    second = SECOND_RUNS[kind](run / "second")
    write_dump(run / "second", step=5)
    message = load_error(db, run / "second")
    assert str(run / "first") in message
    assert str(second) in message
    assert "replace" in message


def test_two_runs_in_one_tree_are_refused(db, run):
    paths = [write_dump(run / name) for name in "ab"]
    message = load_error(db, run)
    assert all(str(path) in message for path in paths)


def test_other_ranks_steps_and_kinds_may_come_from_other_folders(db, run):
    load(db, write_grid(run / "a", [0], [0]))
    load(db, write_grid(run / "b", [1], [0]))
    load(db, write_grid(run / "c", [0], [1]))
    load(db, write_monitor(run / "d", "0,w,0,7"))
    assert column(db, "SELECT norm FROM trends ORDER BY norm") == [0, 1, 7, 100]


def test_replace_takes_only_the_ranks_and_steps_of_the_new_run(db, run):
    load(db, write_grid(run / "old", [0, 1], [0, 1]))
    for root in (run / "new", write_grid(run / "expected", [0, 1], [0, 1])):
        write_dump(root, entries("Torch.new.0.backward"), step=1)
    load(db, run / "new", replace=True)
    assert_same_data(db, loaded(run / "expected"))
    assert value(db, "SELECT sum(rows) FROM sources") == 4


def test_replace_takes_every_metric_of_a_monitor_step(db, run):
    write_monitor(run / "old", "0,w,0,1", "0,w,1,2")
    write_monitor(run / "old", "0,w,1,3", file="exp_avg_0-9.csv")
    load(db, run / "old")
    load(db, write_monitor(run / "new", "0,w,1,9"), replace=True)
    assert norms(db, "metric, step") == {("grad_reduced", 0): 1, ("grad_reduced", 1): 9}


def test_a_replaced_run_is_a_second_run_and_can_be_put_back(db, run):
    old, new = (write_dump(run / str(norm), {ADD: forward(norm)}) for norm in (1, 2))
    load(db, old)
    load(db, new, replace=True)
    assert str(new) in load_error(db, old)
    load(db, old, replace=True)
    assert norms(db, "step") == {0: 1}


@pytest.mark.parametrize("count", [1, 60_000], ids=["small", "partly written"])
def test_a_refused_file_replaces_nothing(db, run, count):
    load(db, write_grid(run / "old", [0], [0]))
    damage(write_dump(run / "new", entries(*(f"Torch.a.{n}.forward" for n in range(count)))))
    write_grid(run / "new", [0], [1])
    assert load(db, run / "new", replace=True)["refused"] == 1
    assert norms(db, "step") == {0: 0, 1: 1}
