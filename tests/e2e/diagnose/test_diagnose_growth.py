"""Ten times the data takes at most twelve times the work, counted in SQLite's instructions."""

import math
import random

import profile_builders as p
import pytest
from builders import forward, write_dump, write_monitor
from comparing import attached
from logged_runs import healthy, write_log
from support import column, instructions, loaded, rows, value

SMALL = {"ranks": 4, "steps": 32, "tensors": 2}
HEADER = "vpp_stage,name,step,norm,max,min,dtype"
METRICS = ("grad_unreduced", "grad_reduced", "param_origin", "exp_avg_sq")


# A fault gives the factor on a value, or None if that is missing. Ranks and steps run from 0 to 1.
def fall_and_spike(metric, rank, step):
    spikes = rank == 0 and 0.5 <= step < 0.53
    return (30**-step if "grad" in metric else 1) * (80 if spikes else 1)


def blow_up(metric, rank, step):
    return math.exp(24 * max(step - 0.5, 0))


def odd_ranks(metric, rank, step):
    return 6 if metric == "grad_unreduced" and rank < 0.25 else 1


def nan(metric, rank, step):
    return math.nan if step > 0.5 else 1


def halt(metric, rank, step):
    lacks_step = rank >= 0.5 and step > 0.5
    return None if lacks_step or (metric == "grad_reduced" and rank >= 0.25 and step > 0.25) else 1


def monitored(root, fault, ranks, steps, tensors):
    noise = random.Random(0)
    for rank in range(ranks):
        for metric in METRICS:
            lines = []
            for step in range(steps):
                factor = fault(metric, rank / ranks, step / steps)
                for i in range(0 if factor is None else tensors):
                    norm = factor * noise.uniform(1, 1.1)
                    lines.append(f"0,layers.{i}.weight,{step},{norm},{norm},0,torch.float16")
            write_monitor(root, *lines, header=HEADER, file=f"{metric}_0-{steps}.csv", rank=rank)
    return loaded(root)


def work(db, query):
    return instructions(db, lambda: rows(db, query))


def assert_linear(small, large, *queries):
    for query in queries:
        assert work(large, query) <= 12 * work(small, query), query


@pytest.mark.parametrize(
    ("fault", "larger", "kind"),
    [
        (fall_and_spike, "ranks", "spike"),
        (fall_and_spike, "tensors", "spike"),
        (blow_up, "ranks", "drift"),
        (odd_ranks, "ranks", "rank_outlier"),
        (odd_ranks, "steps", "rank_outlier"),
        (nan, "steps", "nonfinite"),
        (halt, "ranks", "missing_step"),
        (halt, "steps", "missing_step"),
    ],
)
def test_a_sick_monitor_run(tmp_path, fault, larger, kind):
    small = monitored(tmp_path / "small", fault, **SMALL)
    large = monitored(tmp_path / "large", fault, **SMALL | {larger: 10 * SMALL[larger]})
    assert kind in column(small, "SELECT kind FROM trend_raw_findings()")
    assert_linear(
        small,
        large,
        "SELECT * FROM trend_diagnose()",
        "SELECT * FROM trend_checks()",
        "SELECT trend_info()",
    )


def test_a_diagnosis_reads_the_rows_twice(tmp_path):
    db = monitored(tmp_path, lambda *_: 1, ranks=4, steps=20, tensors=60)
    one_search = work(db, "SELECT * FROM trend_drift()")
    assert work(db, "SELECT * FROM trend_screening()") < 2.2 * one_search


def test_a_run_whose_loss_keeps_spiking(tmp_path):
    def logged(steps):
        log = healthy(steps)
        for row in log[100::40]:
            row["loss"] *= 3
        return loaded(write_log(tmp_path / str(steps), log))

    small, large = logged(400), logged(4000)
    assert "loss_spike" in column(large, "SELECT kind FROM trend_diagnose()")
    assert_linear(small, large, "SELECT * FROM trend_diagnose()")


def test_the_search_of_a_log_reads_its_values_once(tmp_path):
    db = loaded(write_log(tmp_path, healthy(1000)))
    assert work(db, "SELECT * FROM trend_curve_events()") < work(db, "SELECT * FROM curves")


def test_the_profiles_of_many_ranks(tmp_path):
    def profiled(ranks):
        memory = {"Bytes": 8, "Addr": 1, "Total Allocated": 8, "Device Id": 0}
        events = [*p.training(1), p.event("i", "[memory]", 10_700, args=memory)]
        for rank in range(ranks):
            p.write_kineto(tmp_path / str(ranks) / f"{rank}.pt.trace.json", events, rank=rank)
        return loaded(tmp_path / str(ranks))

    small, large = profiled(16), profiled(160)
    assert value(large, "SELECT sum(bytes) FROM trend_memory_peak()") == 8 * 160
    analyses = ("memory_peak", "diagnose", "idle_causes", "flops")
    assert_linear(small, large, *(f"SELECT * FROM trend_{name}()" for name in analyses))


def test_two_logs_with_many_names(tmp_path):
    def logged(names):
        log = [row | {f"loss_{i}": row["loss"] for i in range(names)} for row in healthy(8)]
        run = write_log(tmp_path / f"run{names}", log)
        return attached(tmp_path / str(names), run, run)

    assert_linear(logged(40), logged(400), "SELECT * FROM trend_run_divergence('main', 'golden')")


def test_calls_are_followed_across_wide_gaps_in_their_numbers(tmp_path):
    """The stages of a verl run are numbered a hundred million apart."""
    for step in range(8):
        calls = {
            f"Torch.add.{i}.forward": forward(100.0 if (step, i) == (6, 1) else 1.0)
            for i in range(3)
        }
        write_dump(tmp_path, calls, step=step)
    db = loaded(tmp_path)
    for table in ("dump_entries", "trend_data"):
        db.execute(f"UPDATE {table} SET seq = seq * 1000000000000000")
    assert (
        value(db, "SELECT step || ' ' || name FROM trend_spikes()")
        == "6 Torch.add.1.forward.output.0"
    )
