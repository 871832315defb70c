"""What a diagnosis reads from the logged curves. The faults are planted in constructed logs."""

import json
import math
import random

import pytest
from builders import write_monitor
from logged_runs import healthy, scale, write_log, write_megatron
from support import REFERENCE, loaded, needs_reference, rows, value


def findings(folder):
    return rows(loaded(folder), "SELECT severity, kind, step, message FROM trend_diagnose()")


def alarms(folder):
    return [found[:3] for found in findings(folder) if found[0] != "info"]


def spiked(log, step):
    scale(log, "grad_norm", step, step + 2, 40)
    return scale(log, "loss", step, step + 9, lambda since: 1.2 - since / 100)


@pytest.mark.parametrize("noise", [0.003, 0.03, 0.3])
def test_healthy_runs_raise_no_alarm(tmp_path, noise):
    for seed in range(5):
        assert alarms(write_log(tmp_path / str(seed), healthy(seed=seed, noise=noise))) == []


def test_a_spike_is_told_with_its_recovery_and_its_evidence(run):
    db = loaded(write_log(run, spiked(healthy(), 200)))
    ((severity, kind, step, message, query),) = rows(
        db, "SELECT severity, kind, step, message, query FROM trend_diagnose()"
    )
    assert (severity, kind, step) == ("warning", "loss_spike", 200)
    assert "It had recovered by step 210." in message
    assert (200, "loss") in [row[1:3] for row in rows(db, query)]


def test_a_spike_that_the_log_ends_in_has_not_recovered(run):
    ((_, _, step, message),) = findings(write_log(run, spiked(healthy(), 397)))
    assert step == 397 and "has not recovered" in message


def test_a_hard_batch_leaves_the_gradient_alone_and_is_no_alarm(run):
    (found,) = findings(write_log(run, scale(healthy(), "loss", 200, 200, 1.4)))
    assert found[:3] == ("info", "loss_spike", 200)


def test_the_swings_of_the_first_steps_are_normal(run):
    assert findings(write_log(run, scale(healthy(), "loss", 2, 3, 1.9))) == []


def test_a_loss_near_zero_may_wander(run):
    log = scale(healthy(), "loss", 100, 400, lambda since: max(0.9**since, 1e-4))
    assert alarms(write_log(run, scale(log, "loss", 350, 400, 5))) == []


@pytest.mark.parametrize(("rate", "severity"), [(1.004, "warning"), (1.05, "error")])
def test_a_divergence_is_dated_to_its_beginning(run, rate, severity):
    log = scale(healthy(), "loss", 250, 400, lambda since: rate**since)
    ((found_severity, kind, step),) = alarms(write_log(run, log))
    assert (found_severity, kind) == (severity, "loss_divergence")
    assert 250 <= step <= 250 + math.log(1.07, rate) + 1


def test_a_slow_climb_that_comes_down_again(run):
    log = scale(healthy(1200), "loss", 300, 900, lambda since: 2 - math.cos(since * math.pi / 300))
    ((severity, kind, step, message),) = findings(write_log(run, log))
    assert (severity, kind) == ("warning", "loss_spike") and "It had recovered" in message
    assert 300 <= step <= 350


def test_a_curve_of_few_points_diverges_too(run):
    losses = [2.8, 2.7, 2.6, 3.5, 6, 12, 25, 45]
    log = [{"step": 100 * n, "loss": loss} for n, loss in enumerate(losses)]
    assert alarms(write_log(run, log)) == [("error", "loss_divergence", 300)]


def test_one_negative_value_does_not_switch_the_checks_off(run):
    log = scale(scale(healthy(), "loss", 5, 5, -1e-3), "loss", 300, 400, 20)
    assert alarms(write_log(run, log)) == [("error", "loss_divergence", 300)]


def test_wrong_samples_of_a_converged_classifier_are_normal(run):
    log = scale(healthy(), "loss", 50, 400, lambda since: max(0.8**since, 1e-3))
    for step in range(103, 400, 7):
        scale(scale(log, "loss", step, step, 200), "grad_norm", step, step, 50)
    assert findings(write_log(run, log)) == []


def test_a_long_stall_on_a_round_step_is_no_checkpoint(run):
    log = healthy()
    for step, factor in ((100, 20), (200, 2000), (300, 20)):
        scale(log, "step_time", step, step, factor)
    assert alarms(write_log(run, log)) == [("warning", "stall", 200)]


def test_a_divergence_that_ends_in_nan_is_one_finding(run):
    log = scale(healthy(), "loss", 250, 400, lambda since: 2.0**since if since < 20 else math.nan)
    assert alarms(write_log(run, log)) == [("error", "loss_divergence", 251)]


def test_a_nan_that_megatron_drops(run):
    log = scale(healthy(), "loss", 300, 400, math.nan)
    (found,) = findings(write_megatron(run, scale(log, "grad_norm", 300, 400, math.nan)))
    assert found[:3] == ("error", "loss_nan", 300) and "prints no loss" in found[3]


