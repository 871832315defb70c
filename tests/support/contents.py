"""What a database holds, by names instead of ids, so that two can be compared."""

import json
import re
from collections import Counter

import oracle
import summaries
from support import column, plain, rows

KEY = ("rank", "step", "metric", "target", "vpp_stage", "micro_step")
TREND_COLUMNS = (*KEY, "layer", "dtype", "shape", "has_nan", "has_inf", "nan_mask")
TREND_COLUMNS += oracle.STATISTICS
TENSOR_COLUMNS = (
    *("rank", "step", "seq", "name", "op", "metric", "role", "dtype", "shape", "layer"),
    *("max", "min", "mean", "norm", "has_nan", "has_inf", "checksum", "requires_grad"),
)
LIMITS = ("max_rank", "min_step", "max_step")
NAMED_DATA = "trend_data JOIN monitoring_metrics USING (metric_id)"
NAMED_DATA += " JOIN monitoring_targets USING (target_id)"
# These views depend on what the store repeats for their sake, and must lose nothing by it.
SAME_ROWS = [
    ("count(*) FROM tensors", "count(seq) FROM trend_data"),
    ("count(op) FROM ops", "count(key_id) FROM dump_entries"),
    ("id, rank, start_ns FROM kernels", "id, rank, start_ns FROM events WHERE kind = 'kernel'"),
]


def assert_same(actual, expected):
    """Compares two collections of rows in any order, and shows only a few differences."""
    actual, expected = Counter(actual), Counter(expected)
    surplus, missing = list(actual - expected), list(expected - actual)
    if surplus or missing:
        lines = [f"{len(surplus)} surplus rows:", *surplus[:3]]
        lines += [f"{len(missing)} missing rows:", *missing[:3]]
        raise AssertionError("\n".join(map(str, lines)))


def assert_view_holds(db, view, names, expected):
    shape = names.index("shape")

    def hashable(row):
        return (*row[:shape], repr(row[shape]), *row[shape + 1 :])

    actual = [list(row) for row in rows(db, f"SELECT {', '.join(names)} FROM {view}")]
    for row in actual:
        row[shape] = row[shape] and json.loads(row[shape])
    assert expected
    assert_same(map(hashable, actual), (hashable([row[n] for n in names]) for row in expected))


def norms(db, by="target"):
    """Maps the columns `by` of each row of `trends` to its norm."""
    found = rows(db, f"SELECT {by}, norm FROM trends")
    mapped = {row[:-1] if len(row) > 2 else row[0]: row[-1] for row in found}
    assert len(mapped) == len(found), f"rows share their {by}: {found}"
    return mapped


def op_keys(db):
    return column(db, "SELECT op FROM ops ORDER BY rank, step, seq")


def column_names(db, table):
    return column(db, "SELECT name FROM pragma_table_info(?)", table)


def data_rows(db, statistics):
    key = "rank, step, metric_name, target_name, vpp_stage, micro_step"
    return rows(db, f"SELECT {key}, {', '.join(statistics)} FROM {NAMED_DATA}")


def tag_rows(db):
    return rows(
        db,
        """SELECT metric_name, target_name, vpp_stage, micro_step, tag_name, category
           FROM tag_target_mapping JOIN monitoring_tags USING (tag_id)
           JOIN monitoring_targets USING (target_id) JOIN monitoring_metrics USING (metric_id)""",
    )


def global_stats(db):
    """The limits as numbers, and a set of statistics for each metric."""
    (row,) = rows(db, "SELECT * FROM global_stats")
    cells = zip(column_names(db, "global_stats"), row, strict=True)
    return {
        n: cell if n in LIMITS else set(cell.split(","))
        for n, cell in cells
        if cell != "" and cell is not None
    }


def msprobe_tables(db):
    """The six tables that msprobe knows."""
    statistics = [name for name in column_names(db, "trend_data") if name in oracle.STATISTICS]
    return {
        "rows": data_rows(db, statistics),
        "targets": rows(db, "SELECT target_name, vpp_stage, micro_step FROM monitoring_targets"),
        "tags": rows(
            db,
            """SELECT tag_name, category, metric_name
               FROM monitoring_tags JOIN monitoring_metrics USING (metric_id)""",
        ),
        "tagged": tag_rows(db),
        "global_stats": [
            (name, cell if name in LIMITS else tuple(sorted(cell)))
            for name, cell in global_stats(db).items()
        ],
    }


def definitions(db):
    """Without comments. global_stats has a column for each metric, and ANALYZE its own tables."""
    query = """SELECT name, sql FROM sqlite_schema
               WHERE name NOT GLOB 'sqlite_*' AND name <> 'global_stats'"""
    return {name: re.sub(r"--.*", "", sql).split() for name, sql in rows(db, query)}


def everything(db):
    """All that a reader sees of the data, whichever files it came from."""
    tables = msprobe_tables(db) | {"rank_steps": rows(db, "SELECT * FROM rank_steps")}
    for view in ("trends", "tensors", "ops"):
        names = [name for name in column_names(db, view) if not name.endswith("_id")]
        tables[view] = rows(db, f"SELECT {', '.join(names)} FROM {view}")
    return tables


def assert_same_tables(actual, expected):
    for name, table in expected.items():
        try:
            assert_same(actual[name], table)
        except AssertionError as error:
            raise AssertionError(f"{name}: {error}") from None


def assert_same_data(db, other):
    assert_sound(db)
    assert_same_tables(everything(db), everything(other))


def assert_sound(db):
    assert rows(db, "PRAGMA integrity_check") == [("ok",)]
    assert rows(db, "PRAGMA foreign_key_check") == []
    if column_names(db, "rank_steps"):
        assert rows(db, "SELECT count(*) FROM trends") == rows(
            db, "SELECT count(*) FROM trend_data"
        )
    if column_names(db, "step_summary"):
        summaries.assert_current(db)
        for in_view, in_tables in SAME_ROWS:
            assert_same(rows(db, f"SELECT {in_view}"), rows(db, f"SELECT {in_tables}"))


def sql_dump(db):
    """Every table, ids included."""
    return list(db.iterdump())


def sql_dump_of(path):
    with plain(path) as db:
        return sql_dump(db)


def clamp(number):
    if number is None or abs(number) <= 1e9:
        return number
    limit = 1_000_000_001 if abs(number) == float("inf") else 1e9
    return limit if number > 0 else -limit
