"""The benchmark works, and its inputs are sound. Nothing here looks at a time."""

import json
import shlex
import shutil
import subprocess
import sys

import pytest
from support import BUILD, ROOT, loaded, value

COMPARISONS = [
    "Python `json.load` of both `dump.json`",
    "Two dumps of 672 tensors",
    "The same, with `-o` to write a CSV",
    "Two tensors of 2 MB",
]
WALKS = ("calls", "idle", "flops", "memory_peak", "profile_compare")


def bench(data, *arguments, status=0):
    command = [sys.executable, "-B", ROOT / "tests/bench/bench.py", "--tiny", "--runs", "1"]
    command += ["--build", BUILD, "--data", data, *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return result


def first_cells(output):
    return [line.split(" | ")[0][2:] for line in output.splitlines() if line.startswith("| ")]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bench") / "the user's data"
    bench(folder, "dump", "monitor", "trace", "--duckdb=")
    return folder


@pytest.mark.parametrize(
    ("part", "lines"),
    [
        ("dump", ["Tool", "trenddb", "Python `json.load`", "a bare `INSERT`"]),
        ("monitor", ["Tool", "trenddb", "sqlite3 `.import`", "a bare `INSERT`"]),
        ("trace", ["Tool", "trenddb", "Python `json.load`"]),
        ("gzip", ["Tool", "trenddb", "Python `json.load`, through `gzip.open`"]),
        ("events", ["Tool", "trenddb"]),
        ("log", ["Tool", "trenddb", "`grep -c 'lm loss'`"]),
        ("growth", ["Workload", "dump", "monitor", "trace"]),
        ("compare", ["Input of `trenddb compare`", *COMPARISONS]),
        ("windows", ["Function", "Median", "MAD"]),
        ("walks", ["Analysis", *(f"`trend_{name}`" for name in WALKS)]),
        ("stragglers", ["Ranks", "8", "16"]),
    ],
)
def test_a_part_prints_its_table_alone(data, part, lines):
    assert first_cells(bench(data, part, "--duckdb=").stdout) == lines


@pytest.mark.skipif(not shutil.which("duckdb"), reason="DuckDB is not installed")
def test_duckdb_agrees_on_rows_and_windows(data):
    output = bench(data, "dump", "monitor", "trace", "windows").stdout
    assert first_cells(output).count("DuckDB") == 3


def test_sick_runs_are_timed_at_two_sizes_and_duckdb_agrees_if_it_is_there(data):
    output = bench(data, "sick").stdout
    assert "monitor run of 336 and 3,456 rows" in output
    names = first_cells(output)
    assert names.count("`diagnose`") == names.count("The scan") == 2
    assert {"Layer by step", "One tensor's history by name"} < set(names)

    db = loaded(data / "sick-monitor-steps-0-7")
    stopped = "SELECT count(*) FROM (SELECT 1 FROM trends GROUP BY rank HAVING max(step) = 3)"
    assert value(db, stopped) == 2
    assert value(db, "SELECT min(step) FROM trends WHERE has_nan") == 7
    spike = """SELECT printf('%d %d', rank, step) FROM step_summary
               WHERE metric = 'grad_reduced' ORDER BY max_norm DESC LIMIT 1"""
    assert value(db, spike) == "1 2"


def test_msprobe_is_run_by_the_command_given(data):
    stand_in = shlex.join(["env", str(BUILD / "trenddb")])
    output = bench(data, "dump", "monitor", "--duckdb=", "--msprobe", stand_in).stdout
    assert first_cells(output).count("msprobe `data2db`") == 2


def test_missing_rows_fail_the_run(tmp_path):
    bench(tmp_path, "monitor", "--duckdb=")
    next(tmp_path.glob("monitor-*/*/grad_reduced_*.csv")).unlink()
    assert "180, but expected 192" in bench(tmp_path, "monitor", "--duckdb=", status=1).stderr


def test_an_unknown_part_is_wrong_usage(tmp_path):
    assert "no part called dumb" in bench(tmp_path, "dumb", status=2).stderr


@pytest.mark.parametrize("workload", ["dump", "monitor", "trace"])
def test_generated_files_load_without_a_warning(data, workload):
    db = loaded(data / f"{workload}-steps-0-1")
    assert value(db, "SELECT count(*) FROM load_warnings") == 0


def test_a_generated_dump_is_laid_out_as_msprobe_writes_it(data):
    text = (data / "dump-steps-0-1/step1/rank1/dump.json").read_text()
    assert json.dumps(json.loads(text), indent=1) == text


def test_every_generated_kernel_has_a_launch_and_a_step(data):
    db = loaded(data / "trace-steps-0-1")
    assert value(db, "SELECT min(launched_by NOTNULL AND step >= 0) FROM kernels") == 1
