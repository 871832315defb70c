"""Shards that are merged must equal a single load."""

import itertools
import json
import shutil
import signal
import sqlite3
import subprocess
import sys

import pytest
from builders import (
    ADD,
    compress,
    damage,
    entries,
    forward,
    write,
    write_dump,
    write_graph,
    write_grid,
    write_lines,
    write_monitor,
    write_msprobe_db,
)
from cluster_run import (
    FREE,
    RESULTS,
    assert_equal_by_names,
    by_names,
    tables_and_views,
    write_cluster_run,
)
from contents import assert_same_data, norms, sql_dump, sql_dump_of
from peak_memory import LIMIT, MEASURE
from profile_builders import op, training, write_kineto
from support import (
    BUILD,
    REFERENCE,
    SAMPLES,
    column,
    connect,
    copy_of,
    load,
    loaded,
    needs_reference,
    plain,
    rows,
    running,
    trenddb,
    untouched,
    value,
    wait_until,
)

SPLITS = {
    "each rank": ["0", "1", "2", "3"],
    "halves in reverse": ["2-", "0-1"],
    "interleaved": ["1,3", "0,2"],
    "overlapping": ["0-2", "1-3"],
    "one": ["0-"],
}


@pytest.fixture
def shard(tmp_path):
    """Loads into a new shard, or into the one that is given."""
    numbers = itertools.count()

    def load_shard(path, into=None, **options):
        into = into or tmp_path / f"shard{next(numbers)}.db"
        db = connect(into)
        db.execute("PRAGMA synchronous = OFF")
        load(db, path, **options)
        db.close()
        return into

    return load_shard


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    return write_cluster_run(tmp_path_factory.mktemp("cluster"))


def merge(db, first, *more, **options):
    options = json.dumps(options | {"more_paths": list(map(str, more))})
    return json.loads(value(db, "SELECT trend_merge(?, ?)", str(first), options))


def file_of(db):
    return value(db, "SELECT file FROM pragma_database_list WHERE name = 'main'")


def merge_error(db, *shards, **options):
    with untouched(file_of(db)), pytest.raises(sqlite3.DatabaseError) as error:
        merge(db, *shards, **options)
    assert not db.in_transaction
    return str(error.value)


def assert_merges_to(db, shards, expected):
    """The first merge gives `expected`, and the second leaves every byte alone."""
    summary = merge(db, *shards)
    assert_equal_by_names(db, expected)
    with untouched(file_of(db)):
        assert merge(db, *shards)["merged"] == 0
    return summary


def test_the_run_of_these_tests_fills_every_table(cluster):
    """A new table fails here, and then below, until loaders/merge/records.c copies it."""
    db = loaded(cluster)
    empty = {name for name in tables_and_views(db) if not rows(db, f"SELECT * FROM {name}")}
    assert empty == RESULTS


@pytest.mark.parametrize("split", SPLITS.values(), ids=SPLITS)
def test_shards_merge_to_a_single_load(db, cluster, shard, split):
    single = connect()
    expected = load(single, cluster)
    summary = assert_merges_to(db, [shard(cluster, ranks=ranks) for ranks in split], single)
    for name in ("rows", "events", "checks"):
        assert summary[name] == expected[name]
    assert (summary["shards"], summary["merged"]) == (len(split), expected["loaded"])
    assert {(w["path"], w["kind"]) for w in summary["warnings"]} == set(
        rows(single, "SELECT path, kind FROM load_warnings WHERE kind IN ('cut', 'refused')")
    )


@pytest.mark.parametrize("split", SPLITS.values(), ids=SPLITS)
def test_ids_keep_the_order_of_execution(db, cluster, shard, split):
    merge(db, *(shard(cluster, ranks=ranks) for ranks in split))
    single = loaded(cluster)
    for sql in (
        """SELECT DISTINCT metric, target, micro_step FROM trends WHERE count ISNULL
           ORDER BY metric, target_id""",
        """SELECT metric_name, target_name FROM monitor_order JOIN monitoring_targets
           USING (target_id) JOIN monitoring_metrics USING (metric_id) ORDER BY position""",
        "SELECT rank, name, start_ns FROM events ORDER BY rank, id",
    ):
        assert rows(db, sql) == rows(single, sql) != []


