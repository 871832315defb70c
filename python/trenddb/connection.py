"""A sqlite3 connection that has the extension, and a method for each command."""

import contextlib
import json
import operator
import os
import sqlite3
import tempfile
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, cast

from trenddb.extension import extension_path
from trenddb.interrupt import run_interruptibly
from trenddb.results import Finding, Report

StrPath = str | os.PathLike[str]
# Ranks or steps: a number, several, or text such as "0-7,16". None stands for all.
Numbers = int | str | Iterable[int] | None
Summary = dict[str, Any]

OLDEST_SQLITE = (3, 37)
MOST_WARNINGS = 20
# Paths may be any bytes, and Python spells those that are not UTF-8 with surrogates.
ENCODING = ("utf-8", "surrogateescape")


class Connection(sqlite3.Connection):
    """Each method calls the SQL function of a command, and Ctrl-C interrupts it.

    Further keywords are the command's flags, with `_` for `-`. The warnings that the command would
    print are issued as one Python warning, and are in the result too.
    """

    def load(
        self,
        path: StrPath,
        *more_paths: StrPath,
        ranks: Numbers = None,
        steps: Numbers = None,
        **options: object,
    ) -> Summary:
        """Loads files and folder trees, and passes over the files that have not changed."""
        options = {"more_paths": more_paths, "ranks": ranks, "steps": steps, **options}
        return _warn(self._call("trend_load", path, options=options))

    def merge(self, shard: StrPath, *more_shards: StrPath, replace: bool = False) -> Summary:
        """Adds databases that hold other parts of the same run."""
        options = {"more_paths": more_shards, "replace": replace}
        return _warn(self._call("trend_merge", shard, options=options))

    def remove(
        self, *, ranks: Numbers = None, steps: Numbers = None, source: StrPath | None = None
    ) -> Summary:
        """Takes ranks, steps or what was loaded from a path out of the database."""
        options = {"ranks": ranks, "steps": steps, "source": source}
        return _warn(self._call("trend_remove", options=options))

    def info(self, *, schema: str | None = None) -> Summary:
        """What the database holds, what it lacks, and the warnings of its loads."""
        return cast(Summary, self._call("trend_info", options={"schema": schema}))

    def diagnose(
        self, *, ranks: Numbers = None, steps: Numbers = None, **options: object
    ) -> list[Finding]:
        """What is wrong with the run, the gravest first."""
        options = {"ranks": ranks, "steps": steps, **options}
        return cast(list[Finding], self._call("trend_findings", options=options))

    def compare(
        self,
        target: StrPath,
        golden: StrPath,
        *,
        ranks: Numbers = None,
        steps: Numbers = None,
        **options: object,
    ) -> Summary:
        """Where two runs part. Each is a folder, a file or a database."""
        options = {"ranks": ranks, "steps": steps, **options}
        result = self._call("trend_compare_paths", target, golden, options=options)
        for load in result.get("loads", []):
            _warn(load)
        summary = _warn(result)
        if "failure" in summary:
            raise sqlite3.OperationalError(summary["failure"])
        return summary

    def export(
        self,
        kind: Literal["summary", "timeline", "flame", "trend-db"],
        path: StrPath,
        *,
        ranks: Numbers = None,
        steps: Numbers = None,
        **options: object,
    ) -> Summary:
        """Writes files for other tools."""
        options = {"ranks": ranks, "steps": steps, **options}
        return _warn(self._call("trend_export", kind, path, options=options))

    def report(
        self,
        path: StrPath | None = None,
        *,
        golden: StrPath | None = None,
        ranks: Numbers = None,
        steps: Numbers = None,
        **options: object,
    ) -> Report:
        """Draws the run, and its error against the database `golden`. `path` keeps the page."""
        options = {"ranks": ranks, "steps": steps, **options}
        with contextlib.ExitStack() as stack:
            if golden is not None:
                options["golden"] = stack.enter_context(self._attach(golden))
            page = path or Path(stack.enter_context(tempfile.TemporaryDirectory()), "report.html")
            _warn(self._call("trend_export", "report", page, options=options))
            return Report(Path(page).read_text("utf-8", "replace"), Path(path) if path else None)

    def query(
        self, sql: str, parameters: Sequence[object] | Mapping[str, object] = ()
    ) -> list[dict[str, Any]]:
        """The rows of any statement. Unlike `execute`, it can be interrupted."""

        def fetch() -> list[dict[str, Any]]:
            with contextlib.closing(self.cursor()) as cursor:
                cursor.row_factory = None
                rows = cursor.execute(sql, parameters).fetchall()
                names = [column[0] for column in cursor.description or ()]
            return [dict(zip(names, row, strict=True)) for row in rows]

        return run_interruptibly(self, fetch)

    def _call(self, function: str, *words: StrPath, options: Mapping[str, object]) -> Any:
        given = {name: value for name, value in options.items() if value is not None}
        texts = [*map(os.fsdecode, words), json.dumps(given, ensure_ascii=False, default=_to_json)]
        places = ", ".join("CAST(? AS TEXT)" for _ in texts)
        sql = f"SELECT CAST({function}({places}) AS BLOB) AS result"
        (row,) = self.query(sql, [text.encode(*ENCODING) for text in texts])
        return json.loads(row["result"].decode(*ENCODING))

    @contextlib.contextmanager
    def _attach(self, path: StrPath) -> Iterator[str]:
        schema = "trenddb_golden"
        file = Path(path).resolve(strict=True)  # ATTACH would create a file that is missing.
        self.execute(f"ATTACH CAST(? AS TEXT) AS {schema}", [bytes(file)])
        try:
            yield schema
        finally:
            self.execute(f"DETACH {schema}")


def _to_json(value: Any) -> object:
    """Turns paths, ranges, sets, and the arrays and integers of NumPy into what JSON has."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return list(value) if isinstance(value, Iterable) else operator.index(value)


def _warn(summary: Summary) -> Summary:
    found = summary.get("warnings", [])
    lines = [f"{warning['kind']}: {warning['message']}" for warning in found[:MOST_WARNINGS]]
    if unshown := len(found) - len(lines) + summary.get("more_warnings", 0):
        lines.append(f"and {unshown} more")
    if lines:
        warnings.warn("\n".join(lines), stacklevel=3)
    return summary


def _check_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        oldest = ".".join(map(str, OLDEST_SQLITE))
        cause = f"has SQLite {sqlite3.sqlite_version}, and trenddb needs {oldest} or later"
    elif not getattr(Connection, "enable_load_extension", None):
        cause = "was built without support for SQLite extensions"
    else:
        return
    raise sqlite3.NotSupportedError(
        f"This Python {cause}. Use one from conda-forge, or the command `trenddb`, which does all"
        " the same and runs any SQL with `trenddb sql`. trenddb.Recorder works here as it is."
    )


def connect(database: StrPath = ":memory:", *, timeout: float = 5, uri: bool = False) -> Connection:
    """Opens or creates a database, in autocommit mode. The keywords are `sqlite3.connect`'s."""
    _check_sqlite()
    db = sqlite3.connect(
        database,
        timeout=timeout,
        uri=uri,
        factory=Connection,
        isolation_level=None,
        check_same_thread=False,
    )
    try:
        db.enable_load_extension(True)
        db.load_extension(extension_path())
        db.enable_load_extension(False)
    except sqlite3.Error:
        db.close()
        raise
    return db
