"""Graph mode, verl and SingleSave, constructed after their writers' source."""

import json
from math import inf, nan

import profile_builders as p
import pytest
from builders import ADD, forward, tensor, write_dump, write_single_save
from support import column, load, load_error, only_warning, rows, trenddb, value

DAY_NS = 24 * 3600 * 10**9
MLP = "Module.mlp.MLP.forward.0"


def graph_tensor(*statistics):
    described = {"type": "torch.Tensor", "dtype": "torch.bfloat16", "shape": [2, 2]}
    return described | dict(zip(("Max", "Min", "Mean", "Norm"), statistics, strict=True))


@pytest.mark.parametrize(
    ("written", "meant", "flags"),
    [
        ((None, None, None, None), (None, None, None, None), (1, 0)),
        ((None, -1, None, None), (inf, -1, inf, inf), (0, 1)),
        ((1, None, None, None), (1, -inf, -inf, inf), (0, 1)),
        ((3e38, 0, 1e38, None), (3e38, 0, 1e38, inf), (0, 0)),
        ((1, 0, 0.5, 2), (1, 0, 0.5, 2), (0, 0)),
    ],
)
def test_graph_mode_writes_null_for_what_is_not_finite(db, run, written, meant, flags):
    write_dump(run, {MLP: forward(graph_tensor(*written))})
    load(db, run)
    assert rows(db, "SELECT max, min, mean, norm, has_nan, has_inf FROM tensors") == [meant + flags]


def test_the_diagnosis_names_graph_modes_first_nan(db, run):
    write_dump(
        run, {ADD: forward(graph_tensor(1, 0, 0, 1)), MLP: forward(graph_tensor(*[None] * 4))}
    )
    load(db, run)
    first = json.loads(value(db, "SELECT trend_findings()"))[0]
    assert first["severity"] == "error" and MLP in first["subject"] + first["message"]


def test_null_in_an_eager_dump_means_not_computed(db, run):
    nulls = graph_tensor(*[None] * 4)
    write_dump(run, {ADD: forward(tensor(None, Max=None, Min=None, Mean=None))}, step=0)
    write_dump(run, {ADD: forward(nulls)}, step=1, stack={})
    write_dump(run, {ADD: forward(nulls | {"type": "mindspore.Tensor"})}, step=2)
    load(db, run)
    assert rows(db, "SELECT has_nan, has_inf, nan_mask FROM tensors") == [(0, 0, 0)] * 3


def test_pid_folders_are_ranks_in_the_order_of_their_pids(db, run):
    for norm, process in enumerate(["rank0", "pid999", "pid4100"]):
        write_dump(run, {ADD: forward(norm)}, process=process)
    load(db, run)
    assert rows(db, "SELECT rank, norm FROM tensors ORDER BY 1") == [(0, 0), (1, 1), (2, 2)]


def write_verl(root):
    for step in (1, 2):
        for norm, stage in enumerate(["ref_compute_log_prob", "compute_values", "actor_update"]):
            write_dump(root / f"step_{step}" / stage, {ADD: forward(10 * step + norm)})
    return root


def test_verls_stages_lie_in_the_outer_step_in_the_order_that_they_run(db, run):
    assert load(db, write_verl(run))["warnings"] == []
    assert rows(db, "SELECT step, norm FROM tensors ORDER BY step, seq") == [
        (step, 10 * step + norm) for step in (1, 2) for norm in range(3)
    ]
    sql = "SELECT micro_step, norm FROM trends WHERE target = 'actor_update.Torch.add.output.0'"
    assert rows(db, sql) == [(0, 12), (0, 22)]


def test_verls_stages_load_one_by_one_but_two_runs_do_not_mix(db, tmp_path):
    for stage in write_verl(tmp_path / "a").glob("step_2/*"):
        load(db, stage)
    assert column(db, "SELECT norm FROM tensors ORDER BY seq") == [20, 21, 22]
    assert "already taken" in load_error(db, write_verl(tmp_path / "b"))


def test_a_stage_of_another_name_must_hold_only_step_0(db, run):
    write_dump(run / "step_7/my_stage")
    for step in (0, 1):
        write_dump(run / "step_1000/dump", step=step)
    load(db, run)
    assert column(db, "SELECT step FROM tensors ORDER BY 1") == [0, 1, 7]


def write_role(folder, start):
    p.write_ascend(folder, [p.npu("Add", start, 100)])
    p.write_kineto(folder / "prof_rank-1.json", [p.gpu("add", start, 100)], rank=1)


def test_verls_roles_are_profiles_of_one_rank(db, tmp_path):
    """They are too far apart to pass for the cycles of a profiler, so their folders decide."""
    write_role(tmp_path / "a/ref_compute_log_prob", 1000)
    write_role(tmp_path / "a/actor_update", DAY_NS)
    load(db, tmp_path / "a")
    assert rows(db, "SELECT rank, count(*) FROM kernels GROUP BY 1") == [(0, 2), (1, 2)]
    write_role(tmp_path / "b/actor_update", 5 * DAY_NS)
    assert "already taken" in load_error(db, tmp_path / "b")


def saved(mean):
    return {"max": mean, "min": mean, "mean": mean, "norm": mean, "shape": [2]}


def test_single_save_gives_tensors_lists_and_dicts(db, run):
    write_single_save(run, "loss", saved(1), step=3, rank=2)
    write_single_save(run, "loss", saved(nan), step=3, rank=2, micro_step=1)
    write_single_save(run, "pair", [saved(2), saved(3)], step=3, rank=2, micro_step=None)
    write_single_save(run, "batch", {"shape": saved(4)}, step=3, rank=2)
    assert load(db, run)["warnings"] == []
    assert rows(db, "SELECT DISTINCT rank, step, metric, shape FROM trends") == [
        (2, 3, "debug", "[2]")
    ]
    assert rows(db, "SELECT target, micro_step, mean, has_nan FROM trends ORDER BY 1, 2") == [
        ("batch.shape", 0, 4, 0),
        ("loss", 0, 1, 0),
        ("loss", 1, None, 1),
        ("pair.0", 0, 2, 0),
        ("pair.1", 0, 3, 0),
    ]
    assert value(db, "SELECT op FROM tensors WHERE has_nan") == "loss.1.debug"


def test_two_single_save_runs_are_compared(tmp_path):
    for name, mean in (("target", 5), ("golden", 2)):
        write_single_save(tmp_path / name, "advantage", saved(1))
        write_single_save(tmp_path / name, "loss", saved(mean))
    result = trenddb("compare", tmp_path / "target", tmp_path / "golden", "--json")
    assert json.loads(result.stdout)["divergences"][0]["op"] == "loss.0.debug"


@pytest.mark.parametrize("data", [3, [{"max": 1}], saved("high")])
def test_a_damaged_single_save_file_is_refused(db, run, data):
    write_single_save(run, "loss", saved(1))
    path = write_single_save(run, "other", data)
    assert load(db, run)["rows"] == 1
    assert (only_warning(db)["path"], only_warning(db)["kind"]) == (str(path), "refused")
