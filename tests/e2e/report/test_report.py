"""What a report holds. tests/clients/test_browser.py checks what a browser makes of it."""

import json
import sqlite3
import statistics

import pytest
from builders import entries, forward, write, write_dump, write_monitor
from profile_builders import collective, gpu, group, launch, step, task, write_ascend, write_kineto
from report_page import LIMIT_BYTES, MARKUP, Page, write_markup_run, write_steady_run
from support import (
    REFERENCE,
    SAMPLES,
    connect,
    instructions,
    load,
    loaded,
    needs_reference,
    rows,
    trenddb,
    untouched,
    value,
)

GRADIENTS = "grad_reduced"
LAYERS, RANKS, TREND = "Layer by step", "Rank by step", "Trend"


@pytest.fixture
def html(tmp_path):
    return tmp_path / "report.html"


@pytest.fixture
def report(html):
    def export(db, **options):
        value(db, "SELECT trend_export('report', ?, ?)", str(html), json.dumps(options))
        return Page(html)

    return export


@pytest.fixture(scope="module")
def samples():
    return loaded(SAMPLES, step_offset=14)


def places(figure, condition):
    """The first two cells of the rows that meet a condition."""
    return [tuple(row.values())[:2] for row in figure.rows if condition(row)]


def is_spike(row):
    return float(row["ratio"] or 0) > 10


def assert_sql_gives_the_rows(db, page):
    for figure in page.figures():
        found = rows(db, figure.sql)
        assert len(found) == len(figure.rows), figure.title
        for row, shown in zip(found, figure.rows, strict=True):
            for cell, text in zip(row, shown.values(), strict=True):
                if isinstance(cell, float):
                    assert float(text) == pytest.approx(cell, rel=1e-4), figure.title
                else:
                    assert text == ("" if cell is None else str(cell)), figure.title


def test_findings_come_first_and_each_figure_has_the_sql_that_made_it(samples, report):
    page = report(samples)
    first, *metrics, profile, last = page.sections
    assert (first, profile, last) == ("Findings", "Profile", "Contents")
    assert metrics == ["forward", "backward", "parameters_grad", GRADIENTS, "grad_unreduced"]
    top = page["Findings", "What stands out"].rows[0]
    assert (top["severity"], top["rank"], top["step"]) == ("error", "2", "1")
    assert_sql_gives_the_rows(samples, page)


def test_the_planted_faults_of_the_samples_stand_out(samples, report):
    page = report(samples)
    assert places(page["grad_unreduced", LAYERS], is_spike) == [("layers.0", "17")]
    assert places(page["grad_unreduced", RANKS], is_spike) == [("1", "17")]
    assert places(page["forward", RANKS], lambda row: row["with_inf"] != "0") == [("2", "1")]
    top = page["grad_unreduced", "Tensors"].rows[0]
    assert (top["target"], top["rank"], top["step"]) == ("layers.0.mlp.fc1.weight", "1", "17")
    times = page["Profile", "Time by rank and step"]
    assert places(times, lambda row: float(row["computing_ms"]) > 1) == [("1", "17")]
    assert page["Profile", "Top kernels"].cells[0] == ["gemm_kernel", "3.8", "8", "1000"]


def test_the_page_refers_to_no_other_file(samples, report, html):
    assert not {"src", "href"} & report(samples).attributes
    assert "default-src 'none'" in html.read_text()


def test_sections_without_data_are_left_out(db, report):
    value(db, "SELECT trend_init()")
    assert list(report(db).sections) == ["Findings"]
    page = report(loaded(SAMPLES / "profile"))
    assert list(page.sections) == ["Findings", "Profile", "Contents"]
    assert "Communication matrix" not in [figure.title for figure in page.figures()]


def test_markup_in_a_name_stays_text(run, report, html):
    page = report(loaded(write_markup_run(run)), title=MARKUP + "&amp;{sections}")
    assert page.title == MARKUP + "&amp;{sections}"
    assert MARKUP in page["Findings", "What stands out"].rows[0]["subject"]
    assert MARKUP in page["forward", "Tensors"].rows[0]["target"]
    assert page.tags.count("script") == 1
    assert MARKUP not in html.read_text()


def test_a_file_name_that_is_not_utf8_leaves_the_page_valid(tmp_path, html):
    path = tmp_path / "run\udcff.db"
    trenddb("load", path, SAMPLES / "profile")
    trenddb("report", path, "-o", html)
    assert Page(html).title == "run\ufffd.db"


def test_the_trend_is_over_the_tensors_and_then_the_ranks(run, report):
    for rank, (a, b) in enumerate([(3, 4), (6, 8), (5, 12), ("nan", 1)]):
        write_monitor(run, f"0,a,0,{a}", f"0,b,0,{b}", rank=rank)
    assert report(loaded(run))[GRADIENTS, TREND].cells == [["0", "5", "10", "13", "1", "0"]]


