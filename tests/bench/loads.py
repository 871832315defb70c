"""The parts of the benchmark that load: beside other tools, and as the input grows."""

import dataclasses

import trace_run
from measure import (
    MOST_MEMORY,
    against,
    bytes_in,
    duration,
    megabytes,
    print_table,
    remove,
    require_equal,
    run,
    tell,
)
from tools import Tools, database_of

# Each workload's baseline, and the share of its time that trenddb may take.
BASELINES = {
    "dump": ("Python `json.load`", Tools.load_json, 0.33),
    "monitor": ("sqlite3 `.import`", Tools.load_import, 2 / 3),
    "trace": ("Python `json.load`", Tools.load_json, 0.2),
    "gzip": ("Python `json.load`, through `gzip.open`", Tools.load_json, 0.2),
}
SHARES_OF_DUCKDB = {"dump": 1, "monitor": 0.9, "trace": 1}
MOST_GROWTH = 12
DATA2DB_BYTES = 56e6  # what msprobe writes for the dump, which leaves out tensors


def checked(name, loader, tools, workload, data):
    tell(f"loading {data.folder} with {name}")
    load = loader(tools, workload, data)
    if load.rows is not None:
        require_equal(f"rows of {data.folder} in {name}", load.rows, data.rows)
    return load


def load_trenddb(tools, workload, data):
    return checked("trenddb", Tools.load_trenddb, tools, workload, data)


def cells(load, most_memory=None, largest_file=None):
    memory = megabytes(load.peak_bytes, most_memory)
    file = megabytes(load.file_bytes, largest_file) if load.file_bytes else ""
    return [duration(load.seconds), duration(load.cpu_seconds), memory, file]


def beside_peers(tools, workload):
    data = workload.generate(tools.options.data)
    peers = [BASELINES[workload.name]]
    if tools.options.duckdb and workload.name in SHARES_OF_DUCKDB:
        peers.append(("DuckDB", Tools.load_duckdb, SHARES_OF_DUCKDB[workload.name]))
    if tools.options.msprobe and workload.table == "trend_data":
        peers.append(("msprobe `data2db`", Tools.load_msprobe, 1))
    if workload.table == "trend_data":
        peers.append(("a bare `INSERT`", Tools.insert_bare, None))

    ours = load_trenddb(tools, workload, data)
    size = bytes_in(data.folder, workload.files)
    largest_file = {"dump": 1.5 * DATA2DB_BYTES, "trace": size / 2}.get(workload.name)
    rows = [["trenddb", *cells(ours, largest_file=largest_file), ""]]
    for name, loader, limit in peers:
        theirs = checked(name, loader, tools, workload, data)
        rows.append([name, *cells(theirs), against(ours.seconds / theirs.seconds, limit)])
    print_table(
        f"{workload.name.capitalize()}: {megabytes(size)}, {data.rows:,} rows",
        ["Tool", "Time", "CPU time", "Peak memory", "File", "trenddb's time over this"],
        rows,
    )


def gzipped_trace(tools, trace):
    packed = dataclasses.replace(trace, name="gzip", write=trace_run.write_gzipped, files="*.gz")
    beside_peers(tools, packed)


def add_step(tools, workload, large):
    """The costs of the next step: in a file of its own, and in the large database."""
    step = workload.next_step().generate(tools.options.data)
    alone = load_trenddb(tools, workload, step)
    added = run([tools.trenddb, "load", database_of(large), step.folder])
    rows = tools.count(tools.sqlite(database_of(large)), workload.table)
    require_equal(f"rows after adding {step.folder}", rows, large.rows + step.rows)
    return alone, added


def growth_row(tools, workload):
    small = load_trenddb(tools, workload, workload.generate(tools.options.data))
    data = workload.ten_times().generate(tools.options.data)
    large = load_trenddb(tools, workload, data)
    alone, added = add_step(tools, workload.ten_times(), data)
    remove(database_of(data))
    return [
        workload.name,
        f"{data.rows:,}",
        *cells(large, MOST_MEMORY),
        against(large.seconds / small.seconds, MOST_GROWTH),
        duration(alone.seconds),
        duration(added.seconds),
    ]


def growth(tools, workloads):
    print_table(
        "Ten times the steps",
        ["Workload", "Rows", "Time", "CPU time", "Peak memory", "File", "Growth of the time"]
        + ["One step alone", "That step added"],
        [growth_row(tools, workload) for workload in workloads],
    )
