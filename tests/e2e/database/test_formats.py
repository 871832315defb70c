"""A database of an earlier trenddb opens whole."""

import re

import pytest
from contents import assert_sound
from support import ROOT, SAMPLES, connect, load, loaded, rows, unpacked, value


@pytest.fixture
def old(db_path):
    db = connect(unpacked(ROOT / "tests/data/formats/1.trend.db.gz", db_path))
    db.execute("SELECT trend_init()")
    yield db
    db.close()


def definitions(db):
    """Without comments. global_stats has a column for each metric, and ANALYZE its own tables."""
    query = """SELECT name, sql FROM sqlite_schema
               WHERE name NOT GLOB 'sqlite_*' AND name <> 'global_stats'"""
    return {name: re.sub(r"--.*", "", sql).split() for name, sql in rows(db, query)}


def test_it_has_the_schema_of_a_new_file(old):
    """This fails if a format is changed in place, and not by a migration."""
    new = connect()
    new.execute("SELECT trend_init()")
    assert definitions(old) == definitions(new)


def test_it_holds_what_its_inputs_do(old):
    assert_sound(old)
    new = loaded(SAMPLES / "nan-run", ranks="1-2", steps=1)
    load(new, SAMPLES / "spike-run")
    load(new, SAMPLES / "profile", step_offset=14)
    for query in (
        "rank, step, metric, target, micro_step, norm, max, has_nan, total FROM trends",
        "rank, seq, op, parent, stack, arguments FROM ops",
        "rank, step, name, start_ns, dur_ns, args FROM events",
    ):
        assert sorted(rows(old, f"SELECT {query}"), key=repr) == sorted(
            rows(new, f"SELECT {query}"), key=repr
        )


def test_its_faults_are_found(old):
    planted = [("nonfinite", 2, 1), ("spike", 1, 17), ("slow_rank", 1, 17)]
    assert rows(old, "SELECT kind, rank, step FROM trend_diagnose() LIMIT 3") == planted
    assert rows(old, "SELECT kind, rank, step FROM findings ORDER BY place LIMIT 3") == planted


def test_it_takes_more_data(old):
    load(old, SAMPLES / "nan-run", steps=0)
    assert value(old, "SELECT count(*) FROM tensors") == 490 * (2 + 4)
    assert_sound(old)
