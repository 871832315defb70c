"""A mistake gets a message that names its cause, and nothing changes."""

import sqlite3

import pytest
from builders import ADD, write, write_dump, write_msprobe_db
from support import connect, load, load_error, plain, trenddb, untouched, value


@pytest.fixture(params=["new", "filled"])
def db(request, db, tmp_path):
    if request.param == "filled":
        load(db, write_dump(tmp_path / "earlier", step=9))
    return db


def test_a_wrong_path_is_named(db, run):
    message = load_error(db, run / "typo")
    assert str(run / "typo") in message
    assert "no such file" in message.lower()


def test_one_wrong_path_among_several_fails_the_load(db, run):
    assert "typo" in load_error(db, write_dump(run), more_paths=[str(run / "typo")])


def test_an_empty_folder_is_named(db, run):
    (run / "step0" / "rank0").mkdir(parents=True)
    assert str(run) in load_error(db, run)


def test_a_folder_of_unknown_files_is_named(db, run):
    write(run / "notes.txt", "lr 3e-4")
    assert str(run) in load_error(db, run)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"rnaks": "0"}, "rnaks"),
        ({"Strict": True}, "Strict"),
        ({"ranks": "a-b"}, "ranks"),
        ({"steps": "5-1"}, "steps"),
        ({"threads": 0}, "threads"),
        ({"as_rank": -1}, "as_rank"),
        ({"step_offset": 1.5}, "step_offset"),
        ({"strict": "yes"}, "strict"),
        ({"format": "parquet"}, "parquet"),
        ({"scope": [ADD]}, "scope"),
        ({"only": [ADD], "list": ["add"]}, "only"),
    ],
)
def test_a_wrong_option_is_named(db, run, options, cause):
    assert cause in load_error(db, write_dump(run), **options)


@pytest.mark.parametrize("options", ["strict", "[]", '{"strict": true} x'])
def test_options_must_be_a_json_object(db, db_path, run, options):
    with untouched(db_path), pytest.raises(sqlite3.DatabaseError, match="JSON"):
        value(db, "SELECT trend_load(?, ?)", str(write_dump(run)), options)


@pytest.mark.parametrize("path", [None, ""])
def test_a_path_must_be_given(db, path):
    with pytest.raises(sqlite3.DatabaseError, match="path"):
        value(db, "SELECT trend_load(?)", path)


def of_another_application(path):
    with plain(path) as db:
        db.executescript("PRAGMA application_id = 1234; CREATE TABLE t (x)")


def unmarked_with_other_tables(path):
    with plain(path) as db:
        db.execute("CREATE TABLE customers (name)")


def of_msprobe(path):
    write_msprobe_db(path, (0, 0, "forward", "a.b.c", 0, 1, 1))


def of_a_later_version(path):
    connect(path).executescript("SELECT trend_init(); PRAGMA user_version = 999")


def no_database(path):
    write(path, "step,loss\n" * 100)


@pytest.mark.parametrize(
    ("create", "cause"),
    [
        (of_another_application, "not a trenddb database"),
        (unmarked_with_other_tables, "not a trenddb database"),
        (of_msprobe, "msprobe"),
        (of_a_later_version, "999"),
        (no_database, "not a database"),
    ],
)
@pytest.mark.parametrize("flags", [(), ("--wal",)], ids=["", "wal"])
def test_a_foreign_database_is_refused_and_untouched(db_path, run, create, cause, flags):
    create(db_path)
    with untouched(db_path):
        assert cause in trenddb("load", db_path, write_dump(run), *flags, status=1).stderr
        assert trenddb("info", db_path, status=1).stderr


def test_a_read_only_connection_says_so(db, run):
    db.execute("PRAGMA query_only = ON")
    assert "readonly" in load_error(db, write_dump(run))
