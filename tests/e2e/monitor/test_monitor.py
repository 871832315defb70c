"""Monitor v1 and v2 in the forms that their releases write."""

import math

import pytest
from builders import V1_HEADER, write, write_monitor, write_monitor_v2
from contents import assert_same_data, global_stats, norms
from support import column, load, load_error, loaded, only_warning, rows, value

FULL_HEADER = "vpp_stage,name,step,norm,min,max,nans,shape,dtype"


def test_columns_are_found_by_name_in_each_file(db, run):
    write_monitor(run, "1,w,0,1,2", header="vpp_stage,name,step,min,max", file="exp_avg_0-0.csv")
    write_monitor(run, "1,w,1,4,3", header="vpp_stage,name,step,max,min", file="exp_avg_1-1.csv")
    load(db, run)
    found = rows(db, "SELECT vpp_stage, step, min, max, norm FROM trends ORDER BY step")
    assert found == [(1, 0, 1, 2, None), (1, 1, 3, 4, None)]


def test_the_step_column_counts_not_the_file_name(db, run):
    write_monitor(run, "0,w,25,1", file="grad_reduced_0-9.csv", rank=12)
    load(db, run, steps="20-30")
    assert norms(db, "rank, step") == {(12, 25): 1}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("nan,nan,nan,nan,nan,nan", (None, None, 0, 0)),
        ('nan,nan,nan,3,"[2, 7]",torch.float32', (None, None, 1, 0)),
        ("inf,-inf,1,0.0,[2],torch.float32", (math.inf, 1, 0, 1)),
        ("inf,-1,4.9e-05,0,[2],torch.float16", (math.inf, 4.9e-05, 0, 0)),
        ("2,False,True,0,[4],torch.bool", (2, 1, 0, 0)),
    ],
    ids=["no tensor", "nan", "infinite", "norm overflow", "bool"],
)
def test_flags_speak_of_elements(db, run, cells, expected):
    write_monitor(run, f"0,w,0,{cells}", header=FULL_HEADER)
    assert load(db, run)["warnings"] == []
    assert rows(db, "SELECT norm, max, has_nan, has_inf FROM trends") == [expected]


def test_a_nan_with_a_shape_is_real_even_without_a_count(db, run):
    header = "vpp_stage,name,step,max,min,shape,dtype"
    write_monitor(run, "0,a,0,nan,nan,[2],torch.float32", "0,b,0,nan,nan,nan,nan", header=header)
    load(db, run)
    assert column(db, "SELECT target FROM trends WHERE has_nan") == ["a"]


def test_quotes_a_byte_order_mark_and_blank_lines_are_ordinary_csv(db, run):
    write_monitor(run, '0,"a,""b""\nc",0,1', "", "0,层.0.w,0,2", header="\ufeff" + V1_HEADER)
    assert load(db, run)["warnings"] == []
    assert norms(db) == {'a,"b"\nc': 1, "层.0.w": 2}


@pytest.mark.parametrize(
    ("metric", "statistic"),
    [
        ("linear_hook", "kernel_norm"),
        ("attention_hook", "entropy"),
        ("attention_hook", "softmax_max"),
        ("moe_router_weight_hook", "router_weight_similarity"),
        ("moe_router_logit_hook", "per_token_expert_entropy"),
    ],
)
def test_hooks_load_with_their_own_statistics(db, run, metric, statistic):
    header = f"vpp_stage,name,step,micro_step,{statistic}"
    write_monitor(run, "0,m,0,2,0.75", header=header, file=f"{metric}_0-0.csv")
    load(db, run)
    assert rows(db, f"SELECT metric, micro_step, {statistic} FROM trends") == [(metric, 2, 0.75)]


def test_global_stats_lists_only_statistics_that_the_analyzer_knows(db, run):
    write_monitor(run, "0,m,4,1,2", header="vpp_stage,name,step,sr,router_weight_similarity")
    load(db, run)
    assert global_stats(db) == {"max_rank": 0, "min_step": 4, "max_step": 4, "grad_reduced": {"sr"}}


@pytest.mark.parametrize(
    "header", ["vpp_stage,param_name,step,norm", "vpp_stage,module_name,step,norm"]
)
def test_early_names_of_the_name_column_work(db, run, header):
    write_monitor(run, "0,w,0,1", header=header)
    load(db, run)
    assert norms(db, "metric, target") == {("grad_reduced", "w"): 1}


