"""The command, the page, its findings and its curves. tests/clients has what a browser draws."""

import json
import math
import re
import sqlite3

import pytest
from builders import write, write_grid
from logged_runs import healthy, scale, write_log
from report_page import (
    MARKUP,
    assert_sql_gives_the_rows,
    datasets_in,
    read_page,
    write_markup_run,
)
from support import (
    REFERENCE,
    ROOT,
    SAMPLES,
    load,
    loaded,
    needs_reference,
    trenddb,
    untouched,
    value,
)


def of_quantity(curves, quantity):
    return [row for row in curves if row["quantity"] == quantity]


def test_each_dataset_has_the_sql_that_made_it(samples, report):
    page = report(samples)
    assert set(page["metrics"]) == {
        *("forward", "backward", "parameters_grad", "grad_reduced", "grad_unreduced")
    }
    assert_sql_gives_the_rows(samples, page)


def test_a_nan_is_proved_by_the_tensors_of_its_operator(samples, report):
    page = report(samples)
    first = page["findings"][0]
    assert (first["severity"], first["rank"], first["step"]) == ("error", 2, 1)
    tensors = {row["tensor"]: row["has_inf"] for row in page["evidence"][0]}
    assert tensors == {"input.0": 0, "input.1": 0, "input.2": 0, "output.0": 1}


def test_a_straggler_is_proved_by_the_waiting_of_the_others(report):
    page = report(loaded(SAMPLES / "profile"))
    assert page["findings"][0]["kind"] == "slow_rank"
    fast, slow = page["evidence"][0]
    assert fast["communication_ms"] - slow["communication_ms"] == pytest.approx(0.6)
    assert slow["computing_ms"] - fast["computing_ms"] == pytest.approx(0.6)


def test_a_finding_without_a_picture_is_proved_by_its_own_query(report):
    page = report(loaded(ROOT / "tests/data/examples/hangs/subgroups"))
    assert page["evidence"][0].sql.strip() == page["findings"][0]["query"] + ";"
    assert 3 in page["evidence"][0].column("rank")


def test_findings_with_one_query_share_its_rows(run, report):
    for rank, steps in enumerate([range(6), [0, 1, 3, 4, 5], [0, 1, 2, 3, 5]]):
        write_grid(run, [rank], steps)
    page = report(loaded(run))
    first, second = (n for n, row in enumerate(page["findings"]) if row["kind"] == "missing_step")
    assert page["evidence"][first].column("steps") == [6, 5, 5]
    assert page["evidence"][second] == first


def test_a_long_loss_is_binned_without_hiding_a_spike_and_shown_whole_around_it(run, report):
    log = scale(healthy(3000), "loss", 2001, 2001, 3)
    page = report(loaded(write_log(run, log)))
    bins = of_quantity(page["curves"], "loss")
    assert 400 < len(bins) <= 500
    for row in bins:
        losses = [each["loss"] for each in log[row["first"] - 1 : row["last"]]]
        assert (row["least"], row["greatest"]) == pytest.approx((min(losses), max(losses)), 1e-4)
    near = of_quantity(page["evidence"][0], "loss")
    assert [(row["first"], row["last"]) for row in near] == [(n, n) for n in range(1961, 2082)]


def test_a_long_gap_in_the_steps_does_not_merge_the_loss_on_either_side(run, report):
    log = [{"step": n, "loss": 2} for n in [*range(400), *range(500_000, 500_400)]]
    bins = report(loaded(write_log(run, log)))["curves"]
    assert [row["last"] - row["first"] for row in bins] == [1] * 400


@pytest.mark.parametrize("names", [("disc_loss", "gen_loss"), ("a - train/loss", "b - train/loss")])
def test_of_several_losses_that_of_the_finding_is_drawn(run, report, names):
    sound, broken = names
    log = [{"step": n, sound: 2, broken: 2 if n < 8 else math.nan} for n in range(12)]
    page = report(loaded(write_log(run, log)))
    for curves in page["curves"], page["evidence"][0]:
        assert curves[0]["name"] == broken
        assert curves.column("with_nan") == [0] * 8 + [1] * 4