def test_shards_can_come_one_by_one_and_be_merged_shards(db, cluster, shard, tmp_path):
    half = connect(tmp_path / "half.db")
    merge(half, shard(cluster, ranks=3), shard(cluster, ranks=0))
    for path in (shard(cluster, ranks=2), tmp_path / "half.db", shard(cluster, ranks=1)):
        merge(db, path)
    assert_equal_by_names(db, loaded(cluster))


def test_links_get_global_ranks_from_other_shards(db, cluster, shard):
    links = "SELECT src_rank, dst_rank FROM comm_matrix WHERE rank = 2"
    merge(db, shard(cluster, ranks=2))
    assert rows(db, links) == [(2, None)]
    merge(db, shard(cluster, ranks=0))
    assert rows(db, links) == [(2, 0)]


def test_a_later_load_skips_what_was_merged(db, cluster, shard):
    merge(db, shard(cluster, ranks="0-1"), shard(cluster, ranks="2-"))
    with untouched(file_of(db)):
        assert load(db, cluster)["loaded"] == 0


def test_a_merge_adds_to_a_load_and_leaves_results_alone(db, cluster, shard):
    load(db, cluster, ranks=0)
    other = shard(cluster, ranks="1-")
    with plain(other) as writer:
        writer.execute("INSERT INTO findings VALUES ('error', 'nan', 1, 1, 'x', 'y', 'z', 1)")
    assert_merges_to(db, [other], loaded(cluster))


@pytest.mark.parametrize("sample", ["nan-run", "spike-run", "profile"])
def test_the_samples_merge_by_rank(db, shard, sample):
    shards = [shard(SAMPLES / sample, ranks=ranks) for ranks in ("1-", "0")]
    assert_merges_to(db, shards, loaded(SAMPLES / sample))
    diagnosis = "SELECT * FROM trend_diagnose()"
    assert rows(db, diagnosis) == rows(loaded(SAMPLES / sample), diagnosis) != []


@needs_reference
@pytest.mark.parametrize("name", ["dump/debug-save", "monitor/tiny-gpt-v2", "profile/ascend-text"])
def test_the_reference_runs_merge_by_rank(db, shard, name):
    shards = [shard(REFERENCE / name, ranks=ranks) for ranks in ("1-", "0")]
    assert_merges_to(db, shards, loaded(REFERENCE / name))


def test_a_file_of_several_ranks_is_put_together(db, run, shard):
    path = run / "monitor.trend.db"
    write_msprobe_db(path, *((rank, 0, "actv", f"w{rank}", 0, rank, 1) for rank in range(3)))
    assert_merges_to(db, [shard(path, ranks=ranks) for ranks in (2, 0, 1)], loaded(path))
    assert rows(db, "SELECT ranks, rows FROM sources") == [("0-2", 3)]


def test_a_negative_rank_of_a_trend_database_is_merged(db, run, shard):
    write_msprobe_db(run / "monitor.trend.db", (-1, 0, "actv", "w", 0, 5, 1))
    merge(db, shard(run / "monitor.trend.db"))
    assert norms(db, "rank") == {-1: 5}


def test_a_run_can_be_split_by_steps(db, run, shard):
    write_grid(run, [0, 1], range(4))
    write_monitor(run, *(f"0,w{number % 3},{number},1" for number in range(4)))
    assert_merges_to(db, [shard(run, steps=steps) for steps in ("2-", "0-1")], loaded(run))
    assert load(db, run, steps="0-")["loaded"] == 0


