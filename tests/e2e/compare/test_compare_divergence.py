"""Bugs planted in simulated training are found, and its rounding noise is not taken for one."""

import dataclasses

import numpy as np
import pytest
from builders import ADD, forward, tensor, write_dump
from comparing import attached, compared, divergences
from training import Run, planted, rounded


def two_runs(folder, golden, **changes):
    target = dataclasses.replace(golden, arithmetic="float32", **changes)
    return attached(folder, target.write(folder / "target"), golden.write(folder / "golden"))


def origin(db, *columns):
    first = divergences(db)[0]
    return tuple(first[column] for column in columns)


def scaled(array):
    return array * 1.5


@pytest.mark.parametrize("task", ["statistics", "tensor"])
@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
@pytest.mark.parametrize(
    ("seed", "level", "activation"), [(0, "mix", "relu"), (1, "L1", "gelu"), (2, "L0", "gelu")]
)
def test_rounding_noise_is_no_divergence(tmp_path, task, dtype, seed, level, activation):
    golden = Run(seed, task=task, level=level, activation=activation, ranks=2, steps=2)
    db = two_runs(tmp_path, golden, dtype=dtype)
    assert divergences(db) == []
    errors = [row["error"] for row in compared(db) if row["role"] == "output"]
    assert sum(error > 0 for error in errors) > len(errors) / 2


def test_noise_that_grows_through_many_layers_is_no_divergence(tmp_path):
    db = two_runs(tmp_path, Run(layers=16, width=48), dtype="bfloat16")
    assert divergences(db) == []
    assert max(row["error"] for row in compared(db) if row["verdict"] == "pass") > 0.03
    assert divergences(db, tolerance=0.03)


BUGS = [
    ("Functional.layer_norm.2.forward", "input", 3, lambda eps: 1.0, None, "argument"),
    ("Torch.softmax.1.forward", "input", 1, lambda axis: 0, None, "argument"),
    ("layers.1.up.Linear.weight", "input", 0, scaled, "Functional.linear.8.forward", "weight"),
    ("Functional.gelu.1.forward", "output", 0, scaled, None, "operator"),
    ("Torch.matmul.1.forward", "output", 0, lambda x: x * np.inf, None, "operator"),
    ("Functional.linear.4.backward", "output", 0, scaled, None, "operator"),
]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("task", "dtype"),
    [("statistics", "float32"), ("statistics", "bfloat16"), ("tensor", "bfloat16")],
)
@pytest.mark.parametrize("bug", BUGS, ids=lambda bug: bug[0])
def test_bug_is_found_under_noise(tmp_path, task, dtype, bug):
    where, phase, index, change, op, cause = bug
    bug = planted(where, phase, change, index=index)
    db = two_runs(tmp_path, Run(seed=3, task=task), dtype=dtype, bug=bug)
    assert origin(db, "op", "cause") == (op or where, cause)
    assert origin(db, "source")[0].endswith((op or where).replace("backward", "forward"))


def test_error_of_a_thousandth_is_found_in_float32(tmp_path):
    bug = planted("Torch.matmul.2.forward", "output", lambda x: x * 1.001)
    db = two_runs(tmp_path, Run(), bug=bug)
    assert origin(db, "op", "module") == (
        "Torch.matmul.2.forward",
        "Module.layers.1.Block.forward.0",
    )
    assert divergences(db, tolerance={"float32": 10}) == []


@pytest.mark.parametrize("level", ["L0", "L1", "mix"])
def test_error_spreads_from_its_rank_through_the_all_reduce(tmp_path, level):
    bug = planted("layers.1.down.Linear.weight", "input", scaled, rank=2, step=1)
    found = divergences(two_runs(tmp_path, Run(ranks=4, steps=3, level=level), bug=bug))
    assert [row["rank"] for row in found] == [2, 0, 1, 3]
    assert (found[0]["step"], found[0]["cause"]) == (1, "weight")
    # A dump of modules has no collectives, so there it shows only in the weights of the next step.
    reached = (2, "weight") if level == "L0" else (1, "communication")
    assert {(row["step"], row["cause"]) for row in found[1:]} == {reached}


def test_permuted_weight_is_found_by_its_elements(tmp_path):
    bug = planted("layers.0.v.Linear.weight", "input", lambda weight: weight[::-1])
    db = two_runs(tmp_path, Run(task="tensor"), bug=bug)
    assert origin(db, "op", "cause") == ("Functional.linear.2.forward", "weight")
    name = "Module.layers.0.v.Linear.forward.0.parameters.weight"
    for mode, verdict in (("tensor", "error"), ("statistics", "pass")):
        assert [r["verdict"] for r in compared(db, mode=mode) if r["name"] == name] == [verdict]


