"""Spikes, drifts and odd ranks are weighed against the whole model."""

import math
import random
import statistics

import pytest
from builders import tensor, write_dump
from noisy_run import NAMES, NoisyRun
from support import loaded, rows

ONE = ["b.k.weight"]
OWN = "grad_unreduced"


def test_model_norm_is_the_root_of_the_sum_of_squares(run):
    job = NoisyRun(OWN, steps=3)
    norms = [math.hypot(*step) for step in zip(*job.norms[OWN][0].values(), strict=True)]
    query = "SELECT norm, usual, previous FROM trend_model_norms() WHERE step = 2"
    assert rows(loaded(job.write(run)), query) == [
        pytest.approx((norms[2], (norms[0] + norms[1]) / 2, norms[1]), rel=1e-5)
    ]


@pytest.mark.parametrize(
    ("names", "size", "factor", "is_alarm"),
    [(ONE, 1, 4, True), (NAMES, 1, 2.9, False), (NAMES, 1, 7, True), (ONE, 1e-3, 30, False)],
    ids=["alone", "hard batch", "whole model", "negligible share"],
)
def test_spike_counts_if_it_is_alone_or_large(run, names, size, factor, is_alarm):
    job = NoisyRun(OWN).change(OWN, size, names).change(OWN, factor, names, steps=[25])
    assert job.alarms(run, "kind, step") == [("spike", 25)] * is_alarm


def test_series_that_often_jumps_has_no_spike(run):
    assert NoisyRun(OWN).change(OWN, 4, ONE, steps=[9, 20, 31]).alarms(run) == []


def with_uneven_batches(job):
    """Batches scale all gradients together, by up to 3 times; that of step 25 is an easy one."""
    rng = random.Random(1)
    sizes = [1 if step == 25 else rng.uniform(1, 3) for step in range(40)]
    return job.change(OWN, lambda step, norm: norm * sizes[step])


@pytest.mark.parametrize("name", [NAMES[1], NAMES[4], NAMES[-1]])
def test_gradient_within_its_own_noise_may_leave_its_neighbours(run, name):
    job = with_uneven_batches(NoisyRun(OWN, ranks=2))
    job.change(OWN, 5, [name], ranks=[0], steps=[25])
    assert job.alarms(run) == [("spike", 0, 25, name)]


@pytest.mark.parametrize("names", [NAMES[3:5], NAMES[:1]], ids=["together", "embedding"])
def test_gradients_whose_jump_is_not_lone(run, names):
    job = with_uneven_batches(NoisyRun(OWN)).change(OWN, 5, names, steps=[25])
    assert job.alarms(run) == []


def test_lone_baseline_is_the_neighbour_times_their_usual_ratio(run):
    job = NoisyRun(OWN, names=NAMES[:2]).change(OWN, 5, NAMES[1:2], steps=[20])
    other, own = job.norms[OWN][0].values()
    ratio = statistics.geometric_mean(own[i] / other[i] for i in range(4, 37) if i != 20)
    query = """SELECT step, baseline FROM trend_spikes('{"rule": "lone"}')"""
    assert rows(loaded(job.write(run)), query) == [(20, pytest.approx(other[20] * ratio, rel=1e-5))]


