"""What an earlier format read is read again, once, and nothing is lost by that."""

import json
import shutil

import pytest
from contents import assert_sound
from support import ROOT, SAMPLES, column, connect, load, loaded, plain, rows, unpacked, value

TRENDS = "SELECT rank, step, metric, target, micro_step, norm FROM trends ORDER BY 1, 2, 3, 4, 5"
READINGS = "SELECT DISTINCT read_in_format FROM sources WHERE rows > 0 AND path GLOB ? || '/*'"
MISREAD = "SELECT count(*) FROM trend_data WHERE norm = -1"
CHOSEN = {"ranks": "1-2", "steps": 1}


@pytest.fixture
def old_path(tmp_path, run):
    """The released database, as if it had misread a copy of nan-run at `run`."""
    path = unpacked(ROOT / "tests/data/formats/1.trend.db.gz", tmp_path / "old.trend.db")
    shutil.copytree(SAMPLES / "nan-run", run, dirs_exist_ok=True)
    with plain(path) as db:
        query = "SELECT source_id, path FROM sources WHERE path GLOB '*nan-run/*'"
        for source, name in rows(db, query):
            file = run / name.split("nan-run/")[1]
            db.execute(
                "UPDATE sources SET path = ?, bytes = ?, modified_ns = ? WHERE source_id = ?",
                [str(file), file.stat().st_size, file.stat().st_mtime_ns, source],
            )
            db.execute("UPDATE trend_data SET norm = -1 WHERE source_id = ?", [source])
        assert value(db, MISREAD) > 0
    return path


def merge(db, path):
    return json.loads(value(db, "SELECT trend_merge(?)", str(path)))


@pytest.mark.parametrize("is_merged", [False, True])
def test_the_next_load_reads_again_once(old_path, run, is_merged):
    db = connect() if is_merged else connect(old_path)
    if is_merged:
        assert merge(db, old_path)["merged"] > 0 == merge(db, old_path)["merged"]
    else:
        db.execute("SELECT trend_init()")
    assert column(db, READINGS, str(run)) == [1]
    before = rows(db, TRENDS)
    summary = load(db, run, **CHOSEN)
    assert (summary["loaded"], summary["unchanged"], summary["warnings"]) == (2, 0, [])
    fresh = rows(loaded(run, **CHOSEN), TRENDS)
    assert set(rows(db, TRENDS)) == {row for row in before if row[-1] != -1} | set(fresh)
    assert load(db, run, **CHOSEN)["loaded"] == 0
    if is_merged:
        assert merge(db, old_path)["merged"] == 0 == value(db, MISREAD)
    assert_sound(db)


def test_a_newer_shard_mends_an_older_one(old_path, run, db_path):
    load(connect(db_path), run, **CHOSEN)
    db = connect()
    merge(db, old_path)
    assert merge(db, db_path)["merged"] == 2
    assert merge(db, db_path)["merged"] == 0 == value(db, MISREAD)
    assert_sound(db)


def test_a_file_stays_whole_under_a_filter(old_path, run):
    db = connect(old_path)
    before = rows(db, TRENDS)
    assert load(db, run, list=["linear"], **CHOSEN)["unchanged"] == 2
    assert rows(db, TRENDS) == before


def test_a_dump_stays_whole_if_its_stacks_are_gone(old_path, run):
    db = connect(old_path)
    stacks = "SELECT count(stack) FROM ops"
    before = value(db, stacks)
    for path in run.rglob("stack.json*"):
        path.unlink()
    assert load(db, run, **CHOSEN)["unchanged"] == 2
    assert value(db, stacks) == before > 0
