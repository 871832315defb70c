"""Builds a copy of the source with the example of docs/extending.md, and uses the new format.

A second constructed format has what the example lacks: a table without steps, a text that is stored
once, rows of trend_data in the same batch, and a new column in an old table.
"""

import json
import os
import re
import shutil
import sqlite3
import subprocess

import pytest
from contents import assert_sound
from support import (
    ROOT,
    SAMPLES,
    column,
    load,
    load_error,
    remove,
    rows,
    unpacked,
    untouched,
    value,
)

PAGE = (ROOT / "docs/extending.md").read_text()
(CSV,) = re.findall(r"^~~~csv\n(.*?)^~~~$", PAGE, re.M | re.S)
EXAMPLE = re.findall(r"^\d\. [^`]*`(.*?)`.*?^~~~\w+\n(.*?)^~~~$", PAGE, re.M | re.S)
ANALYSIS, FINDING = re.findall(r"^~~~sql\n(.*?)^~~~$", PAGE, re.M | re.S)[1:]
SQL_FILES = [("sql/analyses/hot_steps.sql", ANALYSIS), ("sql/findings/throttle.sql", FINDING)]
THROTTLES = "SELECT rank, step, reason, celsius FROM throttles ORDER BY rank, step"
WRITTEN = [(0, 7, "thermal", 91.5), (0, 8, "thermal", 93.0), (2, 8, "power", 78.0)]

NOTES_SCHEMA = """-- name: format_2_notes
CREATE TABLE notes (
    rank      INTEGER NOT NULL,
    stack_id  INTEGER,
    source_id INTEGER NOT NULL
);
CREATE INDEX main.notes_by_rank ON notes (rank);
ALTER TABLE main.profile_events ADD COLUMN later INTEGER DEFAULT 5;
"""
NOTES_ROWS = """KIND(TD_KIND_NOTES, 9, "notes", NULL, TD_ALL_RANKS | TD_MAY_LACK_STEP)
TABLE(TD_TABLE_NOTES, notes, 2, TD_BY_STEP, TD_KIND_NOTES, TD_COUNT_RECORDS)
"""
# The file's size is its rank. Its path is the note, and the target of a row in step 3.
NOTES_LOADER = """#include "loaders/formats/format.h"
static bool matches(const td_candidate *file) { return td_text_ends_with(file->path, ".note"); }
static int load(td_task *task) {
    int64_t rank = task->job->files[0].bytes;
    td_row row = td_row_make(rank, 3, (td_metric){TD_LITERAL("noted"), TD_KIND_MONITOR});
    row.target.name = td_text_of(td_job_path(task->job));
    td_values_set(&row.values, TD_NORM, 2.5);
    int rc = td_task_add_row(task, &row);
    if (rc != SQLITE_OK) return rc;
    return td_task_add_fact(task, TD_TABLE_NOTES, rank, 0, TD_TUPLE(td_txt(row.target.name)));
}
const td_format td_notes_format = {"notes", "notes", .matches = matches, .load = load};
"""
SECOND_FORMAT = [
    ("schema/002/notes.sql", NOTES_SCHEMA),
    ("schema/registry.def", NOTES_ROWS),
    ("loaders/formats/notes/notes.c", NOTES_LOADER),
    ("loaders/formats/format_list.c", "    ROW(td_notes_format) \\\n"),
]
NOTES = "SELECT rank, text FROM notes LEFT JOIN texts ON text_id = stack_id ORDER BY rank"


def add(path, text):
    """Creates the file, or puts the text ahead of the rows that end its list."""
    path.parent.mkdir(exist_ok=True)
    if path.exists():
        old = path.read_text()
        number = len(re.findall(r"^KIND\(", old, re.M))
        text = re.sub(r"^(KIND\(\w+,) \d+", rf"\1 {number}", text)
        start = re.search(r"^(/\* VIEW\(|    ROW\()", old, re.M).start()
        text = old[:start] + text + old[start:]
    path.write_text(text)


@pytest.fixture(scope="module")
def connect(tmp_path_factory):
    tree = tmp_path_factory.mktemp("source")
    for folder in ("schema", "loaders", "sql", "ext", "cli", "packaging"):
        shutil.copytree(ROOT / folder, tree / folder)
    shutil.copy(ROOT / "Makefile", tree)
    (tree / "tests/unit").mkdir(parents=True)
    for path, text in EXAMPLE + SQL_FILES + SECOND_FORMAT:
        add(tree / path, text)
    outer = ("MAKEFLAGS", "BUILD", "LD_PRELOAD")
    environment = {name: text for name, text in os.environ.items() if name not in outer}
    command = ["make", "-s", "-j2", "CFLAGS=-O0", "build/trenddb.so"]
    built = subprocess.run(command, cwd=tree, env=environment, capture_output=True, text=True)
    assert built.returncode == 0 and "warning" not in built.stderr, built.stderr

    def connect(path=":memory:"):
        db = sqlite3.connect(path, isolation_level=None)
        db.enable_load_extension(True)
        db.load_extension(str(tree / "build/trenddb"))
        db.execute("PRAGMA foreign_keys = ON")
        return db

    return connect


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def merge(db, *paths):
    options = json.dumps({"more_paths": [str(path) for path in paths[1:]]})
    return json.loads(value(db, "SELECT trend_merge(?, ?)", str(paths[0]), options))


