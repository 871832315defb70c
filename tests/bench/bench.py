"""Generates workloads, times trenddb beside other tools, and prints tables in Markdown."""

import argparse
import os
import platform
import re
import shutil
from pathlib import Path

import comparisons
import curve_runs
import everyday
import loads
import recording
import stragglers
import timelines
import windows
from measure import run
from tools import Tools
from workloads import DUMP, MONITOR, TRACE


def parts(is_tiny):
    """Each part's name, with the function that runs it and its argument."""
    dump, monitor, trace = (each.tiny() if is_tiny else each for each in (DUMP, MONITOR, TRACE))
    return {
        "dump": (loads.beside_peers, dump),
        "monitor": (loads.beside_peers, monitor),
        "trace": (loads.beside_peers, trace),
        "gzip": (loads.gzipped_trace, trace),
        "events": (curve_runs.event_files, 10 if is_tiny else 5000),
        "log": (curve_runs.noisy_log, 10**6 if is_tiny else 10**9),
        "growth": (loads.growth, [dump, monitor, trace]),
        "sick": (everyday.on_sick_runs, everyday.TINY if is_tiny else everyday.WORKLOADS),
        "windows": (windows.windows, 20 if is_tiny else 1000),
        "walks": (timelines.walks, trace),
        "compare": (comparisons.comparisons, (1, 2) if is_tiny else (75, 1024)),
        "stragglers": (stragglers.stragglers, (8, 16, 2) if is_tiny else (102, 1024, 5)),
        "recorder": (recording.overhead, (64, 1) if is_tiny else (384, 16)),
    }


def parse_options():
    names = list(parts(is_tiny=False))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(names)}; the default is all")
    parser.add_argument("--runs", type=int, default=3, help="of each command; the median counts")
    parser.add_argument("--tiny", action="store_true", help="only to see that the benchmark works")
    parser.add_argument("--build", type=Path, default=Path("build"), help="where trenddb is")
    parser.add_argument("--data", type=Path, help="for generated files; the default is BUILD/bench")
    parser.add_argument("--duckdb", default=shutil.which("duckdb"), help="DuckDB's shell")
    parser.add_argument("--msprobe", help="the command that starts msprobe, to time it too")
    parser.add_argument("--tensorboard", help="a Python that has TensorBoard, to time it too")
    parser.add_argument("--torch", help="a Python that has PyTorch, for the part recorder")
    parser.add_argument(
        "--msprobe-monitor", action="store_true", help="time it too; that Python must have msprobe"
    )
    options = parser.parse_args()
    for name in set(options.parts) - set(names):
        parser.error(f"there is no part called {name}; choose from {', '.join(names)}")
    if options.runs < 1:
        parser.error("--runs must be 1 or more")
    options.parts = options.parts or names
    options.build = options.build.resolve()
    options.data = (options.data or options.build / "bench").resolve()
    return options


def describe_setting(options):
    cpuinfo = Path("/proc/cpuinfo")
    model = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
    duckdb = options.duckdb and run([options.duckdb, "--version"]).output.split()[0].lstrip("v")
    print(
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores; "
        f"SQLite {run(['sqlite3', '--version']).output.split()[0]}, "
        f"Python {platform.python_version()}, {f'DuckDB {duckdb}' if duckdb else 'no DuckDB'}; "
        f"runs of each command: {options.runs}.\n"
    )


def main():
    options = parse_options()
    options.data.mkdir(parents=True, exist_ok=True)
    describe_setting(options)
    for name in options.parts:
        part, argument = parts(options.tiny)[name]
        part(Tools(options), argument)


if __name__ == "__main__":
    main()