def test_a_wide_file_gives_a_row_for_each_tensor(db, run):
    header = "vpp_stage,module_name,step,input.norm,input.max,output.norm,output.max"
    write_monitor(run, "0,fc,0,1,2,3,4", "0,fc,0,5,6,7,8", header=header, file="actv_0-0.csv")
    load(db, run)
    assert rows(db, "SELECT target, micro_step, norm, max FROM trends ORDER BY norm") == [
        ("fc.input", 0, 1, 2),
        ("fc.output", 0, 3, 4),
        ("fc.input", 1, 5, 6),
        ("fc.output", 1, 7, 8),
    ]


def test_the_parts_of_a_split_file_share_a_step(db, run):
    for part, name in enumerate("ab"):
        write_monitor(run, f"0,{name},0,{part}", file=f"grad_reduced_0-0_part_{part}.csv")
    assert load(db, run)["warnings"] == []
    assert norms(db, "metric, target") == {("grad_reduced", "a"): 0, ("grad_reduced", "b"): 1}


def test_a_name_repeated_across_parts_counts_on_in_numeric_order(db, run):
    for part in range(12):
        write_monitor(run, f"0,w,0,{part}", file=f"actv_0-0_part_{part}.csv")
    load(db, run)
    assert norms(db, "micro_step") == {part: part for part in range(12)}


def test_the_shifted_row_of_a_collective_is_straightened(db, run):
    header = "vpp_stage,name,step,max,min,norm,shape,dtype"
    write_monitor(run, "all_reduce,0.5,4,-0.25,3,nan,nan,nan", header=header, file="other_4-4.csv")
    load(db, run)
    assert rows(db, "SELECT target, vpp_stage, step, max, min, norm, nan_mask FROM trends") == [
        ("all_reduce", 0, 4, 0.5, -0.25, 3, 0)
    ]


def test_files_that_are_no_metrics_are_ignored(db, run):
    path = write_monitor(run, "0,w,0,1")
    write(path.with_name("stack_info.csv"), 'name,stack_info\nw,"a\nb"\n')
    write(path.with_name("grad_reduced_0-9.csv.bak"), path.read_text())
    write(path.with_name("events.out.tfevents.1"), b"\x18\0\0\0")
    write(run / "anomaly_detected" / "rank0" / "anomaly.json", "{}")
    summary = load(db, run)
    assert (summary["rows"], summary["ignored"]) == (1, 4)
    assert [(w["kind"], w["path"][-8:]) for w in summary["warnings"]] == [("unread", ".csv.bak")]


def write_restart(run, earlier, later):
    """Two starts that overlap in step 1. Returns a function that writes each."""
    return (
        lambda: write_monitor(run, "0,w,0,1", "0,w,1,1", "0,gone,1,1", start=earlier),
        lambda: write_monitor(run, "0,w,1,2", "0,w,2,2", start=later),
    )


RESTARTED = {("w", 0): 1, ("w", 1): 2, ("w", 2): 2}


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Mar05_10-00-00", "Mar05_10-00-01"),
        ("Mar31_10-00-00", "Apr01_09-00-00"),
        ("Dec31_23-59-00", "Jan01_00-10-00"),
        ("Feb28_23-00-00", "Feb29_01-00-00"),
        ("Feb29_23-00-00", "Mar01_01-00-00"),
    ],
)
@pytest.mark.parametrize("arrival", ["together", "in order", "in reverse"])
def test_after_a_restart_the_later_start_wins_with_a_warning(db, run, earlier, later, arrival):
    writers = write_restart(run, earlier, later)
    first, second = reversed(writers) if arrival == "in reverse" else writers
    first()
    if arrival != "together":
        load(db, run)
    second()
    assert len(load(db, run)["warnings"]) == 1
    assert norms(db, "target, step") == RESTARTED
    assert earlier in str(only_warning(db))
    assert later in str(only_warning(db))
    assert value(db, "SELECT sum(rows) FROM sources") == 3


def test_the_summary_counts_only_the_rows_that_a_restart_leaves(db, run):
    for writer in write_restart(run, "Mar05_10-00-00", "Mar06_10-00-00"):
        writer()
    assert load(db, run)["rows"] == len(RESTARTED)


