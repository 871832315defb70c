"""Loading a *.trend.db that msprobe wrote."""

import math

import pytest
from builders import write_dump, write_msprobe_db
from contents import assert_same, assert_sound, clamp, column_names, data_rows, norms, tag_rows
from support import REFERENCE, load, load_error, needs_reference, plain, rows, unpacked

TARGET = "Module.layers.2.Linear.input.0"
GRID = [(r, s, "exp_avg", "old.w", 0, 10 * r + s, 0) for r in (0, 1) for s in (0, 1)]


def test_the_marks_of_infinity_become_infinity_again(db, run):
    path = write_msprobe_db(
        run / "a#1 100%.trend.db",
        (1, 5, "forward", TARGET, 0, 1e9, 1_000_000_001),
        (1, 5, "forward", TARGET, 1, -1_000_000_001, None),
    )
    assert load(db, path)["rows"] == 2
    assert rows(db, "SELECT rank, step, micro_step, layer, norm, max, has_inf FROM trends") == [
        (1, 5, 0, "layers.2", 1e9, math.inf, 1),
        (1, 5, 1, "layers.2", -math.inf, None, 0),
    ]


def test_successive_filters_add_only_what_each_asks_for(db, run):
    path = write_msprobe_db(run / "m.trend.db", *GRID)
    load(db, path, ranks="0", steps="0")
    load(db, path, ranks="1", steps="1")
    assert norms(db, "rank, step") == {(0, 0): 0, (1, 1): 11}
    assert load(db, path, ranks="0", steps="0")["unchanged"] == 1
    load(db, path, ranks="0", steps="1")
    assert norms(db, "rank, step") == {(0, 0): 0, (0, 1): 1, (1, 1): 11}


def test_filters_and_the_mapping_apply(db, run):
    path = write_msprobe_db(run / "m.trend.db", *GRID)
    load(db, path, ranks="1", steps="0", mapping={"old": "new"})
    assert norms(db) == {"new.w": 10}


def test_it_does_not_mix_with_a_dump_of_the_same_rank_and_step(db, run):
    dump = write_dump(run)
    load(db, run)
    path = write_msprobe_db(run / "d.trend.db", (0, 0, "forward", TARGET, 0, 1, 1))
    message = load_error(db, path)
    assert str(dump) in message
    assert str(path) in message


def test_another_kind_of_database_is_refused_by_name(db, tmp_path):
    with plain(tmp_path / "other.trend.db") as other:
        other.execute("CREATE TABLE t (x)")
    assert "other.trend.db" in load_error(db, tmp_path / "other.trend.db")


def test_a_database_cannot_load_itself(db, db_path, run):
    load(db, write_dump(run))
    assert db_path.name in load_error(db, db_path)


@needs_reference
@pytest.mark.parametrize("name", ["dump/nan-run", "monitor/extras"])
def test_every_row_of_a_real_database_arrives_with_tags(db, tmp_path, name):
    archive = REFERENCE / name / "expected" / "data2db-micro-true.db.gz"
    load(db, unpacked(archive, tmp_path / "msprobe.trend.db"))
    with plain(tmp_path / "msprobe.trend.db") as theirs:
        statistics = column_names(theirs, "trend_data")[4:]
        ours = [(*row[:6], *map(clamp, row[6:])) for row in data_rows(db, statistics)]
        assert_same(ours, data_rows(theirs, statistics))
        assert {row[:4] for row in tag_rows(db)} == {row[:4] for row in tag_rows(theirs)}
    assert_sound(db)
