"""The maps and the listed tensors of a report."""

import math
import statistics

import pytest
from builders import entries, write_dump, write_monitor
from report_page import LIMIT_BYTES, read_page, run_as_copied, write_steady_run
from support import SAMPLES, instructions, loaded, trenddb

GRADIENTS = "grad_reduced"


def places(metric, by, condition):
    """The first layer or rank, and the first step, of the cells that meet a condition."""
    return [
        (metric[f"{by}s"][cell["row"]]["first"], metric["steps"][cell["column"]]["first"])
        for cell in metric[f"by_{by}"]
        if condition(cell)
    ]


def is_spike(cell):
    return (cell["ratio"] or 0) > 10


def tensor_named(metric, name):
    (tensor,) = [tensor for tensor in metric["tensors"] if tensor["name"] == name]
    return tensor


def test_the_planted_faults_of_the_samples_stand_out(samples, report):
    metrics = report(samples)["metrics"]
    assert places(metrics["grad_unreduced"], "layer", is_spike) == [("layers.0", 17)]
    assert places(metrics["grad_unreduced"], "rank", is_spike) == [(1, 17)]
    assert places(metrics["forward"], "rank", lambda cell: cell["with_inf"]) == [(2, 1)]


@pytest.mark.parametrize(
    ("name", "by"), [("forward", "rank"), ("backward", "rank"), ("grad_unreduced", "layer")]
)
def test_the_scan_agrees_with_the_sql_that_is_shown(samples, report, name, by):
    metric = report(samples, steps="0-1,12-")["metrics"][name]
    cells = metric[f"by_{by}"]
    expected = {(row.pop(by), row.pop("step")): row for row in run_as_copied(samples, cells.sql)}
    assert len(cells) == len(expected)
    for place, cell in zip(places(metric, by, bool), cells, strict=True):
        shown = {column: cell[column] for column in expected[place]}
        assert shown == pytest.approx(expected[place], rel=1e-4)


def test_a_selection_keeps_the_median_of_the_whole_run(samples, report):
    name = "layers.0.mlp.fc1.weight"
    query = "SELECT norm FROM trends WHERE metric = 'grad_unreduced' AND target = ?"
    norms = [norm for (norm,) in samples.execute(query, [name])]
    page = report(samples, ranks=1, steps="17-18")
    metric = page["metrics"]["grad_unreduced"]
    assert "forward" not in page["metrics"]
    assert places(metric, "rank", bool) == [(1, 17), (1, 18)]
    ratio = max(norms) / statistics.median(norms)
    assert metric["by_rank"][0]["ratio"] == pytest.approx(ratio, rel=1e-4)
    assert ratio > 900


def test_a_listed_tensor_has_its_curve_on_each_rank(samples, report):
    metric = report(samples)["metrics"]["grad_unreduced"]
    tensor = tensor_named(metric, "layers.0.mlp.fc1.weight")
    sql = metric["tensors"].sql.replace("{target_id}", str(tensor["target_id"]))
    rows = run_as_copied(samples, sql)
    assert {row["target"] for row in rows} == {tensor["name"]}
    for rank, line in enumerate(tensor["lines"]):
        norms = [row["norm"] for row in rows if row["rank"] == rank]
        assert line == pytest.approx([rank, *norms], rel=1e-4)
    assert (len(tensor["lines"]), tensor["rank"], tensor["step"]) == (2, 1, 17)


def test_no_row_of_a_dump_shows_a_nan_above_its_origin(report):
    metric = report(loaded(SAMPLES / "nan-run"))["metrics"]["forward"]
    spoiled = places(metric, "layer", lambda cell: cell["with_nan"] + cell["with_inf"])
    assert next(layer for layer, step in spoiled if step == 1) == "layers.1"
    assert set(metric["tensors"].column("micro_step")) == {0}
    assert tensor_named(metric, "Torch.cat.1.forward.output.0")["step"] == 1
    assert tensor_named(metric, "Torch.cat.0.forward.output.0")["step"] == 2


def test_a_fall_to_zero_shows_but_not_a_start_from_zero(run, report):
    norms = {"0.falls": [1, 1, 1, 0], "0.steady": [2, 2, 2, 2], "1.starts": [0, 1, 1, 1]}
    lines = [f"0,layers.{name},{n},{all[n]}" for n in range(4) for name, all in norms.items()]
    metric = report(loaded(write_monitor(run, *lines)))["metrics"][GRADIENTS]
    assert places(metric, "layer", lambda cell: cell["least_ratio"] == 0) == [("layers.0", 3)]


def test_the_total_is_the_root_sum_of_squares_of_a_rank_without_nan(run, report):
    for rank, (a, b) in enumerate([(3, 4), (5, 12), ("nan", 1)]):
        write_monitor(run, f"0,a,0,{a}", f"0,b,0,{b}", rank=rank)
    assert report(loaded(run))["metrics"][GRADIENTS]["by_rank"].column("total") == [5, 13, None]


def test_a_spike_in_a_small_tensor_shows_beside_a_large_one_and_a_mask(run, report):
    norms = [1e-6, 2e-6, 3e-3, 4e-6, 5e-6]
    lines = [
        f"0,layers.0.{name},{step},{norm},{norm}"
        for step, small in enumerate(norms)
        for name, norm in (("bias", small), ("weight", 50), ("mask", "inf"))
    ]
    write_monitor(run, *lines, header="vpp_stage,name,step,norm,max")
    metric = report(loaded(run))["metrics"][GRADIENTS]
    for cells in metric["by_layer"], metric["by_rank"]:
        (spike,) = filter(is_spike, cells)
        assert spike["ratio"] == pytest.approx(3e-3 / statistics.median(norms))
        assert (spike["column"], spike["peak"], spike["with_inf"]) == (2, 50, 1)


