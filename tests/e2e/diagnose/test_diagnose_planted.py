"""In 95% of the seeded runs of each kind, the diagnosis names the planted fault and little else.

PLANTED_RUNS is their number.
"""

import os
import random
import shutil

import pytest
from simulation import (
    HEALTHY,
    RANKS,
    Fault,
    MonitoredRun,
    write_dumped_run,
    write_profiled_run,
)
from support import loaded, rows

RUNS = int(os.environ.get("PLANTED_RUNS", "20"))


def check_seeds(run, trial):
    """`trial` writes a run and returns what is wrong with the answers to it, if anything."""
    failures = {}
    for seed in range(RUNS):
        if problem := trial(random.Random(seed)):
            failures[seed] = problem
        shutil.rmtree(run)
    print(f"{RUNS - len(failures)} of {RUNS}", failures)
    assert len(failures) <= RUNS // 20


def alarms(db):
    query = "SELECT kind, rank, step, subject FROM trend_diagnose() WHERE severity <> 'info'"
    return rows(db, query)


def unless_equal(actual, expected):
    return None if actual == expected else (actual, expected)


@pytest.mark.parametrize("how", ["spike", "nan"])
@pytest.mark.parametrize(
    ("metric", "side"), [("grad_unreduced", "weight"), ("actv", "output"), ("actv_grad", "input")]
)
def test_monitored_fault_is_the_top_row_and_the_only_alarm(run, metric, side, how):
    kind, query = {
        "spike": ("spike", "SELECT rank, step, target FROM trend_spikes() LIMIT 1"),
        "nan": ("nonfinite", "SELECT rank, step, op FROM trend_first_nonfinite() LIMIT 1"),
    }[how]

    def trial(rng):
        fault = Fault.draw(f"{metric} {how}", rng)
        db = loaded(MonitoredRun(rng, fault).write(run))
        place = (fault.rank, fault.step, f"layers.{fault.layer}.mlp.{side}")
        return unless_equal((rows(db, query), alarms(db)), ([place], [(kind, *place)]))

    check_seeds(run, trial)


def test_drift_is_found_near_its_onset(run):
    def trial(rng):
        fault = Fault.draw("grad_unreduced drift", rng, steps=range(6, 14), sizes=(30, 1000))
        db = loaded(MonitoredRun(rng, fault).write(run))
        name = f"layers.{fault.layer}.mlp.weight"
        found = rows(db, "SELECT rank, abs(step - ?) <= 4, target FROM trend_drift()", fault.step)
        kinds = [(kind, rank, subject) for kind, rank, _, subject in alarms(db)]
        return unless_equal(
            (found[:1], kinds), ([(fault.rank, 1, name)], [("drift", fault.rank, name)])
        )

    check_seeds(run, trial)


def test_rank_that_is_always_off_is_one_finding(run):
    def trial(rng):
        fault = Fault.draw("grad_unreduced offset", rng, sizes=(10, 100))
        db = loaded(MonitoredRun(rng, fault).write(run))
        place = (fault.rank, f"layers.{fault.layer}.mlp.weight")
        found = rows(db, "SELECT rank, target FROM trend_rank_outliers() LIMIT 1")
        kinds = [(kind, rank, subject) for kind, rank, _, subject in alarms(db)]
        return unless_equal((found, kinds), ([place], [("rank_outlier", *place)]))

    check_seeds(run, trial)


@pytest.mark.parametrize("how", ["nan", "spike"])
def test_dumped_fault_is_named_among_masks_and_garbage(run, how):
    def trial(rng):
        fault = Fault.draw(f"linear {how}", rng, steps=range(2))
        op = f"Functional.linear.{fault.layer}.forward"
        kind, subject = ("nonfinite", op) if how == "nan" else ("rank_outlier", f"{op}.output.0")
        found = alarms(loaded(write_dumped_run(run, rng, fault)))
        return unless_equal(found, [(kind, fault.rank, fault.step, subject)])

    check_seeds(run, trial)


@pytest.mark.parametrize("cause", ["compute", "host"])
def test_straggler_is_named_with_its_cause(run, cause):
    def trial(rng):
        rank = rng.randrange(RANKS)
        db = loaded(write_profiled_run(run, rng, cause, rank))
        found = rows(db, "SELECT rank, cause FROM trend_slow_ranks() LIMIT 1")
        kinds = [(kind, rank, subject) for kind, rank, _, subject in alarms(db)]
        return unless_equal((found, kinds), ([(rank, cause)], [("slow_rank", rank, cause)]))

    check_seeds(run, trial)


@pytest.mark.parametrize(
    "write",
    [
        lambda run, rng: MonitoredRun(rng, HEALTHY).write(run),
        lambda run, rng: write_dumped_run(run, rng, HEALTHY),
        write_profiled_run,
    ],
    ids=["monitor", "dump", "profile"],
)
def test_healthy_runs_raise_no_alarm(run, write):
    check_seeds(run, lambda rng: alarms(loaded(write(run, rng))))
