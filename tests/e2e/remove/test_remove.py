"""What a removal leaves must equal a load of the rest."""

import itertools
import json
import random
import shutil
import sqlite3

import profile_builders as p
import pytest
from builders import (
    ADD,
    compress,
    entries,
    write,
    write_dump,
    write_graph,
    write_grid,
    write_monitor,
    write_msprobe_db,
)
from cluster_run import by_names, write_cluster_run
from contents import (
    assert_same_data,
    assert_same_tables,
    assert_sound,
    global_stats,
    norms,
    sql_dump,
)
from curve_builders import all_curves, curves
from flight_builders import Job
from support import (
    ROOT,
    column,
    connect,
    copy_of,
    load,
    loaded,
    remove,
    rows,
    trenddb,
    unpacked,
    untouched,
    value,
)

# A load of some ranks also lists the files in which it found none of them.
LISTS_OF_FILES = {"sources", "source_warnings", "load_warnings"}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    return write_cluster_run(tmp_path_factory.mktemp("cluster"))


@pytest.fixture(scope="module")
def whole(cluster):
    return loaded(cluster)


def assert_same_but_for(db, expected, unlike=frozenset()):
    """The planner's figures always differ, since they go by the greatest id."""
    assert_sound(db)
    tables = by_names(expected)
    compared = tables.keys() - unlike - {"sqlite_stat1"}
    assert_same_tables(by_names(db), {name: tables[name] for name in compared})
    assert global_stats(db) == global_stats(expected)
    with_rows = "SELECT path, rows FROM sources WHERE rows > 0 ORDER BY path"
    assert rows(db, with_rows) == rows(expected, with_rows)


def remove_error(db, db_path, **options):
    with untouched(db_path), pytest.raises(sqlite3.DatabaseError) as error:
        remove(db, **options)
    return str(error.value)


@pytest.mark.parametrize(("gone", "rest"), [("1", "0,2-"), ("2-", "0-1"), ("0,3", "1-2")])
def test_ranks_go_from_every_kind_of_data(cluster, whole, gone, rest):
    db, everything, fresh = copy_of(whole), connect(), connect()
    before, after = load(everything, cluster), load(fresh, cluster, ranks=rest)
    summary = remove(db, ranks=gone)
    assert_same_but_for(db, fresh, LISTS_OF_FILES)
    for name in ("rows", "events", "checks", "records"):
        assert summary[name] == before[name] - after[name], name
    assert load(db, cluster, ranks=rest)["loaded"] == 0
    load(db, cluster)
    assert_same_but_for(db, whole)


@pytest.mark.parametrize("folder", ["dump", "monitor", "npu", "gpu", "logs", "flight"])
def test_a_folder_goes_with_all_its_files(cluster, whole, folder):
    db = copy_of(whole)
    remove(db, source=str(cluster / folder))
    first, *more = (str(f) for f in sorted(cluster.iterdir()) if f.is_dir() and f.name != folder)
    db.execute("DELETE FROM sources WHERE path GLOB '*/notes.txt'")
    assert_same_but_for(db, loaded(first, more_paths=more))


def test_everything_can_go_and_come_back(cluster, whole):
    db = copy_of(whole)
    remove(db, source=str(cluster))
    assert {name for name, found in by_names(db).items() if found} <= {"sqlite_stat1"}
    load(db, cluster)
    assert_same_but_for(db, whole)


def test_steps_go_from_every_kind_of_data_that_has_them(cluster, whole):
    db = copy_of(whole)
    remove(db, source=str(cluster / "flight"))
    remove(db, steps="1,5")
    # A load keeps the groups of a profile even if it takes none of its steps, and the
    # positions of curves count only the values that it takes.
    unlike = LISTS_OF_FILES | {
        "profiles",
        "group_members",
        "curves",
        "curve_points",
        "resume_points",
    }
    fresh = loaded(cluster, steps="0,2-4,6-")
    assert_same_but_for(db, fresh, unlike)
    assert all_curves(db) == all_curves(fresh)
    assert load(db, cluster, steps="0,6")["loaded"] == 0


