"""A database from elsewhere cannot make its views touch files. A new function must be DIRECTONLY,
or be listed here as one that computes from its arguments alone."""

import sqlite3

from support import connect, plain, rows

DIRECTONLY = 0x80000
PURE = {
    *("trend_op_flops", "trend_has_flops"),
    *("parse_full_key", "trend_version", "trend_dtype", "trend_dtype_family", "trend_source"),
    *("trend_var", "trend_var_pop", "trend_stddev", "trend_stddev_pop", "trend_l2", "trend_corr"),
    *("trend_median", "trend_percentile", "trend_mad", "trend_ema", "trend_slope", "trend_busy"),
    *("trend_stats", "trend_histogram", "trend_sparkline", "trend_intersect"),
    "trend_activity",
}
PURE_TABLES = {"parse_full_key"}


def added_by_the_extension(sql):
    with plain(":memory:") as bare:
        return set(rows(connect(), sql)) - set(rows(bare, sql))


def refuses_view(db, select):
    db.execute("PRAGMA trusted_schema = ON")
    db.execute(f"CREATE VIEW planted AS {select}")
    try:
        db.execute("EXPLAIN SELECT * FROM planted")
    except sqlite3.OperationalError as error:
        return "unsafe use" in str(error)
    finally:
        db.execute("DROP VIEW planted")
    return False


def test_each_function_is_pure_or_direct_only(db):
    functions = added_by_the_extension("SELECT name, narg, flags FROM pragma_function_list")
    assert {name for name, _, flags in functions if not flags & DIRECTONLY} == PURE
    for name, count, _ in functions:
        call = f"SELECT {name}({', '.join(['NULL'] * count)})"
        assert refuses_view(db, call) == (name not in PURE), call


def test_each_table_valued_function_is_pure_or_direct_only(db):
    names = {name for (name,) in added_by_the_extension("SELECT name FROM pragma_module_list")}
    assert "trend_tensor" in names
    assert {name for name in names if not refuses_view(db, f"SELECT * FROM {name}")} == PURE_TABLES
