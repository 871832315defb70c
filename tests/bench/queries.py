"""The parts of the benchmark that query."""

import math
import sys

from loads import load_trenddb
from measure import against, duration, print_table, remove, require_equal, run, tell
from tools import database_of

FULL_SCAN = "SELECT sum(norm) FROM trend_data"
TARGET = "layers.0.mlp.linear_fc1.weight"
HISTORY = f"""SELECT count(*), sum(norm) FROM trends
              WHERE target = '{TARGET}' AND metric = 'grad_reduced'"""
ONE_STEP = "SELECT count(*), sum(norm) FROM trends WHERE step = {}"
SHARE_OF_SCAN, TIMES_THE_LOAD = 1 / 10, 3

FRAME = "OVER (ORDER BY n ROWS 100 PRECEDING)"
# The values are whole numbers over 65536, so both engines have exactly the same.
SERIES = """CREATE TABLE series (n INTEGER PRIMARY KEY, x DOUBLE);
INSERT INTO series
WITH RECURSIVE few (n) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT n + 1 FROM few WHERE n < {})
SELECT n, n * n % 1000003 / 65536.0 FROM (SELECT a.n * {} + b.n AS n FROM few AS a, few AS b);
"""


def counted(tools, db, sql, expected_rows):
    cost = tools.time(tools.sqlite(db), sql)
    require_equal(f"rows of {sql}", int(cost.output.partition("|")[0]), expected_rows)
    return cost


def trend_queries(tools, workload):
    data = workload.generate(tools.options.data)
    load = load_trenddb(tools, workload, data)
    db, steps = database_of(data), len(workload.steps)
    tell(f"querying {db}")
    scan = tools.time(tools.sqlite(db), FULL_SCAN)
    quick = {
        "One target's history": counted(tools, db, HISTORY, len(workload.ranks) * steps),
        "The same on one rank": counted(tools, db, f"{HISTORY} AND rank = 1", steps),
        "One step across ranks": counted(
            tools, db, ONE_STEP.format(steps // 2), data.rows // steps
        ),
        "`trenddb info`": tools.time([tools.trenddb, "info", db]),
    }
    diagnosis = tools.time([tools.trenddb, "diagnose", db])
    remove(db)

    def row(name, cost, base_name, base, limit):
        return [
            name,
            duration(cost.seconds),
            base_name,
            against(cost.seconds / base.seconds, limit),
        ]

    print_table(
        f"Queries on {data.rows:,} rows",
        ["Query", "Time", "Compared with", "Ratio"],
        [
            [f"`{FULL_SCAN}`", duration(scan.seconds), "", ""],
            *(row(name, cost, "that scan", scan, SHARE_OF_SCAN) for name, cost in quick.items()),
            row("`trenddb diagnose`", diagnosis, "the load", load, TIMES_THE_LOAD),
        ],
    )


def time_windows(tools, shell, functions, side):
    db = tools.options.data / "series.db"
    remove(db)
    run(shell(db), SERIES.format(side - 1, side))
    sql = "SELECT sum(y) FROM (SELECT {}(x) {} AS y FROM series)"
    costs = [tools.time(shell(db), sql.format(function, FRAME)) for function in functions]
    remove(db)
    return costs


def windows(tools, side):
    """Over a series of `side` squared rows."""
    tell("timing window functions")
    ours = time_windows(tools, tools.sqlite, ["trend_median", "trend_mad"], side)
    rows = [
        [name, duration(cost.seconds)] for name, cost in zip(["Median", "MAD"], ours, strict=True)
    ]
    header = ["Function", "trenddb"]
    if tools.options.duckdb:
        header += ["DuckDB", "trenddb's time over DuckDB's"]
        theirs = time_windows(tools, tools.duckdb, ["median", "mad"], side)
        for row, our, their in zip(rows, ours, theirs, strict=True):
            if not math.isclose(float(our.output), float(their.output), rel_tol=1e-9):
                sys.exit(f"{row[0]}: the sums differ: {our.output} and {their.output}")
            row += [duration(their.seconds), f"{our.seconds / their.seconds:.2f}"]
    print_table(f"Windows of 101 rows, over {side**2:,} rows", header, rows)
