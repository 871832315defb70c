"""Running the product as its users do."""

import os
import sqlite3
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("TRENDDB_BUILD", "build")
SAMPLES = ROOT / "tests" / "samples"
REFERENCE = ROOT.parent / "shared" / "data"

needs_reference = pytest.mark.skipif(
    not REFERENCE.is_dir(), reason="no reference data beside the checkout"
)


def connect(path=":memory:"):
    """A connection in autocommit mode, with the extension."""
    db = sqlite3.connect(path, isolation_level=None)
    db.enable_load_extension(True)
    db.load_extension(str(BUILD / "trenddb"))
    return db


def value(db, sql, *parameters):
    """The single value that a query gives."""
    ((result,),) = db.execute(sql, parameters).fetchall()
    return result


def trenddb(*arguments, status=0, **options):
    """Runs the command and checks its exit status."""
    command = [BUILD / "trenddb", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert result.returncode == status, result.stderr
    return result
