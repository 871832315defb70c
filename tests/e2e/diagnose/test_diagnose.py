"""trend_diagnose and its command: each kind of finding, and its evidence."""

import json
import re
import shutil

import pytest
from builders import damage, forward, tensor, write_dump, write_grid, write_lines, write_monitor
from profile_builders import (
    collective,
    gpu,
    group,
    launch,
    npu,
    step,
    task,
    write_ascend,
    write_kineto,
)
from support import (
    REFERENCE,
    SAMPLES,
    load,
    loaded,
    needs_reference,
    plain,
    rows,
    trenddb,
    untouched,
)

COLUMNS = ("severity", "kind", "rank", "step", "subject", "message", "query")


@pytest.fixture
def diagnose(db, db_path):
    """Loads a run and gives its findings less their texts. Each query must show something to a
    client without the extension."""

    def findings(path):
        load(db, path)
        found = rows(db, "SELECT * FROM trend_diagnose()")
        with plain(db_path) as client:
            assert all(message and rows(client, query) for *_, message, query in found)
        return [row[:5] for row in found]

    return findings


def test_nan_with_all_that_follows_is_one_finding(diagnose):
    assert diagnose(SAMPLES / "nan-run") == [
        ("error", "nonfinite", 2, 1, "Functional.linear.7.forward")
    ]


@pytest.mark.parametrize(
    "path",
    [SAMPLES / "spike-run", pytest.param(REFERENCE / "monitor/tiny-gpt", marks=needs_reference)],
)
def test_spike_with_its_echoes_is_one_finding(diagnose, path):
    assert diagnose(path) == [("warning", "spike", 1, 17, "layers.0.mlp.fc1.weight")]


@needs_reference
@pytest.mark.parametrize(
    "name", ["dump/tiny-gpt", "dump/resnet50-gpu", "monitor/extras", "monitor/tiny-gpt-v2"]
)
def test_healthy_run_has_no_finding(diagnose, name):
    assert diagnose(REFERENCE / name) == []


def test_spike_that_all_ranks_share_says_so(db, run):
    for rank in range(3):
        write_monitor(run, *(f"0,w,{n},{1 + 99 * (n == 6)}" for n in range(9)), rank=rank)
    load(db, run)
    ((message,),) = rows(db, "SELECT message FROM trend_diagnose()")
    assert "jumped to 100, 100 times its usual 1. It did so on 3 ranks." in message


def test_errors_lead_and_kinds_of_data_meet(diagnose):
    assert [row[:3] for row in diagnose(SAMPLES)][:3] == [
        ("error", "nonfinite", 2),
        ("warning", "spike", 1),
        ("warning", "slow_rank", 1),
    ]


def test_missing_rank_step_and_file(diagnose, db, run):
    write_grid(run, [0, 1, 3, 4], range(3))
    for rank in (3, 4):
        shutil.rmtree(run / "step2" / f"rank{rank}")
    broken = damage(write_dump(run, step=1, process="rank1"))
    assert [row for row in diagnose(run) if row[1] != "rank_outlier"] == [
        ("warning", "file", 1, None, str(broken)),
        ("warning", "missing_rank", 2, None, "dump"),
        ("warning", "missing_step", 1, 1, "dump"),
        ("warning", "missing_step", 3, 2, "dump"),
    ]
    assert rows(db, "SELECT ranks FROM trend_gaps() WHERE steps = '2'") == [("3-4",)]


def test_pause_of_a_monitor_is_measured_by_its_interval(diagnose, db, run):
    write_monitor(run, *(f"0,w,{step},1" for step in (0, 10, 20, 50, 60)))
    assert diagnose(run) == [("warning", "missing_step", None, 30, "monitor")]
    assert rows(db, "SELECT lack, steps FROM trend_gaps()") == [("pause", "30-49")]


def test_call_that_failed_the_accuracy_check(diagnose, run):
    header = "API name,Forward Test Success,Backward Test Success,Message"
    lines = header, "Torch.abs.0,pass,pass,", "Torch.exp.0,pass,error,"
    write_lines(run / "accuracy_checking_result_1.csv", *lines)
    found = [row for row in diagnose(run) if row[0] != "info"]
    assert found == [("warning", "api_check", 0, 0, "Torch.exp.0.backward")]