@pytest.mark.parametrize("has_gradient", [True, False])
def test_a_nan_that_hugging_face_prints_as_zero(run, has_gradient):
    log = scale(scale(healthy(), "loss", 300, 400, 0), "grad_norm", 300, 400, math.nan)
    log = log if has_gradient else [{"step": row["step"], "loss": row["loss"]} for row in log]
    (found,) = findings(write_log(run, log))
    assert found[:3] == ("error", "loss_nan", 300) and "logged as 0" in found[3]


def test_a_skipped_gradient_does_not_hide_a_later_nan(run):
    log = scale(healthy(), "grad_norm", 50, 50, math.inf)
    found = findings(write_log(run, scale(log, "loss", 300, 400, math.nan)))
    assert [row[:3] for row in found] == [("error", "loss_nan", 300), ("info", "loss_nan", 50)]


def with_scaler(log, overflows):
    """Halves the scale in those steps, which are skipped."""
    level = 2.0**32
    for row in log:
        if row["step"] in overflows:
            level = max(level / 2, 1)
            row |= {"loss": math.nan, "grad_norm": None, "skipped": 1}
        row["scale"] = level
    return log


def test_a_scale_that_settles_is_normal_and_one_that_collapses_is_not(tmp_path):
    settling = [*range(1, 17), 120]
    assert findings(write_megatron(tmp_path / "a", with_scaler(healthy(), settling))) == []
    collapsing = with_scaler(healthy(), [*range(1, 17), *range(300, 320)])
    assert alarms(write_megatron(tmp_path / "b", collapsing)) == [
        ("warning", "loss_scale_collapse", 300)
    ]


@pytest.mark.parametrize("factor", [1, 1.15, 0.85, 3])
def test_a_restart_is_a_finding_only_if_the_loss_jumps(run, factor):
    second = scale(healthy(seed=1), "loss", 251, 400, factor)[250:]
    scale(second, "step_time", 251, 251, 30)
    found = findings(write_megatron(run, healthy()[:270], second))
    assert [row[:3] for row in found] == [("warning", "restart_jump", 251)] * (factor != 1)


@pytest.mark.parametrize(("factor", "severity"), [(8, "info"), (400, "warning")])
def test_a_stall_is_serious_by_the_time_that_it_costs(run, factor, severity):
    (found,) = findings(write_log(run, scale(healthy(), "step_time", 217, 217, factor)))
    assert found[:3] == (severity, "stall", 217)


def test_checkpoints_and_validations_are_no_stalls(run):
    log = healthy()
    log[76]["val_loss"] = 3.0
    for step in (78, 201, 113, 226, 339):
        scale(log, "step_time", step, step, 200)
    assert findings(write_log(run, log)) == []


def test_a_lasting_slowdown_but_not_a_larger_batch(tmp_path):
    log = scale(healthy(), "step_time", 233, 400, 1.4)
    assert alarms(write_megatron(tmp_path / "a", log)) == [("warning", "slowdown", 233)]
    for row in log[232:]:
        row["batch"] = 12
    assert findings(write_megatron(tmp_path / "b", log)) == []


def test_one_finding_goes_from_the_loss_to_the_tensor(run):
    generator = random.Random(0)
    for rank in range(4):
        for step in range(190, 210):
            lines = []
            for layer in range(5):
                norm = generator.lognormvariate(0, 0.1)
                norm *= 300 if (rank, step, layer) == (2, 199, 3) else 1
                lines.append(f"0,layers.{layer}.weight,{step},{norm:.6f}")
            write_monitor(run, *lines, rank=rank, file=f"grad_unreduced_{step}-{step}.csv")
    db = loaded(write_log(run, spiked(healthy(), 200)))
    ((rank, step, message),) = rows(db, "SELECT rank, step, message FROM trend_diagnose()")
    assert (rank, step) == (2, 199)
    assert message.startswith("The loss spiked at step 200")
    assert "It began in step 199 on rank 2" in message and "layers.3.weight" in message


def real_incidents():
    expected = REFERENCE / "curves/expected.json"
    cases = json.loads(expected.read_text()) if expected.exists() else {}
    return {name: case["incidents"] for name, case in cases.items() if name != "tb-cut"}


@needs_reference
@pytest.mark.parametrize(("name", "incidents"), real_incidents().items())
def test_every_alarm_on_a_reference_log_lies_in_one_of_its_incidents(name, incidents):
    spans = [range(each["steps"][0], each["steps"][1] + 1) for each in incidents]
    db = loaded(REFERENCE / "curves" / name)
    assert value(db, "SELECT count(*) FROM trends") > 0
    for (step,) in rows(db, "SELECT step FROM trend_diagnose() WHERE severity <> 'info'"):
        assert any(step in span for span in spans), step
