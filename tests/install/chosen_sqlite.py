"""Python, the shell and the command use the versions of SQLite that .ci/with-sqlite chose."""

import os
import subprocess

from support import SAMPLES, connect, trenddb, value

CHOSEN = os.environ["TRENDDB_SQLITE"]
CHOSEN_SHELL = os.environ["TRENDDB_SQLITE_SHELL"]


def test_python_uses_the_chosen_sqlite():
    assert value(connect(), "SELECT sqlite_version()") == CHOSEN


def test_the_shell_uses_the_chosen_sqlite():
    command = ["sqlite3", "-init", os.devnull, ":memory:", "SELECT sqlite_version()"]
    assert subprocess.check_output(command, text=True).strip() == CHOSEN_SHELL


def test_the_command_uses_the_chosen_sqlite(tmp_path):
    db_path = tmp_path / "run.trend.db"
    trenddb("load", db_path, SAMPLES / "spike-run")
    # The header of a database has, at offset 96, the version that last wrote it.
    number = int.from_bytes(db_path.read_bytes()[96:100], "big")
    assert f"{number // 1000000}.{number // 1000 % 1000}.{number % 1000}" == CHOSEN