def test_loss_scale_is_no_spike_or_drift_and_hides_no_spike(run):
    job = NoisyRun(OWN, steps=60).change(OWN, lambda step, norm: norm * 1024 * 2 ** (step // 8))
    assert job.alarms(run) == []
    assert job.change(OWN, 20, steps=[45]).alarms(run, "kind, step") == [("spike", 45)]


def test_small_gradient_may_grow_a_hundredfold_but_the_model_may_not(run):
    job = NoisyRun(OWN, steps=70)
    job.change(OWN, lambda step, norm: norm * 100 ** min(step / 25 - 1, 0), ONE)
    assert job.alarms(run) == []
    job.change(OWN, lambda step, norm: norm * 1.2 ** max(step - 45, 0))
    assert job.alarms(run, "kind") == [("drift",)]


def test_gradient_may_climb_as_the_model_leaves_its_first_plateau(run):
    job = NoisyRun(OWN).change(OWN, lambda step, norm: norm * 1.5 ** min(max(step - 14, -8), 0))
    assert job.alarms(run) == []


def test_small_weight_may_grow_while_the_model_does_not(run):
    job = NoisyRun("param_origin", steps=100).change("param_origin", 0.1, ONE)
    job.change("param_origin", lambda step, norm: norm * (1 + 3 * min(step / 90, 1) ** 1.5), ONE)
    assert job.alarms(run) == []


@pytest.mark.parametrize(
    ("pace", "alarms"),
    [
        (lambda step: 0.002 if step < 70 else 0.05, [("drift", 71)]),
        (lambda step: 0.08 * (step / 120) ** 3, []),
        (lambda step: 0.05 if step % 70 < 15 else 0.002, []),
        (lambda step: 0.0001 if step < 70 else 0.005, []),
    ],
    ids=["raised learning rate", "long warm-up", "schedule that restarts", "slight growth"],
)
def test_weights_that_grow_faster_than_ever(run, pace, alarms):
    job = NoisyRun("param_origin", steps=120)
    job.change("param_origin", lambda step, _: 5 + sum(map(pace, range(step))))
    assert job.alarms(run, "kind, step") == alarms


def test_weights_that_swell_come_before_the_gradients_that_fall(run):
    job = NoisyRun("param_origin", OWN, steps=80)
    job.change("param_origin", lambda step, norm: norm * 1.06 ** max(step - 40, 0))
    job.change(OWN, 0.01, steps=range(55, 80))
    ((kind, message),) = job.alarms(run, "kind, message")
    assert kind == "drift"
    assert message.startswith("param_origin") and 0 < message.find("rose") < message.find("fell")


@pytest.mark.parametrize(
    ("ranks", "steps", "first", "factor"), [(2, 40, 0, 3), (4, 40, 22, 0.3), (4, 3, 0, 4)]
)
def test_rank_whose_gradients_are_all_off(run, ranks, steps, first, factor):
    job = NoisyRun(OWN, ranks=ranks, steps=steps)
    job.change(OWN, factor, ranks=[1], steps=range(first, steps))
    assert job.alarms(run, "kind, rank, step") == [("odd_rank", 1, first)]


def test_stages_of_a_pipeline_that_look_alike_are_not_odd(run):
    job = NoisyRun(OWN, "grad_reduced", ranks=4, steps=16)
    assert job.change(OWN, 2.6, ranks=[0]).change("grad_reduced", 2.6, ranks=[0]).alarms(run) == []


def test_local_expert_may_stay_cold(run):
    job = NoisyRun(OWN, "grad_reduced", ranks=4, steps=16)
    job.change(OWN, 0.05, ONE, [2]).change("grad_reduced", 0.05, ONE, [2])
    assert job.alarms(run) == []


def test_dumped_call_is_followed_though_its_number_shifts(run):
    """An expert is idle in most steps. Only the last step has a fault, in the call after it."""
    for step in range(6):
        calls = [("experts", 0.5)] * (step in (3, 5)) + [("norm", 1), ("head", 60)]
        data, construct = {}, {}
        for number, (module, norm) in enumerate(calls):
            norm *= 30 if (step, module) == (5, "norm") else 1
            key = f"Torch.mul.{number}.forward"
            data[key] = {"input_args": [], "output": [tensor(norm)]}
            construct[key] = f"Module.{module}.Layer.forward.0"
        write_dump(run, data, step, construct=construct)
    assert rows(loaded(run), "SELECT step, name, value, baseline FROM trend_spikes()") == [
        (5, "Torch.mul.1.forward.output.0", 30, 1)
    ]
