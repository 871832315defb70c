"""The database is a plain SQLite file, which tools read without the extension."""

import sqlite3

import pytest
from builders import write_dump, write_monitor
from contents import assert_sound, column_names
from support import (
    SAMPLES,
    column,
    instructions,
    load,
    loaded,
    plain,
    rows,
    trenddb,
    untouched,
    value,
)

PUBLIC_COLUMNS = {
    "trends": {
        "INTEGER": "rank step vpp_stage micro_step has_nan has_inf",
        "TEXT": "metric target layer",
        "REAL": "norm min max zeros nans mean entropy softmax_max sr kernel_norm",
    },
    "tensors": {
        "INTEGER": "rank step seq has_nan has_inf requires_grad target_id",
        "TEXT": "name op metric role dtype shape checksum",
        "REAL": "max min mean norm",
    },
    "ops": {"INTEGER": "rank step seq micro_batch", "TEXT": "op parent stack"},
    "sources": {"INTEGER": "rank rows", "TEXT": "path format status"},
    "load_warnings": {"INTEGER": "byte_offset count", "TEXT": "path kind message"},
}
MSPROBE_COLUMNS = {
    "monitoring_targets": "target_id target_name vpp_stage micro_step",
    "monitoring_metrics": "metric_id metric_name",
    "monitoring_tags": "tag_id tag_name category metric_id",
    "tag_target_mapping": "tag_id target_id",
    "trend_data": "rank step target_id metric_id",
    "global_stats": "max_rank min_step max_step",
}


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    path = tmp_path_factory.mktemp("plain") / "run.trend.db"
    trenddb("load", path, SAMPLES / "nan-run", SAMPLES / "spike-run")
    with plain(path) as db:
        db.execute("PRAGMA trusted_schema = OFF")
        yield db


def test_the_file_passes_sqlites_checks(reader):
    assert_sound(reader)


def test_every_value_of_every_view_has_its_declared_type(reader):
    views = column(reader, "SELECT name FROM sqlite_master WHERE type = 'view'")
    assert {"trends", "tensors", "ops"} <= set(views)
    for view in views:
        for name, declared in rows(reader, "SELECT name, type FROM pragma_table_info(?)", view):
            found = column(reader, f"SELECT DISTINCT upper(typeof({name})) FROM {view}")
            assert declared, (view, name)
            assert set(found) <= {declared, "NULL"}, (view, name)


@pytest.mark.parametrize("view", PUBLIC_COLUMNS)
def test_the_public_columns_are_declared_with_their_types(reader, view):
    expected = {(n, kind) for kind, names in PUBLIC_COLUMNS[view].items() for n in names.split()}
    assert expected <= set(rows(reader, "SELECT name, type FROM pragma_table_info(?)", view))


@pytest.mark.parametrize("table", MSPROBE_COLUMNS)
def test_msprobes_tables_are_real_and_begin_with_its_columns(reader, table):
    names = MSPROBE_COLUMNS[table].split()
    assert value(reader, "SELECT type FROM sqlite_master WHERE name = ?", table) == "table"
    assert column_names(reader, table)[: len(names)] == names


def test_the_file_is_marked_and_versioned(reader):
    assert value(reader, "PRAGMA application_id") != 0
    assert value(reader, "PRAGMA user_version") >= 1
    assert value(reader, "PRAGMA journal_mode") == "delete"


def test_one_target_is_read_without_a_scan(reader):
    plan = rows(reader, "EXPLAIN QUERY PLAN SELECT norm FROM trend_data WHERE target_id = 7")
    assert plan[0][-1].startswith("SEARCH")


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    """4 ranks, 50 steps and 200 targets."""
    run = tmp_path_factory.mktemp("long")
    lines = [f"0,fc{target}.weight,{step},1.5" for step in range(50) for target in range(200)]
    for rank in range(4):
        write_monitor(run, *lines, file="grad_reduced_0-49.csv", rank=rank)
    return loaded(run)


@pytest.mark.parametrize(
    ("condition", "count"),
    [
        ("target = 'fc7.weight'", 200),
        ("target = 'fc7.weight' AND metric = 'grad_reduced'", 200),
        ("target = 'fc7.weight' AND rank = 3", 50),
        ("target IN ('fc7.weight', 'fc8.weight')", 400),
        ("target GLOB 'fc7.*'", 200),
        ("step = 20", 800),
        ("step = 20 AND rank = 3", 200),
        ("true ORDER BY rank, step LIMIT 200", 200),
    ],
)
def test_a_query_costs_what_its_rows_do(long_run, condition, count):
    def cost(query):
        return instructions(long_run, lambda: rows(long_run, query))

    query = f"SELECT norm FROM trends WHERE {condition}"
    assert len(rows(long_run, query)) == count
    per_row = cost("SELECT norm FROM trends") / 40_000
    assert cost(query) < 5 * per_row * count


@pytest.mark.parametrize("condition", ["has_nan", "metric = 'grad_reduced'", "rank = 3"])
def test_a_broad_query_does_not_seek_each_target(long_run, condition):
    plan = rows(long_run, f"EXPLAIN QUERY PLAN SELECT target FROM trends WHERE {condition}")
    assert "SEARCH d USING PRIMARY KEY (rank=? AND step=?)" in [step[-1] for step in plan]


def test_init_creates_empty_views_once(db, db_path):
    version = value(db, "SELECT trend_init()")
    assert version == value(db, "PRAGMA user_version")
    assert rows(db, "SELECT * FROM trends") == []
    with untouched(db_path):
        assert value(db, "SELECT trend_init()") == version


def test_a_stored_view_cannot_start_a_load(db, run):
    load(db, write_dump(run))
    db.execute(f"CREATE VIEW sneaky AS SELECT trend_load('{run}')")
    with pytest.raises(sqlite3.OperationalError, match="unsafe use"):
        rows(db, "SELECT * FROM sneaky")
