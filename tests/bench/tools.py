"""The programs under comparison. Each loader starts from no output, and counts what it loaded."""

import collections
import json
import shlex
import sys
from pathlib import Path

import monitor_run
from measure import Cost, bytes_in, median, remove, require_equal, run

Load = collections.namedtuple("Load", [*Cost._fields, "rows", "file_bytes"])

JSON_LOAD = """import gzip, json, sys
for path in sys.argv[1:]:
    with gzip.open(path, "rt") if path.endswith(".gz") else open(path) as file:
        json.load(file)
"""


BARE_INSERT = """PRAGMA page_size = 8192;
CREATE TABLE loaded (rank INT, step INT, target INT, metric INT, a REAL, b REAL, c REAL, d REAL,
                     PRIMARY KEY (rank, step, target, metric)) WITHOUT ROWID;
INSERT INTO loaded
SELECT value >> 17, value >> 10, value & 1023, 1, value + 0.1, value + 0.2, value + 0.3, value + 0.4
FROM generate_series(1, {});
"""


def sql_text(text):
    return "'" + str(text).replace("'", "''") + "'"


class Tools:
    def __init__(self, options):
        self.options = options
        self.trenddb = options.build / "trenddb"

    def time(self, command, script="", *, fresh=None, statuses=(0,)):
        """The median cost of a command. `fresh` is removed before each run."""
        costs = []
        for _ in range(self.options.runs):
            if fresh:
                remove(fresh)
            costs.append(run(command, script, statuses))
        return median(costs)

    def sqlite(self, db, *, with_extension=True):
        load = ["-cmd", f".load {json.dumps(str(self.trenddb), ensure_ascii=False)}"]
        return ["sqlite3", "-bail", "-init", "/dev/null", *(load if with_extension else []), db]

    def duckdb(self, db):
        return [self.options.duckdb, "-bail", "-no-init", "-list", "-noheader", db]

    def count(self, shell, table):
        return int(run(shell, f"SELECT count(*) FROM {table}").output)

    def load_trenddb(self, workload, data):
        """Leaves the database beside the input."""
        db = database_of(data)
        cost = self.time([self.trenddb, "load", db, data.folder], fresh=db)
        return Load(*cost, self.count(self.sqlite(db), workload.table), bytes_in(db))

    def load_by_script(self, shell, script):
        """The script fills the table `loaded`."""
        db = self.options.data / "peer.db"
        cost = self.time(shell(db), script, fresh=db)
        load = Load(*cost, self.count(shell(db), "loaded"), bytes_in(db))
        remove(db)
        return load

    def insert_bare(self, workload, data):
        """Reads nothing: as many rows of a key and four statistics, in key order."""
        return self.load_by_script(self.sqlite, BARE_INSERT.format(data.rows))

    def load_duckdb(self, workload, data):
        script = Path(__file__).with_name(f"duckdb_{workload.name}.sql").read_text()
        folder = f"SET VARIABLE folder = {sql_text(data.folder)};\n"
        return self.load_by_script(self.duckdb, folder + script)

    def json_load(self, paths):
        return self.time([sys.executable, "-c", JSON_LOAD, *paths])

    def load_json(self, workload, data):
        """It only parses, so it has neither rows nor a file."""
        return Load(*self.json_load(sorted(data.folder.rglob(workload.files))), None, None)

    def load_import(self, workload, data):
        """One transaction, into a typed table without a key for each of the two headers."""
        statistics = ", ".join(f"{name} REAL" for name in monitor_run.STATISTICS)
        lines = ["BEGIN;"]
        for table, labels in (("plain", "step INT"), ("micro", "step INT, micro_step INT")):
            columns = f"stage INT, name TEXT, {labels}, {statistics}, shape TEXT, dtype TEXT"
            lines.append(f"CREATE TABLE {table} ({columns});")
        for path in sorted(data.folder.rglob(workload.files)):
            _, has_micro_step = monitor_run.METRICS[path.name.rpartition("_")[0]]
            quoted = json.dumps(str(path), ensure_ascii=False)
            lines.append(
                f".import --csv --skip 1 {quoted} {'micro' if has_micro_step else 'plain'}"
            )
        lines.append("CREATE VIEW loaded AS SELECT 1 FROM plain UNION ALL SELECT 1 FROM micro;")
        return self.load_by_script(self.sqlite, "\n".join([*lines, "COMMIT;"]))

    def data2db(self, program, workload, data):
        folder = self.options.data / "data2db"
        flags = ["--data", data.folder, "--db", folder, "--format", workload.name]
        flags += ["--micro_step", "false"] if workload.name == "dump" else []
        cost = self.time([*program, "data2db", *flags], fresh=folder)
        (db,) = folder.glob("*.db")
        load = Load(*cost, self.count(self.sqlite(db), "trend_data"), bytes_in(db))
        remove(folder)
        return load

    def load_msprobe(self, workload, data):
        """It leaves out some tensors, so its rows are checked here, against our own data2db."""
        load = self.data2db(shlex.split(self.options.msprobe), workload, data)
        expected = self.data2db([self.trenddb], workload, data).rows
        require_equal(f"rows of {data.folder} in msprobe", load.rows, expected)
        return load._replace(rows=None)


def database_of(data):
    return data.folder.with_name(f"{data.folder.name}.trend.db")
