"""Episodes of NaN and infinity, and which of them are a loss scaler at work."""

from math import inf, nan

import pytest
from builders import tensor, write_dump
from noisy_run import NoisyRun
from support import loaded, rows

FINITE, SCALED = tensor(), tensor(3e4)
NAN = tensor(nan, Max=nan, Min=nan, Mean=nan)
MINUS = tensor(inf, Min=-inf, Mean=-inf)
EPISODES = "SELECT step, last_step, is_only_gradients, is_over FROM trend_nonfinite_episodes()"
FINDINGS = "SELECT severity, kind, step FROM trend_diagnose()"


def dumped(run, *steps):
    """Each step is the result of a forward call, and that of its backward call."""
    for step, (forward, backward) in enumerate(steps):
        data = {
            "Torch.exp.0.forward": {"input_args": [FINITE], "output": [forward]},
            "Torch.exp.0.backward": {"input": [SCALED], "output": [backward]},
        }
        write_dump(run, data, step)
    return loaded(run)


CLEAN, OVERFLOW, BROKEN = (FINITE, SCALED), (FINITE, MINUS), (NAN, NAN)


def test_overflows_of_gradients_are_one_info(run):
    db = dumped(run, OVERFLOW, OVERFLOW, CLEAN, OVERFLOW, CLEAN, OVERFLOW)
    assert rows(db, EPISODES) == [(0, 1, 1, 1), (3, 3, 1, 1), (5, 5, 1, 0)]
    assert rows(db, FINDINGS) == [("info", "loss_scaler", 0)]


@pytest.mark.parametrize(("scale", "severity"), [(65536.0, "info"), (1.0, "error")])
def test_overflow_in_the_only_step_is_harmless_if_the_loss_was_scaled(run, scale, severity):
    loss = tensor(scale, Max=scale, shape=[])
    write_dump(run, {"Torch.exp.0.backward": {"input": [loss], "output": [MINUS]}})
    assert rows(loaded(run), "SELECT severity FROM trend_diagnose()") == [(severity,)]


@pytest.mark.parametrize("between", [[], [CLEAN]])
def test_overflow_hides_no_later_nan(run, between):
    db = dumped(run, OVERFLOW, *between, BROKEN)
    assert rows(db, FINDINGS) == [
        ("error", "nonfinite", 1 + len(between)),
        ("info", "loss_scaler", 0),
    ]


def test_nan_that_a_backward_call_makes_in_float32_is_no_overflow(run):
    db = dumped(run, CLEAN, (FINITE, NAN), CLEAN)
    ((severity, message),) = rows(db, "SELECT severity, message FROM trend_diagnose()")
    assert severity == "error"
    assert message.startswith("In the backward pass, Torch.exp.0.backward made a NaN")


@pytest.mark.parametrize(("moments", "expected"), [(1, []), (nan, [("nonfinite", 5)])])
def test_overflow_is_harmless_unless_it_reached_the_optimizer(run, moments, expected):
    job = NoisyRun("grad_unreduced", "exp_avg_sq", steps=10).change(
        "grad_unreduced", inf, steps=[5]
    )
    job.change("exp_avg_sq", moments, steps=range(6, 10))
    assert job.alarms(run, "kind, step") == expected


def test_negative_infinity_in_a_gradient_is_no_mask(run):
    write_dump(run, {"Functional.conv2d.0.backward": {"input": [MINUS], "output": [NAN]}})
    assert rows(loaded(run), "SELECT cause FROM trend_first_nonfinite()") == [
        ("was given an infinity by something that was not recorded",)
    ]