def test_the_first_failed_forward_is_named_before_any_backward(diagnose, run):
    header = "API name,Forward Test Success,Backward Test Success,Message"
    lines = header, "Torch.exp.0,pass,error,", "Torch.log.0,error,pass,", "Torch.abs.0,error,error,"
    write_lines(run / "accuracy_checking_result_1.csv", *lines)
    found = [row for row in diagnose(run) if row[0] != "info"]
    assert found == [("warning", "api_check", 0, 0, "Torch.log.0.forward")]


def test_limits_of_float16(diagnose, run):
    def half(most, least):
        return forward(tensor(dtype="torch.float16", Max=most, Min=least))

    data = {
        "Torch.mul.0.forward": forward(tensor(Max=60000.0)),
        "Torch.empty.0.forward": half(60000.0, 0),
        "Torch.add.0.forward": half(1.0, -65504.0),
        "Torch.tanh.0.forward": half(1e-6, 0),
        "Torch.matmul.0.forward": half(1.0, -50000.0),
        "Torch.matmul.0.backward": half(1e-6, -2e-6),
    }
    assert diagnose(write_dump(run, data)) == [
        ("warning", "float16_overflow", 0, 0, "Torch.matmul.0.forward.output.0"),
        ("info", "float16_underflow", 0, 0, "Torch.matmul.0.backward.output.0"),
    ]


@pytest.mark.parametrize(
    ("norms", "expected"),
    [
        ([0.4**depth for depth in range(11, -1, -1)], ("warning", "vanishing", "layers.0")),
        ([3.0**depth for depth in range(5, -1, -1)], ("warning", "exploding", "layers.0")),
        ([1, 2, 0, 1], ("warning", "vanishing", "layers.2")),
        ([1, 5000, 2, 1], ("warning", "exploding", "layers.1")),
        ([1, 2, 1, 90], ("info", "exploding", "layers.3")),
        ([8, 4, 2, 1, 0.5], None),
    ],
)
def test_layers_that_vanish_or_explode(diagnose, run, norms, expected):
    lines = [f"0,layers.{n}.w,{now},{norm}" for now in range(4) for n, norm in enumerate(norms)]
    found = diagnose(write_monitor(run, *lines))
    assert [(row[0], row[1], row[4]) for row in found] == ([expected] if expected else [])


@pytest.mark.parametrize(("gap", "expected"), [(100, []), (1000, ["info"]), (9000, ["warning"])])
def test_host_that_starves_its_device(diagnose, run, gap, expected):
    kernels = [gpu("gemm", n * (1000 + gap), 1000) for n in range(4)]
    write_kineto(run / "trace.json", [step(0, 0, 50_000), *kernels], 3)
    found = [row for row in diagnose(run) if row[1] != "missing_rank"]
    assert found == [(severity, "host_bound", 3, None, "host") for severity in expected]


def test_slow_link_is_told_from_a_late_rank(diagnose, db, run):
    for rank in range(4):
        transfer = 900_000 if rank == 2 else 100_000
        events = [*group("world"), npu("MatMul", 0, 1_000_000)]
        events.append(collective("hcom_allReduce__1_0_1", 1_000_000, 900_000))
        events.append(task("Memcpy", 1_000_000, transfer, 2_000_000, (rank, (rank + 1) % 4)))
        write_ascend(run, events, rank)
    assert diagnose(run) == [("warning", "slow_rank", 2, -1, "link")]
    ((delay, evidence),) = rows(db, "SELECT delay_ns, evidence FROM trend_slow_ranks()")
    assert delay == 800_000
    assert "HCCS link from 2 to 3 carried 2.22 GB/s, where 20 is typical" in evidence


