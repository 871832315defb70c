"""Following a job: `load --follow`, and repeated calls of trend_load."""

import contextlib
import json
import shutil
import signal
import sqlite3
import subprocess

import pytest
from builders import ADD, cut, entries, write, write_dump, write_grid
from contents import norms
from profile_builders import assert_same_profiles, training, write_kineto
from support import (
    BUILD,
    column,
    load,
    load_error,
    loaded,
    plain,
    running,
    trenddb,
    value,
    wait_until,
)

KEYS = [f"Torch.op{n}.0.forward" for n in range(300)]


def norms_in(path, by):
    with plain(path) as db:
        return norms(db, by)


def log_bytes(path):
    return path.with_name(f"{path.name}-wal").stat().st_size


def rows_in_copy(path):
    """Of the file alone. Another process copies it, since closing it here would drop our locks."""
    copy = path.with_name("copy.db")
    subprocess.run(["cp", path, copy], check=True)
    with plain(copy) as db:
        assert value(db, "PRAGMA integrity_check") == "ok"
        return value(db, "SELECT count(*) FROM trends")


def open_cursor(db):
    cursor = db.execute("SELECT * FROM trend_data")
    cursor.fetchone()
    return cursor


def has_rows(path, count):
    def check():
        with contextlib.suppress(sqlite3.OperationalError), plain(path) as db:
            return value(db, "SELECT count(*) FROM trends") == count

    return lambda: path.exists() and check()


def stop(process, number=signal.SIGINT):
    process.send_signal(number)
    output, _ = process.communicate(timeout=120)
    assert process.returncode == 0
    return output


def test_follow_keeps_up_with_a_job_until_interrupted(db_path, run):
    keys = [ADD, "Torch.b.0.forward"]
    cut(write_dump(run, entries(*keys)), '"Norm"')
    with running("load", db_path, run, "--follow", "--json") as process:
        wait_until(has_rows(db_path, 1), process)
        write_dump(run, entries(*keys))
        write_dump(run, step=1)
        wait_until(has_rows(db_path, 3), process)
        summaries = [json.loads(line) for line in stop(process).splitlines()]
    assert summaries[0]["rows"] == 1
    assert len(norms_in(db_path, "step, target")) == 3


def test_follow_waits_for_a_job_that_has_written_nothing_yet(db_path, run):
    write(run / "step0/rank0/dump.json", "")
    with running("load", db_path, run, "--follow") as process:
        wait_until(db_path.exists, process)
        write_dump(run)
        wait_until(has_rows(db_path, 1), process)
        assert "1 row" in stop(process)


def test_repeated_calls_from_python_keep_the_log_short_and_the_file_whole(db, db_path, run):
    sizes = []
    for step in range(20):
        write_dump(run, entries(*KEYS), step)
        load(db, run, wal=True)
        sizes.append(log_bytes(db_path))
    assert sizes[-1] == sizes[0]  # the first load, with the schema and the names, is the largest
    assert rows_in_copy(db_path) == 20 * len(KEYS)


def test_repeated_calls_from_the_shell_keep_the_log_short(db_path, run):
    lines = [f".load {BUILD / 'trenddb'}"]
    for step in range(10):
        path = write_dump(run, entries(*KEYS), step)
        lines.append(f"SELECT 1 WHERE trend_load('{path}', json_object('wal', 1)) ISNULL;")
        lines.append(f"SELECT length(readfile('{db_path}-wal'));")
    shell = ["sqlite3", "-bail", db_path]
    result = subprocess.run(shell, input="\n".join(lines), capture_output=True, text=True)
    sizes = result.stdout.split()
    assert sizes == [sizes[0]] * 10, result.stderr