def test_a_file_is_listed_with_the_ranks_and_steps_that_its_rows_came_from(db, run, shard):
    write_kineto(run / "trace0.json", training(1, 2), 0)
    write_kineto(run / "trace1.json", training(1), 1)
    shards = [shard(run, ranks=1), shard(run, steps=2)]
    for path in shards:
        merge(db, path)
    assert rows(db, "SELECT ranks, steps FROM sources WHERE rank = 0") == [(None, "2")]
    with untouched(file_of(db)):
        merge(db, *shards)


def test_a_profile_cannot_be_split(db, run, shard):
    path = write_kineto(run / "trace.json", training(1, 2), 0)
    assert "part of the profile" in merge_error(db, shard(run, steps=1), shard(run, steps=2))
    merge(db, shard(run, steps=1))
    assert_merges_to(db, [shard(run)], loaded(path))


def test_rows_of_different_shards_that_share_a_key_take_the_next_micro_step(db, run, shard):
    line = "Add,Default/Add-op1,0,0,1,output,0,4,float32,(1),{}"
    graphs = [write_graph(run, "L2Norm Value", line.format(n), graph=n) for n in (1, 2, 3)]
    assert_merges_to(db, list(map(shard, graphs)), loaded(run))
    assert norms(db, "micro_step") == {0: 1, 1: 2, 2: 3}


def test_profiles_of_one_rank_share_the_work_outside_steps(db, run, shard):
    for number in (1, 2):
        events = [op("setup", number, number), *training(number)]
        write_kineto(run / f"trace{number}.json", events, 0)
    assert_merges_to(db, [shard(path) for path in sorted(run.iterdir())], loaded(run))
    assert column(db, "SELECT total FROM trends WHERE step = -1 ORDER BY micro_step") == [1, 2]


@pytest.mark.parametrize("order", [1, -1], ids=["in order", "reversed"])
def test_a_restart_on_another_node_wins(db, run, shard, order):
    first = write_monitor(run, "0,w,0,1", "0,w,1,1", "0,gone,1,1")
    second = write_monitor(run, "0,w,1,2", "0,w,2,2", start="Mar05_11-00-00")
    for path in [first, second][::order]:
        merge(db, shard(path))
    assert norms(db, "step") == {0: 1, 1: 2, 2: 2}
    assert_equal_by_names(db, loaded(run))


def test_a_shard_that_has_grown_is_merged_again(db, tmp_path, shard):
    run = write_cluster_run(tmp_path / "run")
    shards = [shard(run, ranks="0-1"), shard(run, ranks="2-")]
    merge(db, *shards)
    single = loaded(run)
    write_dump(run / "dump", entries("New.op.0.forward"), 3, "rank0")
    write_dump(run / "dump", entries("Mended.op.0.forward"), 2, "rank1")
    write(run / "dump/step0/rank3/construct.json", '{"Torch.exp.0.forward": "Other.parent"}')
    write_monitor(run / "monitor", "0,w,0,1", "0,w,5,1", file="actv_0-9.csv", rank=2)
    write_kineto(run / "gpu" / "trace0.json", training(5, 6, 7), 0)
    compress(run / "dump/step0/rank2/dump.json")
    shard(run, shards[0], ranks="0-1")
    shard(run, shards[1], ranks="2-")
    assert load(single, run)["loaded"] == assert_merges_to(db, shards, single)["merged"] == 6


def test_a_file_that_is_now_refused_keeps_its_rows(db, run, shard):
    path = write_dump(run)
    single = loaded(run)
    merge(db, shard(run))
    damage(path)
    write_dump(run, step=1)
    load(single, run)
    assert_merges_to(db, [shard(run)], single)
    assert value(db, "SELECT count(*) FROM trends") == 2


def test_an_older_version_of_a_file_wins_only_with_replace(db, run, shard):
    write_dump(run, {ADD: forward(1)})
    old = shard(run)
    write_dump(run, {ADD: forward(2)})
    assert assert_merges_to(db, [shard(run), old], loaded(run))["outdated"] == 1
    merge(db, old, replace=True)
    assert list(norms(db).values()) == [1]