def test_a_metric_without_norms_is_drawn_by_what_it_has(run, report):
    write_monitor(run, "0,a,0,-1", "0,a,1,-1", "0,a,2,-70", header="vpp_stage,name,step,min")
    metric = report(loaded(run))["metrics"][GRADIENTS]
    assert (metric["statistic"], metric["by_rank"].column("peak")) == ("min", [1, 1, 70])


def test_steps_that_are_far_apart_are_not_merged(run, report):
    steps = [0, 1, 2, 5000, 1_000_000]
    write_monitor(run, *(f"0,a,{step},1" for step in steps), file="grad_reduced_0-1000000.csv")
    spans = report(loaded(run))["metrics"][GRADIENTS]["steps"]
    assert spans == [{"first": step, "last": step} for step in steps]


def test_layers_are_binned_in_order_without_hiding_a_spike(run, report):
    lines = [
        f"0,layers.{layer}.weight,{step},{99 if (layer, step) == (71, 2) else 1}"
        for step in range(5)
        for layer in range(96)
    ]
    metric = report(loaded(write_monitor(run, *lines)))["metrics"][GRADIENTS]
    rows = [(row["first"], row["last"]) for row in metric["layers"]]
    assert rows == [(f"layers.{n}", f"layers.{n + 1}") for n in range(0, 96, 2)]
    assert places(metric, "layer", is_spike) == [("layers.70", 2)]


def test_what_comes_after_the_layers_shares_no_row_with_what_comes_before(run, report):
    names = [*(f"embed_{n}" for n in range(13)), "layers.0.w", *(f"head_{n}" for n in range(6))]
    page = report(loaded(write_monitor(run, *(f"0,{name},0,1" for name in names))))
    rows = [(row["first"], row["groups"]) for row in page["metrics"][GRADIENTS]["layers"]]
    assert rows[5:9] == [("embed_10", 2), ("embed_12", 1), ("layers.0", 1), ("head_0", 1)]


def test_ranks_and_steps_are_binned_without_hiding_a_fault(run, report):
    faults = {61: (113, 400), 50: (71, "inf"), 7: (259, "nan")}
    metric = report(loaded(write_steady_run(run, 66, 260, faults)))["metrics"]["grad_unreduced"]
    assert len(metric["by_rank"]) == 33 * 130
    assert places(metric, "rank", is_spike) == [(60, 112)]
    assert places(metric, "rank", lambda cell: cell["with_inf"]) == [(50, 70)]
    assert places(metric, "rank", lambda cell: cell["with_nan"]) == [(6, 258)]

    (tensor,) = metric["tensors"]
    *own, (_, *least), (_, *greatest) = tensor["lines"]
    assert tensor["median"] == pytest.approx(1.03, abs=0.011)
    lines = {rank: values for rank, *values in own}
    assert (lines[7][-1], lines[61][56], lines[50][35]) == ("NaN", 400, math.inf)
    assert (len(lines), set(least), set(greatest)) == (3, {1}, {1.06})


def test_a_flag_chooses_tensors_that_would_not_fit(run, db_path, html):
    write_dump(run, entries(*(f"Torch.op{n}.0.forward" for n in range(8000))))
    trenddb("load", db_path, run)

    def listed(*flags):
        trenddb("report", db_path, "-o", html, *flags)
        page = read_page(html)
        names = page["metrics"]["forward"]["tensors"].column("name")
        return {name.split(".")[1] for name in names}, page["tensors_left_out"]

    wanted = {"op7000", *(f"op799{n}" for n in range(10))}
    assert not listed()[0] & wanted
    names, left_out = listed("--tensors", "op7000.", "--tensors", "*op799?.*")
    assert (names > wanted, left_out) == (True, 0)
    names, left_out = listed("--tensors", "Torch")
    assert left_out == 8000 - len(names) > 0


def test_the_list_of_tensors_gives_way_to_the_fullest_maps_and_other_sections(run, report, html):
    """Every cell that is allowed is there, with long numbers. The title stands for the rest."""
    names = [f"module.module.language_model.encoder.layers.{n}.weight" for n in range(96)]
    for metric in "grad_reduced", "grad_unreduced":
        for rank in range(64):
            lines = [
                f"0,{name},{100_000 + step},{1.23456e-11 * (1 + (step + rank) / 7)}"
                for step in range(142)
                for name in (names[:1] if rank else names)
            ]
            write_monitor(run, *lines, file=f"{metric}_100000-100141.csv", rank=10_000 + rank)
    metrics = report(loaded(run), title="x" * 2_200_000)["metrics"].values()
    assert sum(len(each["by_layer"]) + len(each["by_rank"]) for each in metrics) > 31_000
    assert all(0 < len(each["tensors"]) < each["tensor_count"] for each in metrics)
    assert html.stat().st_size < LIMIT_BYTES


def test_the_work_grows_with_the_number_of_tensors_and_not_with_its_square(tmp_path, report):
    def work(count):
        keys = [f"Torch.op{n}.0.forward" for n in range(count)]
        db = loaded(write_dump(tmp_path / str(count), entries(*keys)))
        return instructions(db, lambda: report(db))

    assert work(2000) < 5 * work(500)