@pytest.mark.parametrize("has_reader", [False, True], ids=["alone", "beside a reader"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["INT", "TERM"])
def test_a_signal_leaves_one_whole_file(db_path, run, number, has_reader):
    write_dump(run, entries(*KEYS))
    with running("load", db_path, run, "--follow", "--wal") as process, plain(db_path) as reader:
        assert "300 rows" in process.stdout.readline()
        if has_reader:
            assert value(reader, "SELECT count(*) FROM trends") == len(KEYS)
        stop(process, number)
        assert has_reader or not list(db_path.parent.glob("*.db-*"))
        assert rows_in_copy(db_path) == len(KEYS)


def test_the_log_of_a_large_pass_shrinks_again(db_path, run):
    for step in range(30):
        write_dump(run, entries(*KEYS), step)
    with running("load", db_path, run, "--follow", "--wal") as process:
        process.stdout.readline()
        first = log_bytes(db_path)
        write_dump(run, step=30)
        process.stdout.readline()
        assert log_bytes(db_path) < first / 2


def test_an_idle_pass_empties_the_log_that_a_reader_had_held(db, db_path, run):
    load(db, write_grid(run, [0], range(3)), wal=True)
    with plain(db_path) as reader:
        cursor = open_cursor(reader)
        write_dump(run, step=3)
        load(db, run, follow=True)
        cursor.close()
    assert rows_in_copy(db_path) == 3
    load(db, run, follow=True)
    assert rows_in_copy(db_path) == 4


def test_a_reader_that_holds_the_log_at_the_end_is_told_of(db, db_path, run):
    load(db, write_grid(run, [0], range(3)), wal=True)
    cursor = open_cursor(db)
    write_dump(run, step=3)
    with running("load", db_path, run, "--follow") as process:
        process.stdout.readline()
        process.terminate()
        assert f"{db_path}-wal" in process.communicate()[1]
    assert process.returncode == 0
    cursor.close()


def test_a_removal_that_a_reader_holds_in_the_log_is_told_of(db, db_path, run):
    load(db, write_grid(run, [0], range(3)), wal=True)
    cursor = open_cursor(db)
    assert f"{db_path}-wal" in trenddb("remove", db_path, "--steps", 0).stderr
    cursor.close()


def test_a_follower_that_has_wal_is_not_advised_to_use_it(db, db_path, run):
    load(db, write_grid(run, [0], range(3)))
    cursor = open_cursor(db)
    with running("load", db_path, run, "--follow", "--wal") as process:
        assert process.stderr.readline().endswith("another program has locked\n")
        cursor.close()
        assert "3 unchanged" in process.stdout.readline()
        stop(process)


@pytest.mark.parametrize("wal", [False, True], ids=["journal", "wal"])
def test_an_idle_pass_takes_no_write_lock(db, db_path, run, wal):
    write_grid(run, [0], range(3))
    write(run / "notes.txt", "")
    write(run / "more.zip", "")
    load(db, run, follow=True, wal=wal)
    db.execute("PRAGMA busy_timeout = 0")
    with plain(db_path) as writer:
        writer.execute("BEGIN IMMEDIATE")
        summary = load(db, run, follow=True, wal=wal)
    assert (summary["unchanged"], summary["ignored"], summary["warnings"]) == (3, 2, [])

    write(run / "yet more.zip", "")
    assert [warning["kind"] for warning in load(db, run, follow=True)["warnings"]] == ["unread"]


def test_follow_outlives_an_open_cursor(db, db_path, run):
    load(db, write_grid(run, [0], range(3)))
    cursor = open_cursor(db)
    with running("load", db_path, run, "--follow") as process:
        assert "3 unchanged" in process.stdout.readline()
        write_dump(run, step=3)
        assert "another program" in process.stderr.readline()
        cursor.close()
        wait_until(has_rows(db_path, 4), process)
        stop(process)


def test_follow_outlives_a_job_that_removes_its_folder(db_path, run):
    write_dump(run)
    with running("load", db_path, run, "--follow") as process:
        process.stdout.readline()
        shutil.rmtree(run)
        assert f"{run}, which is gone" in process.stderr.readline()
        write_dump(run, step=1)
        wait_until(has_rows(db_path, 2), process)
        stop(process)


def write_start(path, hour, *steps):
    """The trace of a job that started at that hour."""
    base = 1_700_000_000 * 10**9 + hour * 3600 * 10**9
    return write_kineto(path, training(*steps, dur=100 + hour), 0, baseTimeNanoseconds=base)


@pytest.mark.parametrize("replace", [False, True], ids=["", "replace"])
@pytest.mark.parametrize("is_live", [False, True], ids=["in one pass", "in two"])
@pytest.mark.parametrize(
    ("first", "second"), [("w_1", "w_2"), ("w_2", "w_1"), ("monday/w_1", "tuesday/w_1")]
)
def test_the_later_start_of_a_profiler_wins(db, run, first, second, is_live, replace):
    earlier = write_start(run / f"{first}.1.pt.trace.json", 0, 1, 2, 3)
    if is_live:
        load(db, run, follow=True)
    later = write_start(run / f"{second}.2.pt.trace.json", 5, 2, 3)
    warnings = load(db, run, follow=True, replace=replace)["warnings"]
    assert [(each["kind"], each["path"]) for each in warnings] == [("restart", str(earlier))]
    assert_same_profiles(db, loaded(later))
    assert column(db, "SELECT status FROM sources ORDER BY status") == ["loaded", "superseded"]
    for follow in (True, False):
        assert load(db, run, follow=follow, replace=replace)["unchanged"] == 2


def test_runs_that_replace_each_other_are_not_read_on_every_pass(db, run):
    write_dump(run / "a", entries(ADD))
    write_dump(run / "b", entries(*KEYS))
    assert load(db, run, follow=True, replace=True)["loaded"] == 2
    changes = db.total_changes
    assert load(db, run, follow=True, replace=True)["unchanged"] == 2
    assert db.total_changes == changes

    write_dump(run / "b", entries(ADD), step=7)
    assert load(db, run, follow=True, replace=True)["loaded"] == 1
    assert value(db, "SELECT count(*) FROM ops") == len(KEYS) + 1
    assert load(db, run / "a", replace=True)["loaded"] == 1
    assert value(db, "SELECT count(*) FROM ops") == 2


def test_a_profile_from_outside_the_followed_folder_is_another_run(db, run):
    load(db, write_start(run / "job 2" / "w_1.1.pt.trace.json", 0, 2))
    write_start(run / "job" / "w_2.2.pt.trace.json", 5, 2)
    assert "already taken" in load_error(db, run / "job", follow=True)
