"""In 95% of the simulated pipeline jobs of each kind, the planted fault is the only alarm.

PIPELINE_RUNS is their number. The true cost is that of the same job simulated without the fault.
"""

import os
import random
import shutil

import pytest
from pipeline_run import Fault, Job, Simulation
from support import loaded, rows

RUNS = int(os.environ.get("PIPELINE_RUNS", "2"))
SIZES = {
    "worker": (1.25, 2.5),
    "loader": (0.5, 1.5),
    "pause": (1.5, 3),
    "stage": (1.4, 2),
    "uneven": (0.4, 0.6),
    "link": (30, 60),
    "group": (10, 20),
}


def draw_fault(kind, job, rng):
    """Only the first stage loads data, and only its gradients are reduced with no time to spare.

    The last stage has no link to a next one.
    """
    first_stage = job.width
    ranks = {"loader": first_stage, "group": first_stage, "link": job.ranks - job.width}
    ranks = ranks.get(kind, job.ranks)
    return Fault(kind, rng.randrange(ranks), rng.uniform(*SIZES[kind])) if kind else Fault()


def expected_alarm(job, fault):
    """Its kind, rank and subject, and words of its message."""
    rank, stage = fault.rank, fault.rank // job.width
    group = stage * job.width + rank % job.tensor_ranks
    return {
        "worker": ("slow_rank", rank, "compute", "backward took"),
        "loader": ("slow_rank", rank, "host", "data loader took"),
        "pause": ("slow_rank", rank, "host", "garbage collection took"),
        "stage": ("slow_rank", stage * job.width, "stage", f"stage {stage} computes"),
        "uneven": ("uneven_work", None, "compute", "no fixed culprit"),
        "link": ("slow_rank", rank, "link", f"ranks {rank} and {rank + job.width}"),
        "group": ("slow_rank", None, "link", f"group dp{group} "),
    }[fault.kind]


def problem_with(db, job, fault, time):
    query = "SELECT kind, rank, subject, message FROM trend_diagnose() WHERE severity <> 'info'"
    alarms = rows(db, query)
    if not fault.kind:
        return alarms
    *place, words = expected_alarm(job, fault)
    if [list(alarm[:3]) for alarm in alarms] != [place] or words not in alarms[0][3]:
        return alarms or "no alarm"
    if fault.kind in ("stage", "uneven"):
        return None  # their work is moved, not dropped
    ((delay,),) = rows(db, "SELECT delay_ns FROM trend_stragglers() LIMIT 1")
    saved = time - Simulation(job).time
    return None if delay == pytest.approx(saved, rel=0.25) else (delay, saved)


@pytest.mark.parametrize("kind", [*SIZES, ""], ids=[*SIZES, "healthy"])
def test_fault_in_a_pipeline_is_the_only_alarm(run, kind):
    failures = {}
    for seed in range(RUNS):
        rng = random.Random(f"{kind} {seed}")
        job = Job.draw(rng)
        fault = draw_fault(kind, job, rng)
        simulation = Simulation(job, fault)
        if problem := problem_with(loaded(simulation.write(run)), job, fault, simulation.time):
            failures[seed] = (job, fault, problem)
        shutil.rmtree(run)
    print(f"{kind}: {RUNS - len(failures)} of {RUNS}", *failures.items(), sep="\n")
    assert len(failures) <= RUNS // 20
