"""Running the product as its users do."""

import contextlib
import gzip
import json
import os
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("TRENDDB_BUILD", "build")
TRIAL = BUILD / "trial"
SAMPLES = ROOT / "tests" / "data" / "samples"
REFERENCE = ROOT.parent / "shared" / "data"

needs_reference = pytest.mark.skipif(
    not REFERENCE.is_dir(), reason="no reference data beside the checkout"
)


def connect(path=":memory:", build=BUILD):
    """A connection in autocommit mode, with the extension."""
    db = sqlite3.connect(path, isolation_level=None, uri=True)
    db.enable_load_extension(True)
    db.load_extension(str(build / "trenddb"))
    return db


def copy_of(db):
    copy = connect()
    db.backup(copy)
    copy.execute("SELECT count(*) FROM sqlite_schema").fetchall()  # reads the new schema
    return copy


def value(db, sql, *parameters):
    """The single value that a query gives."""
    ((result,),) = db.execute(sql, parameters).fetchall()
    return result


def trenddb(*arguments, status=0, build=BUILD, **options):
    """Runs the command and checks its exit status."""
    command = [build / "trenddb", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert result.returncode == status, result.stderr
    return result


def rows(db, sql, *parameters):
    return db.execute(sql, parameters).fetchall()


def instructions(db, work):
    """How many hundreds of them SQLite's virtual machine runs for `work`."""
    ticks = []
    db.set_progress_handler(lambda: ticks.append(None), 100)
    work()
    db.set_progress_handler(None, 0)
    return len(ticks)


def column(db, sql, *parameters):
    return [cell for (cell,) in db.execute(sql, parameters)]


def plain(path):
    """A connection without the extension, as any other tool has. Closes at the end of `with`."""
    return contextlib.closing(sqlite3.connect(path, isolation_level=None))


def load(db, path, **options):
    """Calls trend_load and returns its summary."""
    return json.loads(value(db, "SELECT trend_load(?, ?)", str(path), json.dumps(options)))


def remove(db, **options):
    """Calls trend_remove and returns its summary."""
    return json.loads(value(db, "SELECT trend_remove(?)", json.dumps(options)))


def loaded(path, **options):
    """A new database in memory that holds `path`."""
    db = connect()
    load(db, path, **options)
    return db


@contextlib.contextmanager
def untouched(path):
    """Checks that the block leaves a file byte for byte as it was."""
    before = Path(path).read_bytes()
    yield
    assert Path(path).read_bytes() == before, f"{path} changed"


def load_error(db, path, **options):
    """The message of a load that must fail and leave the database file as it was."""
    file = value(db, "SELECT file FROM pragma_database_list WHERE name = 'main'")
    with untouched(file), pytest.raises(sqlite3.DatabaseError) as error:
        load(db, path, **options)
    assert not db.in_transaction
    return str(error.value)


def only_warning(db):
    """The one row that load_warnings must hold."""
    cursor = db.execute("SELECT * FROM load_warnings")
    cursor.row_factory = sqlite3.Row
    (warning,) = map(dict, cursor)
    return warning


def unpacked(archive, path):
    path.write_bytes(gzip.decompress(archive.read_bytes()))
    return path


@contextlib.contextmanager
def running(*arguments, **options):
    """Starts the command, and ends it if the block has not."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    with subprocess.Popen([BUILD / "trenddb", *map(str, arguments)], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, process):
    """Polls for something that a running process is to bring about."""
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None, f"the command ended: {process.communicate()}"
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
