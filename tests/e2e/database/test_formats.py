"""A database of an earlier trenddb is read as it is, and only a write migrates it.

Each test runs on today's build, and on the trial build of tests/trial, which has one more format.
"""

import json
import sqlite3

import pytest
from contents import assert_sound, definitions
from support import (
    BUILD,
    ROOT,
    SAMPLES,
    TRIAL,
    column,
    connect,
    load,
    load_error,
    loaded,
    plain,
    rows,
    trenddb,
    unpacked,
    untouched,
    value,
)

PLANTED = [("nonfinite", 2, 1), ("spike", 1, 17), ("slow_rank", 1, 17)]
TRIAL_FORMAT = 99


@pytest.fixture(params=[BUILD, TRIAL], ids=["today", "trial"])
def build(request):
    return request.param


@pytest.fixture
def old_path(db_path):
    return unpacked(ROOT / "tests/data/formats/1.trend.db.gz", db_path)


@pytest.fixture
def old(old_path, build):
    db = connect(old_path, build)
    yield db
    db.close()


@pytest.fixture
def trial(old_path):
    db = connect(old_path, TRIAL)
    yield db
    db.close()


def read_only(path):
    return f"file:{path}?mode=ro"


def migrated_copy(path, build):
    copy = path.with_name("migrated.trend.db")
    copy.write_bytes(path.read_bytes())
    db = connect(copy, build)
    db.execute("SELECT trend_init()")
    return db


def analyses(db):
    """The table-valued functions that take only options."""
    hidden = "SELECT group_concat(name) FROM pragma_table_xinfo(?) WHERE hidden"
    names = column(db, "SELECT name FROM pragma_module_list WHERE name GLOB 'trend_*'")
    found = [name for name in names if value(db, hidden, name) == "arg_options"]
    assert {"trend_diagnose", "trend_spikes", "trend_gaps"} < set(found)
    return found


def test_once_migrated_it_has_the_schema_of_a_new_file(old, build):
    """This fails if a released format is changed in place, and not by a migration."""
    new = connect(build=build)
    assert value(old, "SELECT trend_init()") == value(new, "SELECT trend_init()")
    assert definitions(old) == definitions(new)


def test_it_holds_what_its_inputs_do(old):
    old.execute("SELECT trend_init()")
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


def test_its_faults_are_found(old, old_path):
    with untouched(old_path):
        assert rows(old, "SELECT kind, rank, step FROM trend_diagnose() LIMIT 3") == PLANTED
        assert rows(old, "SELECT kind, rank, step FROM findings ORDER BY place LIMIT 3") == PLANTED


@pytest.mark.parametrize("chosen", [{}, {"ranks": "1-2", "steps": "1,12-18"}], ids=["all", "some"])
def test_every_analysis_answers_as_after_a_migration(old_path, build, chosen):
    migrated = migrated_copy(old_path, build)
    as_main = connect(read_only(old_path), build)
    beside = connect(build=build)
    load(beside, SAMPLES / "nan-run", steps=0)
    beside.execute("ATTACH ? AS 'the \"old\" one'", [read_only(old_path)])
    elsewhere = json.dumps(chosen | {"schema": 'the "old" one'})
    with untouched(old_path):
        for name in analyses(migrated):
            query = f"SELECT * FROM {name}(?)"
            found = rows(migrated, query, json.dumps(chosen))
            expected = [pytest.approx(row, rel=1e-12, abs=0) for row in found]  # sums may round
            assert rows(as_main, query, json.dumps(chosen)) == expected, name
            assert rows(beside, query, elsewhere) == expected, name


def test_it_is_described_and_compared_when_attached(old_path, build):
    db = migrated_copy(old_path, build)
    db.execute("ATTACH ? AS old", [read_only(old_path)])
    with untouched(old_path):
        info = json.loads(value(db, "SELECT trend_info(json_object('schema', 'old'))"))
        assert info == json.loads(value(db, "SELECT trend_info()")) | {"format": 1}
        for name in ("trend_compare", "trend_first_divergence", "trend_profile_diff"):
            expected = rows(db, f"SELECT * FROM {name}('main', 'main')")
            assert rows(db, f"SELECT * FROM {name}('old', 'main')") == expected
            assert rows(db, f"SELECT * FROM {name}('main', 'old')") == expected
        assert value(db, "SELECT count(*) FROM trend_compare('old', 'old')") >= 2 * 490


