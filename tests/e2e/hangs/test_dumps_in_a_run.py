"""A flight recorder's dumps beside other data, and several of one rank."""

import os

import pytest
from builders import write, write_monitor
from contents import assert_sound
from flight_builders import Job
from support import column, connect, load, load_error, loaded, rows, trenddb

HELD = "SELECT DISTINCT path FROM flight_entries JOIN sources USING (source_id) ORDER BY path"


def attempt(folder, seconds, **options):
    Job(4).warm_up().call({0, 1, 2}).write(folder, **options)
    for path in folder.iterdir():
        os.utime(path, (seconds, seconds))
    return sorted(map(str, folder.iterdir()))


@pytest.mark.parametrize("has_other_data", [False, True])
@pytest.mark.parametrize(
    ("first", "second", "seconds"), [("b", "a", 2000), ("try9", "try10", 1000)]
)
def test_the_latest_attempt_is_loaded_alone(db, run, has_other_data, first, second, seconds):
    if has_other_data:
        write_monitor(run, "0,w,0,1.5")
    earlier = attempt(run / first, 1000)
    load(db, run)
    later = attempt(run / second, seconds, dead=[3])
    load(db, run, strict=True)
    for each in (db, loaded(run)):
        assert column(each, HELD) == later
        assert rows(each, "SELECT rank, cause FROM trend_hangs()") == [(3, "no dump")]
        warnings = rows(each, "SELECT path, kind FROM load_warnings ORDER BY path")
        assert warnings == [(path, "skipped") for path in earlier]
    assert load(db, run)["loaded"] == 0
    assert_sound(db)


@pytest.mark.parametrize("folder", ["dumps", "dumps-json"])
def test_a_pickle_goes_before_its_json(run, folder):
    pickles = attempt(run / "dumps", 1000)
    Job(4).warm_up().write(run / folder, as_json=True)
    for path in run.glob("*/*.json"):
        os.utime(path, (1002, 1002))
    assert column(loaded(run), HELD) == pickles


def test_the_folders_of_nodes_are_one_attempt(run):
    paths = attempt(run / "node0", 1000, dead=[2, 3]) + attempt(run / "node1", 1005, dead=[0, 1])
    assert column(loaded(run), HELD) == paths


@pytest.mark.parametrize("as_json", [False, True])
def test_a_cut_dump_does_not_fail_a_load_of_other_data(db_path, run, as_json):
    write_monitor(run, "0,w,0,1.5")
    path = min(Job(2).warm_up(9).write(run / "dumps", as_json=as_json).iterdir())
    write(path, path.read_bytes()[:-600])
    assert path.name in trenddb("load", db_path, run, "--strict").stderr
    assert column(connect(db_path), "SELECT DISTINCT rank FROM flight_entries") == [1]


def test_the_dumps_of_another_load_need_replace(db, run):
    attempt(run / "a", 1000)
    later = attempt(run / "b", 2000)
    load(db, run / "a")
    assert "holds rank 0, which is already taken" in load_error(db, run / "b")
    write_monitor(run / "b", "0,w,0,1.5")
    load(db, run / "b", replace=True)
    assert column(db, HELD) == later