def test_a_spike_in_a_small_tensor_shows_beside_a_large_one_and_a_mask(run, report):
    norms = [1e-6, 2e-6, 3e-3, 4e-6, 5e-6]
    lines = [
        f"0,layers.0.{name},{step},{norm},{norm}"
        for step, small in enumerate(norms)
        for name, norm in (("bias", small), ("weight", 50), ("mask", "inf"))
    ]
    write_monitor(run, *lines, header="vpp_stage,name,step,norm,max")
    page = report(loaded(run))
    for title in LAYERS, RANKS:
        (spike,) = filter(is_spike, page[GRADIENTS, title].rows)
        assert float(spike["ratio"]) == pytest.approx(3e-3 / statistics.median(norms))
        assert (spike["step"], spike["norm"], spike["with_inf"]) == ("2", "50", "1")


def test_a_metric_without_norms_is_drawn_by_what_it_has(run, report):
    write_monitor(run, "0,a,0,-1", "0,a,1,-1", "0,a,2,-70", header="vpp_stage,name,step,min")
    assert [row["min"] for row in report(loaded(run))[GRADIENTS, RANKS].rows] == ["1", "1", "70"]


def test_steps_that_are_far_apart_are_not_merged(run, report):
    steps = [0, 1, 2, 5000, 1_000_000]
    write_monitor(run, *(f"0,a,{step},1" for step in steps), file="grad_reduced_0-1000000.csv")
    assert [int(row["step"]) for row in report(loaded(run))[GRADIENTS, TREND].rows] == steps


def test_layers_are_binned_in_order_without_hiding_a_spike(run, report):
    lines = [
        f"0,layers.{layer}.weight,{step},{99 if (layer, step) == (71, 2) else 1}"
        for step in range(5)
        for layer in range(96)
    ]
    figure = report(loaded(write_monitor(run, *lines)))[GRADIENTS, LAYERS]
    first_step = places(figure, lambda row: row["step"] == "0")
    assert [layer for layer, _ in first_step] == [f"layers.{n} +1" for n in range(0, 96, 2)]
    assert places(figure, is_spike) == [("layers.70 +1", "2")]


def test_ranks_and_steps_are_binned_without_hiding_a_fault(run, report):
    faults = {101: (113, 400), 50: (71, "inf"), 7: (209, "nan")}
    figure = report(loaded(write_steady_run(run, 130, 210, faults)))["grad_unreduced", RANKS]
    assert len(figure.rows) == 33 * 42
    assert places(figure, is_spike) == [("100", "110")]
    assert places(figure, lambda row: row["with_inf"] != "0") == [("48", "70")]
    assert places(figure, lambda row: row["with_nan"] != "0") == [("4", "205")]


def test_what_comes_after_the_layers_shares_no_row_with_what_comes_before(run, report):
    names = [*(f"embed_{n}" for n in range(13)), "layers.0.w", *(f"head_{n}" for n in range(6))]
    figure = report(loaded(write_monitor(run, *(f"0,{name},0,1" for name in names))))
    assert [row["layer"] for row in figure[GRADIENTS, LAYERS].rows][3:7] == [
        "embed_9 +2",
        "embed_12",
        "layers.0",
        "head_0",
    ]


def test_the_fullest_page_stays_within_its_size(run, report, html):
    """Five metrics are the most that get all 100 columns. Every cell is there, with long texts."""
    prefix = "module.module.language_model.encoder"
    before, after = ([f"{prefix}.{part}.weight_{n}" for n in range(300)] for part in ("in", "out"))
    layers = [f"{prefix}.layers.{n}.self_attention.weight" for n in range(48)]
    everything = before + layers + after
    one_of_each_row = before[::50] + layers + after[::50]
    for metric in "grad_reduced", "grad_unreduced", "exp_avg", "exp_avg_sq", "param_origin":
        for rank in range(64):
            lines = [
                f"0,{name},{100_000 + step},{1.23456e-11 * (1 + step / 7)}"
                for step in range(100)
                for name in (layers[:1] if rank else one_of_each_row if step else everything)
            ]
            write_monitor(run, *lines, file=f"{metric}_100000-100099.csv", rank=10_000 + rank)
    page = report(loaded(run))
    assert len(page["exp_avg", LAYERS].rows) + len(page["exp_avg", RANKS].rows) == (60 + 64) * 100
    assert html.stat().st_size < LIMIT_BYTES


def test_the_work_grows_with_the_number_of_tensors_and_not_with_its_square(tmp_path, report):
    def work(count):
        keys = [f"Torch.op{n}.0.forward" for n in range(count)]
        db = loaded(write_dump(tmp_path / str(count), entries(*keys)))
        figures = report(db).sections["forward"]
        return instructions(db, lambda: [rows(db, figure.sql) for figure in figures])

    assert work(4000) < 5 * work(1000)


