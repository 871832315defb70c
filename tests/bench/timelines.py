"""The part of the benchmark that walks a profile's timeline."""

import dataclasses

import trace_run
from loads import MOST_GROWTH, load_trenddb
from measure import (
    MOST_MEMORY,
    against,
    duration,
    megabytes,
    print_table,
    remove,
    require_equal,
    run,
    tell,
)
from tools import database_of

# Each query, and one on the tables that must give the same number.
WALKS = {
    "`trend_calls`": (
        "SELECT sum(self_ns) FROM trend_calls()",
        "SELECT sum(dur_ns) FROM events WHERE kind = 'step'",
    ),
    "`trend_idle`": (
        "SELECT sum(dur_ns) FROM trend_idle()",
        """SELECT sum(idle_ns) FROM (
               SELECT max(start_ns + dur_ns) - min(start_ns) - trend_busy(start_ns, dur_ns)
                      AS idle_ns
               FROM events WHERE kind IN ('kernel', 'comm') GROUP BY rank)""",
    ),
    "`trend_flops`": (
        "SELECT CAST(sum(flops) AS INTEGER) FROM trend_flops()",
        "SELECT count(*) * 2 * 64 * 32 * 16 FROM events WHERE name = 'aten::mm'",
    ),
    "`trend_memory_peak`": (
        "SELECT sum(bytes) FROM trend_memory_peak() WHERE rank = 0 AND op NOTNULL",
        "SELECT max(allocated_bytes) FROM memory_samples WHERE rank = 0",
    ),
    "`trend_profile_compare`": (
        "SELECT count(*) FROM trend_profile_compare('main', 'main') WHERE kind = 'kernel'",
        "SELECT count(DISTINCT op_type) FROM op_stats",
    ),
}


def time_walks(tools, workload):
    """The cost of the load, and of each walk."""
    data = workload.generate(tools.options.data)
    load = load_trenddb(tools, workload, data)
    db = database_of(data)
    tell(f"walking {db}")
    costs = {}
    for name, (sql, check) in WALKS.items():
        costs[name] = tools.time(tools.sqlite(db), sql)
        require_equal(name, costs[name].output, run(tools.sqlite(db), check).output)
    remove(db)
    return load, costs


def walks(tools, workload):
    workload = dataclasses.replace(workload, name="detailed-trace", write=trace_run.write_detailed)
    load, costs = time_walks(tools, workload)
    large_load, large_costs = time_walks(tools, workload.ten_times())
    rows = []
    for name, cost in costs.items():
        large = large_costs[name]
        rows.append(
            [
                name,
                duration(cost.cpu_seconds),
                against(cost.cpu_seconds / load.cpu_seconds, 1),
                against(large.cpu_seconds / large_load.cpu_seconds, 1),
                against(large.cpu_seconds / cost.cpu_seconds, MOST_GROWTH),
                megabytes(large.peak_bytes, MOST_MEMORY),
            ]
        )
    print_table(
        f"Walks of a trace of {load.rows:,} events, and of ten times as many",
        ["Analysis", "CPU time", "Over the load's", "The same at ten times", "Growth"]
        + ["Peak memory at ten times"],
        rows,
    )
