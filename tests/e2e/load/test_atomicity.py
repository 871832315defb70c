"""Interrupted or out of disk, a load leaves the database as it was."""

import contextlib
import itertools
import sqlite3

import pytest
from builders import ADD, entries, write_dump, write_grid, write_monitor
from contents import assert_sound, norms, sql_dump
from support import SAMPLES, column, connect, copy_of, load, load_error, plain, rows, value

POINTS = 120


@pytest.fixture(params=["empty", "filled"])
def start(request, run):
    """A database for which the next load of `run` has every kind of work."""
    db = connect()
    if request.param == "filled":
        write_dump(run, entries("Module.old.0.L.backward.0"))
        load(db, run)
    write_dump(run, construct={ADD: "optimizer"}, stack={ADD: ["File a.py"]})
    write_dump(run, step=1)
    write_monitor(run, "0,w,0,1")
    return db


def add_note(db):
    """Begins a transaction with some work of the caller's own. Returns the state before."""
    db.executescript("SELECT trend_init(); CREATE TABLE notes (note)")
    committed = sql_dump(db)
    db.execute("BEGIN")
    db.execute("INSERT INTO notes VALUES ('mine')")
    return committed


def load_until(db, run, last_tick, how="once"):
    """Cancels a load at a tick of the progress handler. Returns the ticks and whether it failed."""
    ticks = itertools.count()

    def handler():
        tick = next(ticks)
        if how == "interrupt" and tick == last_tick:
            db.interrupt()
        return tick == last_tick if how == "once" else how == "from then on" and tick >= last_tick

    db.set_progress_handler(handler, 1)
    try:
        load(db, run)
        failed = False
    except sqlite3.OperationalError as error:
        assert "interrupt" in str(error)
        failed = True
    db.set_progress_handler(None, 1)
    return next(ticks), failed


def sweep(start, run):
    """Points spread over a whole load, and each of its first and last."""
    ticks, _ = load_until(copy_of(start), run, -1)
    return sorted({*range(0, ticks, ticks // POINTS), *range(15), *range(ticks - 15, ticks)})


each_way = pytest.mark.parametrize("how", ["once", "from then on", "interrupt"])


@each_way
def test_a_cancelled_load_is_all_or_nothing(start, run, how):
    finished = copy_of(start)
    load(finished, run)
    before, after = sql_dump(start), sql_dump(finished)
    undone = 0
    for point in sweep(start, run):
        db = copy_of(start)
        _, failed = load_until(db, run, point, how)
        assert not db.in_transaction, point
        state = sql_dump(db)
        assert state == after or (failed and state == before), point
        undone += state == before
    assert undone >= POINTS * 0.9


@each_way
def test_a_cancelled_load_leaves_no_half_in_the_callers_transaction(start, run, how):
    finished = copy_of(start)
    discarded, before = add_note(finished), sql_dump(finished)
    load(finished, run)
    after = sql_dump(finished)
    for point in sweep(start, run):
        db = copy_of(start)
        add_note(db)
        load_until(db, run, point, how)
        assert sql_dump(db) in ((before, after) if db.in_transaction else (discarded,)), point


def test_a_load_succeeds_after_any_number_of_cancelled_ones(start, run):
    for point in sweep(start, run)[:-30:5]:
        load_until(start, run, point)
    load(start, run)
    assert value(start, "SELECT count(*) FROM trends") == 3
    assert_sound(start)


def test_the_caller_can_roll_a_load_back(start, run):
    before = sql_dump(start)
    start.execute("BEGIN")
    load(start, run)
    start.execute("ROLLBACK")
    assert sql_dump(start) == before


def test_a_failed_load_keeps_the_callers_own_work(start, run):
    write_dump(run / "second run")
    add_note(start)
    before = sql_dump(start)
    with pytest.raises(sqlite3.DatabaseError, match="second run"):
        load(start, run)
    start.execute("COMMIT")
    assert sql_dump(start) == before


def test_a_full_disk_at_any_size_changes_nothing(db, run):
    load(db, write_grid(run, [9], [0]))
    finished = copy_of(db)
    load(finished, SAMPLES / "nan-run")
    least, most = (value(each, "PRAGMA page_count") for each in (db, finished))
    for pages in range(least, most, max(1, (most - least) // 8)):
        db.execute(f"PRAGMA max_page_count = {pages}")
        assert "full" in load_error(db, SAMPLES / "nan-run")
    db.execute(f"PRAGMA max_page_count = {most * 2}")
    assert load(db, SAMPLES / "nan-run")["rows"] == 5880


def test_a_reader_that_blocks_the_commit_changes_nothing(db, db_path, run):
    load(db, write_grid(run, [0], [0]))
    db.execute("PRAGMA busy_timeout = 0")
    with plain(db_path) as reader:
        reader.execute("BEGIN")
        rows(reader, "SELECT * FROM trends")
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            load(db, write_grid(run, [0], [1]))
    assert not db.in_transaction
    assert norms(db, "step") == {0: 0}


def test_a_load_inside_a_writing_statement_is_refused(start, run):
    start.executescript("SELECT trend_init(); CREATE TABLE notes (note)")
    before = sql_dump(start)
    with pytest.raises(sqlite3.DatabaseError, match="trend_load"):
        start.execute("INSERT INTO notes SELECT trend_load(?)", [str(run)])
    assert sql_dump(start) == before


def test_paths_can_come_from_a_table(db, run):
    db.executescript("SELECT trend_init(); CREATE TABLE paths (path)")
    for path in (write_dump(run), write_monitor(run, "0,w,0,1")):
        db.execute("INSERT INTO paths VALUES (?)", [str(path)])
    assert column(db, "SELECT json_extract(trend_load(path), '$.rows') FROM paths") == [1, 1]


@pytest.mark.parametrize("fails", [False, True])
def test_a_load_restores_the_settings_of_its_host(db, run, fails):
    settings = {"cache_size": 77, "foreign_keys": 1, "synchronous": 1, "temp_store": 2}
    for name, setting in settings.items():
        db.execute(f"PRAGMA {name} = {setting}")
    write_dump(run / "a")
    write_dump(run / "b", step=0 if fails else 1)
    with pytest.raises(sqlite3.DatabaseError) if fails else contextlib.nullcontext():
        load(db, run)
    assert {name: value(db, f"PRAGMA {name}") for name in settings} == settings


def test_temporary_and_attached_tables_of_the_same_name_are_left_alone(db, run):
    db.execute("ATTACH ':memory:' AS other")
    for table in ("temp.trend_data", "temp.sources", "other.monitoring_targets"):
        db.execute(f"CREATE TABLE {table} (x)")
    load(db, write_dump(run))
    assert rows(db, "SELECT norm FROM main.trends") == [(1,)]
    assert rows(db, "SELECT * FROM temp.trend_data, temp.sources") == []