def test_a_statistic_of_no_known_name_is_kept_with_a_warning(db, run):
    write_monitor(run, "0,w,0,1,7", header=V1_HEADER + ",kurtosis")
    load(db, run)
    assert rows(db, "SELECT norm, json_extract(extra, '$.kurtosis') FROM trends") == [(1, 7)]
    assert "kurtosis" in only_warning(db)["message"]


def test_a_restart_stays_settled_when_the_earlier_file_changes(db, run):
    earlier, later = write_restart(run, "Mar05_10-00-00", "Mar06_10-00-00")
    earlier()
    later()
    load(db, run)
    earlier()
    load(db, run)
    assert norms(db, "target, step") == RESTARTED


def test_a_step_returns_to_the_earlier_start_when_the_later_gives_it_up(db, run):
    for writer in write_restart(run, "Mar05_10-00-00", "Mar06_10-00-00"):
        writer()
    load(db, run)
    write_monitor(run, "0,w,2,2", start="Mar06_10-00-00")
    load(db, run)
    assert_same_data(db, loaded(run))


def test_starts_that_share_no_step_give_no_warning(db, run):
    write_monitor(run, "0,w,0,1", start="Mar05_10-00-00")
    write_monitor(run, "0,w,1,2", start="Mar06_10-00-00")
    assert load(db, run)["warnings"] == []
    assert norms(db, "step") == {0: 1, 1: 2}


def test_a_start_under_another_root_is_a_second_run(db, run):
    first = write_monitor(run / "a", "0,w,0,1", start="Mar05_10-00-00")
    second = write_monitor(run / "b", "0,w,0,2", start="Mar06_10-00-00")
    load(db, run / "a")
    message = load_error(db, run / "b")
    assert str(first) in message
    assert str(second) in message


@pytest.mark.parametrize(
    ("monitor", "scope", "metric"),
    [
        ("module", "forward", "actv"),
        ("module", "backward", "actv_grad"),
        ("weight_grad", "reduced", "grad_reduced"),
        ("weight_grad", "unreduced", "grad_unreduced"),
        ("optimizer", "exp_avg_sq", "exp_avg_sq"),
        ("param", "param_updated", "param_updated"),
        ("cc", "comm", "other"),
    ],
)
def test_v2_scopes_become_v1_metrics(db, run, monitor, scope, metric):
    write_monitor_v2(run, monitor, f"-1,1,w,{scope},0.1", rank=3)
    load(db, run)
    assert norms(db, "rank, step, metric") == {(3, 1, metric): 0.1}


def test_v2_counts_an_unchunked_model_as_stage_0(db, run):
    write_monitor_v2(run, "cc", "-1,0,a,comm,1", ",0,b,comm,2", "2,0,c,comm,3")
    load(db, run)
    assert norms(db, "target, vpp_stage") == {("a", 0): 1, ("b", 0): 2, ("c", 2): 3}


def test_v2_repeats_count_as_micro_steps_within_their_step_and_scope(db, run):
    places = [(0, "forward"), (0, "backward"), (0, "forward"), (1, "forward")]
    lines = [f"-1,{step},fc.input.0,{scope},{n}" for n, (step, scope) in enumerate(places)]
    write_monitor_v2(run, "module", *lines)
    load(db, run)
    assert column(db, "SELECT micro_step FROM trends ORDER BY norm") == [0, 0, 1, 0]


def test_v2_micro_step_is_an_index_only_on_unreduced_rows(db, run):
    lines = ["-1,0,w,unreduced,1,5", "-1,0,w,reduced,2,6"]
    write_monitor_v2(run, "weight_grad", *lines, columns="micro_step,norm")
    load(db, run)
    assert norms(db, "metric, micro_step") == {("grad_unreduced", 1): 5, ("grad_reduced", 0): 6}


def test_the_index_of_a_v2_tensor_is_no_layer(db, run):
    names = ["head.input.0", "head.grad_output.1", "layers.2.fc.output.0"]
    write_monitor_v2(run, "module", *(f"-1,0,{name},forward,{n}" for n, name in enumerate(names)))
    load(db, run)
    assert column(db, "SELECT layer FROM trends ORDER BY norm") == [None, None, "layers.2"]


def test_a_real_nan_in_v2_is_flagged(db, run):
    write_monitor_v2(run, "param", "-1,0,w,param_origin,nan,nan,nan", columns="min,max,norm")
    load(db, run)
    assert value(db, "SELECT has_nan FROM trends") == 1
