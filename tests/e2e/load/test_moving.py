"""A run's folder can be moved or copied with its database."""

import os
import shutil

import pytest
from builders import ADD, forward, tensor, write, write_dump, write_grid, write_monitor
from cluster_run import assert_equal_by_names, write_cluster_run
from comparing import compared
from contents import norms
from curve_builders import all_curves
from support import column, connect, load, load_error, loaded, trenddb, untouched
from tensor_builders import write_npy


def fill(db_path, *paths, **options):
    db = connect(db_path)
    summaries = [load(db, path, **options) for path in paths]
    db.close()
    return summaries[-1]


def unpack(source, target):
    """As from an archive, which keeps whole seconds."""
    shutil.copytree(source, target)
    for path in target.rglob("*"):
        os.utime(path, (int(path.stat().st_mtime),) * 2)


def copy_without_times(source, target):
    shutil.copytree(source, target, copy_function=shutil.copy)


def forget_digests(db_path):
    """The release stored none."""
    db = connect(db_path)
    db.execute("UPDATE sources SET digest = NULL")
    db.close()


WAYS = {"moved": shutil.move, "copied": shutil.copytree, "unpacked": unpack}


@pytest.mark.parametrize("way", [*WAYS, "without times"])
def test_the_next_load_finds_every_kind_of_file_in_its_new_place(tmp_path, way):
    old, new = tmp_path / "old", tmp_path / "deeper" / "new"
    for path in write_cluster_run(old / "run").rglob("*"):
        os.utime(path, ns=(path.stat().st_mtime_ns + 123,) * 2)
    files = fill(old / "run.db", old / "run")["loaded"]
    new.parent.mkdir()
    WAYS.get(way, copy_without_times)(old, new)
    db = connect(new / "run.db")
    assert load(db, new / "run")["loaded"] == (0 if way in WAYS else files)
    assert_equal_by_names(db, loaded(new / "run"))
    with untouched(new / "run.db"):
        load(db, new / "run")


@pytest.mark.parametrize("has_digests", [True, False])
def test_a_run_goes_on_in_a_folder_of_another_name(run, has_digests):
    write_monitor(write_grid(run, [0, 1], [0]), "0,w,0,7")
    fill(run / "run.db", run)
    if not has_digests:
        forget_digests(run / "run.db")
    new = run.rename(run.with_name("renamed"))
    write_monitor(write_grid(new, [0], [1]), "0,w,0,7", "0,w,1,8")
    summary = fill(new / "run.db", new)
    assert (summary["loaded"], summary["unchanged"], summary["warnings"]) == (2, 2, [])
    db = connect(new / "run.db")
    assert column(db, "SELECT norm FROM trends ORDER BY norm") == [0, 1, 7, 8, 100]
    assert all(map(os.path.exists, column(db, "SELECT path FROM sources")))


def test_a_log_that_has_grown_since_is_no_second_attempt(db, run):
    load(db, write(run / "metrics.csv", "step,loss\n1,2.5\n").parent)
    new = run.rename(run.with_name("new"))
    write(new / "metrics.csv", "step,loss\n1,2.5\n2,2\n")
    load(db, new)
    assert all_curves(db) == all_curves(loaded(new))


def test_a_load_of_one_folder_takes_along_only_what_has_moved_too(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    paths = [write_grid(old / name, [0], [n]) for n, name in enumerate(("a", "b", "c"))]
    fill(old / "run.db", *paths)
    shutil.copytree(old, new)
    write_dump(new / "c", {ADD: forward(5)}, step=2)
    fill(new / "run.db", new / "a")
    listed = column(connect(new / "run.db"), "SELECT path FROM sources ORDER BY source_id")
    assert [path.split("/")[-5] for path in listed] == ["new", "new", "old"]


@pytest.mark.parametrize("has_same_times", [False, True])
def test_another_run_that_begins_alike_is_still_a_second_run(db, run, has_same_times):
    for name, norm in (("old", 1), ("new", 2)):
        paths = write_dump(run / name), write_dump(run / name, {ADD: forward(norm)}, step=1)
        for path in paths if has_same_times else ():
            os.utime(path, (1, 1))
    load(db, run / "old")
    shutil.rmtree(run / "old")
    assert "already taken" in load_error(db, run / "new")


def test_a_copy_that_the_database_has_not_followed_is_a_second_run(db, run):
    load(db, write_grid(run, [0], [0]))
    assert "already taken" in load_error(db, shutil.copytree(run, run.with_name("copy")))


@pytest.mark.parametrize(
    ("old", "new", "options"),
    [
        ("a/step0", "a/step5", {}),
        ("a/step0/rank0", "a/step0/rank1", {}),
        ("a", "b", {"step_offset": 1}),
    ],
)
def test_a_file_in_another_rank_or_step_is_another_file(db, run, old, new, options):
    write_dump(run / "a")
    load(db, run / old)
    load(db, (run / old).rename(run / new), **options)
    assert len(norms(db, "rank, step")) == 2


def write_tensors(root, *numbers):
    data = {ADD: forward(tensor(sum(numbers), data_name="a.npy"))}
    folder = write_dump(root, data, task="tensor").parent
    write_npy(folder / "dump_tensor_data" / "a.npy", numbers)
    return root


def write_graph_tensors(root, *numbers):
    name = f"Mul.Mul-op3.4.2.173500000000000{sum(numbers)}.output.0.DefaultFormat.float32.npy"
    write_npy(root / "rank_0/Net/1/0" / name, numbers)
    return root


def largest_errors(target, golden):
    db = connect(f"file:{target}?mode=ro")
    db.execute("ATTACH ? AS golden", [f"file:{golden}?mode=ro"])
    return [row["max_abs_err"] for row in compared(db)]


@pytest.mark.parametrize("writer", [write_tensors, write_graph_tensors])
@pytest.mark.parametrize("database", ["{}/run.db", "{}.db", "databases/{}.db"])
@pytest.mark.parametrize("has_digests", [True, False])
def test_a_comparison_finds_the_tensors_without_a_load(tmp_path, writer, database, has_digests):
    old, new = tmp_path / "old", tmp_path / "new"
    (old / "databases").mkdir(parents=True)
    for side, numbers in (("target", (1, 5)), ("golden", (1, 2))):
        fill(old / database.format(side), writer(old / side, *numbers))
        if not has_digests:
            forget_digests(old / database.format(side))
    old.rename(new)
    assert largest_errors(new / database.format("target"), new / database.format("golden")) == [3]


def test_a_comparison_is_not_misled_by_a_new_run_in_the_old_place(tmp_path, run):
    fill(run / "run.db", write_tensors(run / "dump", 1, 2))
    kept = run.rename(tmp_path / "kept")
    fill(run / "run.db", write_tensors(run / "dump", 1, 5))
    assert largest_errors(run / "run.db", kept / "run.db") == [3]


def test_a_database_beside_another_run_does_not_take_its_tensors(tmp_path, run):
    golden = write_tensors(tmp_path / "golden" / "dump", 1, 2)
    fill(run / "target.db", write_tensors(run / "dump", 1, 5))
    fill(run / "golden.db", golden)
    assert largest_errors(run / "target.db", run / "golden.db") == [3]
    shutil.rmtree(golden)
    assert str(golden) in trenddb("compare", run / "target.db", run / "golden.db", status=3).stderr