def test_a_file_that_grew_between_the_loads_of_its_steps_is_put_together(db, run, shard):
    write_monitor(run, "0,w,0,1")
    early = shard(run, steps=0)
    write_monitor(run, "0,w,0,1", "0,w,1,2")
    late = shard(run, steps="1-")
    for each, order in ((db, (early, late)), (connect(), (late, early))):
        for path in order * 2:
            merge(each, path)
        assert norms(each, "step") == {0: 1, 1: 2}
        assert value(each, "SELECT rows FROM sources") == 2


def test_a_file_that_shrank_loses_its_rows_in_the_steps_of_every_shard(db, run, shard):
    merge(db, shard(write_monitor(run, "0,w,0,1", "0,w,1,2")))
    path = write_monitor(run, "0,w,0,3")
    late = shard(path, steps="1-", allow_empty=True)
    merge(db, shard(path, steps=0))
    merge(db, late)
    assert norms(db, "step") == {0: 3}
    assert value(db, "SELECT rows FROM sources") == 1


def test_copies_of_traces_with_other_times_lose_nothing(db, run, shard):
    shards = []
    for node in (0, 1):
        for rank in (0, 1):
            write_kineto(run / f"trace{rank}.json", training(1), rank)
        shards.append(shard(run, ranks=node))
    merge(db, *shards)
    assert rows(db, "SELECT rank, count(*) FROM events GROUP BY rank") == [(0, 4), (1, 4)]
    with untouched(file_of(db)):
        assert merge(db, *shards[::-1])["outdated"] == 0


def test_nodes_may_use_one_path_for_their_own_files(db, run, shard):
    shards = []
    for rank in range(3):
        path = write_dump(run, {ADD: forward(rank)}, process="rank", construct={ADD: f"p{rank}"})
        shards.append(shard(run, as_rank=rank))
    merge(db, *shards)
    assert norms(db, "rank") == {0: 0, 1: 1, 2: 2}
    listed = column(db, "SELECT path FROM sources WHERE rows > 0 ORDER BY rank")
    assert listed == [str(path), f"{path} (rank 1)", f"{path} (rank 2)"]
    assert value(db, "SELECT count(DISTINCT owner_id) FROM sources") == 3
    with untouched(file_of(db)):
        merge(db, *shards[::-1])


def write_free_benchmark(run, *ranks):
    lines = [f"{rank},add_noise,forward,1,T.exp.0,1,,,0" for rank in ranks]
    return write_lines(run / "free_benchmark.csv", FREE, *lines)


def test_nodes_may_use_one_path_for_files_of_several_ranks(db, run, shard):
    shards = [shard(write_free_benchmark(run, *ranks)) for ranks in ([0, 1], [3, 4], [2, 3, 4])]
    merge(db, *shards[:2])
    assert column(db, "SELECT rank FROM free_benchmark ORDER BY rank") == [0, 1, 3, 4]
    merge(db, shards[2])
    assert column(db, "SELECT rank FROM free_benchmark ORDER BY rank") == [0, 1, 2, 3, 4]
    assert value(db, "SELECT count(*) FROM sources") == 2


def test_a_file_of_which_each_shard_has_one_rank_stays_one_file(db, run, shard):
    path = write_free_benchmark(run, 0, 1, 2)
    assert_merges_to(db, [shard(path, ranks=ranks) for ranks in (0, 1, "2-")], loaded(path))
    assert column(db, "SELECT path FROM sources") == [str(path)]


@pytest.mark.parametrize("rest", ["[?]}", "[", "[]}"], ids=["damaged", "cut", "empty"])
def test_a_file_without_records_costs_no_other_node_its_file_of_that_path(run, shard, rest):
    shards = []
    for rank in range(3):
        path = write_kineto(run / "trace.json", training(1), rank)
        if rank == 1:
            write(path, '{"traceEvents": ' + rest)
        write_dump(run, process=f"rank{rank}")
        shards.append(shard(run))
    for order in ([0, 1, 2], [1, 0, 2]):
        db = connect()
        for node in order:
            merge(db, shards[node])
        assert rows(db, "SELECT rank, count(*) FROM events GROUP BY rank") == [(0, 4), (2, 4)]


