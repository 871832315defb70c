"""schema/registry.def, and the columns that the build reads from the DDL, agree with SQLite."""

import re
import sqlite3

import pytest
from support import BUILD, ROOT, column, rows

REGISTRY = (ROOT / "schema/registry.def").read_text()
PLACE = ("rank", "step", "source_id")


def declared(word):
    return [re.split(r", *", row) for row in re.findall(rf"^{word}\((.*)\)$", REGISTRY, re.M)]


@pytest.fixture(scope="module")
def schema():
    """A database made by the scripts alone, and the format that brought each table and column."""
    db, since = sqlite3.connect(":memory:"), {}
    for script in sorted(ROOT.glob("schema/[0-9]*/*.sql")):
        db.executescript(script.read_text())
        for name, field in rows(
            db,
            """SELECT s.name, c.name FROM sqlite_schema AS s, pragma_table_info(s.name) AS c
               WHERE s.name NOT GLOB 'sqlite_*'""",
        ):
            since.setdefault(name, int(script.parent.name))
            since.setdefault((name, field), int(script.parent.name))
    return db, since


def names_of(db, kind):
    query = "SELECT name FROM sqlite_schema WHERE type = ? AND name NOT GLOB 'sqlite_*'"
    return column(db, query, kind)


def test_every_table_and_view_is_declared_once_with_its_format(schema):
    db, since = schema
    tables = sorted((name, int(number)) for _, name, number, *_ in declared("TABLE"))
    views = sorted((name, int(number)) for name, number, _ in declared("VIEW"))
    assert tables == sorted((name, since[name]) for name in names_of(db, "table"))
    assert views == sorted((name, since[name]) for name in names_of(db, "view"))


def test_the_build_reads_the_columns_that_sqlite_does(schema):
    db, since = schema
    header = (BUILD / "schema/columns.h").read_text()
    macros = dict(re.findall(r"#define TD_COLUMNS_OF_(\w+) (.*?)\{0\}\}", header, re.S))
    for table in names_of(db, "table"):
        columns = rows(db, "SELECT name, type FROM pragma_table_info(?)", table)
        assert re.findall(r'\{"(\w+)", (\d+), (\w+)', macros[table]) == [
            (name, str(since[table, name]), "true" if kind == "REAL" else "false")
            for name, kind in columns
            if name not in PLACE
        ]
        has = [name.removesuffix("_id") for name, _ in columns if name in PLACE]
        assert re.findall(r"\.has_(\w+)", macros[table]) == has


def test_kinds_are_numbered_without_gaps_and_keep_their_released_numbers():
    kinds = [(int(number), name.strip('"')) for _, number, name, *_ in declared("KIND")]
    released = ["dump", "debug", "static graph", "monitor", "profile", "api check"]
    released += ["api check details", "free benchmark"]
    assert [number for number, _ in kinds] == list(range(len(kinds)))
    assert kinds[: len(released)] == list(enumerate(released))


def test_a_table_by_step_has_its_index_and_no_ids_but_those_of_texts(schema):
    """Without the index each replaced step would scan it. No loader could know other ids."""
    db, _ = schema
    referent = dict(declared("REFERENCE"))
    for _, table, _, role, *_ in declared("TABLE"):
        if role != "TD_BY_STEP":
            continue
        names = column(db, "SELECT name FROM pragma_table_info(?)", table)
        terms = " AND ".join(f"{name} = 1" for name in PLACE if name in names)
        ((*_, plan),) = rows(db, f"EXPLAIN QUERY PLAN SELECT * FROM {table} WHERE {terms}")
        assert ("(rank=? AND step=?" if "step" in names else "(rank=?") in plan, table
        ids = {referent[name] for name in names if name in referent}
        assert ids - {"TD_TABLE_TEXTS"} == {"TD_TABLE_SOURCES"}, table
