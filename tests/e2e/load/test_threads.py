"""Loads on several threads, which is also what runs under ThreadSanitizer."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
import small_runs
from builders import damage, entries, forward, write_dump
from contents import sql_dump
from profile_builders import training, write_kineto
from support import connect, load, load_error, loaded, value

# Several batches for each file.
KEYS = [f"Torch.{'x' * 400}{n}.0.forward" for n in range(6000)]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Many jobs of each kind, of which one is refused at its end."""
    root = tmp_path_factory.mktemp("mixed")
    for step in range(140):
        write_dump(root, step=step, process="rank1")
    for rank in (2, 3):
        last = write_dump(root, entries(*KEYS), process=f"rank{rank}")
        write_kineto(root / f"{rank}.json", training(1, 2), rank)
    damage(last)
    small_runs.ascend(root)
    small_runs.monitor(root)
    return root


def test_four_threads_give_what_one_does(mixed):
    assert sql_dump(loaded(mixed, threads=4)) == sql_dump(loaded(mixed, threads=1))


def test_a_huge_record_after_several_batches_loses_and_repeats_nothing(run):
    huge = forward(1, input_args=[{"type": "str", "value": "x" * 10**6}] * 5)
    for rank in range(3):
        data = entries(*KEYS[:3000]) | {"Torch.huge.0.forward": huge} | entries(*KEYS[-10:])
        write_dump(run, data, process=f"rank{rank}")
    db = loaded(run, threads=3)
    assert value(db, "SELECT count(*) FROM trend_data") == 3 * 3011
    assert sql_dump(db) == sql_dump(loaded(run, threads=1))


def test_a_failure_stops_the_workers(db, mixed):
    assert "rank3" in load_error(db, mixed, threads=4, strict=True)


@pytest.mark.parametrize("ticks", [2000, 20_000])
def test_an_interrupt_stops_the_workers(mixed, ticks):
    db = connect()
    db.execute("SELECT trend_init()").fetchall()
    before, left = sql_dump(db), iter(range(ticks, -1, -1))
    db.set_progress_handler(lambda: next(left, None) == 0, 1)
    with pytest.raises(sqlite3.OperationalError, match="interrupt"):
        load(db, mixed, threads=4)
    assert sql_dump(db) == before


def test_two_folders_are_loaded_at_once_to_be_compared(tmp_path, db):
    sides = [str(write_dump(tmp_path / name, entries(*KEYS))) for name in ("target", "golden")]
    call = "SELECT json_extract(trend_compare_paths(?, ?), '$.pass')"
    assert db.execute(call, sides).fetchall() == [(len(KEYS),)]
    ticks = iter(range(30, -1, -1))
    db.set_progress_handler(lambda: next(ticks, 0) == 0, 1)
    with pytest.raises(sqlite3.OperationalError, match="interrupt"):
        db.execute(call, sides).fetchall()


def test_connections_of_one_process_load_at_once(run):
    for family in small_runs.FAMILIES:
        family(run / family.__name__)
    folders = sorted(run.iterdir()) * 2

    def dump_of(folder):
        db = connect()
        db.execute("SELECT trend_load(?)", [str(folder)]).fetchall()
        return sql_dump(db)

    expected = list(map(dump_of, folders))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(dump_of, folders)) == expected