def test_two_runs_do_not_mix(db, run, shard):
    first = shard(write_grid(run / "first", [0, 1], [0]))
    write_dump(run / "second", {ADD: forward(7)}, process="rank1")
    second = shard(write_grid(run / "second", [2], [0]))
    assert "rank 1, step 0" in merge_error(db, first, second)
    merge(db, first)
    message = merge_error(db, second)
    assert all(part in message for part in (str(second), "/first/", "/second/", "replace"))

    merge(db, second, replace=True)
    single = loaded(run / "first")
    load(single, run / "second", replace=True)
    assert_equal_by_names(db, single)
    assert norms(db, "rank") == {0: 0, 1: 7, 2: 200}


def test_a_new_run_in_the_old_folder_gets_a_warning(db, run, shard):
    merge(db, shard(write_grid(run, [0], [0, 1])))
    shutil.rmtree(run)
    (warning,) = merge(db, shard(write_grid(run, [0], [0])))["warnings"]
    assert (warning["kind"], warning["path"]) == ("vanished", str(run / "step1/rank0/dump.json"))


@pytest.mark.parametrize(
    "options", [{"mapping": {"add": "sum"}}, {"step_offset": 5}, {"list": "a"}]
)
def test_a_file_loaded_in_another_way_needs_replace(db, run, shard, options):
    merge(db, shard(write_grid(run, [0], [0])))
    other = shard(run, **options)
    assert "another mapping, filter" in merge_error(db, other)
    merge(db, other, replace=True)
    assert_same_data(db, loaded(run, **options))


def test_a_shard_without_the_filter_completes_one_with_it(db, run, shard):
    write_dump(run, entries(ADD, "Torch.mul.0.forward"))
    merge(db, shard(run, list="mul"))
    assert_merges_to(db, [shard(run)], loaded(run))


def test_ids_may_be_far_apart(db, run, shard):
    """These all fall into one slot of the cache of ids."""
    for step in (0, 1):
        write_dump(run, entries(ADD, "Torch.mul.0.forward"), step)
    path = shard(run)
    with plain(path) as writer:
        for table in ("items", "trend_data"):
            writer.execute(f"UPDATE {table} SET item_id = item_id << 32")
    assert_merges_to(db, [path], loaded(run))


def test_what_is_no_shard_is_refused(db, db_path, run, shard, tmp_path):
    good = shard(write_grid(run, [0], [0]))
    newer, dangling = shard(run), shard(write_grid(run / "more", [1], [0]))
    with plain(newer) as writer:
        writer.execute("PRAGMA user_version = 999")
    with plain(dangling) as writer:
        writer.execute("DELETE FROM items")
    causes = {
        tmp_path / "missing.db": "No such file",
        run: "no file",
        write(tmp_path / "empty.db", ""): "empty",
        write(tmp_path / "text.db", "some text " * 100): "not a database",
        write(tmp_path / "cut.db", good.read_bytes()[:40_000]): "malformed",
        write_msprobe_db(tmp_path / "msprobe.db"): "msprobe's form",
        newer: "newer",
        dangling: "items lacks the id",
        db_path: "being merged into",
    }
    for path, cause in causes.items():
        message = merge_error(db, good, path)
        assert f"merging {path}: " in message and cause in message
    assert not (tmp_path / "missing.db").exists()
    assert "ranks" in merge_error(db, good, ranks="0")


def test_shards_are_only_read_and_may_be_gzipped_empty_or_in_wal_mode(db, run, shard, tmp_path):
    write_grid(run, range(3), [0])
    blank = tmp_path / "blank #1?.db"
    value(connect(blank), "SELECT trend_init()")
    shards = [compress(shard(run, ranks=0)), shard(run, ranks=1, wal=True), blank]
    writer = connect(tmp_path / "open.db")
    load(writer, run, ranks=2, wal=True)
    shards.append(tmp_path / "open.db")
    before = {path: path.read_bytes() for path in shards}, set(tmp_path.iterdir())
    assert_merges_to(db, shards, loaded(run))
    assert before == ({path: path.read_bytes() for path in shards}, set(tmp_path.iterdir()))