@pytest.mark.parametrize(
    "command",
    [
        "info DB",
        "diagnose DB",
        "compare DB DB",
        "report DB -o OUT --golden DB",
        "export summary DB -o OUT",
        "export timeline DB -o OUT",
        "export trend-db DB -o OUT",
        "merge OUT DB",
    ],
)
def test_a_command_reads_it_without_changing_a_byte(old_path, build, tmp_path, command):
    paths = {"DB": old_path, "OUT": tmp_path / "out"}
    with untouched(old_path):
        assert trenddb(*(paths.get(word, word) for word in command.split()), build=build).stdout


def test_a_merge_of_it_holds_all_of_it(old, old_path, build):
    db = connect(build=build)
    db.execute("SELECT trend_merge(?)", [str(old_path)])
    for table in ("trends", "ops", "events", "api_checks", "comm_ops"):
        count = f"SELECT count(*) FROM {table}"
        assert value(db, count) == value(old, count) > 0


def test_it_takes_more_data(old, build):
    load(old, SAMPLES / "nan-run", steps=0)
    assert value(old, "SELECT count(*) FROM tensors") == 490 * (2 + 4)
    assert value(old, "PRAGMA user_version") == value(connect(build=build), "SELECT trend_init()")
    assert_sound(old)


def test_what_its_format_lacks_is_empty_or_has_its_default(trial):
    first = "SELECT * FROM trend_remarks(?) LIMIT 1"
    assert rows(trial, first, None) == [(0, 10, "main.remarks", "utf-8")]
    assert rows(trial, first, '{"missing": "{scope}", "scale": -0.5, "ranks": 1, "steps": 17}') == [
        (1, -8.5, "{scope}", "utf-8")
    ]
    with pytest.raises(sqlite3.DatabaseError, match="option scale: must be a number"):
        rows(trial, first, '{"scale": "2"}')


def test_a_new_finding_takes_its_place_among_the_others(trial):
    trial.execute("SELECT trend_init()")
    trial.execute("INSERT INTO remarks VALUES (0, 12, 'on fire'), (1, 13, 'warm')")
    found = rows(trial, "SELECT severity, kind, rank, step FROM trend_diagnose()")
    assert found[:2] == [("error", "remark", 0, 12), ("error", *PLANTED[0])]
    assert ("info", "remark", 1, 13) in found


def test_a_view_changes_inside_a_running_query(trial):
    assert set(column(trial, "SELECT trend_init() FROM rank_steps LIMIT 1")) == {TRIAL_FORMAT}
    assert column(trial, "SELECT name FROM pragma_table_info('load_warnings')")[-1] == "encoding"


def test_a_load_that_fails_leaves_it_in_its_format(trial):
    assert "already taken" in load_error(trial, SAMPLES / "profile", step_offset=14)
    assert value(trial, "PRAGMA user_version") == 1


@pytest.mark.parametrize(
    ("script", "says"),
    [
        ("CREATE TABLE Remarks AS SELECT 0 AS rank, 1 AS step, 'mine!' AS text", "own table"),
        ("CREATE VIEW remarked_steps AS SELECT 'mine' AS text", "own view"),
        ("CREATE INDEX remarks_by_step ON items (layer)", "own index"),
        ("DROP VIEW load_warnings; CREATE VIEW load_warnings AS SELECT 1 AS mine", "own view"),
        ("ALTER TABLE sources ADD COLUMN encoding DEFAULT 'mine'", "duplicate column name"),
    ],
)
def test_what_the_user_made_under_a_new_name_is_neither_harmed_nor_read(
    trial, old_path, script, says
):
    queries = ("SELECT * FROM trend_diagnose()", "SELECT * FROM trend_remarks()")
    before = [rows(trial, query) for query in queries]
    with plain(old_path) as users:
        users.executescript(script)
    assert [rows(trial, query) for query in queries] == before
    message = load_error(trial, SAMPLES / "nan-run", steps=0)
    assert f"{old_path} stays in format 1" in message and says in message


def test_a_file_of_a_later_format_is_refused(trial, old_path):
    trial.execute("SELECT trend_init()")
    db = connect()
    db.execute("ATTACH ? AS later", [str(old_path)])
    with pytest.raises(sqlite3.DatabaseError, match=f"has format {TRIAL_FORMAT}, newer than"):
        rows(db, "SELECT * FROM trend_diagnose(json_object('schema', 'later'))")
