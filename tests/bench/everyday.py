"""The part of the benchmark that times the commands and everyday queries on sick runs."""

import dataclasses
import itertools
import json
import math
import shutil
import sys
from pathlib import Path

import everyday_queries
import sick_run
from everyday_queries import DUCKDB, LOAD, SCAN, SHARE_OF_SCAN, Query
from loads import MOST_GROWTH, load_trenddb
from measure import against, duration, median, print_table, remove, require_equal, run, tell
from tools import Tools, database_of, sql_text
from workloads import Data, Workload

MONITOR = Workload(
    "sick-monitor", sick_run.write_monitor, range(8), range(216), 14, "*.csv", "trend_data"
)
DUMP = Workload("sick-dump", sick_run.write_dump, range(8), range(8), 28, "dump.json", "trend_data")
WORKLOADS = [MONITOR, DUMP]
TINY = [dataclasses.replace(each, ranks=range(4), steps=range(2), layers=1) for each in WORKLOADS]
QUERIES = {MONITOR.name: everyday_queries.MONITOR, DUMP.name: everyday_queries.DUMP}

# What each command's time is divided by, and the target for that ratio.
COMMANDS = {
    LOAD: (None, None),
    "`info`": (SCAN, SHARE_OF_SCAN),
    "`diagnose`": (LOAD, 1),
    "`report`": (LOAD, 2),
    "`merge` of two halves": (LOAD, None),
    "`remove` of one step": (LOAD, None),
    "`remove` of half the steps": (LOAD, None),
}


@dataclasses.dataclass
class Times:
    """The seconds of each command and query on one size of run."""

    rows: int
    ours: dict[str, float]
    duckdb: dict[str, float] = dataclasses.field(default_factory=dict)

    def ratio(self, name: str, base: str | None, limit: float | None) -> str:
        seconds = self.duckdb.get(name) if base == DUCKDB else self.ours.get(base)
        return against(self.ours[name] / seconds, limit) if seconds else ""


def ten_times(workload: Workload) -> Workload:
    """It has more ranks and more steps, so that work that is quadratic in either shows."""
    ranks, steps = len(workload.ranks) * 5 // 2, len(workload.steps) * 4
    return dataclasses.replace(workload, ranks=range(ranks), steps=range(steps))


def time_merge(tools: Tools, workload: Workload, data: Data, merged: Path) -> float:
    half = len(workload.ranks) // 2
    shards = {tools.options.data / f"shard{r}.db": r for r in (f"0-{half - 1}", f"{half}-")}
    for shard, ranks in shards.items():
        remove(shard)
        run([tools.trenddb, "load", shard, data.folder, "--ranks", ranks])
    cost = tools.time([tools.trenddb, "merge", merged, *shards], fresh=merged)
    require_equal(f"rows of {merged}", tools.count(tools.sqlite(merged), "trend_data"), data.rows)
    for shard in shards:
        remove(shard)
    return cost.seconds


def time_removal(tools: Tools, db: Path, copy: Path, steps: range) -> float:
    costs = []
    for _ in range(tools.options.runs):
        shutil.copyfile(db, copy)
        costs.append(run([tools.trenddb, "remove", copy, "--steps", f"{steps[0]}-{steps[-1]}"]))
    kept = f"trend_data WHERE step NOT BETWEEN {steps[0]} AND {steps[-1]}"
    rows = tools.count(tools.sqlite(copy), "trend_data")
    require_equal(f"rows of {copy}", rows, tools.count(tools.sqlite(db), kept))
    return median(costs).seconds


