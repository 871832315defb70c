"""JDBC, ODBC and pandas see numbers as numbers, and can load the extension."""

import math
import statistics
import subprocess
from pathlib import Path

import pandas
import pyodbc
import pytest
from manual import examples
from support import column, plain, rows

JDBC_DRIVER = "/usr/share/java/sqlite-jdbc.jar"
JDBC_TYPES = {
    "INTEGER": {"INTEGER", "BIGINT", "Integer", "Long"},
    "REAL": {"FLOAT", "REAL", "Double"},
    "TEXT": {"VARCHAR", "String"},
}
ODBC_TYPES = {
    "INTEGER": (pyodbc.SQL_BIGINT, int),
    "REAL": (pyodbc.SQL_DOUBLE, float),
    "TEXT": (pyodbc.SQL_LONGVARCHAR, str),
}
NORMS = "FROM trends WHERE metric = 'grad_reduced'"


@pytest.fixture
def db(folder, monkeypatch):
    monkeypatch.chdir(folder)
    with plain("run.trend.db") as db:
        yield db


@pytest.fixture
def declared(db):
    """The type of each column, by table or view."""
    names = column(
        db,
        """SELECT name FROM sqlite_schema
           WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'""",
    )
    assert {"trends", "tensors", "events", "kernels", "comm_matrix", "findings"} <= set(names)
    return {
        name: dict(rows(db, "SELECT name, type FROM pragma_table_xinfo(?)", name)) for name in names
    }


@pytest.fixture
def median_norm(db):
    return pytest.approx(statistics.median(column(db, f"SELECT norm {NORMS}")))


def test_jdbc_reports_each_type_and_loads_the_extension(declared, median_norm):
    (url,) = examples("clients.md", "JDBC")
    program = ["java", "-cp", JDBC_DRIVER, Path(__file__).with_name("Describe.java")]
    arguments = [url, "build/trenddb", f"SELECT trend_median(norm) {NORMS}", *declared]
    *lines, median = subprocess.check_output(program + arguments, text=True).splitlines()

    seen = {(table, name): set(types) for table, name, *types in map(str.split, lines)}
    for table, columns in declared.items():
        for name, kind in columns.items():
            assert seen[table, name] <= JDBC_TYPES[kind], (table, name)
    assert "Long" in seen["events", "start_ns"]
    assert float(median) == median_norm


def test_odbc_reports_each_type_and_loads_the_extension(db, declared, median_norm):
    (connection_string,) = examples("clients.md", "ODBC")
    cursor = pyodbc.connect(connection_string, autocommit=True).cursor()
    for table, columns in declared.items():
        catalogued = {row.column_name: row.data_type for row in cursor.columns(table=table)}
        found = list(map(tuple, cursor.execute(f"SELECT * FROM {table}")))
        for name, python_type, *_ in cursor.description:
            assert (catalogued[name], python_type) == ODBC_TYPES[columns[name]], (table, name)
        # The driver passes a REAL through 15 digits of text. Integers must be exact.
        for row, expected in zip(found, rows(db, f"SELECT * FROM {table}"), strict=True):
            for cell, wanted in zip(row, expected, strict=True):
                is_close = isinstance(wanted, float) and math.isclose(cell, wanted, rel_tol=1e-14)
                assert cell == wanted or is_close, (table, row)
    assert cursor.execute(f"SELECT trend_median(norm) {NORMS}").fetchval() == median_norm


def test_pandas_gets_numeric_columns(db, declared):
    for table, columns in declared.items():
        frame = pandas.read_sql(f"SELECT * FROM {table}", db).dropna(axis="columns", how="all")
        numeric = {name for name in frame if columns[name] != "TEXT"}
        assert set(frame.select_dtypes("number")) == numeric, table


def test_the_pandas_example_finds_the_planted_faults(db):
    (code,) = examples("clients.md", "Python and pandas")
    names = {}
    exec(code, names)
    assert names["peaks"].stack().idxmax() == (17, 1)
    assert tuple(names["findings"].loc[0, ["rank", "step"]]) == (2, 1)
