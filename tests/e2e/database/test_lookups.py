"""A look-up or a join costs what its rows do. The costs are SQLite's instructions."""

import json
import sqlite3

import pytest
from builders import entries, write_dump, write_lines, write_monitor
from contents import assert_same, assert_sound
from profile_builders import gpu, launch, op, write_kineto
from support import (
    ROOT,
    SAMPLES,
    column,
    connect,
    instructions,
    load,
    loaded,
    plain,
    rows,
    unpacked,
    value,
)

SIZE = 100


def write_run(root, size):
    """Two ranks with `size` operators in each of two steps, and `size` steps of the rest."""
    for rank in range(2):
        for step in range(2):
            keys = [f"Torch.op{n}.0.forward" for n in range(size)]
            write_dump(root / "dump", entries(*keys), step, f"rank{rank}")
        events = []
        for n in range(size):
            start = 1000 + 100 * n
            events += [op("aten::mm", start, 50), launch(start + 10, n + 1)]
            events += [gpu("gemm", start + 20, 10, n + 1)]
        write_kineto(root / f"trace{rank}.json", events, rank)
    lines = [f"0,w,{step},{1e6 if step == size - 9 else 1 + step % 3 / 9}" for step in range(size)]
    write_monitor(root, *lines, file=f"grad_reduced_0-{size}.csv")
    write_lines(root / "metrics.csv", "step,loss,lr", *(f"{n},1,2" for n in range(size)))
    return root


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    """A run, and one that is five times as large."""
    root = tmp_path_factory.mktemp("lookups")
    for size in (SIZE, 5 * SIZE):
        load(connect(root / f"{size}.db"), write_run(root / str(size), size))
    return [root / f"{size}.db" for size in (SIZE, 5 * SIZE)]


def answer_and_cost(db, query):
    value(db, "SELECT count(*) FROM rank_steps")  # reads the schema
    found = []
    cost = instructions(db, lambda: found.append(value(db, f"SELECT {query}")))
    return found[0], cost


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("count(*) FROM tensors WHERE name = 'Torch.op7.0.forward.output.0'", 4),
        ("count(*) FROM ops WHERE op = 'Torch.op7.0.forward' AND rank = 1 AND step = 1", 1),
        ("max(step) FROM trends", 5 * SIZE - 1),
        ("step FROM trends WHERE metric = 'grad_reduced' ORDER BY step DESC LIMIT 1", 5 * SIZE - 1),
        ("max(step) FROM trends WHERE metric = 'curve'", 5 * SIZE - 1),
        ("sum(value) FROM curves WHERE step = 7", 3),
        ("count(*) FROM kernels WHERE launcher_id = (SELECT min(id) FROM events)", 1),
    ],
)
def test_a_look_up_needs_no_scan(paths, query, answer):
    with plain(paths[1]) as db:
        found, cost = answer_and_cost(db, query)
    assert found == answer
    view = query.partition("FROM ")[2].split()[0]
    with plain(paths[1]) as db:
        assert cost < instructions(db, lambda: rows(db, f"SELECT * FROM {view}")) / 10


def test_the_last_step_of_a_short_dump_needs_no_scan():
    db = loaded(SAMPLES / "nan-run")
    found, cost = answer_and_cost(db, "max(step) FROM trends")
    assert found == 2 and cost < 5


DURING = "k.start_ns BETWEEN e.start_ns AND e.start_ns + e.dur_ns"
OPS = "FROM events AS e WHERE kind = 'op'"
COPY = "CROSS JOIN (SELECT * FROM tensors WHERE rank = 1 LIMIT -1)"
JOINS = [
    ("count(*) FROM tensors a JOIN tensors b USING (step, name) WHERE a.rank < b.rank", 2),
    ("count(*) FROM tensors a JOIN tensors b USING (rank, name) WHERE b.step = a.step + 1", 2),
    (f"count(*) FROM tensors a {COPY} USING (step, seq, position) WHERE a.rank = 0", 2),
    (f"count(*) FROM tensors a {COPY} USING (step, op) WHERE a.rank = 0", 2),
    ("count(*) FROM ops a JOIN ops b USING (step, op) WHERE a.rank = 0 AND b.rank = 1", 2),
    ("count(*) FROM ops JOIN tensors USING (rank, step, seq)", 4),
    ("count(name) FROM ops LEFT JOIN tensors USING (rank, step, seq)", 4),
    ("count(*) FROM events e JOIN kernels k ON k.launcher_id = e.id", 2),
    (f"sum((SELECT count(*) FROM kernels WHERE launcher_id = e.id)) {OPS}", 2),
    (f"count(*) FROM events e JOIN kernels k ON k.rank = e.rank AND {DURING} WHERE kind = 'op'", 2),
    (f"count(*) FROM events e JOIN kernels k ON {DURING} WHERE kind = 'op'", 4),
    (f"sum((SELECT count(*) FROM kernels k WHERE k.rank = e.rank AND {DURING})) {OPS}", 2),
    ("sum((SELECT count(*) FROM curves WHERE step = c.step AND name = 'lr')) FROM curves c", 2),
    ("count(*) FROM curves a JOIN curves b USING (rank, step) WHERE a.name < b.name", 1),
]


def assert_linear(connections, query, rows_per_size):
    (few, small), (many, large) = (answer_and_cost(db, query) for db in connections)
    assert (few, many) == (rows_per_size * SIZE, rows_per_size * 5 * SIZE)
    assert large < 7 * small


@pytest.mark.parametrize(("query", "rows_per_size"), JOINS)
def test_a_join_grows_as_its_rows_do(paths, query, rows_per_size):
    with plain(paths[0]) as small, plain(paths[1]) as large:
        assert_linear([small, large], query, rows_per_size)