def test_the_bar_of_several_ranks_is_their_straggler(run, report):
    for rank in range(128):
        kernel = gpu("gemm", 2000, 9000 if rank == 77 else 3000, correlation=1)
        write_kineto(run / f"{rank}.json", [step(0, 0, 20_000), launch(100, 1), kernel], rank)
    bars = report(loaded(run))["Profile", "Where a step's time goes"]
    assert len(bars.rows) == 64
    assert places(bars, lambda row: row["computing_ms"] != "0.003") == [("77", "0.009")]


def test_the_matrix_has_each_link_with_its_rate(run, report):
    tasks = [task("Memcpy", 0, 500, 4000, (0, 1)), task("Memcpy", 500, 100, 2000, (0, 2))]
    write_ascend(run, [*tasks, collective("hcom_allReduce__1_0_1", 0, 1000), *group("world")])
    matrix = report(loaded(run))["Profile", "Communication matrix"]
    assert [list(row.values()) for row in matrix.rows] == [
        ["0", "1", "0.004", "8"],
        ["0", "2", "0.002", "20"],
    ]


def test_ranks_and_steps_can_be_chosen(samples, report):
    page = report(samples, ranks=1, steps="11,16-17", title="zoom")
    assert page.title == "zoom, ranks 1, steps 11,16-17"
    assert "forward" not in page.sections
    assert places(page[GRADIENTS, RANKS], bool) == [("1", "11"), ("1", "16"), ("1", "17")]
    assert_sql_gives_the_rows(samples, page)


@pytest.fixture
def golden(tmp_path, run, db_path):
    """Two runs of 2000 operators. The golden output of number 1234 is a third less."""
    keys = [f"Torch.add.{n}.forward" for n in range(2000)]
    write_dump(tmp_path / "golden", entries(*keys))
    write_dump(run, entries(*keys) | {keys[1234]: forward(1235 * 1.5)})
    trenddb("load", db_path, run)
    trenddb("load", tmp_path / "golden.db", tmp_path / "golden")
    return tmp_path / "golden.db"


def test_errors_against_a_golden_run_keep_their_order_and_their_worst(golden, db_path, html):
    trenddb("report", db_path, "-o", html, "--golden", golden)
    page = Page(html)
    points = page["Against the golden run", "Error against execution order"].rows
    assert len(points) == 500
    assert sorted(points, key=lambda row: int(row["position"])) == points
    (worst,) = [row for row in points if row["error"] != "0"]
    assert (worst["position"], worst["error"], worst["verdict"]) == ("1235", "0.33333", "error")
    (first,) = page["Against the golden run", "First divergence"].rows
    assert first["name"] == worst["name"] == "Torch.add.1234.forward.output.0"

    db = connect(db_path)
    db.execute("ATTACH ? AS golden", [str(golden)])
    assert_sql_gives_the_rows(db, page)


def test_options_reach_the_comparison(golden, db_path, html):
    trenddb("report", db_path, "-o", html, "--golden", golden, "--comparison", '{"tolerance": 9}')
    points = Page(html)["Against the golden run", "Error against execution order"].rows
    assert {row["tolerance"] for row in points} == {"9"}


def test_a_run_does_not_diverge_from_itself(golden, html):
    trenddb("report", golden, "-o", html, "--golden", golden)
    assert "The runs do not diverge." in html.read_text()


def test_the_command_writes_the_page_and_leaves_the_database(db_path, html):
    trenddb("load", db_path, SAMPLES / "spike-run")
    with untouched(db_path):
        assert str(html) in trenddb("report", db_path, "-o", html).stdout
        result = json.loads(trenddb("report", db_path, "-o", html, "--json").stdout)
        assert "is a database" in trenddb("report", db_path, "-o", db_path, status=1).stderr
        assert "--output" in trenddb("report", db_path, status=2).stderr
    page = Page(html)
    assert page.title == db_path.name
    assert result["files"] == [
        {"path": str(html), "rows": sum(len(figure.cells) for figure in page.figures())}
    ]


def test_a_missing_golden_run_is_named_and_not_created(db_path, html, tmp_path):
    trenddb("load", db_path, SAMPLES / "spike-run")
    missing = tmp_path / "missing.db"
    result = trenddb("report", db_path, "-o", html, "--golden", missing, status=1)
    assert str(missing) in result.stderr
    assert list(tmp_path.iterdir()) == [db_path]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"golden": "no'where"}, "no'where"), ({"steps": "x"}, "steps"), ({"colour": 1}, "colour")],
)
def test_a_failure_leaves_the_last_report(db, report, html, options, message):
    load(db, SAMPLES / "nan-run", ranks=0)
    with untouched(write(html, "earlier")), pytest.raises(sqlite3.DatabaseError, match=message):
        report(db, **options)
    assert not list(html.parent.glob("*.part"))


@needs_reference
@pytest.mark.parametrize(
    "name",
    [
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
    assert any(figure.is_drawn for figure in page.figures())
    assert_sql_gives_the_rows(db, page)