def test_a_profile_keeps_its_other_steps_and_its_work_outside_them(db, run):
    def profile(folder, *steps):
        events = [*p.training(*steps), p.op("warmup", 1, 5)]
        for n in steps:
            name = {"Collective name": "allreduce"}
            events += [p.gpu("ncclKernel_AllReduce", n * 10_000 + 2000, 50 * n, **name)]
            events += [p.event("C", "power", n * 10_000 + 600, args={"watts": n})]
        return p.write_kineto(folder / "trace.json", events, 0)

    path = profile(run, 1, 2, 3)
    load(db, path)
    assert (remove(db, steps=2)["partly"], remove(db, steps=3)["partly"]) == (1, 1)
    p.assert_same_profiles(db, loaded(profile(run / "rest", 1)))
    load(db, path, steps=3)
    p.assert_same_profiles(db, loaded(profile(run / "rest", 1, 3)))
    remove(db, steps="1-3")
    assert rows(db, "SELECT * FROM events") == rows(db, "SELECT * FROM sources") == []


@pytest.mark.parametrize("seed", range(3))
def test_any_series_of_loads_and_removals_leaves_what_was_last_asked_for(db, run, seed):
    chance = random.Random(seed)
    places = set(itertools.product(range(4), range(4)))
    cells = [(rank, step, "actv", "w", 0, 10 * rank + step, 0) for rank, step in places]
    path, held = write_msprobe_db(run / "m.trend.db", *cells), set()
    for _ in range(30):
        choice = {
            name: chance.sample(range(4), chance.randint(1, 3)) for name in ("ranks", "steps")
        }
        choice.pop(chance.choice(["ranks", "steps", None]), None)
        lists = (choice.get(name, range(4)) for name in ("ranks", "steps"))
        chosen = set(itertools.product(*lists))
        if chosen & held and chance.random() < 0.5:
            remove(db, **choice)
            held -= chosen
        else:
            assert load(db, path, **choice)["loaded"] or chosen <= held
            assert load(db, path, **choice)["unchanged"] == 1
            held |= chosen
        assert norms(db, "rank, step") == {(rank, step): 10 * rank + step for rank, step in held}
    assert_sound(db)


def test_a_merge_brings_back_what_was_removed(db, run, tmp_path):
    write_monitor(run, "0,w,0,1", "0,w,1,2")
    p.write_kineto(run / "trace.json", p.training(0, 1), 0)
    load(connect(tmp_path / "shard.db"), run)
    for _ in range(2):
        db.execute("SELECT trend_merge(?)", [str(tmp_path / "shard.db")]).fetchall()
        p.assert_same_profiles(db, loaded(run))
        remove(db, steps=1)


def test_the_values_that_a_later_attempt_overruled_are_the_latest_again(db, run):
    curves(run)
    load(db, run)
    for gone in (run / "retry", max((run / "tb").iterdir())):
        remove(db, source=str(gone))
        shutil.rmtree(gone) if gone.is_dir() else gone.unlink()
        assert all_curves(db) == all_curves(loaded(run))
        assert_same_data(db, loaded(run))


@pytest.fixture
def restarted(db, run):
    """The files of two starts that both have step 1."""
    earlier = write_monitor(run, "0,w,0,1", "0,w,1,1", start="Mar05_10-00-00")
    later = write_monitor(run, "0,w,1,2", "0,w,2,2", start="Mar06_10-00-00")
    load(db, run)
    return earlier, later


def test_an_earlier_start_gets_its_steps_back_in_the_next_load(db, restarted):
    earlier, later = restarted
    (warning,) = remove(db, source=str(later))["warnings"]
    assert (warning["kind"], warning["path"]) == ("load_again", str(earlier))
    load(db, earlier)
    assert norms(db, "step") == {0: 1, 1: 1}


def test_a_removed_step_does_not_go_back_to_an_earlier_start(db, run, restarted):
    assert remove(db, steps=1)["warnings"] == []
    write(restarted[0], restarted[0].read_text())
    load(db, run, steps="0,2")
    assert norms(db, "step") == {0: 1, 2: 2}


def test_micro_steps_are_numbered_afresh_in_the_next_load(db, run):
    line = 'Mul,Mul-op3,0,0,7,output,0,32,float32,"(2,)",'
    first, *_ = (write_graph(run, "L2Norm Value", f"{line}{n}", graph=n) for n in (1, 2, 3))
    load(db, run)
    assert [w["kind"] for w in remove(db, source=str(first))["warnings"]] == ["load_again"]
    first.unlink()
    load(db, run)
    assert norms(db, "micro_step") == {0: 2, 1: 3}


