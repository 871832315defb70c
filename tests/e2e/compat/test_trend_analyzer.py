"""The requests of msprobe's Trend Analyzer, on a loaded file and on `export trend-db`."""

import json
import math

import oracle
import pytest
from builders import write, write_dump
from contents import (
    LIMITS,
    assert_same,
    assert_sound,
    clamp,
    data_rows,
    global_stats,
    tag_rows,
)
from support import SAMPLES, column, load, plain, rows, trenddb, untouched, value

FOUR = {"norm", "max", "min", "mean"}
WEIGHT = "layers.0.mlp.fc1.weight"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("analyzer")
    paths = {name: folder / f"{name}.trend.db" for name in ("loaded", "exported")}
    trenddb("load", paths["loaded"], SAMPLES / "nan-run", SAMPLES / "spike-run")
    trenddb("export", "trend-db", paths["loaded"], "-o", paths["exported"])
    return paths


@pytest.fixture(scope="module")
def expected():
    return oracle.dump_rows(SAMPLES / "nan-run") + oracle.monitor_rows(SAMPLES / "spike-run")


@pytest.fixture(params=["loaded", "exported"])
def analyzer(request, files):
    with plain(files[request.param]) as db:
        yield db


def metric_id(db, name):
    return value(db, "SELECT metric_id FROM monitoring_metrics WHERE metric_name = ?", name)


def points(db, metric, condition, *parameters):
    """The query behind a heat map and a curve."""
    return rows(
        db,
        f"""SELECT t.rank, t.step, m.target_name, m.micro_step, t.norm FROM trend_data t
            JOIN monitoring_targets m ON t.target_id = m.target_id
            WHERE t.metric_id = ? AND {condition} ORDER BY t.target_id, t.step""",
        metric_id(db, metric),
        *parameters,
    )


def test_global_stats_gives_the_metrics_steps_and_ranks(analyzer):
    assert len(rows(analyzer, "SELECT * FROM global_stats ORDER BY rowid DESC LIMIT 1")) == 1
    assert global_stats(analyzer) == (
        {"max_rank": 3, "min_step": 0, "max_step": 19}
        | dict.fromkeys(("forward", "backward", "parameters_grad"), FOUR)
        | dict.fromkeys(("grad_reduced", "grad_unreduced"), FOUR | {"nans", "zeros"})
    )


def test_each_listed_metric_has_an_id_and_each_statistic_a_column(analyzer):
    for metric, statistics in global_stats(analyzer).items():
        if metric not in LIMITS:
            query = f"SELECT {', '.join(statistics)} FROM trend_data WHERE metric_id = ?"
            assert metric_id(analyzer, metric) > 0
            assert rows(analyzer, query, metric_id(analyzer, metric))


def test_a_heat_map_has_every_rank_and_target_of_a_step(analyzer, expected):
    names = ("rank", "step", "target", "micro_step", "norm")
    chosen = [row for row in expected if (row["metric"], row["step"]) == ("backward", 0)]
    found = points(analyzer, "backward", "t.step = ?", 0)
    assert_same(found, (tuple(row[name] for name in names) for row in chosen))


def test_a_curve_over_steps_shows_the_planted_spike(analyzer):
    curve = points(analyzer, "grad_unreduced", "t.rank = ? AND m.target_name = ?", 1, WEIGHT)
    assert [point[1] for point in curve] == list(range(10, 20))
    assert max(curve, key=lambda point: point[-1]) == (1, 17, WEIGHT, 0, 314.542661)


def test_a_curve_over_targets_is_in_execution_order(analyzer, expected):
    curve = points(analyzer, "forward", "t.rank = ? AND t.step = ?", 0, 0)
    assert [point[2:4] for point in curve] == [
        (row["target"], row["micro_step"])
        for row in expected
        if (row["metric"], row["rank"], row["step"]) == ("forward", 0, 0)
    ]


def test_a_filter_finds_the_targets_that_have_all_chosen_tags(analyzer):
    tables = column(analyzer, "SELECT name FROM sqlite_master WHERE type = 'table'")
    assert {"monitoring_tags", "tag_target_mapping"} <= set(tables)
    tagged = """t.target_id IN (
        SELECT target_id FROM tag_target_mapping JOIN monitoring_tags USING (tag_id)
        WHERE tag_name IN (?, ?) GROUP BY target_id HAVING count(DISTINCT tag_name) = 2)"""
    found = points(analyzer, "grad_reduced", tagged, "layers.0", "fc1")
    assert {point[2] for point in found} == {WEIGHT, "layers.0.mlp.fc1.bias"}


def test_an_export_has_the_same_rows_and_tags_but_clamped(files):
    statistics = sorted(FOUR | {"nans", "zeros"})
    with plain(files["loaded"]) as source, plain(files["exported"]) as export:
        original = data_rows(source, statistics)
        assert any(math.inf in row for row in original)
        clamped = [(*row[:6], *map(clamp, row[6:])) for row in original]
        assert_same(data_rows(export, statistics), clamped)
        assert_same(tag_rows(export), tag_rows(source))
        assert_sound(export)


def test_an_export_is_not_writable_by_others_whatever_the_umask(files, db_path):
    trenddb("export", "trend-db", files["loaded"], "-o", db_path, umask=0)
    assert db_path.stat().st_mode & 0o022 == 0


def test_an_export_overwrites_only_when_told_to(files, db_path):
    command = ("export", "trend-db", files["loaded"], "-o", write(db_path, "precious"))
    with untouched(db_path):
        assert "replace" in trenddb(*command, status=1).stderr
    with untouched(files["loaded"]):
        assert (
            json.loads(trenddb(*command, "--replace", "--json").stdout)["files"][0]["rows"]
            == 5880 + 760
        )


def test_an_export_never_overwrites_its_own_source(db, db_path, run):
    load(db, write_dump(run))
    with untouched(db_path):
        result = trenddb("export", "trend-db", db_path, "-o", db_path, "--replace", status=1)
    assert db_path.name in result.stderr


def test_an_export_can_be_made_in_sql_and_loaded_again(db, run, tmp_path):
    load(db, write_dump(run))
    value(db, "SELECT trend_export('trend-db', ?)", str(tmp_path / "out.trend.db"))
    result = trenddb("load", tmp_path / "again.db", tmp_path / "out.trend.db", "--json")
    assert json.loads(result.stdout)["rows"] == 1
