"""What a report tells of a golden run."""

import sqlite3

import pytest
from builders import entries, forward, write_dump, write_grid, write_monitor
from logged_runs import healthy, scale, write_log
from report_page import assert_sql_gives_the_rows, read_page
from support import SAMPLES, connect, load, trenddb


@pytest.fixture
def golden(tmp_path):
    return tmp_path / "golden"


@pytest.fixture
def compare(db, db_path, run, golden, report):
    """Loads both runs, and gives the comparison once its SQL has run on a new connection."""

    def compare(**options):
        path = golden.with_name("it's golden.db")
        load(db, run)
        trenddb("load", path, golden)
        db.execute('ATTACH ? AS "the other"', [str(path)])
        page = report(db, golden="the other", **options)
        assert page["comparison"]["path"] == str(path)
        assert_sql_gives_the_rows(connect(db_path), page)
        return page["comparison"]

    return compare


def test_errors_keep_their_order_and_their_worst(run, golden, compare):
    keys = [f"Torch.add.{n}.forward" for n in range(1000)]
    write_dump(golden, entries(*keys))
    write_dump(run, entries(*keys) | {keys[634]: forward(635 * 1.5)})
    dumps = compare()["dumps"]
    assert len(dumps["errors"]) == 500
    assert dumps["errors"].column("position") == sorted(dumps["errors"].column("position"))
    (worst,) = [row for row in dumps["errors"] if row["error"]]
    assert (worst["position"], worst["error"], worst["verdict"]) == (635, 0.33333, "error")
    assert dumps["divergences"].column("op") == [keys[634]]


def test_ranks_and_steps_that_were_not_compared_are_counted(run, golden, compare):
    write_grid(run, range(3), range(2))
    write_grid(golden, range(2), range(2))
    dumps = compare(comparison='{"steps": 0, "tolerance": 9}')["dumps"]
    assert set(dumps["errors"].column("tolerance")) == {9}
    assert dumps["coverage"].column("dumped_steps") == [2, 2, 2]
    assert dumps["coverage"].column("compared_steps") == [1, 1, 0]


def test_two_logs_give_both_losses_and_where_they_part(run, golden, compare):
    write_log(golden, healthy(200))
    write_log(run, scale(healthy(200), "loss", 150, 200, 1.5))
    comparison = compare()
    assert comparison["series"]["partings"].column("step") == [150]
    losses = [row["value"] for row in comparison["curves"] if row["quantity"] == "loss"]
    assert losses == pytest.approx([row["loss"] for row in healthy(200)], rel=1e-4)


def test_two_monitors_give_the_first_parting_and_what_only_one_has(run, golden, compare):
    write_monitor(golden, *(f"0,a,{step},1" for step in range(8)))
    for rank in range(2):
        lines = [f"0,{name},{n},{1 if n < 5 else 9}" for n in range(10) for name in "ab"]
        write_monitor(run, *lines, rank=rank)
    series = compare()["series"]
    assert series["first"].column("value") == [1] * 5 + [9] * 5 + [1] * 8
    (coverage,) = series["coverage"]
    assert list(coverage.values()) == ["grad_reduced", 8, 12, 0, "1"]
    assert [list(row.values()) for row in series["unpaired"]] == [
        ["grad_reduced", "b", "this run", 1]
    ]


def test_what_only_the_golden_run_has_is_counted(run, golden, compare):
    write_monitor(run, *(f"0,a,{step},1" for step in range(4)))
    for rank in range(2):
        write_monitor(golden, *(f"0,{name},{n},1" for n in range(10) for name in "ab"), rank=rank)
    series = compare()["series"]
    assert list(series["coverage"][0].values()) == ["grad_reduced", 4, 0, 16, "1"]
    assert series["unpaired"].column("only_in") == ["the golden run"]


@pytest.mark.parametrize(
    ("own", "others", "unpaired"),
    [
        (["loss"], ["lm loss", "step_time"], []),
        (["loss"], ["lm loss", "train/loss"], ["loss", "lm loss", "train/loss"]),
        (["aux_loss"], ["z_loss"], ["aux_loss", "z_loss"]),
    ],
)
def test_curves_that_found_no_partner_are_listed(run, golden, compare, own, others, unpaired):
    for root, names in (run, own), (golden, others):
        write_log(root, [{"step": n, "grad_norm": 1} | dict.fromkeys(names, 2) for n in range(5)])
    assert compare()["series"]["unpaired"].column("target") == unpaired


def test_a_further_kind_that_cannot_be_compared_is_told_and_is_no_failure(run, golden, compare):
    for root, name in (run, "a"), (golden, "b"):
        write_dump(root)
        write_monitor(root / "monitor", f"0,{name},0,1")
    comparison = compare()
    assert comparison["dumps"]["divergences"] == []
    assert "have no loss" in comparison["series"]["failure"]


def test_runs_with_no_kind_of_data_in_common_are_refused(run, golden, compare):
    write_dump(run)
    write_log(golden, healthy(5))
    with pytest.raises(sqlite3.DatabaseError, match="in common"):
        compare()


def test_two_profiles_give_the_change_of_the_step(db_path, tmp_path, html):
    trenddb("load", db_path, SAMPLES / "profile", "--ranks", 1)
    trenddb("load", tmp_path / "fast.db", SAMPLES / "profile", "--ranks", 0)
    trenddb("report", db_path, "-o", html, "--golden", tmp_path / "fast.db")
    changes = read_page(html)["comparison"]["profiles"]["changes"]
    assert [row["change_ms"] for row in changes if row["name"] == "gemm_kernel"] == [0.6 / 4]


def test_a_missing_golden_run_is_named_and_not_created(db_path, html, tmp_path):
    trenddb("load", db_path, SAMPLES / "spike-run")
    missing = tmp_path / "missing.db"
    result = trenddb("report", db_path, "-o", html, "--golden", missing, status=1)
    assert str(missing) in result.stderr
    assert list(tmp_path.iterdir()) == [db_path]