def data_in_info(db):
    return {each.pop("kind"): each for each in json.loads(value(db, "SELECT trend_info()"))["data"]}


def check_load_and_reload(connect, folder):
    db, path = connect(folder / "run.db"), write(folder / "run/throttles.csv", CSV)
    assert load(db, path.parent)["records"] == 3
    assert rows(db, THROTTLES) == WRITTEN
    assert column(db, "SELECT metric_name FROM monitoring_metrics") == ["throttles"]
    assert data_in_info(db) == {
        "throttles": {"ranks": "0,2", "steps": "7-8", "missing_ranks": None}
    }
    assert load(db, path.parent)["unchanged"] == 1

    write(path, CSV.replace("0,7,thermal,91.5\n", ""))
    load(db, path.parent)
    assert rows(db, THROTTLES) == WRITTEN[1:]

    other = write(folder / "other/throttles.csv", CSV.replace("power", "clock"))
    assert "already taken" in load_error(db, other)
    load(db, other, replace=True, ranks=2)
    assert rows(db, THROTTLES) == [WRITTEN[1], (2, 8, "clock", 78.0)]
    assert remove(db, ranks=2)["records"] == 1
    assert rows(db, THROTTLES) == [WRITTEN[1]]
    assert_sound(db)


def check_the_analysis_and_the_finding(connect, folder):
    db = connect()
    load(db, write(folder / "run/throttles.csv", CSV))
    hot = "SELECT * FROM trend_hot_steps(?)"
    assert rows(db, hot, '{"steps": 8, "reason": "thermal"}') == [(0, 8, 93.0)]
    assert rows(db, hot, '{"reason": "power"}') == []
    assert column(db, "SELECT message FROM trend_diagnose()") == ["Rank 0 was too hot in 2 steps."]


def check_a_table_without_steps(connect, folder):
    db = connect()
    first, second = write(folder / "run/a.note", "1"), write(folder / "run/b.note", "333")
    load(db, first.parent)
    assert rows(db, NOTES) == [(1, str(first)), (3, str(second))]
    assert rows(db, "SELECT rank, step, norm FROM trends") == [(1, 3, 2.5), (3, 3, 2.5)]
    assert data_in_info(db)["notes"] == {"ranks": "1,3", "steps": None, "missing_ranks": "0,2"}

    third = write(folder / "other/c.note", "1")
    load(db, third, replace=True)
    assert rows(db, NOTES) == [(1, str(third)), (3, str(second))]
    assert column(db, "SELECT text FROM texts ORDER BY text") == [str(third), str(second)]
    assert_sound(db)


def check_merge(connect, folder):
    run = write(folder / "run/throttles.csv", CSV).parent
    first, second = write(run / "a.note", "1"), write(run / "b.note", "22")
    shards = [folder / "low.db", folder / "high.db"]
    for shard, ranks in zip(shards, ("0-1", "2-"), strict=True):
        load(connect(shard), run, ranks=ranks)
    db = connect()
    assert merge(db, *shards)["records"] == 5
    assert "records" not in merge(db, *shards)
    assert rows(db, THROTTLES) == WRITTEN
    assert rows(db, NOTES) == [(1, str(first)), (2, str(second))]
    assert_sound(db)


def check_merge_of_an_older_shard(connect, folder):
    """Its table `throttles` is its user's own."""
    shard = unpacked(ROOT / "tests/data/formats/1.trend.db.gz", folder / "old.db")
    old = sqlite3.connect(shard, isolation_level=None)
    old.execute("CREATE TABLE throttles AS SELECT rank, step, source_id FROM coverage")
    events = value(old, "SELECT count(*) FROM profile_events")
    db = connect()
    with untouched(shard):
        merge(db, shard)
    assert rows(db, "SELECT later, count(*) FROM profile_events GROUP BY later") == [(5, events)]
    assert rows(db, THROTTLES) == []
    assert load(connect(), SAMPLES / "profile")["events"] == events


def test_the_example_is_four_files_that_load_merge_and_are_replaced(connect, tmp_path):
    """It is one test, so that the source is built once however many workers run the tests."""
    assert len({path for path, _ in EXAMPLE}) == 4
    for check in (
        check_load_and_reload,
        check_the_analysis_and_the_finding,
        check_a_table_without_steps,
        check_merge,
        check_merge_of_an_older_shard,
    ):
        (tmp_path / check.__name__).mkdir()
        check(connect, tmp_path / check.__name__)