def test_events_join_by_time_with_an_index_of_ones_own(paths):
    copies = [sqlite3.connect(":memory:") for _ in paths]
    for path, copy in zip(paths, copies, strict=True):
        with plain(path) as db:
            db.backup(copy)
        copy.execute("CREATE INDEX events_by_time ON profile_events (rank, start_ns)")
    query = f"""count(*) FROM events e JOIN events k ON k.rank = e.rank AND {DURING}
                WHERE e.kind = 'op' AND k.kind = 'kernel'"""
    assert_linear(copies, query, 2)


SPIKE = "FROM trend_spikes() AS s WHERE s.step = t.step AND s.target = t.target"
GRADIENTS = "t.metric = 'grad_reduced'"


@pytest.mark.parametrize(
    "query",
    [
        f"count(*) FROM trends t LEFT JOIN trend_spikes() USING (rank, step) WHERE {GRADIENTS}",
        f"count(*) FROM trends t CROSS JOIN trend_spikes() WHERE {GRADIENTS}",
        f"count(*) + 1 FROM trends t WHERE {GRADIENTS} AND NOT EXISTS (SELECT 1 {SPIKE})",
    ],
)
def test_an_analysis_on_the_inner_side_is_not_run_for_each_row(paths, query):
    assert_linear([connect(path) for path in paths], query, 1)


@pytest.mark.skipif(sqlite3.sqlite_version_info < (3, 38), reason="it cannot tell IN from =")
def test_a_large_result_is_looked_up_by_its_key(paths):
    query = "count(c.id) FROM kernels k LEFT JOIN trend_calls() c ON c.id = k.launcher_id"
    assert_linear([connect(path) for path in paths], query, 2)


@pytest.fixture(scope="module")
def samples():
    db = loaded(SAMPLES, step_offset=14)
    db.executescript("""
        CREATE TEMP TABLE outer_rows (number INTEGER, text TEXT, anything);
        INSERT INTO outer_rows VALUES (0, '0', '0'), (1, '1.0', 1.0), (1, 'SPIKE', NULL),
                                      (NULL, 'spike', 'spike'), (2, '2', 2), (17, NULL, 0);
        CREATE TEMP TABLE copied AS SELECT * FROM trend_diagnose();
    """)
    return db


@pytest.mark.parametrize(
    "condition",
    [
        "f.rank = number",
        "f.rank = text",
        "f.rank = anything",
        "f.rank IS number",
        "f.kind = text",
        "f.kind = text COLLATE NOCASE",
        "f.kind = anything AND f.rank = 1",
        "f.rank = number OR f.step = number",
        "f.rank IN (number, 2)",
        "(f.rank, f.step) IN (VALUES (number, 17), (2, 1))",
        "f.rank > number",
    ],
)
def test_kept_rows_join_as_a_table_of_them_does(samples, condition):
    query = f"SELECT o.rowid, f.* FROM outer_rows AS o LEFT JOIN {{}} AS f ON {condition}"
    expected = rows(samples, query.format("copied"))
    assert any(row[-1] for row in expected)
    assert_same(rows(samples, query.format("trend_diagnose()")), expected)


def test_a_list_of_values_leaves_the_rows_in_their_order(samples):
    query = "SELECT kind FROM {} WHERE kind IN ('spike', 'slow_rank', 'nonfinite')"
    expected = column(samples, query.format("copied"))
    assert expected != sorted(expected)
    assert column(samples, query.format("trend_diagnose()")) == expected


def test_other_arguments_are_another_call(samples):
    ranks = [0, 0, 0, 1, 1, 1, 0]
    query = """SELECT f.rank FROM json_each(?) AS each
               LEFT JOIN trend_model_norms(json_object('ranks', each.value, 'steps', 17)) AS f
                 ON metric = 'grad_reduced'"""
    assert column(samples, query, json.dumps(ranks)) == ranks


def test_kept_rows_end_with_their_statement(db, tmp_path):
    query = "SELECT (SELECT count(*) FROM trend_model_norms() WHERE step >= key) FROM json_each(?)"
    for steps in (1, 2):
        load(db, write_monitor(tmp_path, *(f"0,w,{step},1" for step in range(steps))))
        assert column(db, query, "[0, 0, 0]") == [steps, steps - 1, 0]


def test_a_name_is_found_wherever_it_moves(db, db_path, tmp_path):
    keys = ["Torch.a.0.forward", "Torch.b.0.forward", "Torch.c.0.forward"]
    for step in range(3):
        mapping = write_lines(tmp_path / "mapping.json", json.dumps({"Torch.b": f"Torch.b{step}"}))
        dump = write_dump(tmp_path / "run", entries(*keys[step:], *keys[:step]), step)
        load(db, dump, mapping=str(mapping))
    merged = connect()
    merged.execute("SELECT trend_merge(?)", [str(db_path)])
    for each in (db, merged):
        assert column(each, "SELECT seq FROM ops WHERE op = ?", keys[1]) == [1, 0, 2]
        targets = column(
            each, "SELECT target_id FROM tensors WHERE name = ?", f"{keys[1]}.output.0"
        )
        assert len(set(targets)) == 3


def test_a_shard_of_format_1_gets_what_the_views_need(db, tmp_path):
    write_kineto(tmp_path / "trace.json", [gpu("gemm", 1000, 10, 1)], 9)
    load(db, tmp_path / "trace.json")
    old = unpacked(ROOT / "tests/data/formats/1.trend.db.gz", tmp_path / "old.db")
    db.execute("SELECT trend_merge(?)", [str(old)])
    assert value(db, "SELECT count(*) FROM kernels") > 1
    assert_sound(db)
