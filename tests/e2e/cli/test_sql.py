"""trenddb sql, and the extension under another name."""

import contextlib
import csv
import io
import json
import math
import os
import pty
import shutil
import signal
import sqlite3
import subprocess

import pytest
from support import BUILD, SAMPLES, plain, rows, running, trenddb, untouched, value

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
VALUES = """SELECT 9223372036854775807 AS big, 0.1 + 0.2 AS sum, -9e999 AS low, NULL AS missing,
    'a,"b"' || char(10, 0, 25439) AS text, x'00ff' AS blob"""


def sql(query, *flags, **options):
    return trenddb("sql", ":memory:", query, *flags, **options)


def test_a_run_is_loaded_and_analysed_without_any_other_sqlite(db_path):
    trenddb("sql", db_path, f"SELECT trend_load('{SAMPLES / 'nan-run'}')", "--create")
    query = "SELECT rank, step, op FROM trend_first_nonfinite() LIMIT 1"
    with untouched(db_path):
        answer = json.loads(trenddb("sql", db_path, query, "--json").stdout)
    assert answer == [{"rank": 2, "step": 1, "op": "Functional.linear.7.forward"}]


def test_a_table_aligns_numbers_wide_characters_and_lines():
    query = """SELECT column1 AS name, column2 AS n, column3 AS note
        FROM (VALUES ('损失', 5, NULL), ('one' || x'0a' || 'two', -9e999, ''), ('é', 0.5, 'x'))"""
    assert sql(query).stdout.splitlines() == [
        "name  n     note",
        "----  ----  ----",
        "损失     5  NULL",
        "one   -Inf",
        "two",
        "é      0.5  x",
    ]


def test_a_long_table_has_one_header_and_every_row():
    lines = sql(ENDLESS.format("i") + " LIMIT 2500").stdout.split()
    assert lines == ["i", "---", *map(str, range(1, 2501))]


def test_json_holds_the_exact_values():
    (row,) = json.loads(sql(VALUES, "--json").stdout)
    assert list(row) == ["big", "sum", "low", "missing", "text", "blob"]
    assert list(row.values()) == [2**63 - 1, 0.1 + 0.2, -math.inf, None, 'a,"b"\n\0损', "00FF"]
    assert json.loads(sql("SELECT CAST(x'61ff' AS TEXT) t", "--json").stdout) == [{"t": "a\ufffd"}]


def test_csv_holds_the_exact_values():
    _, row = csv.reader(io.StringIO(sql(VALUES, "--csv").stdout))
    assert row == [str(2**63 - 1), repr(0.1 + 0.2), "-Inf", "", 'a,"b"\n\0损', "00FF"]
    output = sql("VALUES (NULL), ('=1+1')", "--csv").stdout
    assert list(csv.reader(io.StringIO(output))) == [["column1"], [""], ["'=1+1"]]


@pytest.mark.parametrize(
    ("flags", "expected"), [([], "a\n-\n"), (["--csv"], "a\n"), (["--json"], "[]\n")]
)
def test_a_query_without_rows_shows_that_and_a_write_shows_nothing(flags, expected):
    assert sql("CREATE TABLE t(a); SELECT a FROM t; -- the end", *flags).stdout == expected


def on_terminal(*arguments, typed=""):
    """What the terminal shows, with the echo of what was typed."""
    terminal, device = pty.openpty()
    shown = b""
    with running("sql", *arguments, stdin=device, stdout=device, stderr=device):
        os.close(device)
        os.write(terminal, typed.encode())
        with contextlib.suppress(OSError):  # Linux's way to tell of the end
            while chunk := os.read(terminal, 4096):
                shown += chunk
    os.close(terminal)
    return shown.decode()


@pytest.mark.parametrize("flags", [[], ["--csv"], ["--json"]])
def test_a_terminal_gets_no_control_characters(flags):
    query = (
        "SELECT char(27, 155, 127, 7) || CAST(x'9b' AS TEXT) || 'é' AS \"\x1b\"; SELECT \"\x1b\"()"
    )
    shown = on_terminal(":memory:", query, *flags)
    assert "é" in shown and "no such function" in shown
    assert shown.replace("\r\n", "").isprintable()


