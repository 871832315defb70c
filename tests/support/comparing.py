"""Running comparisons as users do."""

import csv
import json
import sqlite3

from support import connect, load, trenddb


def attached(folder, target, golden):
    """A connection on which `main` holds one dump and `golden` the other."""
    folder.mkdir(exist_ok=True)
    for name, path in (("golden.db", golden), ("target.db", target)):
        db = connect(folder / name)
        db.execute("PRAGMA synchronous = OFF")
        load(db, path)
    db.execute("ATTACH ? AS golden", [str(folder / "golden.db")])
    return db


def table(db, function, **options):
    cursor = db.execute(f"SELECT * FROM {function}('main', 'golden', ?)", [json.dumps(options)])
    cursor.row_factory = sqlite3.Row
    return [dict(row) for row in cursor]


def compared(db, **options):
    return table(db, "trend_compare", **options)


def divergences(db, **options):
    return table(db, "trend_first_divergence", **options)


def summary(*arguments, status=0):
    return json.loads(trenddb("compare", *arguments, "--json", status=status).stdout)


def read_csv(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))