def test_a_finding_keeps_its_curve_outside_the_chosen_steps(run, report):
    page = report(loaded(write_log(run, scale(healthy(200), "loss", 150, 150, 3))), steps="1-120")
    assert max(page["curves"].column("last")) == 120
    assert 150 in page["evidence"][0].column("first")


def test_the_loss_is_given_again_for_the_steps_of_each_metric(run, report):
    db = loaded(SAMPLES / "spike-run")
    load(db, write_log(run, healthy(3000)))
    assert report(db)["metrics"]["grad_reduced"]["loss"].column("first") == list(range(10, 20))


def test_a_clean_result_tells_what_could_not_be_checked(db, report):
    value(db, "SELECT trend_init()")
    page = report(db)
    assert set(page["checks"].column("is_checked")) == {0}
    assert (page["findings"], page["metrics"], "profile" in page) == ([], {}, False)


def test_the_page_refers_to_no_other_file(samples, report, html):
    report(samples)
    markup = re.sub(r"(<script[^>]*>).*?</script>", r"\1", html.read_text(), flags=re.S)
    assert not re.search(r"src=|href=|url\(|@import", markup)
    assert "default-src 'none'" in markup


def test_markup_in_a_name_cannot_end_the_data(run, report, html):
    page = report(loaded(write_markup_run(run)), title=MARKUP + "{page.js}")
    assert page["title"] == MARKUP + "{page.js}"
    assert MARKUP in page["findings"][0]["subject"]
    assert MARKUP in page["metrics"]["forward"]["tensors"][0]["name"]
    assert re.findall(r"</?script|<!--", html.read_text()) == ["<script", "</script"] * 2


def test_a_file_name_that_is_not_utf8_leaves_the_page_valid(tmp_path, html):
    path = tmp_path / "run\udcff.db"
    trenddb("load", path, SAMPLES / "profile")
    trenddb("report", path, "-o", html)
    assert read_page(html)["title"] == "run\ufffd.db"


def test_the_command_writes_the_page_and_leaves_the_database(db_path, html):
    trenddb("load", db_path, SAMPLES / "spike-run")
    with untouched(db_path):
        assert str(html) in trenddb("report", db_path, "-o", html).stdout
        result = json.loads(trenddb("report", db_path, "-o", html, "--json").stdout)
        assert "is a database" in trenddb("report", db_path, "-o", db_path, status=1).stderr
        assert "--output" in trenddb("report", db_path, status=2).stderr
        refused = trenddb("report", db_path, "-o", html, "--comparison", "{}", status=2)
        assert "golden" in refused.stderr
    page = read_page(html)
    assert page["title"] == db_path.name
    assert result["files"] == [{"path": str(html), "rows": sum(map(len, datasets_in(page)))}]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"golden": "no'where"}, "no'where"),
        ({"steps": "x"}, "steps"),
        ({"colour": 1}, "colour"),
        ({"ranks": 0, "steps": 99}, "no data of the chosen ranks and steps"),
        ({"tensors": ["linear", "conv"]}, 'no tensor matches "conv"'),
    ],
)
def test_a_failure_leaves_the_last_report(db, report, html, options, message):
    load(db, SAMPLES / "nan-run", ranks=0, steps=0)
    with untouched(write(html, "earlier")), pytest.raises(sqlite3.DatabaseError, match=message):
        report(db, **options)
    assert not list(html.parent.glob("*.part"))


@needs_reference
@pytest.mark.parametrize(
    "name",
    [
        "curves/megatron-bloom-spike",
        "dump/resnet50-gpu",
        "dump/debug-save",
        "monitor/extras",
        "profile/ascend-db",
        "profile/kineto/cpu-only",
        "profile/mindspore/graph-run1",
    ],
)
def test_real_runs_have_figures(name, report):
    db = loaded(REFERENCE / name)
    page = report(db)
    assert page["curves"] or page["metrics"] or any(page["profile"].values())
    assert_sql_gives_the_rows(db, page)