def test_someone_who_types_goes_on_after_a_mistake():
    shown = on_terminal(":memory:", typed="SELEC 1;\nSELECT 6 * 7 AS n;\n\x04")
    assert "trenddb> " in shown and "syntax error" in shown and "42" in shown


def test_standard_input_may_hold_any_statements():
    script = """CREATE TABLE t(a); CREATE TABLE log(a);
        CREATE TRIGGER copy AFTER INSERT ON t BEGIN
            INSERT INTO log VALUES (new.a);
        END;
        INSERT INTO t VALUES ('x;\ny'); -- a comment;
        SELECT a FROM log; SELECT 2 AS last"""
    lines = trenddb("sql", ":memory:", "--json", input=script).stdout.splitlines()
    assert list(map(json.loads, lines)) == [[{"a": "x;\ny"}], [{"last": 2}]]


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("\nSELECT * FROM typo;\nINSERT INTO t VALUES (2);", "line 3: no such table: typo"),
        ("SELECT 1\0; INSERT INTO t VALUES (2);", "line 2: SQL cannot hold a NUL byte"),
        ("BEGIN; INSERT INTO t VALUES (2);", "line 2: the transaction has no COMMIT"),
        ("SELECT trend_load('typo');", "line 2: trend_load: "),
    ],
)
def test_the_first_failure_ends_a_script(db_path, script, message):
    script = "CREATE TABLE t AS SELECT 1 AS a;\n" + script
    assert message in trenddb("sql", db_path, "--create", input=script, status=1).stderr
    with plain(db_path) as db:
        assert rows(db, "SELECT a FROM t") == [(1,)]


def test_a_failure_after_the_first_rows_leaves_no_valid_json():
    result = sql("SELECT abs(column1) FROM (VALUES (1), (-1 << 63))", "--json", status=1)
    assert "integer overflow" in result.stderr
    assert not result.stdout.rstrip().endswith("]")


def test_a_typo_creates_no_file(tmp_path):
    result = trenddb("sql", "typo.db", "CREATE TABLE t(a)", status=1, cwd=tmp_path)
    assert "typo.db does not exist; --create" in result.stderr
    sql("ATTACH 'typo.db' AS golden", status=1, cwd=tmp_path)
    trenddb("sql", "new.db", "SELEC 1", "--create", status=1, cwd=tmp_path)
    sql("SELECT 1", "--csv", "--json", status=2)
    assert list(tmp_path.iterdir()) == []


def test_a_full_disk_ends_an_endless_query():
    with (
        open("/dev/full", "w") as full,
        running("sql", ":memory:", ENDLESS.format("i"), stdout=full) as process,
    ):
        assert process.wait(60) == 1
        assert process.stderr.read() == "trenddb: cannot write to standard output\n"


def test_a_signal_ends_an_endless_query():
    with running("sql", ":memory:", ENDLESS.format("i"), "--csv") as process:
        assert process.stdout.readline() == "i\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1] == "trenddb: interrupted\n"
        assert process.returncode == 1


def test_each_statement_is_answered_before_the_input_ends():
    with running("sql", ":memory:", "--json", stdin=subprocess.PIPE) as process:
        print("SELECT 1 AS a;", file=process.stdin, flush=True)
        assert process.stdout.readline() == '[{"a":1}]\n'


@pytest.mark.parametrize("name", ["trenddb_x86_64.so", "trenddb-0.2.so", "other.so"])
def test_a_renamed_extension_loads(tmp_path, name):
    db = sqlite3.connect(":memory:")
    db.enable_load_extension(True)
    db.load_extension(str(shutil.copy(BUILD / "trenddb.so", tmp_path / name)))
    assert value(db, "SELECT trend_dtype('BFloat16')") == "bfloat16"