def test_a_removed_rank_is_not_taken_for_a_dead_one(db, run):
    Job(3).warm_up().call([0, 1]).write(run)
    load(db, run)
    remove(db, ranks=1)
    hangs = "SELECT rank, cause FROM trend_hangs()"
    assert rows(db, hangs) == rows(loaded(run, ranks="0,2"), hangs)
    assert column(db, "SELECT rank FROM trend_hangs()") == [2]


def test_all_that_is_given_must_match(db, run):
    load(db, write_grid(run, [0, 1], [0, 1]))
    load(db, write_monitor(run / "monitor", "0,w,1,7", rank=1))
    assert remove(db, ranks=1, steps=1, source=str(run / "step1"))["rows"] == 1
    assert column(db, "SELECT norm FROM trends ORDER BY norm") == [0, 1, 7, 100]


@pytest.mark.parametrize("spelling", ["run/step1/", "./run/../run/step1", "link/step1"])
@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_path_may_be_spelled_in_any_way(db, run, monkeypatch, spelling, is_deleted):
    load(db, write_grid(run, [0], [1, 10]))
    (run.parent / "link").symlink_to(run)
    monkeypatch.chdir(run.parent)
    if is_deleted:
        shutil.rmtree(run / "step1")
    remove(db, source=spelling)
    assert norms(db, "step") == {10: 10}


def test_a_file_that_was_loaded_packed_goes_by_its_plain_name(db, run):
    path = write_dump(run, construct={ADD: None})
    compress(path)
    load(db, run)
    remove(db, source=str(path))
    assert rows(db, "SELECT * FROM sources") == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "say what to remove"),
        ({"ranks": None}, "say what to remove"),
        ({"source": ""}, "must be a path"),
        ({"ranks": []}, "option ranks"),
        ({"rank": 0}, "rank"),
        ({"ranks": 5}, "nothing to remove"),
        ({"ranks": 0, "steps": 5}, "nothing to remove"),
        ({"source": "run/ste"}, "nothing was loaded from run/ste"),
        ({"source": "run", "steps": 5}, "run has no record within"),
        ({"source": "run/step0/rank0/stack.json"}, "they belong to"),
    ],
)
def test_a_choice_of_nothing_is_an_error(db, db_path, run, monkeypatch, options, message):
    load(db, write_dump(run, stack={}))
    monkeypatch.chdir(run.parent)
    assert message in remove_error(db, db_path, **options)


def test_a_cancelled_removal_is_all_or_nothing(run):
    write_dump(run, entries("Module.old.0.L.backward.0"), step=1)
    write_monitor(run, "0,w,0,1", "0,w,1,2")
    p.write_kineto(run / "trace.json", p.training(0, 1), 0)
    start = loaded(run)
    before = sql_dump(start)
    for last_tick in itertools.count():
        db, ticks = copy_of(start), itertools.count(-last_tick)
        db.set_progress_handler(lambda ticks=ticks: next(ticks) == 0, 100)
        try:
            remove(db, steps=1)
            break
        except sqlite3.OperationalError:
            assert not db.in_transaction
            assert sql_dump(db) == before, last_tick
    assert last_tick > 20


def test_a_file_of_the_release_is_migrated_only_by_a_removal_that_succeeds(tmp_path):
    path = unpacked(ROOT / "tests/data/formats/1.trend.db.gz", tmp_path / "old.db")
    db = connect(path)
    rest = "SELECT * FROM trends WHERE rank <> 1 ORDER BY rank, step, target_id, metric"
    before = rows(db, rest)
    assert "nothing to remove" in remove_error(db, path, ranks=99)
    assert remove(db, ranks=1)["rows"] > 0
    assert rows(db, rest.replace("rank <> 1", "true")) == before
    assert_sound(db)


def test_the_command(db_path, run):
    assert "No such file" in trenddb("remove", db_path, "--ranks", 0, status=1).stderr
    assert not db_path.exists()
    write_monitor(write_grid(run, [0, 1], [0, 1]), "0,w,0,1", "0,w,1,2")
    trenddb("load", db_path, run)
    with untouched(db_path):
        trenddb("remove", db_path, status=2)
        trenddb("remove", db_path, "--steps", 9, status=1)
    assert trenddb("remove", db_path, "--steps", 1).stdout == (
        "Removed 3 rows from 3 files, 1 partly.\n"
    )
    summary = json.loads(trenddb("remove", db_path, "--source", run / "step0", "--json").stdout)
    assert summary == {"rows": 2, "events": 0, "files": 2, "partly": 0, "warnings": []}
    assert value(connect(db_path), "SELECT count(*) FROM trends") == 1
