"""The options that every analysis takes: ranks, steps and schema."""

import json
import random
import sqlite3

import pytest
from builders import write_grid
from support import SAMPLES, column, connect, load, loaded, rows, trenddb, value


def answer(db, analysis, columns="*", **options):
    return rows(db, f"SELECT {columns} FROM trend_{analysis}(?)", json.dumps(options))


@pytest.mark.parametrize(
    ("sample", "analysis", "chosen"),
    [
        ("profile", "slow_ranks", {"steps": 3}),
        ("profile", "diagnose", {"steps": 3}),
        ("nan-run", "layer_norms", {"ranks": "1,3", "steps": 0}),
        ("nan-run", "diagnose", {"ranks": "0-1"}),
        ("nan-run", "diagnose", {"steps": "2-"}),
    ],
)
def test_it_answers_as_if_only_the_chosen_were_loaded(sample, analysis, chosen):
    whole = loaded(SAMPLES / sample)
    expected = answer(loaded(SAMPLES / sample, **chosen), analysis)
    assert expected and expected != answer(whole, analysis)
    assert answer(whole, analysis, **chosen) == expected


def test_the_difference_of_two_profiles_is_of_the_chosen_steps():
    query = "SELECT * FROM trend_profile_diff('main', 'main', ?)"
    expected = rows(loaded(SAMPLES / "profile", steps=3), query, None)
    assert rows(loaded(SAMPLES / "profile"), query, '{"steps": 3}') == expected != []


def test_what_was_not_chosen_is_not_missing(db, run):
    write_grid(run, ranks=[0, 3], steps=[0, 1, 2, 3])
    write_grid(run, ranks=[4], steps=[0, 3])
    load(db, run)
    columns = "lack, ranks, steps"
    assert answer(db, "gaps", columns) == [("ranks", "1-2", ""), ("steps", "4", "1-2")]
    assert answer(db, "gaps", columns, ranks="2-3") == [("ranks", "2", "")]
    assert answer(db, "gaps", columns, ranks=4, steps="2-") == [("steps", "4", "2")]
    assert answer(db, "gaps", columns, ranks="3-", steps="0,3") == []
    assert answer(loaded(SAMPLES / "spike-run"), "gaps", steps="10-13,17-19") == []


def test_thousands_of_ranges_may_be_chosen():
    odd = list(range(1, 6000, 2))
    found = answer(loaded(SAMPLES / "nan-run"), "diagnose", "kind, rank, step", steps=odd)
    assert found == [("nonfinite", 2, 1)]


@pytest.fixture(scope="module")
def attached(tmp_path_factory):
    """A run in its own connection, and attached as `bad` to one whose main database is empty."""
    path = tmp_path_factory.mktemp("bad") / "bad.db"
    own = connect(path)
    load(own, SAMPLES, ranks="1-2", step_offset=14)
    other = connect()
    other.execute("ATTACH ? AS bad", [str(path)])
    return own, other


def analyses(db):
    """The table functions whose only argument is their options."""
    arguments = "SELECT name FROM pragma_table_xinfo(?) WHERE hidden"
    names = column(db, "SELECT name FROM pragma_module_list WHERE name LIKE 'trend%'")
    found = [name for name in names if column(db, arguments, name) == ["arg_options"]]
    assert {"trend_first_nonfinite", "trend_hangs", "trend_calls", "trend_gaps"} <= set(found)
    return found


def test_every_analysis_takes_a_schema(attached):
    own, other = attached
    for name in analyses(own):
        names = column(own, "SELECT name FROM pragma_table_info(?) WHERE name <> 'query'", name)
        query = f"SELECT {', '.join(names)} FROM {name}(?)"
        assert rows(other, query, '{"schema": "bad"}') == rows(own, query, None), name


def test_a_schema_before_any_analysis_is_an_error(attached):
    _, other = attached
    for name in analyses(other):
        with pytest.raises(sqlite3.DatabaseError, match=f"write {name}.'{{.schema.: .bad.}}'."):
            rows(other, f"SELECT * FROM bad.{name}()")


@pytest.mark.parametrize(
    "spelling",
    ['"bad" . [TREND_gaps]', "/* ' */ `bad`./**/trend_gaps(NULL)", "-- '\n typo.trend_gaps ()"],
)
def test_that_schema_is_found_however_it_is_written(attached, spelling):
    with pytest.raises(sqlite3.DatabaseError, match="SQLite ignores"):
        rows(attached[1], f"SELECT * FROM {spelling}")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*) FROM MAIN.trend_gaps()",
        "SELECT count(*) FROM temp.trend_gaps()",
        "SELECT count('bad.trend_gaps()') FROM trend_gaps() -- bad.trend_gaps()",
        "SELECT t.trend_gaps FROM (SELECT count(*) AS trend_gaps FROM trend_gaps) AS t",
    ],
)
def test_what_only_looks_like_it_is_no_error(attached, query):
    own, _ = attached
    assert value(own, query) == len(answer(own, "gaps"))


def test_the_findings_of_an_attached_file_are_not_saved_in_main(db, db_path):
    load(db, SAMPLES / "spike-run")
    other = connect()
    other.execute("ATTACH ? AS bad", [str(db_path)])
    (finding,) = json.loads(value(other, "SELECT trend_findings(json_object('schema', 'bad'))"))
    assert (finding["kind"], finding["rank"], finding["step"]) == ("spike", 1, 17)
    with pytest.raises(sqlite3.DatabaseError, match="only the main database is written"):
        value(other, "SELECT trend_findings(json_object('schema', 'bad', 'save', 1))")


@pytest.mark.parametrize(
    ("options", "says"),
    [({"rank": 1}, "the options are ranks, steps, schema"), ({"schema": "x"}, "no database is")],
)
def test_a_wrong_option_is_named(options, says):
    with pytest.raises(sqlite3.DatabaseError, match=says):
        answer(loaded(SAMPLES / "profile"), "slow_ranks", **options)


def test_lists_intersect_as_sets_do(db):
    def numbers(text):
        ends = [part.split("-") for part in text.split(",")] if text else []
        return {n for end in ends for n in range(int(end[0]), int(end[-1]) + 1)}

    generator = random.Random(0)
    for _ in range(200):
        sets = [set(generator.sample(range(20), generator.randint(1, 15))) for _ in "ab"]
        lists = [",".join(map(str, chosen)) for chosen in sets]
        assert numbers(value(db, "SELECT trend_intersect(?, ?)", *lists)) == sets[0] & sets[1]
    with pytest.raises(sqlite3.DatabaseError, match='"3-1" is no list'):
        value(db, "SELECT trend_intersect('3-1', 2)")


def test_a_selection_without_data_is_no_clean_result(db, db_path):
    load(db, SAMPLES / "spike-run")
    result = trenddb("diagnose", db_path, "--ranks", 99, "--fail-on", "warning", status=1)
    assert "no data of the chosen ranks and steps" in result.stderr