def time_commands(tools: Tools, workload: Workload, data: Data) -> dict[str, float]:
    load = load_trenddb(tools, workload, data)
    db, steps = database_of(data), workload.steps
    scratch = tools.options.data / "scratch"
    tell(f"running the commands on {db}")
    diagnosis = tools.time([tools.trenddb, "diagnose", db, "--json"])
    if all(each["kind"] != "nonfinite" for each in json.loads(diagnosis.output)):
        sys.exit(f"the diagnosis of {db} misses its NaN")
    seconds = [
        load.seconds,
        tools.time([tools.trenddb, "info", db]).seconds,
        diagnosis.seconds,
        tools.time([tools.trenddb, "report", db, "-o", scratch], fresh=scratch).seconds,
        time_merge(tools, workload, data, scratch),
        time_removal(tools, db, scratch, steps[len(steps) // 2 :][:1]),
        time_removal(tools, db, scratch, steps[len(steps) // 2 :]),
    ]
    remove(scratch)
    return dict(zip(COMMANDS, seconds, strict=True))


def are_same_cells(ours: str, theirs: str) -> bool:
    try:
        return math.isclose(float(ours), float(theirs), rel_tol=1e-9, abs_tol=1e-12)
    except ValueError:
        return ours == ("" if theirs == "NULL" else theirs)


def require_same_answer(query: Query, ours: str, theirs: str) -> None:
    for our, their in itertools.zip_longest(ours.splitlines(), theirs.splitlines(), fillvalue=""):
        cells = itertools.zip_longest(our.split("|"), their.split("|"), fillvalue="?")
        if not all(itertools.starmap(are_same_cells, cells)):
            sys.exit(f"{query.name}: trenddb gives {our}, and DuckDB {their}")


def fill_duckdb(tools: Tools, data: Data, db: Path) -> None:
    names = ("duckdb_monitor.sql", "duckdb_trends.sql")
    script = "".join(Path(__file__).with_name(name).read_text() for name in names)
    remove(db)
    run(tools.duckdb(db), f"SET VARIABLE folder = {sql_text(data.folder)};\n{script}")


def measure(tools: Tools, workload: Workload) -> Times:
    data = workload.generate(tools.options.data)
    times = Times(data.rows, time_commands(tools, workload, data))
    db, peer = database_of(data), tools.options.data / "peer.db"
    queries = QUERIES[workload.name]
    shared = [each for each in queries if tools.options.duckdb and each.duckdb_sql is not None]
    if shared:
        fill_duckdb(tools, data, peer)
    tell(f"querying {db}")
    for query in queries:
        ours = tools.time(tools.sqlite(db, with_extension=query.needs_extension), query.sql)
        if not ours.output:
            sys.exit(f"{query.name}: trenddb gives no row")
        times.ours[query.name] = ours.seconds
        if query in shared:
            theirs = tools.time(tools.duckdb(peer), query.duckdb_sql or query.sql)
            require_same_answer(query, ours.output, theirs.output)
            times.duckdb[query.name] = theirs.seconds
    remove(db)
    remove(peer)
    return times


def table_row(name: str, base: str | None, limit: float | None, sizes: list[Times]) -> list[str]:
    small, large = (times.ours[name] for times in sizes)
    ratios = [times.ratio(name, base, limit) for times in sizes]
    return [
        name,
        duration(small),
        duration(large),
        against(large / small, MOST_GROWTH),
        *(duration(times.duckdb[name]) if name in times.duckdb else "" for times in sizes),
        base if any(ratios) else "",
        *ratios,
    ]


def on_sick_runs(tools: Tools, workloads: list[Workload]) -> None:
    for workload in workloads:
        small, large = sizes = [measure(tools, each) for each in (workload, ten_times(workload))]
        bases = COMMANDS | {each.name: (each.base, each.limit) for each in QUERIES[workload.name]}
        print_table(
            f"A {workload.name.replace('-', ' ')} run of {small.rows:,} and {large.rows:,} rows",
            ["Work", "Small", "Large", "Growth", "DuckDB, small", "DuckDB, large"]
            + ["Compared with", "Ratio, small", "Ratio, large"],
            [table_row(name, base, limit, sizes) for name, (base, limit) in bases.items()],
        )
