"""What must hold exactly: replicas, gradients that keep coming, weights that move, Adam's state."""

import pytest
from noisy_run import NAMES, NoisyRun

ONE = ["b.k.weight"]


@pytest.mark.parametrize(("ranks", "odd"), [(4, 2), (2, 0), (2, 1)])
def test_replica_whose_weight_parts_is_named(run, ranks, odd):
    job = NoisyRun("param_origin", ranks=ranks, steps=12)
    job.change("param_origin", 1.001, ONE, [odd], range(7, 12))
    assert job.alarms(run, "severity, kind, rank, step, subject") == [
        ("error", "replicas_differ", odd, 7, *ONE)
    ]


def test_gradient_that_missed_the_reduction_leads_what_clipping_spread(run):
    job = NoisyRun("grad_reduced", "param_origin", ranks=3, steps=12)
    job.change("grad_reduced", 0.999, NAMES, [1], range(5, 12))
    job.change("grad_reduced", 1.5, ONE, [1], range(5, 12))
    job.change("param_origin", 1.01, NAMES, [1], range(6, 12))
    assert job.alarms(run, "kind, rank, step, subject, message GLOB 'grad_reduced*'") == [
        ("replicas_differ", 1, 5, *ONE, 1)
    ]


def test_replicas_are_found_within_the_groups_of_tensor_parallelism(run):
    job = NoisyRun("param_origin", ranks=6, steps=12).change("param_origin", 1.1, ranks=[1, 3, 5])
    assert job.violations(run) == []
    job.change("param_origin", 1.001, ONE, [3], range(9, 12))
    assert job.violations(run) == [("replicas_differ", 3, 9, *ONE)]
    assert job.violations(run, ranks="0-2") == job.violations(run, steps="0-8") == []


def test_shards_that_begin_alike_and_experts_that_idle_together_are_no_replicas(run):
    job = NoisyRun("param_origin", "grad_reduced", ranks=2, steps=12)
    job.change("param_origin", lambda step, norm: 5, steps=range(4))
    job.change("param_origin", 1.01, ranks=[1], steps=range(5, 12))
    job.change("grad_reduced", 1.3, ranks=[1])
    job.change("grad_reduced", 0, steps=[0, 1, 2, 6, 7])
    assert job.violations(run) == []


@pytest.mark.parametrize(
    "idle", [lambda step, norm: 0, lambda step, norm: 0.9, lambda step, norm: None]
)
def test_gradient_that_turns_zero_repeats_or_goes_missing(run, idle):
    job = NoisyRun("grad_unreduced", "param_origin", steps=20)
    job.change("grad_unreduced", lambda step, norm: 0.9, ONE, steps=[11])
    job.change("grad_unreduced", idle, ONE, steps=range(12, 20))
    assert job.alarms(run) == [("gradient_stopped", 0, 12, *ONE)]


def test_gradient_that_begins_late_or_comes_now_and_then_has_not_stopped(run):
    job = NoisyRun("grad_unreduced")
    job.change("grad_unreduced", 0, ONE, steps=range(10))
    job.change("grad_unreduced", 0, NAMES[:1], steps=[8, *range(15, 40)])
    assert job.violations(run) == []


@pytest.mark.parametrize(("name", "step"), [("experts.3.weight", 34), ("h.0.ffn.3.weight", 9)])
def test_expert_that_is_dropped_is_no_alarm(run, name, step):
    job = NoisyRun("grad_unreduced", names=[*NAMES, name])
    job.change("grad_unreduced", 0, [name], steps=range(step, 40))
    assert (len(job.violations(run)), job.alarms(run)) == (1, [])


@pytest.mark.parametrize("first", [0, 20])
def test_weight_that_ignores_its_gradients(run, first):
    job = NoisyRun("grad_reduced", "param_origin")
    job.change("param_origin", lambda step, norm: 5 + 0.01 * first, ONE, steps=range(first, 40))
    assert job.alarms(run) == [("weight_stuck", 0, first, *ONE)]


@pytest.mark.parametrize(
    ("gradient", "dtype", "names"),
    [
        (lambda step, norm: None, "torch.float32", ONE),
        (1e-3, "torch.float32", ONE),
        (1, "torch.bfloat16", ONE),
        (1, "torch.float32", NAMES),
    ],
    ids=["frozen by design", "tiny gradient", "rounded away", "start of a warm-up"],
)
def test_weight_that_has_a_reason_to_stay(run, gradient, dtype, names):
    job = NoisyRun("grad_reduced", "param_origin", dtype=dtype)
    job.change("param_origin", lambda step, norm: 5, names).change("grad_reduced", gradient, names)
    assert job.alarms(run) == []


def test_second_moment_may_decay_but_not_collapse(run):
    job = NoisyRun("exp_avg_sq", steps=20).change("exp_avg_sq", lambda step, norm: 0.9**step)
    assert job.violations(run) == []
    job.change("exp_avg_sq", 0.05, steps=range(13, 20))
    assert job.alarms(run, "kind, step, message GLOB '*and 7 more.'") == [
        ("optimizer_reset", 13, 1)
    ]