def test_ranks_that_pass_a_delay_on_to_another_group_are_not_slow(diagnose, db, run):
    """Rank 1 holds up ranks 0-3, each of which then holds up one of ranks 4-7."""
    for rank in range(8):
        computed = 3_000_000 if rank == 1 else 1_000_000
        met = 3_100_000 if rank < 4 else 1_100_000
        events = [step(0, 0, 4_000_000), gpu("gemm", 0, computed)]
        groups = {f"tp{rank // 4}": (computed, met), f"dp{rank % 4}": (met, 3_200_000)}
        for name, (start, end) in groups.items():
            events.append(gpu("ncclKernel_AllReduce", start, end - start))
            events[-1]["args"]["Process Group Name"] = name
        write_kineto(run / f"{rank}.json", events, rank)
    assert diagnose(run) == [("warning", "slow_rank", 1, 0, "compute")]
    assert rows(db, "SELECT rank, delay_ns FROM trend_slow_ranks()") == [(1, 2_000_000)]


def test_work_without_a_step_is_no_idle_time(diagnose, run):
    events = [step(0, 10_000, 5000), launch(10_000, 1), gpu("gemm", 10_100, 4000, 1)]
    events += [launch(0, 2), gpu("gemm", 100, 100, 2), launch(90_000, 3), gpu("gemm", 90_100, 9, 3)]
    assert diagnose(write_kineto(run / "trace.json", events, 0)) == []


@pytest.mark.parametrize(("steps", "severity"), [(2, "info"), (3, "warning")])
def test_one_of_two_ranks_is_odd_if_it_stays_so(diagnose, run, steps, severity):
    for rank, norm in enumerate([1, 20]):
        write_monitor(run, *(f"0,w,{n},{norm}" for n in range(steps)), rank=rank)
    assert diagnose(run) == [(severity, "rank_outlier", 1, 0, "w")]


def test_slight_drift_does_not_hide_a_rank_that_is_far_off(diagnose, run):
    for rank in range(4):
        norms = [50] * 10 + [125] * 10 if rank == 2 else [1] * 20
        write_monitor(run, *(f"0,w,{n},{norm}" for n, norm in enumerate(norms)), rank=rank)
    assert diagnose(run)[0] == ("warning", "rank_outlier", 2, 0, "w")


def test_delay_is_what_the_other_rank_waited():
    query = "SELECT rank, score, delay_ns, cause, step FROM trend_slow_ranks()"
    assert rows(loaded(SAMPLES / "profile"), query) == [
        (1, pytest.approx(600 / (3 * 720 + 1320)), 600_000, "compute", 3)
    ]


def test_names_stay_text_in_queries_and_on_the_terminal(diagnose, db_path, run):
    name = "x'); DROP TABLE findings; --\x1b[2J%s"
    write_monitor(run, f"0,{name},0,nan,nan", header="vpp_stage,name,step,max,min")
    assert diagnose(run) == [("error", "nonfinite", 0, 0, name)]
    assert name.replace("\x1b", "?") in trenddb("diagnose", db_path).stdout


def test_command_prints_saves_and_otherwise_only_reads(db, db_path):
    load(db, SAMPLES)
    expected = rows(db, "SELECT * FROM trend_diagnose()")
    with untouched(db_path):
        printed = json.loads(trenddb("diagnose", db_path, "--json").stdout)
        headings = re.findall(r"^(\w+): (\w+)", trenddb("diagnose", db_path).stdout, re.M)
    assert printed == [dict(zip(COLUMNS, row, strict=True)) for row in expected]
    assert headings == [row[:2] for row in expected]
    for _ in range(2):
        trenddb("diagnose", db_path, "--save")
        assert rows(db, f"SELECT {', '.join(COLUMNS)} FROM findings ORDER BY place") == expected


def test_command_without_findings_or_database(db, db_path, run):
    load(db, write_dump(run))
    assert trenddb("diagnose", db_path).stdout.startswith("Nothing was found.\n")
    assert "No such file" in trenddb("diagnose", run / "absent.db", status=1).stderr


def test_cause_takes_in_its_effect(db, run):
    norms = [100] * 40 + [5000] * 39 + [40000]
    lines = [f"0,fc.output,{n},{norm},{norm},torch.float16" for n, norm in enumerate(norms)]
    write_monitor(run, *lines, header="vpp_stage,name,step,norm,max,dtype", file="actv_0-99.csv")
    load(db, run)
    ((kind, step, message),) = rows(db, "SELECT kind, step, message FROM trend_diagnose()")
    assert (kind, step) == ("drift", 40)
    assert re.search("rose from 100 to 5000.* At step 79: .* reached 40000", message)