def test_checksum_finds_one_bit_but_only_between_equal_types(tmp_path):
    def nudged(array):
        array = rounded(array, "float32")
        array[0, 0] = np.nextafter(array[0, 0], np.float32(9))
        return array

    golden = Run(task="md5", arithmetic="float32")
    db = two_runs(tmp_path / "a", golden, bug=planted("Torch.mul.1.forward", "output", nudged))
    assert origin(db, "op", "cause") == ("Torch.mul.1.forward", "operator")
    assert divergences(db, mode="statistics") == []
    narrow = compared(two_runs(tmp_path / "b", golden, dtype="bfloat16"))
    errors = [row["name"] for row in narrow if row["verdict"] == "error"]
    assert errors == ["Functional.cross_entropy.0.forward.output.0"]  # float32 in both runs


@pytest.mark.parametrize("level", ["L1", "mix"])
@pytest.mark.parametrize("seed", range(3))
def test_extra_calls_on_both_sides_hide_no_bug_and_make_none(tmp_path, level, seed):
    def detour_before(chosen):
        def detour(process, layer, x):
            if layer == chosen:
                process.call("Torch.matmul", x, process.call("Tensor.t", x))
                return process.call("Torch.mul", x, 1.0)
            return x

        return detour

    golden = Run(seed, level=level, layers=4, detour=detour_before(2))
    changes = {"dtype": "bfloat16", "detour": detour_before(seed % 2)}
    db = two_runs(tmp_path / "a", golden, **changes)
    assert divergences(db) == []
    for status in ("target_only", "golden_only"):
        ops = {row["op"] for row in compared(db) if row["status"] == status}
        assert sorted(op.split(".")[1] for op in ops) == ["matmul", "mul", "mul", "t"]
    assert divergences(db, pairing="exact")

    bug = planted("Torch.matmul.3.forward", "output", scaled)
    db = two_runs(tmp_path / "b", golden, bug=bug, **changes)
    assert origin(db, "op", "golden_op") == ("Torch.matmul.3.forward", "Torch.matmul.2.forward")


def test_run_that_recomputes_is_paired_with_one_that_does_not(tmp_path):
    def ranks(is_target):
        data = {f"Torch.exp.{i}.forward": call(i + 1, output=i + 5) for i in range(3)}
        for again, i in enumerate(reversed(range(3)), 3):
            if is_target:
                data[f"Torch.exp.{again}.forward"] = data[f"Torch.exp.{i}.forward"]
            data[f"Torch.exp.{again if is_target else i}.backward"] = call(i + 20, output=i + 30)
        return [data]

    rows = compared(written(tmp_path, ranks))
    assert {row["op"] for row in rows if row["verdict"] != "pass"} == {
        f"Torch.exp.{i}.forward" for i in (3, 4, 5)
    }


def test_extra_call_that_changes_the_data_is_named(tmp_path):
    def detour(process, layer, x):
        return process.call("Torch.mul", x, 3.0) if layer == 1 else x

    (reason,) = origin(two_runs(tmp_path, Run(level="L1"), detour=detour), "reason")
    assert "Torch.mul.1.forward, which only the target calls" in reason


def call(*inputs, output, **keywords):
    """An entry whose tensors are given by their norms."""
    arguments = [tensor(norm) for norm in inputs]
    return forward(*([output] if output else []), input_args=arguments, input_kwargs=keywords)


def written(folder, ranks):
    """`ranks(is_target)` gives the entries of each rank."""
    for name, is_target in (("target", True), ("golden", False)):
        for rank, data in enumerate(ranks(is_target)):
            write_dump(folder / name, data, process=f"rank{rank}")
    return attached(folder, folder / "target", folder / "golden")


def indices(checksum):
    return tensor(dtype="torch.int64", Max=7, Min=0, Mean=None, Norm=None, md5=checksum)


def test_checksum_of_integers_alone_shows_tokens_in_another_order(tmp_path):
    def ranks(is_target):
        tokens = indices("0000000a" if is_target else "0000000b")
        return [{"Functional.embedding.0.forward": forward(3, input_args=[tokens])}]

    db = written(tmp_path, ranks)
    (found,) = divergences(db)
    assert found["cause"] == "input"
    assert "checksum 0000000a against 0000000b; the statistics of this result" in found["reason"]
    assert divergences(db, mode="statistics") == []


@pytest.mark.parametrize(("score", "verdict"), [(1, "error"), (1.000001, "warning")])
def test_checksum_of_integers_alone_allows_for_a_near_tie(tmp_path, score, verdict):
    def ranks(is_target):
        chosen = indices("0000000a" if is_target else "0000000b")
        scores = tensor(score if is_target else 1)
        return [{"Torch.argmax.0.forward": {"input_args": [scores], "output": [chosen]}}]

    assert [row["verdict"] for row in compared(written(tmp_path, ranks))] == ["pass", verdict]


