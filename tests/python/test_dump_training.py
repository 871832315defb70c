"""Dumps of real training on two gloo ranks, which dump_job.py runs once for all."""

import json

import pytest
import torch
import trenddb
from dump_job import DUMPED_STEP, FAULTY_RANK, HEALTHY, RANKS
from recorder_support import loaded_cleanly, run_job
from support import column, rows, value

FAULT = (FAULTY_RANK, DUMPED_STEP)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return run_job("dump_job.py", tmp_path_factory.mktemp("dumps"))


def alarms(db):
    return [finding for finding in db.diagnose() if finding["severity"] != "info"]


def place(finding):
    return finding["kind"], finding["rank"], finding["step"], finding["subject"]


def compared(target, golden):
    db = trenddb.connect(":memory:")
    paths = str(target / "dump"), str(golden / "dump")
    return json.loads(value(db, "SELECT trend_compare_paths(?, ?)", *paths))


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_run_passes_both_checks(runs, name):
    db = loaded_cleanly(runs / name)
    assert alarms(db) == []
    query = "SELECT DISTINCT direction FROM api_checks WHERE status = 'pass' AND api LIKE ?"
    assert sorted(column(db, query, "Functional.linear.%")) == ["backward", "forward"]
    assert column(db, "SELECT message FROM api_checks WHERE message LIKE '%it failed%'") == []


@pytest.mark.parametrize("name", HEALTHY)
def test_dumps_and_checks_change_no_bit(runs, name):
    for rank in range(RANKS):
        dumped, plain = (torch.load(runs / f"{name}{end}-{rank}.pt") for end in ("", "-undumped"))
        assert all(torch.equal(a, b) for a, b in zip(dumped, plain, strict=True))
    assert not (runs / f"{name}-undumped" / "dump").exists()


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("wrong-forward", "Functional.gelu.0.forward"),
        ("wrong-backward", "Functional.gelu.0.backward"),
    ],
)
def test_a_wrong_kernel_is_the_only_alarm(runs, name, first):
    db = loaded_cleanly(runs / name)
    (finding,) = alarms(db)
    assert place(finding) == ("api_check", *FAULT, first)
    assert "x + self.dropout(self.mlp(self.norm2(x)))" in finding["message"]
    failed = rows(db, "SELECT rank, op FROM api_checks WHERE status = 'error' ORDER BY op")
    assert failed == [(FAULTY_RANK, first), (FAULTY_RANK, first.replace(".0.", ".1."))]


@pytest.mark.parametrize(
    ("name", "op", "line"),
    [
        ("forward-nan", "Torch.log.0.forward", "# makes the forward NaN"),
        ("backward-nan", "Torch.sqrt.0.backward", "# makes the backward NaN"),
    ],
)
def test_a_nan_is_traced_to_its_line_and_through_ddp(runs, name, op, line):
    db = loaded_cleanly(runs / name)
    (finding,) = alarms(db)
    assert place(finding) == ("nonfinite", *FAULT, op)
    assert line in finding["message"]
    follower = rows(db, "SELECT rank, op, cause FROM trend_first_nonfinite()")[1]
    assert follower[:2] == (0, "Distributed.reduce_gradients.0.forward")
    assert "another rank" in follower[2]


@pytest.mark.parametrize("name", ["synchronous", "asynchronous"])
def test_a_nan_that_a_collective_brings_is_received(runs, name):
    db = loaded_cleanly(runs / name)
    assert rows(db, "SELECT rank, op FROM trend_first_nonfinite()") == [
        (FAULTY_RANK, "Tensor.__truediv__.0.forward"),
        (0, "Distributed.all_reduce.0.forward"),
    ]
    query = "SELECT DISTINCT status, message FROM api_checks WHERE api LIKE 'Distributed.%'"
    assert rows(db, query) == [("SKIP", "forward: it communicates")]
    gathered = "Distributed.all_gather_into_tensor.0.forward.output.0"
    assert column(db, "SELECT mean FROM tensors WHERE name = ?", gathered) == [1, 1]


@pytest.mark.parametrize(
    ("name", "op", "cause"),
    [
        ("other-epsilon", "Functional.layer_norm.2.forward", "argument"),
        ("other-order", "Functional.embedding.0.forward", "input"),
    ],
)
def test_two_runs_compare_to_the_planted_difference(runs, name, op, cause):
    origin, follower = compared(runs / name, runs / "transformer")["divergences"]
    assert (origin["rank"], origin["step"], origin["op"], origin["cause"]) == (*FAULT, op, cause)
    assert (follower["rank"], follower["cause"]) == (0, "communication")


def test_checkpointing_is_marked_and_no_divergence(runs):
    assert compared(runs / "reentrant", runs / "transformer")["divergences"] == []
    for name in ("reentrant", "checkpointed-bfloat16"):
        query = "SELECT is_recompute FROM ops WHERE rank = 0 AND op GLOB ? ORDER BY seq"
        assert column(loaded_cleanly(runs / name), query, "Functional.gelu.*.forward") == [
            0,
            0,
            1,
            1,
        ]


def test_the_recorder_does_not_dump_itself(runs):
    db = loaded_cleanly(runs / "transformer")
    assert value(db, "SELECT count(*) FROM trends WHERE metric = 'grad_reduced'") > 0
    assert column(db, "SELECT op FROM ops WHERE stack LIKE '%/trenddb/recorder/%'") == []
    parents = "SELECT DISTINCT parent FROM ops WHERE parent NOT LIKE 'Module.%' ORDER BY 1"
    assert column(db, parents) == ["clip_grad", "optimizer"]


def test_only_the_passes_that_ddp_reduces_have_a_reduction(runs):
    """A pass adds 0 to a weight's gradient on rank 0, and 1 on rank 1. A reduction averages."""
    query = "SELECT max FROM tensors WHERE rank = 0 AND name GLOB ? ORDER BY seq, position"
    found = column(
        loaded_cleanly(runs / "accumulated"), query, "Distributed.reduce_gradients.*.weight"
    )
    assert found == [0, 1, 1, 2]


def test_an_overflow_that_the_loss_scaler_undoes_is_no_alarm(runs):
    db = loaded_cleanly(runs / "overflow")
    assert alarms(db) == []
    assert "loss_scaler" in [finding["kind"] for finding in db.diagnose()]


def test_a_dtensor_is_its_local_shard(runs):
    query = "SELECT shape, max, sharding FROM tensors WHERE role = 'output' ORDER BY rank"
    sharding = '{"device_mesh":[0,1],"placements":[{"Shard":{"dim":0}}]}'
    assert rows(loaded_cleanly(runs / "sharded"), query) == [
        ("[2,3]", 3, sharding),
        ("[2,3]", 6, sharding),
    ]
