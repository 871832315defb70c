"""A sqlite3 connection that has the extension, and a method for each command."""

from __future__ import annotations

import json
import os
import sqlite3
from pathlib import Path
from typing import Any


def extension_path() -> str:
    """The file of the SQLite extension, for any host that loads one."""
    return str(Path(__file__).with_name("trenddb.so"))


class Connection(sqlite3.Connection):
    """Each method calls the SQL function of a command. Its keywords are that function's options."""

    def load(self, path: str | os.PathLike[str], **options: object) -> dict[str, Any]:
        summary: dict[str, Any] = self._call("trend_load", os.fspath(path), json.dumps(options))
        return summary

    def diagnose(self, **options: object) -> list[dict[str, Any]]:
        findings: list[dict[str, Any]] = self._call("trend_findings", json.dumps(options))
        return findings

    def _call(self, function: str, *arguments: str) -> Any:
        places = ", ".join("?" for _ in arguments)
        ((result,),) = self.execute(f"SELECT {function}({places})", arguments).fetchall()
        return json.loads(result)


def connect(database: str | os.PathLike[str] = ":memory:") -> Connection:
    """Opens or creates a database, with the extension loaded."""
    db = sqlite3.connect(database, factory=Connection, isolation_level=None)
    db.enable_load_extension(True)
    db.load_extension(extension_path())
    db.enable_load_extension(False)
    return db