def test_a_merge_is_part_of_the_callers_transaction_and_of_any_number_of_shards(db, run, shard):
    write_grid(run, range(12), [0])
    db.executescript("PRAGMA foreign_keys = ON; SELECT trend_init(); BEGIN")
    for rank in range(12):
        merge(db, shard(run, ranks=rank))
    assert_equal_by_names(db, loaded(run))
    db.execute("ROLLBACK")
    assert by_names(db)["trends"] == []


def test_a_cancelled_merge_is_all_or_nothing(cluster, shard):
    start, shards = loaded(cluster, ranks=0), [shard(cluster, ranks=1), shard(cluster, ranks=3)]

    def merge_until(last_tick):
        db, ticks = copy_of(start), itertools.count()
        db.set_progress_handler(lambda: next(ticks) == last_tick and db.interrupt(), 1)
        try:
            merge(db, *shards)
        except sqlite3.OperationalError as error:
            assert "interrupt" in str(error)
        db.set_progress_handler(None, 1)
        assert not db.in_transaction
        return next(ticks), sql_dump(db)

    ticks, after = merge_until(-1)
    before = sql_dump(start)
    states = [merge_until(tick)[1] for tick in range(0, ticks, ticks // 40)]
    assert all(state in (before, after) for state in states)
    assert states.count(before) >= 38


def test_a_full_disk_changes_nothing(db, shard):
    load(db, SAMPLES / "spike-run")
    db.execute(f"PRAGMA max_page_count = {value(db, 'PRAGMA page_count') + 20}")
    assert "full" in merge_error(db, shard(SAMPLES / "nan-run"))


def test_the_command(db_path, run, shard):
    shards = [shard(SAMPLES / "profile", ranks=rank) for rank in (0, 1)]
    assert trenddb("merge", db_path, *shards).stdout == (
        "Merged 120 rows and 80 events from 2 files.\n"
    )
    assert json.loads(trenddb("merge", db_path, *shards, "--json").stdout)["unchanged"] == 2
    trenddb("merge", db_path, status=2)
    assert "nothing.db" in trenddb("merge", run, run / "nothing.db", status=1).stderr
    assert not run.exists()


@pytest.fixture(scope="module")
def large_shard(tmp_path_factory):
    """Has 300 MB of text."""
    folder = tmp_path_factory.mktemp("large")
    path = folder / "shard.db"
    trenddb("load", path, write_monitor(folder, *(f"0,w{n},0,{n}" for n in range(3000)), rank=1))
    with plain(path) as db:
        db.execute("PRAGMA synchronous = OFF")
        db.execute("UPDATE trend_data SET extra = printf('%.*c', 100000, 'x')")
    yield path
    shutil.rmtree(folder)


def test_memory_stays_under_256_mb(large_shard, db_path):
    command = [sys.executable, "-c", MEASURE, BUILD / "trenddb", "merge", db_path, large_shard]
    peak = 1024 * int(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    with plain(db_path) as db:
        sql = "SELECT count(*), sum(length(extra)) FROM trends WHERE target = printf('w%d', norm)"
        assert rows(db, sql) == [(3000, 300_000_000)]
    db_path.unlink()
    assert peak < LIMIT


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT], ids=["killed", "interrupted"])
def test_a_merge_that_is_stopped_leaves_the_database_as_it_was(large_shard, run, db_path, ending):
    trenddb("load", db_path, write_grid(run, [0], [0]))
    before, size = sql_dump_of(db_path), db_path.stat().st_size
    with running("merge", db_path, large_shard) as process:
        wait_until(lambda: db_path.stat().st_size > size, process)
        process.send_signal(ending)
        assert process.wait(120) != 0
    assert sql_dump_of(db_path) == before
