"""The part of the benchmark that times window functions."""

import math
import sys

from measure import duration, print_table, remove, run, tell

FRAME = "OVER (ORDER BY n ROWS 100 PRECEDING)"
# The values are whole numbers over 65536, so both engines have exactly the same.
SERIES = """CREATE TABLE series (n INTEGER PRIMARY KEY, x DOUBLE);
INSERT INTO series
WITH RECURSIVE few (n) AS (SELECT CAST(0 AS BIGINT) UNION ALL SELECT n + 1 FROM few WHERE n < {})
SELECT n, n * n % 1000003 / 65536.0 FROM (SELECT a.n * {} + b.n AS n FROM few AS a, few AS b);
"""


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