@pytest.mark.parametrize("final", [9, 18])
def test_unwritten_memory_is_no_divergence(tmp_path, final):
    def ranks(is_target):
        junk = 1e30 if is_target else 3
        data = {
            "Torch.empty.0.forward": call(output=junk),
            "Tensor.view.0.forward": call(junk, output=junk),
            "Tensor.__setitem__.0.forward": call(junk, 1, output=None),
            "Tensor.__getitem__.0.forward": call(junk / 2, output=junk / 4),
            "Tensor.copy_.0.forward": call(junk / 4, 2, output=2),
            "Torch.empty_like.0.forward": call(2, output=junk * 2),
            "Tensor.zero_.0.forward": call(junk * 2, output=4),
            "Tensor.uniform_.0.forward": call(junk * 7, output=8),
            "Distributed.all_gather_into_tensor.0.forward": call(junk * 3, 4, output=5),
            "Distributed.broadcast.0.forward": call(junk * 4, output=6),
            "Distributed.irecv.0.forward": call(junk * 5, output=junk * 5),
            "Torch.add.0.forward": call(5, 6, out=tensor(junk * 6), output=7),
            "Torch.exp.0.forward": call(7, output=final if is_target else 9),
        }
        return [data]

    db = written(tmp_path, ranks)
    errors = [row["name"] for row in compared(db) if row["verdict"] == "error"]
    assert errors == (["Torch.exp.0.forward.output.0"] if final == 18 else [])
    assert [row["cause"] for row in divergences(db)] == ["operator"] * len(errors)


@pytest.mark.parametrize("receive", ["recv", "irecv", None])
def test_origin_in_a_pipeline_comes_first_although_it_is_late_on_its_rank(tmp_path, receive):
    def ranks(is_target):
        sent = 20 if is_target else 10
        last = {"Torch.exp.0.forward": call(sent, output=sent + 1)}
        if receive:
            arrived = sent if receive == "recv" else 1
            last = {f"Distributed.{receive}.0.forward": call(1, output=arrived)} | last
        first = {f"Torch.neg.{i}.forward": call(2, output=2) for i in range(5)}
        first["Torch.tanh.0.forward"] = call(2, output=sent)
        return [last, first]

    found = divergences(written(tmp_path, ranks))
    assert [(row["rank"], row["op"]) for row in found][0] == (1, "Torch.tanh.0.forward")
    assert [row["rank"] for row in found] == [1, 0]


def test_argument_that_only_one_run_passes_is_the_cause_and_a_device_is_not(tmp_path):
    def ranks(is_target):
        device = {"type": "torch.device", "value": "npu:0" if is_target else "cuda:0"}
        alpha = {"alpha": {"type": "int", "value": 2}} if is_target else {}
        return [{"Torch.add.0.forward": call(1, device=device, output=2 + is_target, **alpha)}]

    cause, reason = origin(written(tmp_path, ranks), "cause", "reason")
    assert cause == "argument" and "input.alpha = 2" in reason


@pytest.mark.parametrize("side", [True, False])
@pytest.mark.parametrize(
    ("api", "norm", "count"), [("div", 7, 1), ("div", 7.5, 0), ("empty", 7, 0)]
)
def test_integer_result_against_a_float_diverges_by_its_values(tmp_path, side, api, norm, count):
    def ranks(is_target):
        result = tensor(norm, dtype="torch.int64") if is_target == side else tensor(7.5000001)
        return [{ADD: forward(1), f"Torch.{api}.0.forward": call(3, output=result)}]

    db = written(tmp_path, ranks)
    assert [row["status"] for row in compared(db)][-2:] == ["target_only", "golden_only"]
    assert [(row["op"], "values differ" in row["reason"]) for row in divergences(db)] == [
        ("Torch.div.0.forward", True)
    ] * count


@pytest.mark.parametrize(
    ("op", "cause", "reason"),
    [
        ("Tensor.add_.0.forward", "input", "memory that has not been written"),
        ("Tensor.normal_.0.forward", "operator", "other random numbers"),
    ],
)
def test_result_made_from_unwritten_memory_or_by_chance(tmp_path, op, cause, reason):
    def ranks(is_target):
        junk = 7 + is_target
        return [{"Torch.empty.0.forward": call(output=junk), op: call(junk, output=junk * 2)}]

    (found,) = divergences(written(tmp_path, ranks))
    assert (found["op"], found["cause"]) == (op, cause) and reason in found["reason"]


@pytest.mark.parametrize(
    ("target", "golden", "verdict"),
    [
        ({"shape": [4, 2]}, {}, "error"),
        ({"shape": [2, 1, 4]}, {}, "pass"),
        ({"Mean": 1e-9}, {"Mean": -3e-9}, "pass"),
        ({"Min": -float("inf")}, {"Min": -float("inf")}, "pass"),
        ({"Max": float("inf")}, {}, "error"),
        ({"dtype": "torch.float16", "Norm": float("inf")}, {}, "pass"),
        (
            {"dtype": "torch.int64", "Max": 10**6 + 1},
            {"dtype": "torch.int64", "Max": 10**6},
            "error",
        ),
        ({"requires_grad": False}, {}, "warning"),
        (dict.fromkeys(("Max", "Min", "Mean", "Norm")), {}, "unchecked"),
    ],
)
def test_verdict_on_one_tensor(tmp_path, target, golden, verdict):
    db = written(
        tmp_path, lambda is_target: [{ADD: forward(tensor(**target if is_target else golden))}]
    )
    assert [row["verdict"] for row in compared(db)] == [verdict]
